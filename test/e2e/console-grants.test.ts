import { mkdirSync, readdirSync, truncateSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { gainsOf } from '../../proxy/pins/widening.ts';
import { Replays } from '../../servers/control/replays.ts';
import { EMULATORS } from '../servers/drivers-rig.ts';
import { CELL, Lab, textOf, toolNamed } from '../support/lab.ts';

const SCOPE = { speed: 0.2, region: { min: [0.3, -0.1, 0.2], max: [0.6, 0.3, 0.5] }, gripper: false };
const MOVE = 'arm__move_to_cartesian_pose';
const to = (x, y, z, speed = 0.2) => ({ position: [x, y, z], speed });
const events = (lab, name) => lab.records().filter(({ event }) => event === name);

async function granted(lab) {
  const [operator, client] = await Promise.all([lab.operator(), lab.client({ name: 'trusted' })]);
  const give = async (terms = {}) => {
    await expect.poll(() => operator.state.clients.some(({ name }) => name === 'trusted')).toBe(true);
    const { id } = operator.state.clients.find(({ name }) => name === 'trusted');
    await operator.send('grant', { client: id, minutes: 5, scope: SCOPE, ...terms });
  };
  /** Whether a call ran unasked, or came to the operator, who denies it. */
  const fate = async (tool, args, caller = client) => {
    await caller.call('arm__get_current_pose');
    const ended = events(lab, 'motion_succeeded').length;
    let result;
    void caller.call(tool, args).then((answer) => {
      result = answer;
    });
    await expect.poll(() => result ?? operator.state.approvals[0]).toBeDefined();
    if (result) {
      expect(result.isError, textOf(result)).toBeUndefined();
      await expect.poll(() => events(lab, 'motion_succeeded').length).toBe(ended + 1);
      return 'ran';
    }
    await operator.send('deny', { id: operator.state.approvals[0].id });
    await expect.poll(() => result && operator.state.approvals).toEqual([]);
    return 'asked';
  };
  await give();
  return { operator, client, give, fate };
}

test("a grant answers one client's moves within its speed and region, in the operator's name", async () => {
  const lab = new Lab(CELL);
  const { fate, give } = await granted(lab);
  expect(await fate(MOVE, to(0.45, 0.1, 0.3))).toBe('ran');
  expect(lab.records().find(({ phase }) => phase === 'approval')).toMatchObject({
    decision: 'approved',
    approver: events(lab, 'grant_given')[0].approver,
    reason: expect.stringMatching(/^Under grant .* 200 mm\/s/),
  });
  expect(await fate(MOVE, to(0.45, -0.09, 0.3, 0.25))).toBe('asked');
  expect(await fate(MOVE, to(0.45, -0.11, 0.3))).toBe('asked');
  const outAndBack = [to(0.45, -0.2, 0.3), to(0.45, 0, 0.3)];
  const steps = outAndBack.map((step) => ({ tool: 'move_to_cartesian_pose', arguments: step }));
  expect(await fate('arm__run_sequence', { steps })).toBe('asked');
  expect(await fate(MOVE, to(0.45, 0, 0.3), await lab.client({ name: 'another' }))).toBe('asked');
  expect(await fate('arm__set_speed_mode', { mode: 'high' })).toBe('asked');
  expect(await fate('arm__grasp', {})).toBe('asked');
  await give({ scope: { ...SCOPE, gripper: true } });
  expect(await fate('arm__grasp', {})).toBe('ran');
  await expect(give({ scope: { ...SCOPE, speed: 0.5 } })).rejects.toThrow('250 mm/s');
  await expect(give({ minutes: 61 })).rejects.toThrow('minutes');
});

test('a grant answers no rule, sensitive action or flow, even where the entry for motion is what is cited', async () => {
  const lab = new Lab();
  lab.configure({
    ...CELL,
    mode: 'allow',
    servers: {
      arm: { builtin: 'arm', tools: { '*_pose': 'gate', get_current_pose: 'allow' } },
      web: lab.scripted('web', [toolNamed('echo')]),
    },
    rules: [
      { id: 'motion', match: { capability: 'ACTUATE' }, action: 'gate' },
      { id: 'homing', match: { contains: 'home' }, action: 'gate' },
    ],
    sensitive_actions: ['grasp'],
    flow: { sources: ['web__echo'], sinks: [MOVE], on_violation: 'gate' },
  });
  const { fate, give, client } = await granted(lab);
  await give({ scope: { ...SCOPE, gripper: true } });
  const alone = (tool, args) => ({ steps: [{ tool, arguments: args }] });
  expect(await fate('arm__run_sequence', alone('move_to_cartesian_pose', to(0.45, 0.1, 0.3)))).toBe('ran');
  expect(await fate('arm__move_to_named_pose', { name: 'home', speed: 0.1 })).toBe('asked');
  expect(await fate('arm__run_sequence', alone('grasp', {}))).toBe('asked');
  await client.call('web__echo');
  expect(await fate(MOVE, to(0.45, 0, 0.3))).toBe('asked');
  expect(await fate('arm__run_sequence', alone('move_to_cartesian_pose', to(0.45, 0, 0.3)))).toBe('asked');
});

test('a grant ends when revoked, on time, at Stop, with the policy, and with the last operator', async () => {
  const lab = new Lab(CELL);
  const { operator, client, give, fate } = await granted(lab);
  const ended = (reason) => expect.poll(() => events(lab, 'grant_ended').at(-1)?.reason).toBe(reason);
  await expect.poll(() => operator.state.grants).toHaveLength(1);
  await operator.send('revoke', { id: operator.state.grants[0].id });
  await ended('revoked');
  await give({ minutes: 0.001 });
  await ended('its time was up');
  await give();
  await client.call('arm__stop');
  await ended('the arm was stopped');
  await expect(give()).rejects.toThrow('stopped');
  await operator.send('reset');
  expect(await fate(MOVE, to(0.45, 0.1, 0.3))).toBe('asked');
  await give();
  lab.configure({ ...CELL, mode: 'allow' });
  await expect.poll(() => operator.state.config.edit).toBeDefined();
  await operator.send('acceptConfig', { digest: operator.state.config.edit.digest });
  await ended('the policy changed');
  await give();
  operator.close();
  await ended('no operator was present');
  expect(textOf(await client.call(MOVE, to(0.45, 0.1, 0.3)))).toMatch(/^no_operator/);
});

test('a real arm takes no grant unless it is unattended, and is jogged by what was asked', async () => {
  const robot = await EMULATORS.ur();
  const lab = new Lab({ servers: { arm: { builtin: 'arm' } }, cell: robot.settings });
  lab.cleanups.push(() => robot.close());
  await expect(granted(lab)).rejects.toThrow('named operator');
  const operator = await lab.operator();
  await operator.signIn();
  const terms = { client: operator.state.clients[0].id, minutes: 1, scope: {} };
  await expect(operator.send('grant', terms)).rejects.toThrow('cell.unattended');
  const before = robot.joints[0];
  const { digest } = await operator.send('cell', {
    command: 'planRecovery',
    recovery: { kind: 'turn', joint: 0, by: 2 },
  });
  await operator.send('recover', { digest });
  await expect.poll(() => events(lab, 'motion_succeeded')).toHaveLength(1);
  expect(((robot.joints[0] - before) * 180) / Math.PI).toBeCloseTo(2, 1);
});

test('an operator backs out of a zone slowly, never further in, and not while stopped', async () => {
  const keep_out = [{ name: 'bench', min: [0.35, 0.24, 0.3], max: [0.6, 0.5, 0.46] }];
  const lab = new Lab({ ...CELL, cell: { ...CELL.cell, limits: { keep_out } } });
  const [operator, client] = await Promise.all([lab.operator(), lab.client()]);
  const plan = (recovery) => operator.send('cell', { command: 'planRecovery', recovery });
  const sideways = (millimetres) => plan({ kind: 'shift', axis: 'y', millimetres });
  await operator.send('cell', { command: 'nudgeArm', joint: 0, by: 0.2 });
  await expect.poll(() => operator.telemetry.tcp[1]).toBeGreaterThan(0.22);
  await expect(sideways(10)).rejects.toThrow(/would enter.*bench/);
  await expect(sideways(-51)).rejects.toThrow('millimetres');

  const out = await sideways(-50);
  expect(out.plan.warnings.join()).toContain('bench');
  expect(out.plan.peakSpeed).toBeLessThanOrEqual(0.05);
  await operator.send('recover', { digest: out.digest });
  await expect.poll(() => events(lab, 'motion_succeeded')).toHaveLength(1);
  expect(events(lab, 'recovery')).toMatchObject([
    { detail: 'Jog −50 mm along Y', plan_digest: out.digest, approver: expect.stringContaining('via terminal') },
  ]);
  await expect(operator.send('recover', { digest: out.digest })).rejects.toThrow('Plan it again');

  await client.call('arm__get_current_pose');
  const waiting = client.call(MOVE, to(0.45, 0, 0.3));
  const { preview } = await operator.nextCard();
  await expect(operator.send('recover', { digest: preview.digest })).rejects.toThrow('Plan it again');
  const home = await plan({ kind: 'home' });
  await lab.stop();
  await waiting;
  await expect(operator.send('recover', { digest: home.digest })).rejects.toThrow('stopped');
  await expect(plan({ kind: 'open' })).rejects.toThrow('stopped');
  expect(events(lab, 'recovery')).toHaveLength(1);
});

test('a recording outlasts its host and its scene, and is refused once altered', async () => {
  const lab = new Lab(CELL);
  const { fate } = await granted(lab);
  await fate(MOVE, to(0.45, 0.1, 0.3));
  const { replay: sha256, plan_digest } = JSON.parse(events(lab, 'motion_succeeded')[0].detail);
  await lab.endHost();
  lab.configure({ ...CELL, cell: { scene: 'obstacles' } });
  const operator = await lab.operator();
  await operator.acceptEdit();
  const read = () => operator.send('cell', { command: 'replay', sha256 });
  const { digest, plan, measured, model } = await read();
  expect(digest).toBe(plan_digest);
  expect(measured.at(-1).joints).toEqual(plan.steps[0].end.joints.map((angle) => expect.closeTo(angle, 2)));
  expect(model.zones).toEqual([]);
  const folder = join(lab.paths.dir, 'replays');
  writeFileSync(
    join(
      folder,
      readdirSync(folder).find((name) => name.startsWith(sha256)),
    ),
    gzipSync('{"version":1}'),
  );
  await expect(read()).rejects.toThrow('does not match its digest');
});

test('recordings are kept up to 200 MB', async () => {
  const { dir } = new Lab();
  const folder = join(dir, 'replays');
  mkdirSync(folder);
  for (const [age, megabytes] of [100, 99, 1, 0].entries()) {
    const file = join(folder, `old-${age}`);
    writeFileSync(file, '');
    truncateSync(file, megabytes * 1e6);
    utimesSync(file, 5000 - age, 5000 - age);
  }
  const replays = new Replays(dir, {});
  expect(await replays.read(replays.keep({ status: 'stopped' }))).toEqual({ status: 'stopped' });
  expect(
    readdirSync(folder)
      .filter((name) => name.startsWith('old'))
      .sort(),
  ).toEqual(['old-0', 'old-1']);
});

test('only the newest thousand recordings are kept', async () => {
  const { dir } = new Lab();
  const folder = join(dir, 'replays');
  mkdirSync(folder);
  for (let age = 1; age <= 1000; age++) {
    writeFileSync(join(folder, `${age}`), '');
    utimesSync(join(folder, `${age}`), 5000 - age, 5000 - age);
  }
  const replays = new Replays(dir, {});
  expect(await replays.read(replays.keep({ status: 'stopped' }))).toEqual({ status: 'stopped' });
  const kept = readdirSync(folder);
  expect([kept.length, kept.includes('998'), kept.includes('999')]).toEqual([1000, true, false]);
});

test.each([
  [{ maximum: 10 }, { maximum: 90 }, 'maximum widened from 10 to 90'],
  [{ minimum: 0 }, {}, 'loses its minimum'],
  [{ enum: ['slow'] }, { enum: ['slow', 'fast'] }, 'also takes "fast"'],
  [{ type: 'number' }, { type: ['number', 'string'] }, 'also takes "string"'],
  [{ pattern: '^a' }, { pattern: '.' }, 'another pattern'],
  [{ additionalProperties: false }, {}, 'does not list'],
  [{ items: { maxLength: 3 } }, { items: {} }, 'x.items loses its maxLength'],
  [{ properties: { y: {} }, required: ['y'] }, { properties: { y: {} } }, 'x.y is no longer required'],
])('%j widened to %j is pointed out, and its reverse is not called a widening', (before, after, note) => {
  const [narrow, wide] = [before, after].map((x) => toolNamed('echo', { inputSchema: { properties: { x } } }));
  expect(gainsOf(narrow, wide)).toEqual([expect.stringContaining(note)]);
  if (!before.pattern) expect(gainsOf(wide, narrow)).toEqual([]);
});
