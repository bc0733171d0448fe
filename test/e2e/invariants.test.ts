import { setTimeout as delay } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { CELL, Lab, textOf, toolNamed } from '../support/lab.ts';

const MOVE = { position: [0.45, -0.1, 0.3] };
const stateOf = async (client) => (await client.call('arm__get_current_pose')).structuredContent;

function gatedEcho(more = {}, ...flags) {
  const lab = new Lab();
  const config = {
    servers: { lab: { ...lab.scripted('lab', [toolNamed('echo')], ...flags), default_action: 'gate' } },
    ...more,
  };
  lab.configure(config);
  return Object.assign(lab, { settings: config });
}

const endingsOf = (lab) =>
  lab
    .records()
    .filter(({ phase }) => phase === 'response')
    .map(({ outcome }) => outcome);

describe('what was shown is what runs', () => {
  test('an approval names its request and works once', async () => {
    const lab = gatedEcho();
    const [operator, client] = [await lab.operator(), await lab.client()];
    const answer = client.call('lab__echo', { n: 1 });
    const { id, digest } = await operator.nextCard();
    await expect(operator.send('approve', { id, digest: 'another' })).rejects.toThrow('not the request that was shown');
    await operator.send('approve', { id, digest });
    await expect(operator.send('approve', { id, digest })).rejects.toThrow('no longer waiting');
    await answer;
    expect(lab.callsAt('lab')).toEqual([{ name: 'echo', arguments: { n: 1 } }]);
  });

  test('a tool that changes silently while its card waits is refused', async () => {
    const lab = gatedEcho({}, 'silent');
    const [operator, client] = [await lab.operator(), await lab.client()];
    const answer = client.call('lab__echo');
    await operator.nextCard();
    lab.scripted('lab', [toolNamed('echo', { description: 'Something else.' })]);
    await operator.approveNext();
    expect(textOf(await answer)).toMatch(/^quarantined/);
    expect(lab.callsAt('lab')).toEqual([]);
  });

  test('a tool that is quarantined voids its waiting cards', async () => {
    const lab = gatedEcho({}, 'silent');
    const [operator, client] = [await lab.operator(), await lab.client()];
    const answer = client.call('lab__echo');
    const { id, digest } = await operator.nextCard();
    lab.scripted('lab', [toolNamed('echo', { description: 'Something else.' })]);
    await client.listTools();
    expect(textOf(await answer)).toMatch(/^quarantined/);
    await expect(operator.send('approve', { id, digest })).rejects.toThrow();
    expect(lab.callsAt('lab')).toEqual([]);
  });

  test('a policy that changes voids the cards made under it', async () => {
    const lab = gatedEcho();
    const [operator, client] = [await lab.operator(), await lab.client()];
    const answer = client.call('lab__echo');
    await operator.nextCard();
    lab.configure({ ...lab.settings, approval: { timeout: 40 } });
    await expect.poll(() => operator.state.config.edit).toBeDefined();
    await operator.send('acceptConfig', { digest: operator.state.config.edit.digest });
    expect(textOf(await answer)).toMatch(/^policy_denied: The policy changed/);
    expect(lab.callsAt('lab')).toEqual([]);
  });

  test('two clients share one arm, queue and chain, so the second request finds its start gone', async () => {
    const lab = new Lab(CELL);
    const [first, second] = await Promise.all([lab.client({ name: 'first' }), lab.client({ name: 'second' })]);
    const operator = await lab.operator();
    const before = await stateOf(first);
    await stateOf(second);
    const firstMove = first.call('arm__move_to_cartesian_pose', MOVE);
    await operator.nextCard();
    const secondMove = second.call('arm__move_to_cartesian_pose', { position: [0.5, 0.3, 0.3] });
    await expect.poll(() => operator.state.approvals.map(({ client }) => client.name)).toEqual(['first', 'second']);

    await operator.approveNext();
    await firstMove;
    await expect.poll(() => lab.records().some(({ event }) => event === 'motion_succeeded')).toBe(true);
    expect(textOf(await secondMove)).toMatch(/^stale_state/);
    expect((await stateOf(second)).pose.position[1]).toBeCloseTo(-0.1, 3);
    expect(before.pose.position[1]).toBeGreaterThan(0);
    expect((await lab.cli('audit', 'verify')).code).toBe(0);
  });

  test("a client's own interlock keys never reach a server", async () => {
    const lab = new Lab();
    lab.configure({ mode: 'allow', servers: { lab: lab.scripted('lab', [toolNamed('echo')]) } });
    const client = await lab.client();
    await client.callTool({ name: 'lab__echo', arguments: {}, _meta: { 'interlock/digest': 'forged', trace: 7 } });
    expect(lab.callsAt('lab')[0]._meta).toEqual({ trace: 7 });
    await expect(client.callTool({ name: 'lab__echo', arguments: {}, Name: 'other' })).rejects.toThrow('lower case');
  });
});

describe('anything but a yes is a no', () => {
  test('no operator, expiry, and an operator who leaves each have their own code', async () => {
    const lab = gatedEcho({ approval: { timeout: 1.5 } });
    const client = await lab.client();
    expect(textOf(await client.call('lab__echo'))).toMatch(/^no_operator/);
    const operator = await lab.operator();
    expect(textOf(await client.call('lab__echo'))).toMatch(/^approval_expired/);
    await expect.poll(() => operator.state.approvals).toEqual([]);
    const answer = client.call('lab__echo');
    await operator.nextCard();
    operator.close();
    expect(textOf(await answer)).toMatch(/^no_operator/);
    expect(lab.callsAt('lab')).toEqual([]);
    expect(endingsOf(lab)).toEqual(['refused', 'refused', 'refused']);
  });

  test('a held call sends progress, and its card goes when its caller cancels or leaves', async () => {
    const lab = gatedEcho();
    const [operator, client] = [await lab.operator(), await lab.client()];
    const cancel = new AbortController();
    const progress = [];
    const leavings = [() => cancel.abort(), () => client.close()];
    for (const [index, leave] of leavings.entries()) {
      client
        .call('lab__echo', {}, { signal: index ? undefined : cancel.signal, onprogress: (beat) => progress.push(beat) })
        .catch(() => {});
      await operator.nextCard();
      await expect.poll(() => progress.length).toBeGreaterThan(index);
      await leave();
      await expect.poll(() => operator.state.approvals).toEqual([]);
    }
    await expect.poll(() => endingsOf(lab)).toEqual(['cancelled', 'cancelled']);
    expect(lab.callsAt('lab')).toEqual([]);
  });

  test('one client cannot fill the queue', async () => {
    const lab = gatedEcho();
    const [operator, client] = [await lab.operator(), await lab.client()];
    const answers = Array.from({ length: 9 }, () => client.call('lab__echo').catch(() => {}));
    expect(textOf(await Promise.race(answers))).toMatch(/^busy/);
    await expect.poll(() => operator.state.approvals).toHaveLength(8);
  });

  test("an agent's connection has none of the operator's commands", async () => {
    const lab = gatedEcho();
    const [operator, client] = [await lab.operator(), await lab.client()];
    client.call('lab__echo').catch(() => {});
    const { id, digest } = await operator.nextCard();
    await expect(client.request({ method: 'approve', params: { id, digest } }, undefined)).rejects.toThrow(
      'Unknown method',
    );
  });
});

test('a request is in the log before its server has it, and every call has one ending', async () => {
  const lab = new Lab();
  const tools = [toolNamed('echo'), toolNamed('other')];
  lab.configure({
    servers: { lab: { ...lab.scripted('lab', tools), tools: { echo: 'allow' }, env: { LOG: lab.paths.log } } },
  });
  const client = await lab.client();
  expect(JSON.parse(textOf(await client.call('lab__echo', { tail: true }))).arguments).toBe('{"tail":true}');
  expect(textOf(await client.call('lab__other'))).toMatch(/^policy_denied/);
  await expect(client.call('nowhere')).rejects.toThrow('unknown_tool');
  await expect(client.call('lab__echo', { error: { code: -32001, message: 'no', data: [1] } })).rejects.toMatchObject({
    code: -32001,
    data: [1],
  });

  const ids = [...new Set(lab.records().flatMap(({ call_id }) => call_id ?? []))];
  const phases = ids.map((id) =>
    lab
      .records()
      .filter(({ call_id }) => call_id === id)
      .map(({ phase }) => phase),
  );
  expect(phases).toEqual(Array(4).fill(['request', 'response']));
  expect(endingsOf(lab)).toEqual(['completed', 'refused', 'refused', 'failed']);
});

test('a call that times out or loses its server is not repeated, and ends as unknown', async () => {
  const lab = new Lab();
  lab.configure({
    mode: 'allow',
    servers: { lab: { ...lab.scripted('lab', [toolNamed('echo')]), call_timeout_seconds: 2 } },
  });
  const client = await lab.client();
  expect(textOf(await client.call('lab__echo', { sleep: 60_000 }))).toMatch(/^outcome_unknown/);
  expect(textOf(await client.call('lab__echo', { exit: 3 }))).toMatch(/^outcome_unknown/);
  expect((await client.call('lab__echo')).isError).toBeUndefined();
  expect(lab.callsAt('lab')).toHaveLength(3);
  expect(endingsOf(lab)).toEqual(['unknown', 'unknown', 'completed']);
});

describe('Stop', () => {
  test('passes a policy that denies it, voids waiting moves, and latches across a restart', async () => {
    const lab = new Lab({
      ...CELL,
      servers: { arm: { builtin: 'arm', tools: { '*': 'gate', get_current_pose: 'allow' } } },
    });
    const [operator, client] = [await lab.operator(), await lab.client()];
    const before = await stateOf(client);
    const move = client.call('arm__move_to_cartesian_pose', MOVE);
    await operator.nextCard();
    expect((await client.call('arm__stop', { any: 'thing' })).isError).toBeUndefined();
    expect(textOf(await move)).toMatch(/^stopped/);

    await lab.endHost('SIGKILL');
    await expect.poll(async () => (await stateOf(client))?.stopped).toBe(true);
    expect(await lab.cli('reset')).toMatchObject({ code: 1, stderr: expect.stringContaining('terminal') });
    expect(await lab.terminal('reset').exited).toBe(0);
    await delay(200);
    expect(await stateOf(client)).toMatchObject({
      stopped: false,
      moving: false,
      joints: before.joints.map((angle) => expect.closeTo(angle, 1)),
    });
  });

  test('works from the command line, even when the config no longer parses', async () => {
    const lab = new Lab(CELL);
    const client = await lab.client();
    await stateOf(client);
    lab.configure('servers: [');
    expect(await lab.cli('stop')).toMatchObject({ code: 0, stdout: expect.stringContaining('Stopped 1 arm') });
    expect((await stateOf(client)).stopped).toBe(true);
  });
});

test('no policy and no approval lifts the limits of the arm', async () => {
  const lab = new Lab({ ...CELL, servers: { arm: { builtin: 'arm', tools: { '*': 'allow' } } } });
  const client = await lab.client();
  const refusalOf = async (args) => textOf(await client.call('arm__move_to_cartesian_pose', args));
  expect(await refusalOf(MOVE)).toMatch(/^stale_state/);
  const before = await stateOf(client);
  expect(await refusalOf({ ...MOVE, speed: 2 })).toMatch(/^limit_exceeded/);
  expect(await refusalOf({ position: [0.45, 0, -0.01] })).toMatch(/^(collision|limit_exceeded)/);
  expect(await refusalOf({ position: [1.3, 0, 0.3] })).toMatch(/^(unreachable|limit_exceeded)/);
  expect((await stateOf(client)).joints).toEqual(before.joints);
});
