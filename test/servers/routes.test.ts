import { Vector3 } from 'three';
import { expect, onTestFinished, test } from 'vitest';
import { positionOf, tcpFrame } from '../../servers/contract/frames.ts';
import { movedTo } from '../../servers/contract/playback.ts';
import { along, durationOf } from '../../servers/contract/trajectory.ts';
import { ArmPoints, largest } from '../../servers/planning/arm-points.ts';
import { Chain } from '../../servers/planning/chain.ts';
import { curveThrough } from '../../servers/planning/curve.ts';
import { Planner } from '../../servers/planning/planner.ts';
import { timeCurve } from '../../servers/planning/timing.ts';
import { oracleOf } from './oracle.ts';
import { DOWN, HOME, openRig, seeded } from './rig.ts';

async function rig(settings, scene?) {
  const opened = await openRig(
    scene ? { ...settings, scene: 's.yaml' } : settings,
    scene && { 's.yaml': JSON.stringify({ table: { center: [0.3, 0], size: [1.6, 1.6] }, ...scene }) },
  );
  onTestFinished(opened.close);
  return opened;
}

const WALL = { name: 'wall', box: [0.4, 0.02, 0.4], position: [0.6, -0.05, 0.2] };
const BEYOND = { position: [0.55, -0.3, 0.15], rpy: DOWN };
const toolOn = (robot, { steps }) => steps[0].trajectory.points.map((joints) => tcpFrame(robot, joints));

test('move_to goes around a wall with room to spare, the same way each time, where a direct move points to it', async () => {
  const { arm, act, cell } = await rig({}, { obstacles: [WALL] });
  expect((await arm.call('check_move', BEYOND)).reason).toMatch(/^collision: .*wall.*move_to/);
  const dry = await arm.call('check_move', { ...BEYOND, route: true });
  expect(dry).toMatchObject({ feasible: true, warnings: [], summary: expect.stringContaining('by a route') });
  expect(dry.clearance.distance).toBeGreaterThan(0.02);
  expect(dry.path_length).toSatisfy((degrees) => degrees > 60 && degrees < 140);

  const goal = { kind: 'pose', ...BEYOND, route: true };
  const first = await cell.dryRun([goal]);
  await cell.dryRun([{ ...goal, position: [0.3, -0.4, 0.1] }]);
  cell.station.planning.close();
  expect((await cell.dryRun([goal])).steps).toEqual(first.steps);

  const { status, state } = await act('move_to', BEYOND);
  expect([status, state.pose.position]).toEqual([
    'succeeded',
    BEYOND.position.map((metres) => expect.closeTo(metres, 3)),
  ]);
  expect((await act('move_to', { name: 'home' })).state.joints).toEqual(
    HOME.map((degrees) => expect.closeTo(degrees, 1)),
  );
});

test('it goes direct when it can', async () => {
  const { arm } = await rig({ scene: 'empty' });
  const joints = [30, -80, 80, -90, -90, 20];
  const { path_length } = await arm.call('check_move', { joints, route: true });
  expect(path_length).toBeCloseTo(Math.hypot(...joints.map((degrees, i) => degrees - HOME[i])), 2);
});

test('it keeps out of zones and inside the workspace', async () => {
  const workspace = { min: [0.2, -0.5, 0.1], max: [0.56, 0.5, 0.36] };
  const keep_out = [{ name: 'screen', min: [0.5, -0.07, 0], max: [0.9, -0.03, 1] }];
  const { cell } = await rig({ scene: 'empty', limits: { workspace, keep_out } });
  const plan = await cell.dryRun([{ kind: 'pose', ...BEYOND, route: true }]);
  for (const { x, z } of toolOn(cell.model.robot, plan).map(positionOf))
    expect([x < 0.5601, z < 0.3601, z > 0.0999]).toEqual([true, true, true]);
  expect(plan.clearance).toMatchObject({ to: 'keep-out zone "screen"' });
});

test('among the postures for a pose it takes one that is clear', async () => {
  const target = { position: [0.1, 0.55, 0.2], rpy: DOWN, route: true };
  const usual = (await (await rig({ scene: 'empty' })).arm.call('check_move', target)).joints;
  const { arm } = await rig({}, { obstacles: [{ name: 'lamp', sphere: 0.02, position: [-0.16, 0.13, 0.6] }] });
  expect((await arm.call('check_move', { joints: usual, route: true })).reason).toMatch(
    /^collision: At the target, the .* would hit the lamp/,
  );
  expect(await arm.call('check_move', target)).toMatchObject({ feasible: true, pose: { position: target.position } });
});

test('fingers that were stopped just short of something back away from it', async () => {
  const post = { name: 'post', box: [0.06, 0.06, 0.12], position: [0.5, 0.1, 0.06] };
  const { cell, act, goTo } = await rig({}, { obstacles: [post] });
  await act('move_to', { position: [0.5, 0.1, 0.2], rpy: DOWN });
  expect(await goTo([0.5, 0.1, 0.09])).toMatchObject({ status: 'succeeded' });
  for (const width of [0.0605, 0.061, 0.062, 0.064, 0.067]) {
    const plan = new Planner(cell.stage.scene).plan({ ...cell.measure(), width }, [
      { kind: 'named', name: 'home', route: true },
    ]);
    const heights = toolOn(cell.model.robot, plan).map((frame) => positionOf(frame).z);
    expect(heights.slice(0, 20), `${width}`).toEqual(heights.slice(0, 20).toSorted((a, b) => a - b));
  }
});

test('a cup is lifted off, carried level over a divider, and set down; only upright: false may tip it', async () => {
  const { act, goTo, cell } = await rig({ scene: 'obstacles' });
  await act('move_to', { position: [0.55, 0.18, 0.15], rpy: DOWN });
  await goTo([0.55, 0.18, 0.06]);
  await act('grasp');
  const across = { position: [0.7, -0.3, 0.062], rpy: [180, 0, 0] };
  const plan = await cell.dryRun([{ kind: 'pose', ...across, route: true }]);
  const tilts = toolOn(cell.model.robot, plan).map((frame) =>
    new Vector3().setFromMatrixColumn(frame, 2).angleTo(new Vector3(0, 0, -1)),
  );
  expect(Math.max(...tilts)).toBeLessThan((5 * Math.PI) / 180);
  const tipped = { position: [0.5, 0.2, 0.3], rpy: [140, 0, -90] };
  expect(await act('move_to', tipped)).toMatch(/^limit_exceeded: The target tips the tool by 40°.*upright: false/);
  expect((await cell.dryRun([{ kind: 'pose', ...tipped, route: true, upright: false }])).steps).toHaveLength(1);
  expect((await act('move_to', across)).state.gripper.holding).toBe(true);
});

test('with no route it says what is in the way', async () => {
  const joints = { shoulder_pan_joint: [-170, 170], shoulder_lift_joint: [-100, -80], elbow_joint: [70, 110] };
  const { arm } = await rig(
    { limits: { joints } },
    { obstacles: [{ name: 'fence', cylinder: [0.02, 2], position: [0.25, -0.2, 1] }] },
  );
  const { feasible, reason } = await arm.call('check_move', { joints: HOME.with(0, -90), route: true });
  expect([feasible, reason]).toEqual([
    false,
    expect.stringMatching(/^collision: No route was found\. In the way: the fence/),
  ]);
});

test.each([
  [{}, [1.5, 0, 0.3], /out of the arm's reach/],
  [
    { joints: { shoulder_pan_joint: [-20, 20], shoulder_lift_joint: [-120, 0], elbow_joint: [0, 170] } },
    [0.1, 0.6, 0.3],
    /the joint shoulder_pan_joint ends at 20°/,
  ],
])('unreachable names the cause, and a pose that works (%j)', async (limits, position, cause) => {
  const { arm } = await rig({ scene: 'empty', limits });
  for (const route of [true, false]) {
    const { reason } = await arm.call('check_move', { position, rpy: DOWN, route });
    expect(reason).toMatch(cause);
    const [nearest, rpy] = reason.match(/\[.*?\]/g).map((list) => JSON.parse(list));
    expect(await arm.call('check_move', { position: nearest, rpy, route: true })).toMatchObject({ feasible: true });
    expect(Math.hypot(...nearest.map((metres, i) => metres - position[i]))).toBeLessThan(0.65);
  }
});

test("among random obstacles every route keeps its margin, by MuJoCo's measure", async () => {
  const random = seeded(8);
  const obstacles = Array.from({ length: 12 }, (_, i) => {
    const [angle, out] = [0.9 + 0.42 * i, 0.35 + 0.35 * random()];
    const shape =
      i % 2
        ? { cylinder: [0.02, 0.9 * random() + 0.1] }
        : { box: [0.2, 0.01, 0.2], rpy: [0, 0, 0].map(() => 90 * random()) };
    return {
      name: `thing ${i}`,
      ...shape,
      position: [out * Math.cos(angle), out * Math.sin(angle), 0.1 + 0.5 * random()],
    };
  });
  const { cell } = await rig({}, { obstacles });
  const [nearest, start] = [await oracleOf(cell.model), cell.measure()];
  let routed = 0;
  for (let i = 0; i < 25; i++) {
    const [angle, out] = [2 * Math.PI * random(), 0.3 + 0.4 * random()];
    const position = [out * Math.cos(angle), out * Math.sin(angle), 0.05 + 0.3 * random()];
    const plan = await cell
      .dryRun([{ kind: 'pose', position, rpy: DOWN, route: true }])
      .catch(({ message }) => void expect(message).toMatch(/^collision/));
    if (!plan?.summary.includes('route')) continue;
    routed++;
    const { points } = plan.steps[0].trajectory;
    let closest = 1;
    for (let at = 0; at < points.length; at += 2.3)
      closest = Math.min(closest, nearest(movedTo(cell.model.robot, start, along(points, at))));
    expect(closest).toBeGreaterThan(Math.max(0.002, Math.min(plan.clearance.distance, 0.09) - 0.0051));
  }
  expect(routed).toBeGreaterThan(8);
});

test('timing: some limit is nearly met all the way, none is passed, and a corner costs less than a stop', async () => {
  const { cell } = await rig({ scene: 'empty' });
  const [{ robot }, start, random] = [cell.model, cell.measure(), seeded(6)];
  const [chain, arm] = [new Chain(robot), new ArmPoints(robot, start)];
  for (let round = 0; round < 40; round++) {
    const pace = {
      speed: 0.05 + random(),
      acceleration: 0.3 + 2 * random(),
      jointSpeed: 0.3 + random(),
      jointAcceleration: 1 + 4 * random(),
    };
    const path = [start.joints];
    for (let leg = 0; leg <= round % 4; leg++)
      path.push(path.at(-1).map((angle) => angle + (0.2 + random()) * (random() - 0.5)));
    const timed = (points) => timeCurve(chain, arm, curveThrough(points), pace).trajectory;
    const { points, step } = timed(path);
    const rates = (rows) => rows.map((row, i) => row.map((value, j) => (value - (rows[i - 1] ?? row)[j]) / step));
    const [speeds, tool] = [
      rates(points),
      rates(points.map((joints) => positionOf(tcpFrame(robot, joints)).toArray())),
    ];
    const [accelerations, jolts] = [rates(speeds), rates(tool)];
    // How many times faster each instant could be, if time were simply scaled.
    const loads = points
      .slice(1)
      .map((joints, i) =>
        Math.max(
          largest(arm.along({ step, points: [points[i], joints] }).speeds).value / pace.speed,
          ...speeds[i + 1].map((speed) => Math.abs(speed) / pace.jointSpeed),
          ...accelerations[i + 1].map((rate) => Math.sqrt(Math.abs(rate) / pace.jointAcceleration)),
          Math.sqrt(Math.hypot(...jolts[i + 1]) / pace.acceleration),
        ),
      );
    expect(Math.max(...loads)).toBeLessThanOrEqual(1 + 1e-9);
    expect(loads.reduce((sum, load) => sum + load) / loads.length).toBeGreaterThan(0.9);
    const stopping = path.slice(1).reduce((sum, to, i) => sum + durationOf(timed([path[i], to])), 0);
    expect(durationOf({ points, step })).toBeLessThanOrEqual(stopping * 1.02);
  }
});

test('to reach behind itself the arm turns its base, and does not fold over through a singularity', async () => {
  const { arm } = await rig({}, {});
  const dry = await arm.call('check_move', { position: [-0.4, 0, 0.3], rpy: DOWN, route: true });
  expect(dry).toMatchObject({ feasible: true, warnings: [] });
  expect(Math.abs(dry.joints[0])).toBeGreaterThan(120);
});
