/** What a card says is what happens. */

import { ResourceUpdatedNotificationSchema } from '@modelcontextprotocol/sdk/types.js';
import { Vector3 } from 'three';
import { expect, onTestFinished, test, vi } from 'vitest';
import { z } from 'zod';
import { linkFrames, matrixOf, meshOf } from '../../servers/contract/frames.ts';
import { describeScope, outsideScope } from '../../servers/control/scope.ts';
import { DOWN, HOME, openRig } from './rig.ts';

async function rigWith(settings?, files?, alone?) {
  const rig = await openRig(settings, files, alone);
  onTestFinished(rig.close);
  onTestFinished(() => void vi.restoreAllMocks());
  return rig;
}

const line = (position) => ({ tool: 'move_to_cartesian_pose', arguments: { position, rpy: DOWN } });
const pose = (position, more = {}) => ({ kind: 'pose', position, ...more });
const HOURS_8 = 8 * 3_600_000;

async function holding(scene, [x, y, z]) {
  const rig = await rigWith({ scene });
  const { state } = await rig.act('run_sequence', { steps: [line([x, y, 0.2]), line([x, y, z]), { tool: 'grasp' }] });
  expect(state.gripper.holding).toBe(true);
  return rig;
}

/** Previews as the proxy asks for them. */
async function preview(client, name, args = {}) {
  await client.call('get_current_pose');
  return client.request({ method: 'interlock/preview', params: { name, arguments: args } }, z.looseObject({}));
}

function shiftClock(clock, ms) {
  const now = clock.now.bind(clock);
  let shift = ms;
  vi.spyOn(clock, 'now').mockImplementation(() => now() + shift);
  return (more) => (shift += more);
}

test('a held object keeps the margin, and counts in the clearance', async () => {
  const { goTo, cell } = await holding('obstacles', [0.55, 0.18, 0.06]);
  for (const z of [0.1795, 0.1815]) {
    expect((await goTo([0.55, 0.18, z])).status).toBe('succeeded');
    for (const y of [-0.24, -0.03, 0.005])
      expect(await goTo([0.55, y, z])).toMatch(/^collision: The held red cup would hit the divider/);
  }
  await goTo([0.55, 0.18, 0.19]);
  const { clearance } = await cell.plan([pose([0.55, -0.24, 0.19])]);
  expect(clearance).toMatchObject({ of: 'held red cup', to: 'divider' });
  expect(clearance.distance).toSatisfy((distance) => distance > 0.009 && distance < 0.015);
  expect((await goTo([0.55, -0.24, 0.19])).status).toBe('succeeded');
});

test('a held object is lifted off and set down, and is neither dragged nor pressed in', async () => {
  const { goTo, cell, act } = await holding('table', [0.55, 0.18, 0.06]);
  const refused = /^collision: The held red cup would hit the table. Lift it/;
  expect(await goTo([0.55, 0.17, 0.06])).toMatch(refused);
  expect(await goTo([0.55, 0.08, 0.062])).toMatch(refused);
  expect(await goTo([0.55, 0.18, 0.06], { rpy: [180, 0, -45] })).toMatch(refused);
  expect(await goTo([0.55, 0.18, 0.0594])).toMatch(refused);
  const hop = await cell.plan([pose([0.55, 0.1, 0.15]), pose([0.55, 0, 0.06])]);
  expect(hop.clearance.distance).toBeGreaterThan(0.04);
  const skim = await cell.plan([pose([0.55, 0.18, 0.068]), pose([0.55, 0, 0.068])]);
  expect(skim.clearance).toMatchObject({ of: 'held red cup', to: 'table', distance: expect.closeTo(0.008, 3) });
  await goTo([0.55, 0.1, 0.15]);
  expect(await goTo([0.55, 0, 0.059])).toMatch(/^collision: The held red cup would hit the table/);
  expect((await act('run_sequence', { steps: [line([0.55, 0, 0.06]), { tool: 'release' }] })).status).toBe('succeeded');
});

test('a drop is measured straight down, to what the object would land on', async () => {
  const { goTo, cell, act } = await holding('sorting', [0.66, 0.32, 0.05]);
  const releaseAt = async (...route) =>
    (await cell.plan([...route.map((position) => pose(position)), { kind: 'release' }])).steps.at(-1).label;
  await goTo([0.66, 0.32, 0.25]);
  expect(await releaseAt([0.5, 0.2, 0.25])).toMatch(/drop the yellow cup by 110 mm or more$/);
  expect(await releaseAt([0.5, 0.2, 0.25], [0.5, 0.2, 0.142])).toMatch(/let go of the yellow cup$/);
  expect(await releaseAt([0.55, 0.2, 0.25], [0.55, 0.2, 0.142])).toMatch(/up to 92 mm, off the edge of the red cup$/);
  expect(await releaseAt([0.4, 0.66, 0.25])).toMatch(/drop the yellow cup off the table$/);
  await goTo([0.568, 0.2, 0.25]);
  await goTo([0.568, 0.2, 0.135]);
  expect(await act('release')).toMatch(/^no_operator: The yellow cup is fragile, and would fall 85 mm/);
});

/** From the links' own surfaces, with none of the planner's code. */
function measuredMotion(robot, { points, step }) {
  const frames = points.map((joints) => linkFrames(robot, joints, 0.085));
  let [speed, distance] = [0, 0];
  for (const [link, { collisions }] of robot.links.entries()) {
    for (const shape of collisions) {
      const vertices = meshOf(shape.geometry, 4).applyMatrix4(matrixOf(shape)).getAttribute('position');
      for (let i = 0; i < vertices.count; i += 3) {
        const path = frames.map((all) => new Vector3().fromBufferAttribute(vertices, i).applyMatrix4(all[link]));
        const hops = path.slice(1).map((point, at) => point.distanceTo(path[at]));
        speed = Math.max(speed, Math.max(...hops) / step);
        distance = Math.max(
          distance,
          hops.reduce((a, b) => a + b),
        );
      }
    }
  }
  return { speed, distance };
}

test('cards, speed limits, grants and recovery count the fastest and furthest part of the arm', async () => {
  const { goTo, cell, command } = await rigWith();
  await goTo([0.5, 0.1, 0.3]);
  const tilt = (speed) =>
    cell.preview([pose([0.5, 0.1, 0.3], { rpy: [110, 0, -90], speed })], {
      stateSeq: cell.freshness.record(cell.measure()),
    });
  const [fast, slow] = [await tilt(), await tilt(0.01)];
  const jog = await command('planRecovery', { recovery: { kind: 'turn', joint: 4, by: 5 } });
  for (const [{ plan }, limit] of [
    [fast, 0.25],
    [slow, 0.01],
    [jog, 0.05],
  ]) {
    const { speed, distance } = measuredMotion(cell.model.robot, plan.steps[0].trajectory);
    expect(plan.peakSpeed).toBeLessThanOrEqual(limit);
    for (const ratio of [plan.peakSpeed / speed, plan.furthest.distance / distance])
      expect(ratio).toSatisfy((value) => value > 0.999 && value < 1.2);
  }
  expect(fast.plan.fastest).toMatch(/arm|wrist/);
  expect(fast.plan.steps[0].label).toMatch(/^Move the tool 0 mm .* \(the .*(arm|wrist \d) travels \d{3} mm\)$/);

  const scope = (speed, half) => ({
    speed,
    gripper: false,
    region: { min: [0.5 - half, 0.1 - half, 0.3 - half], max: [0.5 + half, 0.1 + half, 0.3 + half] },
  });
  expect(outsideScope(cell, scope(0.01, 0.2), fast.digest)).toBeDefined();
  expect(outsideScope(cell, scope(0.01, 0.05), slow.digest)).toBeDefined();
  expect(outsideScope(cell, scope(0.01, 0.2), slow.digest)).toBeUndefined();
  expect(describeScope(cell, scope(0.01, 0.05))).toMatch(/No part of the arm goes over 10 mm\/s, or over 173 mm/);
});

test('a lift that loses its object fails, and says so', async () => {
  const { arm, command, finish } = await holding('table', [0.55, 0.18, 0.06]);
  const started = await arm.call('move_to_cartesian_pose', { position: [0.55, 0.18, 0.3], speed: 0.05 });
  command('placeObject', { name: 'red cup', position: [0.7, 0.3, 0] });
  expect(await finish(started)).toMatchObject({
    status: 'failed',
    reason: expect.stringContaining('lost the red cup'),
    state: { gripper: { holding: false } },
  });
});

test('fingertips that close on top of a toppled cup do not hold it', async () => {
  const { cell, goTo, act, command } = await rigWith();
  cell.model.objects[0].pose.quaternion = [Math.SQRT1_2, 0, 0, Math.SQRT1_2];
  const topple = () => command('placeObject', { name: 'red cup', position: [0.55, 0.225, 0.031] });
  topple();
  const rpy = [180, 0, 0];
  await goTo([0.55, 0.18, 0.2], { rpy });
  expect((await goTo([0.55, 0.18, 0.0797], { rpy })).status).toBe('succeeded');
  expect((await cell.plan([{ kind: 'grasp' }])).steps[0].label).toMatch(/against the red cup, without gripping it/);
  expect((await act('grasp')).state.gripper).toMatchObject({ holding: false, force: 0 });
  await act('release');
  topple();
  await goTo([0.55, 0.18, 0.031], { rpy });
  expect((await act('grasp')).state.gripper).toMatchObject({ holding: true, width: expect.closeTo(0.062, 2) });
});

test('a preview gives the arguments that will really apply', async () => {
  const { arm } = await rigWith({ scene: 'sorting', limits: { max_speed: 0.2 } }, {}, false);
  const filled = async (name, args) => (await preview(arm, name, args)).arguments;
  const { seq } = await arm.call('get_current_pose');
  expect(await filled('move_to_named_pose', { name: 'home', state_seq: seq })).toEqual({ name: 'home', speed: 0.2 });
  expect(await filled('move_to_joint_pose', { joints: HOME, speed: 0.1 })).toEqual({ joints: HOME, speed: 0.1 });
  expect(await filled('grasp')).toEqual({ force: 40 });
  expect(await filled('set_speed_mode', { mode: 'high' })).toEqual({ mode: 'high' });
  const tool = 'move_to_cartesian_pose';
  const [above, down] = [{ position: [0.66, 0.32, 0.2], rpy: [180, 0, -60] }, { position: [0.66, 0.32, 0.05] }];
  const steps = [{ tool, arguments: above }, { tool, arguments: down }, { tool: 'grasp' }, { tool: 'release' }];
  expect((await filled('run_sequence', { steps })).steps.map((step) => step.arguments)).toEqual([
    { ...above, speed: 0.2 },
    { ...down, speed: 0.2, rpy: above.rpy.map((angle) => expect.closeTo(angle, 1)) },
    { force: 25 },
    {},
  ]);
});

test('a sleep ages states, frames and waiting plans', async () => {
  const { arm, camera, cell, withdrawn } = await rigWith({}, {}, false);
  const { frame_id } = await camera.call('capture_frame_ref');
  const { seq } = await arm.call('get_current_pose');
  const { digest } = await preview(arm, 'release', { frame_id });
  shiftClock(Date, HOURS_8);
  const refusalOf = async (args) => (await preview(arm, 'release', args)).refusal.content[0].text;
  expect(await refusalOf({ frame_id })).toMatch(/That frame is over 60 s old/);
  expect(await refusalOf({ state_seq: seq })).toMatch(/state that you read is over 60 s old/);
  cell.publish();
  expect(withdrawn).toEqual([{ digests: [digest], why: expect.stringContaining('slept') }]);
});

test('by default a simulation refuses nothing for its age, since it can check it again', async () => {
  const { arm, camera, cell } = await rigWith({}, {}, false);
  const { frame_id } = await camera.call('look');
  const { seq } = await arm.call('get_current_pose');
  for (const clock of [Date, performance]) shiftClock(clock, HOURS_8);
  expect((await preview(arm, 'release', { frame_id, state_seq: seq })).digest).toBeDefined();
  expect(cell.sightings.get('red-cup').label).toBe('red cup');
});

test('a max_state_age holds for a frame that the move does not name, and for its objects', async () => {
  const { connectBoth, cell } = await rigWith({ limits: { max_state_age: 10 } }, {}, false);
  const { arm, camera } = await connectBoth();
  await camera.call('look');
  shiftClock(performance, 11_000);
  expect((await preview(arm, 'release')).refusal.content[0].text).toMatch(/last frame that you saw is over 10 s old/);
  expect(() => cell.sightings.get('red-cup')).toThrow(/^stale_state.*over 10 s old/);
});

test('the wait for approval is credited only to frames taken before it', async () => {
  const { arm, camera, cell, finish } = await rigWith({ limits: { max_state_age: 60 } }, {}, false);
  const before = await camera.call('capture_frame_ref');
  const { digest } = await preview(arm, 'release');
  const pass = shiftClock(performance, 50_000);
  const during = await camera.call('capture_frame_ref');
  await finish({ task_id: cell.execute(digest).id });
  pass(30_000);
  expect((await preview(arm, 'release', { frame_id: before.frame_id })).digest).toBeDefined();
  pass(31_000);
  expect((await preview(arm, 'release', { frame_id: during.frame_id })).refusal.content[0].text).toMatch(/60 s old/);
});

test('a clock that is set back silences neither subscribers nor telemetry', async () => {
  const { arm, act, telemetry } = await rigWith();
  let heard = 0;
  arm.setNotificationHandler(ResourceUpdatedNotificationSchema, () => void heard++);
  await arm.subscribeResource({ uri: 'status://arm/current' });
  await act('grasp');
  await expect.poll(() => heard).toBeGreaterThan(0);
  shiftClock(Date, -HOURS_8);
  const before = heard;
  await act('move_to_joint_pose', { joints: HOME.with(0, 30) });
  await expect.poll(() => heard).toBeGreaterThan(before);
  expect(Math.abs(telemetry.latest.at - Date.now())).toBeLessThan(2000);
});

test("one client's previews evict only its own, and a withdrawn plan is never live again", async () => {
  const { arm, connectArm, command, telemetry, withdrawn } = await rigWith({}, {}, false);
  const waiting = [await preview(arm, 'grasp'), await command('planRecovery', { recovery: { kind: 'open' } })];
  const digests = waiting.map(({ digest }) => digest);
  const flooder = await connectArm();
  for (let i = 0; i < 300; i++) await preview(flooder, 'release');
  expect(telemetry.latest.livePlans).toHaveLength(66);
  expect(telemetry.latest.livePlans).toEqual(expect.arrayContaining(digests));
  await flooder.close();
  await expect.poll(() => telemetry.latest.livePlans).toEqual(digests);
  command('placeObject', { name: 'red cup', position: [0.6, 0.2, 0] });
  expect(withdrawn.at(-1)).toEqual({ digests, why: 'Something on the table moved.' });
  expect(telemetry.latest.livePlans).toEqual([]);
});

test('long plans do not pile up: a client that finds no room is refused, and the operator never is', async () => {
  const { cell, command } = await rigWith();
  const short = await cell.plan([{ kind: 'joints', joints: HOME.with(0, 90), speed: 0.005 }]);
  const long = { plan: { ...short, steps: Array(32).fill(short.steps[0]) } };
  const greedy = Symbol();
  const digests = Array.from({ length: 12 }, () => cell.plans.add(long, greedy));
  expect(cell.plans.digests).toEqual(digests.slice(-2));
  expect(() => digests.map(() => cell.plans.add(long, Symbol()))).toThrow(/^busy/);
  await command('planRecovery', { recovery: { kind: 'turn', joint: 0, by: 5 } });
  expect(cell.plans.digests).toHaveLength(8);
  expect(cell.plans.digests.slice(0, 2)).toEqual(digests.slice(-2));
});
