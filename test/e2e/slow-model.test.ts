/** What a model that thinks slowly and reads little gets through the proxy. */
import { expect, test } from 'vitest';
import { openSqlite } from '../../proxy/store/sqlite.ts';
import { CELL, Lab, textOf } from '../support/lab.ts';

const turn = (degrees, speed) => ({ joints: [degrees, -90, 90, -90, -90, 0], speed });
const allowed = (more = {}) => ({
  ...CELL,
  servers: { ...CELL.servers, arm: { builtin: 'arm', tools: { '*': 'allow' }, ...more } },
});

test('a client is told how to begin, and gets a short list of plain schemas', async () => {
  const client = await new Lab(CELL).client();
  expect(client.getInstructions()).toMatch(/arm__\*:\nBegin with describe_cell.*camera__\*:\nBegin with look/s);
  const list = JSON.stringify((await client.listTools()).tools);
  expect(Buffer.byteLength(list)).toBeLessThanOrEqual(12_800);
  expect(list).not.toMatch(/"(oneOf|anyOf|allOf|const|\$ref|\$schema|additionalProperties)"/);

  const { contents } = await client.readResource({ uri: 'status://arm/cell' });
  expect((await client.call('arm__describe_cell')).structuredContent).toEqual(JSON.parse(contents[0].text));
  expect((await client.call('camera__look')).content.map(({ type }) => type)).toEqual(['text', 'image']);
});

test("a sequence's steps are checked as their own tools, and the step is named", async () => {
  const client = await new Lab(allowed()).client();
  const refusalOf = async (step) =>
    textOf(await client.call('arm__run_sequence', { steps: [{ tool: 'release' }, step] }));
  expect(await refusalOf({ tool: 'grasp', arguments: { speed: 0.1 } })).toMatch(
    /^limit_exceeded.*Step 2: grasp takes force, and not speed/s,
  );
  expect(await refusalOf({ tool: 'move_to_named_pose' })).toMatch(/^limit_exceeded.*Step 2: .*arguments\.name/s);
  expect(await refusalOf({ tool: 'check_move' })).toMatch(/^limit_exceeded.*Step 2: .*one of .*grasp/s);
});

test('a wait ends with the task, its time, a cancel or a stop, and outlasts a short call timeout', async () => {
  const lab = new Lab(allowed({ call_timeout_seconds: 3 }));
  const client = await lab.client();
  const start = async (args) => {
    await client.call('arm__get_current_pose');
    return (await client.call('arm__move_to_joint_pose', args)).structuredContent.task_id;
  };
  const statusOf = async (task_id, wait, options?) =>
    (await client.call('arm__get_task_status', { task_id, wait }, options)).structuredContent.status;
  expect(await statusOf(await start(turn(20, 0.1)), 600, { timeout: 10_000 })).toBe('succeeded');

  const slow = await start(turn(90, 0.005));
  const began = performance.now();
  expect(await statusOf(slow, 3.3)).toBe('running');
  expect(performance.now() - began).toBeGreaterThan(3200);
  await expect(statusOf(slow, 45, { signal: AbortSignal.timeout(100) })).rejects.toThrow();
  expect(await statusOf(slow)).toBe('running');
  const waiting = statusOf(slow, 45, { timeout: 5000 });
  await client.call('arm__stop');
  expect(await waiting).toBe('stopped');
  expect(textOf(await client.call('arm__get_task_status', { task_id: 'none', wait: 45 }))).toMatch(/^not_found/);
});

test("leaving out frame_id is no way around the check of the client's last frame", async () => {
  const lab = new Lab(allowed());
  const [client, operator] = [await lab.client(), await lab.operator()];
  const ask = async (tool, args) => {
    await client.call('arm__get_current_pose');
    const result = await client.call(tool, args);
    if (result.isError) return textOf(result);
    const { task_id } = result.structuredContent;
    return (await client.call('arm__get_task_status', { task_id, wait: 45 })).structuredContent.status;
  };
  await client.call('camera__look');
  await operator.send('cell', { command: 'placeObject', name: 'green block', position: [0.7, 0, 0] });
  expect(await ask('arm__move_to_joint_pose', turn(5))).toMatch(/^stale_state: .*last frame that you saw.*look/);
  expect(await ask('arm__move_to_named_pose', { name: 'home' })).toBe('succeeded');
  await client.call('camera__look');
  expect(await ask('arm__move_to_joint_pose', turn(5))).toBe('succeeded');
});

test("an earlier release's pins of the built-in tools quarantine nothing", async () => {
  const lab = new Lab(CELL);
  const first = await lab.client();
  const { tools } = await first.listTools();
  await first.close();
  await lab.endHost();
  const state = openSqlite(lab.paths.state);
  // Release 0.2.0 had neither of the first two, and other words for the rest.
  state.prepare("DELETE FROM pins WHERE tool IN ('look', 'describe_cell')").run();
  const reworded = "json_set(pinned, '$.fingerprint', 'v1:earlier', '$.definition.description', 'Earlier words.')";
  expect(state.prepare(`UPDATE pins SET pinned = ${reworded}`).run().changes).toBe(tools.length - 2);
  state.close();

  const client = await lab.client();
  expect((await client.listTools()).tools).toEqual(tools);
  expect((await lab.operator()).state.pins.filter(({ status }) => status !== 'pinned')).toEqual([]);
});
