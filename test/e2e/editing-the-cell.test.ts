/** An edit to the limits or to a file of the model holds all motion until it is accepted, and then needs no restart. */
import { mkdirSync, readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { knot, stlOf } from '../fixtures/robots/parts.ts';
import { DOWN, HOME } from '../servers/rig.ts';
import { CELL, Lab, textOf } from '../support/lab.ts';

const TABLE = { center: [0.3, 0], size: [1.2, 1.2] };
const CUBE = { name: 'cube', kind: 'block', size: [0.04, 0.04, 0.04], position: [0.5, 0, 0], color: 'red', mass: 0.05 };
const WALL = { name: 'wall', min: [0.3, 0.2, 0], max: [0.7, 0.3, 0.6] };
const sceneOf = (more = {}) => stringify({ table: TABLE, objects: [CUBE], ...more });
const configOf = (cell = {}) => ({
  servers: { arm: { builtin: 'arm', tools: { 'move_*': 'allow', grasp: 'allow', release: 'allow' } } },
  cell: { ...CELL.cell, scene: 'scene.yaml', ...cell },
});

function labWith(cell?) {
  const lab = new Lab(configOf(cell));
  lab.write('scene.yaml', sceneOf());
  return lab;
}

const stateOf = async (client) => (await client.call('arm__get_current_pose')).structuredContent;

/** How a move ended, or the refusal. */
async function act(client, tool, args = {}) {
  const read = await client.call('arm__get_current_pose');
  const started = read.isError ? read : await client.call(`arm__${tool}`, args);
  if (started.isError) return textOf(started);
  for (;;) {
    const { status } = (await client.call('arm__get_task_status', { task_id: started.structuredContent.task_id }))
      .structuredContent;
    if (status !== 'running') return status;
  }
}
const goTo = (client, position) => act(client, 'move_to_cartesian_pose', { position, rpy: DOWN });
const turn = (client) => act(client, 'move_to_joint_pose', { joints: HOME.with(5, 5) });

async function accept(operator) {
  const { edit } = await operator.send('reviewConfig', {});
  await operator.send('acceptConfig', { digest: edit.digest });
  return edit;
}

test('a new zone and new limits take effect in place, with the cube still in the gripper', async () => {
  const lab = labWith();
  const [operator, client] = [await lab.operator(), await lab.client()];
  for (const z of [0.15, 0.025]) expect(await goTo(client, [0.5, 0, z])).toBe('succeeded');
  expect(await act(client, 'grasp')).toBe('succeeded');
  expect(await goTo(client, [0.5, 0, 0.2])).toBe('succeeded');
  const before = await stateOf(client);

  lab.write(
    'scene.yaml',
    sceneOf({ zones: [WALL], objects: [{ ...CUBE, name: 'spare', position: [0.6, -0.3, 0] }, CUBE] }),
  );
  expect(await goTo(client, [0.5, -0.05, 0.2])).toMatch(/scene.yaml has an edit that is not in force.*config accept/);
  const { files, changesText } = await accept(operator);
  expect([changesText, files]).toMatchObject([
    false,
    [{ change: 'changed', before: sceneOf(), after: expect.stringContaining('wall') }],
  ]);

  expect(textOf(await client.call('arm__release', { state_seq: before.seq }))).toMatch(/^stale_state/);
  const after = await stateOf(client);
  expect(after.joints).toEqual(before.joints.map((angle) => expect.closeTo(angle, 1)));
  expect(after.gripper.holding).toBe(true);
  expect(await goTo(client, [0.5, 0.25, 0.2])).toMatch(/^collision: .*"wall"/);
  expect(await goTo(client, [0.5, -0.1, 0.2])).toBe('succeeded');
  await expect.poll(() => operator.telemetry.objects[1].position[1]).toBeCloseTo(-0.1, 2);

  lab.configure(configOf({ limits: { max_speed: 0.2 } }));
  await accept(operator);
  const speedIn = async () =>
    (await client.listTools()).tools.find(({ name }) => name === 'arm__move_to_joint_pose').inputSchema.properties.speed
      .description;
  await expect.poll(speedIn).toMatch(/is 0.2\.$/);
  expect(await act(client, 'move_to_joint_pose', { joints: HOME, speed: 0.25 })).toMatch(/^limit_exceeded/);
  expect(await stateOf(client)).toMatchObject({ stopped: false, gripper: { holding: true } });
  expect(lab.records().filter(({ event }) => event === 'host_started')).toHaveLength(1);
});

test('an edit between runs is not in force, and undoing it is enough', async () => {
  const lab = labWith();
  lab.write('scene.yaml', sceneOf({ zones: [WALL] }));
  const client = await lab.client();
  expect(await turn(client)).toBe('succeeded');
  await lab.endHost();
  lab.write('scene.yaml', sceneOf());
  expect(await goTo(client, [0.5, 0.25, 0.2])).toMatch(/not in force/);
  lab.write('scene.yaml', sceneOf({ zones: [WALL] }));
  await expect.poll(() => goTo(client, [0.5, 0.25, 0.2]), { timeout: 10_000 }).toMatch(/^collision: .*"wall"/);
});

test('a mesh counts too, a mistake cannot be accepted, and a deployment accepts the files by their digest', async () => {
  const lab = labWith({ tool: { shapes: [{ mesh: 'a.stl', position: [0, 0.12, 0] }] } });
  lab.write('a.stl', stlOf(knot(200)));
  const digestNow = async () => JSON.parse((await lab.cli('check', '--json')).stdout).digest;
  const first = await digestNow();
  const [client, operator] = [await lab.client({ flags: ['--accept', first] }), await lab.operator()];
  expect(await turn(client)).toBe('succeeded');

  lab.write('scene.yaml', 'table: [');
  await expect(accept(operator)).rejects.toThrow('cell.scene');
  lab.write('scene.yaml', sceneOf());
  lab.write('a.stl', stlOf(knot(400)));
  expect((await operator.send('reviewConfig', {})).edit.files).toEqual([
    { path: join(lab.dir, 'a.stl'), change: 'changed' },
  ]);
  expect(await turn(await lab.client({ flags: ['--accept', first] }))).toMatch(/a.stl has an edit/);
  expect(await turn(await lab.client({ flags: ['--accept', await digestNow()] }))).toBe('succeeded');
});

test('a folder that is renamed with its scene needs no operator', async () => {
  const lab = labWith();
  mkdirSync(join(lab.dir, 'before'));
  lab.write('before/interlock.yaml', stringify(configOf()));
  lab.write('before/scene.yaml', readFileSync(join(lab.dir, 'scene.yaml'), 'utf8'));
  const clientIn = (folder) => lab.client({ flags: ['--config', join(lab.dir, folder, 'interlock.yaml')] });
  const client = await clientIn('before');
  expect(await turn(client)).toBe('succeeded');
  await client.close();
  await lab.endHost();
  renameSync(join(lab.dir, 'before'), join(lab.dir, 'after'));
  expect(await turn(await clientIn('after'))).toBe('succeeded');
});
