/** `move_to`, `pick`, `place` and `set_gripper` are no way around what a config says of the tools that they stand for. */
import { expect, test } from 'vitest';
import { DOWN, HOME } from '../servers/rig.ts';
import { CELL, Lab, textOf } from '../support/lab.ts';

const step = (tool, args = {}) => ({ tool, arguments: args });
const TURN = step('move_to', { joints: HOME.with(0, 5) });
const NARROW = step('set_gripper', { width: 0.03 });

/** A client that has looked at the table, and an operator who denies whatever is asked. */
async function cellWith(tools, more = {}) {
  const servers = { ...CELL.servers, arm: { builtin: 'arm', tools } };
  const lab = new Lab({ servers, cell: { sim: { time_scale: 100 } }, ...more });
  const [operator, client] = await Promise.all([lab.operator(), lab.client()]);
  const { objects } = JSON.parse(textOf(await client.call('camera__look')));
  const [cup, tray, block] = ['red cup', 'blue tray', 'green block'].map((name) =>
    objects.find(({ label }) => label === name),
  );

  /** How the task ended, or the refusal, or the rule that brought the call to the operator. */
  async function fate({ tool, arguments: args }) {
    await client.call('arm__get_current_pose');
    let result;
    const answered = client.call(`arm__${tool}`, args).then((answer) => {
      result = answer;
    });
    await expect.poll(() => result ?? operator.state.approvals[0]).toBeDefined();
    if (!result) {
      const [{ id, decision }] = operator.state.approvals;
      await operator.send('deny', { id });
      await answered;
      await expect.poll(() => operator.state.approvals).toEqual([]);
      return `gated by ${decision.ruleId}`;
    }
    if (result.isError) return textOf(result);
    const { task_id } = result.structuredContent;
    return (await client.call('arm__get_task_status', { task_id, wait: 45 })).structuredContent.status;
  }
  const inSequence = (...steps) => fate(step('run_sequence', { steps }));
  /** The call meets this fate alone, and as a step of a sequence. */
  async function meets(call, expected) {
    expect(await fate(call), call.tool).toMatch(expected);
    expect(await inSequence(call), `${call.tool} in a sequence`).toMatch(expected);
  }
  const pick = (args = {}) => step('pick', { object: cup.id, ...args });
  const place = (args = {}) => step('place', { on: tray.id, ...args });
  return { operator, fate, inSequence, meets, pick, place, tray, block };
}

test('each new tool is gated by default', async () => {
  const { meets, pick } = await cellWith({ run_sequence: 'allow' });
  for (const call of [TURN, NARROW, pick()]) await meets(call, /^gated by builtin$/);
  const holding = await cellWith({ pick: 'allow', run_sequence: 'allow' });
  expect(await holding.fate(holding.pick())).toBe('succeeded');
  await holding.meets(holding.place(), /^gated by builtin$/);
});

test('an entry that names a new tool decides for it, unless a tool that it stands for is denied by name', async () => {
  const { fate, meets, pick, place } = await cellWith({
    '{pick,place}': 'allow',
    run_sequence: 'allow',
    move_to: 'allow',
    'move_*': 'deny',
    release: 'deny',
  });
  expect(await fate(step('grasp'))).toBe('gated by builtin');
  expect(await fate(TURN)).toBe('succeeded');
  expect(await fate(pick())).toBe('succeeded');
  await meets(place(), /^policy_denied: .*place does what release does/);
});

test('a glob that happens to match a new tool does not lift the default gate of what it stands for', async () => {
  const { meets } = await cellWith({ 'set_*': 'allow', run_sequence: 'allow' });
  await meets(NARROW, /^gated by builtin$/);
});

test.each([
  ['grasp', ['pick', 'set_gripper']],
  ['release', ['place', 'set_gripper']],
  ['move_to_joint_pose', ['move_to', 'pick', 'place']],
  ['move_to_cartesian_pose', ['move_to', 'pick', 'place']],
  ['move_to_named_pose', ['move_to', 'pick', 'place']],
])('denying %s denies %j, and no other', async (older, denied) => {
  const { meets, fate, pick, place } = await cellWith({ '*': 'allow', [older]: 'deny' });
  for (const call of [TURN, NARROW, pick(), place()]) {
    if (denied.includes(call.tool)) await meets(call, new RegExp(`^policy_denied: .*${call.tool} does what ${older}`));
    else expect(await fate(call), call.tool).toMatch(/^succeeded|holds nothing/);
  }
});

test('a gate by name holds, and so does a sensitive action', async () => {
  const gripping = await cellWith({ '*': 'allow', grasp: 'gate' });
  for (const call of [NARROW, gripping.pick()]) await gripping.meets(call, /^gated by servers.arm.tools.grasp$/);
  expect(await gripping.fate(TURN)).toBe('succeeded');

  const moving = await cellWith({ '*': 'allow', move_to_cartesian_pose: 'gate' });
  for (const call of [TURN, moving.pick()]) await moving.meets(call, /^gated by .*tools.move_to_cartesian_pose$/);

  const { fate, meets, pick, place } = await cellWith({ '*': 'allow' }, { sensitive_actions: ['release'] });
  expect(await fate(pick())).toBe('succeeded');
  for (const call of [place(), step('set_gripper', { width: 0.08 })]) await meets(call, /^gated by sensitive_actions$/);
});

test('the old and the new tools share a rate limit', async () => {
  const once = { rate_limit: { calls: 1 } };
  const { fate, inSequence, meets, pick, place } = await cellWith({
    '*': 'allow',
    grasp: once,
    release: once,
    move_to_named_pose: { rate_limit: { calls: 3 } },
  });
  expect(await inSequence(TURN, TURN, TURN, TURN)).toMatch(/^rate_limited: .*arm__move_to_named_pose is limited/);
  expect(await fate(step('release'))).toBe('succeeded');
  expect(await fate(pick())).toBe('succeeded');
  await meets(place(), /^rate_limited: .*arm__release is limited/);
  for (const call of [pick(), NARROW, step('grasp')]) await meets(call, /^rate_limited: .*arm__grasp is limited/);
  expect(await inSequence(TURN, step('move_to', { name: 'home' }))).toBe('succeeded');
  await meets(TURN, /^rate_limited/);
});

const PAST = (name) => new RegExp(`^constraint_violated: .*does what .*argument ${name}(?!.*left out)`);
const BY_DEFAULT = (name) => new RegExp(`^constraint_violated: .*does what .*argument ${name}.*left out`);

test('limits on speed and force hold for what is given, and for the default of what is left out', async () => {
  const { fate, meets, pick, place } = await cellWith({
    '*': 'allow',
    'move_to_*': { arguments: { speed: { maximum: 0.1 } } },
    grasp: { arguments: { force: { maximum: 25 } } },
  });
  const turn = (args) => step('move_to', { ...TURN.arguments, ...args });
  const narrow = (args) => step('set_gripper', { ...NARROW.arguments, ...args });
  const holds = async (make, name, within, past, others = {}) => {
    await meets(make({ ...others, [name]: past }), PAST(name));
    await meets(make(others), BY_DEFAULT(name));
    return () => fate(make({ ...others, [name]: within }));
  };
  await holds(pick, 'speed', 0.1, 0.2, { force: 25 });
  for (const limit of [
    [turn, 'speed', 0.1, 0.2],
    [narrow, 'force', 25, 30],
    [pick, 'force', 25, 30, { speed: 0.1 }],
    [place, 'speed', 0.1, 0.2],
  ]) {
    const within = await holds(...limit);
    expect(await within()).toBe('succeeded');
  }
});

test('a limit on position holds where an id stands for the position', async () => {
  const { fate, inSequence, meets, pick, place, block, tray } = await cellWith({
    '*': 'allow',
    move_to_cartesian_pose: { arguments: { position: { prefixItems: [{ maximum: 0.7 }, { minimum: 0 }] } } },
  });
  await meets(step('move_to', { position: [0.5, -0.1, 0.3] }), PAST('position'));
  await meets(step('pick', { position: block.position }), PAST('position'));
  await meets(pick({ object: block.id }), BY_DEFAULT('position'));
  expect(await inSequence(pick(), place())).toMatch(/^constraint_violated: .*Step 2: place does what/);
  expect(await fate(pick())).toBe('succeeded');
  await meets(step('place', { position: tray.position }), PAST('position'));
  await meets(place(), BY_DEFAULT('position'));
  expect(await fate(step('place', { position: [0.5, 0.1, 0] }))).toBe('succeeded');
});

test("a limit on the tool's orientation holds for the grasp that pick chooses", async () => {
  const sideways = { rpy: { prefixItems: [{ minimum: 80, maximum: 100 }] } };
  const { meets, pick, block } = await cellWith({ '*': 'allow', move_to_cartesian_pose: { arguments: sideways } });
  await meets(pick({ object: block.id }), BY_DEFAULT('rpy'));
});

test.each(['allow', 'gate'])(
  'a move with touch waits for an operator under a grant, where policy says %s',
  async (action) => {
    const { operator, fate, meets, block } = await cellWith({ 'move_*': action, run_sequence: action });
    const scope = { speed: 0.25, region: { min: [0, -1, 0], max: [1, 1, 1] }, gripper: true };
    await operator.send('grant', { client: operator.state.clients[0].id, minutes: 5, scope });
    const line = (z, more = {}) =>
      step('move_to_cartesian_pose', { position: [0.5, 0, z], rpy: DOWN, speed: 0.05, ...more });
    expect(await fate(line(0.3))).toBe('succeeded');
    await meets(line(0.28, { touch: [block.id] }), /^gated by server_gate$/);
    expect(await fate(line(0.28))).toBe('succeeded');
  },
);
