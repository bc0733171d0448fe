import { expect, onTestFinished, test } from 'vitest';
import { layoutFor, TASKS, tryDemo, tryTask } from './layouts.ts';
import { DOWN, openRig } from './rig.ts';

const thing = (name, kind, size, position, more = {}) => ({
  name,
  kind,
  size,
  position,
  color: name.split(' ')[0],
  mass: 0.05,
  ...more,
});
const CUP = thing('red cup', 'cup', [0.06, 0.06, 0.09], [0.55, 0.18, 0]);
const BLOCK = thing('green block', 'block', [0.04, 0.04, 0.04], [0.6, -0.05, 0]);
const TRAY = thing('blue tray', 'tray', [0.2, 0.16, 0.025], [0.5, -0.26, 0], { mass: undefined });

/** A client that has looked, and agrees to whatever it is asked. */
async function table(scene, settings = {}) {
  const file = JSON.stringify({ table: { center: [0.3, 0], size: [1.2, 1.2] }, ...scene });
  const rig = await openRig({ scene: 's.yaml', ...settings }, { 's.yaml': file });
  onTestFinished(rig.close);
  await rig.camera.call('look');
  const planned = (...goals) => rig.cell.dryRun(goals);
  const run = async (...goals) => {
    const { digest } = await rig.cell.preview(goals, { stateSeq: rig.cell.freshness.record(rig.cell.measure()) }, {});
    return rig.finish({ task_id: rig.cell.execute(digest).id });
  };
  return { ...rig, planned, run, placeOf: (index) => rig.cell.measure().objects[index].position };
}
const near = (values, digits = 2) => values.map((value) => expect.closeTo(value, digits));

test.for(Object.values(TASKS))('$title, in one sequence among obstacles', async (task) => {
  const rig = await openRig();
  onTestFinished(rig.close);
  await rig.restage(layoutFor(task, 2));
  expect((await tryTask(rig, task)).problem).toBeUndefined();
});

test('the demo runs on the SO-101, with its one moving jaw', async () => {
  const rig = await openRig({ robot: 'so101' });
  onTestFinished(rig.close);
  expect((await tryDemo(rig)).problem).toBeUndefined();
});

test('a task is told from what was planned, and opens the gripper only as far as it needs', async () => {
  const { planned, arm } = await table({ objects: [CUP, BLOCK, TRAY] });
  const plan = await planned(
    { kind: 'pick', object: 'green-block' },
    { kind: 'place', on: 'blue-tray' },
    { kind: 'named', name: 'home', route: true },
  );
  expect([plan.title, plan.parts.map(({ steps }) => steps)]).toEqual([
    'Put the green block in the blue tray',
    [5, 4, 1],
  ]);
  expect(plan.steps[0]).toMatchObject({ label: 'Set the gripper to 60 mm', width: expect.closeTo(0.06, 2) });
  expect(plan.steps.at(-1).end.objects[1].position).toEqual(near([0.5, -0.26, 0.004]));
  const steps = [
    { tool: 'pick', arguments: { object: 'red-cup' } },
    { tool: 'place', arguments: { on: 'red-cup' } },
  ];
  expect(await arm.call('check_move', { steps: steps.slice(0, 1) })).toMatchObject({
    feasible: true,
    summary: 'Pick up the red cup',
  });
  expect(await arm.call('check_move', { steps })).toEqual({
    feasible: false,
    reason: 'limit_exceeded: Step 2: It cannot be put on itself.',
  });
});

test('separate requests keep their ids with no new look: a position with a yaw, the table, and a tray that is not empty', async () => {
  const { act, placeOf, cell } = await table({ objects: [CUP, { ...BLOCK, size: [0.06, 0.03, 0.04] }, TRAY] });
  const does = async (tool, args) => expect(await act(tool, args)).toMatchObject({ status: 'succeeded' });
  await does('pick', { position: [0.6, -0.05, 0.02] });
  await does('place', { position: [0.4, 0, 0], yaw: 30 });
  const [, , z, w] = cell.measure().objects[1].quaternion;
  expect([placeOf(1), ((2 * Math.atan2(z, w) * 180) / Math.PI + 360) % 180]).toEqual([
    near([0.4, 0, 0]),
    expect.closeTo(30, -0.5),
  ]);
  for (const object of ['red-cup', 'green-block']) {
    await does('pick', { object });
    await does('place', { on: 'blue-tray' });
  }
  expect([placeOf(0), placeOf(1)[2]]).toEqual([near([0.5, -0.26, 0.004]), expect.closeTo(0.004, 3)]);
  await does('pick', { object: 'red-cup' });
  await does('place', { on: 'table' });
  expect(placeOf(0)[2]).toBeCloseTo(0, 3);
});

test('what stands under a shelf is taken from the side', async () => {
  const shelf = { name: 'shelf', box: [0.16, 0.3, 0.01], position: [0.62, 0.18, 0.2] };
  const camera = { position: [1.3, 0, 0.35], look_at: [0.5, 0, 0.04] };
  const { planned, run, placeOf } = await table({
    camera,
    objects: [{ ...CUP, size: [0.06, 0.06, 0.11], position: [0.6, 0.18, 0] }, TRAY],
    obstacles: [shelf],
  });
  const goals = [
    { kind: 'pick', object: 'red-cup' },
    { kind: 'place', on: 'blue-tray' },
  ];
  expect((await planned(...goals)).steps.map(({ label }) => label)).toContain('Reach across to the red cup');
  expect(await run(...goals)).toMatchObject({ status: 'succeeded' });
  expect(placeOf(0)).toEqual(near([0.5, -0.26, 0.004]));
});

test('a grasp is chosen so that its placing is possible', async () => {
  const slot = [-1, 1].map((side) => ({
    name: 'wall',
    box: [0.2, 0.01, 0.04],
    position: [0.45, -0.25 + side * 0.032, 0.02],
  }));
  const { planned, run } = await table({ objects: [{ ...BLOCK, size: [0.05, 0.04, 0.04] }], obstacles: slot });
  const [pick, place] = [
    { kind: 'pick', object: 'green-block' },
    { kind: 'place', position: [0.45, -0.25, 0], yaw: 0 },
  ];
  const widthOf = ({ steps }) => steps.find(({ end }) => end.holding === 0).end.width;
  expect([widthOf(await planned(pick)), widthOf(await planned(pick, place))]).toEqual(near([0.04, 0.05], 3));
  expect(await run(pick, place)).toMatchObject({ status: 'succeeded' });
});

test('what cannot be done is refused, in words that say why', async () => {
  const rider = thing('yellow block', 'block', [0.03, 0.03, 0.03], [0.6, -0.05, 0.04]);
  const wide = thing('purple block', 'block', [0.1, 0.1, 0.03], [0.35, 0.3, 0]);
  const { act, command, camera } = await table({ objects: [CUP, BLOCK, TRAY, rider, wide] });
  expect(await act('pick', { object: 'teapot' })).toMatch(/^not_found: .*red-cup/);
  expect(await act('pick', {})).toMatch(/Give either object or position/);
  expect(await act('pick', { object: 'purple-block' })).toMatch(/is 100 mm wide, and the gripper takes 85 mm/);
  expect(await act('pick', { object: 'green-block' })).toMatch(
    /yellow block stands on the green block\. Move yellow-block first/,
  );
  expect(await act('place', { on: 'blue-tray' })).toMatch(/holds nothing/);
  command('placeObject', { name: 'red cup', position: [0.6, 0.25, 0] });
  expect(await act('pick', { object: 'red-cup' })).toMatch(/^stale_state/);
  await camera.call('look');
  await act('pick', { object: 'red-cup' });
  expect(await act('pick', { object: 'yellow-block' })).toMatch(/already holds/);
  expect(await act('place', { on: 'green-block' })).toMatch(/^collision: .*yellow block/);
  expect(await act('place', { position: [0.3, -0.7, 0] })).toMatch(/nothing under it/);
});

test('a move that may touch pushes a block along, but not into another thing or off the table', async () => {
  const { act, planned, run, placeOf } = await table({
    objects: [BLOCK, CUP],
    table: { center: [0.3, 0.4], size: [1.2, 1.2] },
  });
  await act('set_gripper', { width: 0 });
  await act('move_to', { position: [0.55, -0.05, 0.03], rpy: DOWN });
  const push = (position, force?) => ({ kind: 'touch', objects: ['green-block'], position, force });
  await expect(planned({ kind: 'pose', position: [0.65, -0.05, 0.03] })).rejects.toThrow(/would hit the green block/);
  await expect(planned(push([0.95, -0.05, 0.03]))).rejects.toThrow(/unreachable|over an edge/);
  await expect(planned(push([0.65, -0.05, 0.03], 90))).rejects.toThrow(/force from 1 to 80 N/);
  const plan = await planned(push([0.65, -0.05, 0.03]));
  expect(plan.summary).toMatch(/may touch the green block, and stop if it meets 20 N/);
  expect(await run(push([0.65, -0.05, 0.03]))).toMatchObject({ status: 'succeeded' });
  expect(placeOf(0)).toEqual(near(plan.steps[0].end.objects[0].position));
  expect(placeOf(0)[0]).toBeGreaterThan(0.67);
});

test('a push is refused where the object would meet another, or leave the table', async () => {
  const { act, planned } = await table({
    objects: [BLOCK, { ...CUP, position: [0.6, 0.18, 0] }],
    table: { center: [0.3, 0.45], size: [1.2, 1.2] },
  });
  await act('set_gripper', { width: 0 });
  const from = (y) => ({ kind: 'pose', position: [0.6, y, 0.03], rpy: DOWN, route: true });
  const push = (y) => ({ kind: 'touch', objects: ['green-block'], position: [0.6, y, 0.03] });
  await expect(planned(from(0.02), push(-0.16))).rejects.toThrow(/green block would be pushed over an edge/);
  await expect(planned(from(-0.12), push(0.115))).rejects.toThrow(/green block would hit the red cup/);
});

test('a press ends at its force, with no protective stop', async () => {
  const { act, run, planned } = await table({ objects: [{ ...BLOCK, mass: undefined }] });
  await act('set_gripper', { width: 0 });
  await act('move_to', { position: [0.6, -0.05, 0.07], rpy: DOWN });
  const press = (z) => ({ kind: 'touch', objects: ['green-block'], position: [0.6, -0.05, z], force: 30 });
  await expect(planned(press(0.03))).rejects.toThrow(/goes 28 mm into the green block/);
  const { status, reason, state } = await run(press(0.05));
  expect([status, reason, state.stopped]).toEqual(['succeeded', 'It met 30 N, and ended short of its target.', false]);
  expect([state.pose.position[2], state.force < 40]).toEqual([expect.closeTo(0.058, 3), true]);
  expect(await act('move_to_cartesian_pose', { position: [0.6, -0.05, 0.1] })).toMatchObject({ status: 'succeeded' });
});

const SO101 = { robot: 'so101' };
const SMALL_CAMERA = { position: [0.6, 0, 0.35], look_at: [0.25, 0, 0.02] };
const SMALL_BLOCK = thing('green block', 'block', [0.018, 0.018, 0.018], [0.2, 0, 0], { mass: 0.01 });
const DONE = { status: 'succeeded' };

test('a fixed jaw takes the top off a tower without shoving it sideways', async () => {
  const base = thing('orange block', 'block', [0.016, 0.027, 0.018], [0.2, 0, 0], { mass: 0.01 });
  const objects = [{ ...SMALL_BLOCK, position: [0.2, 0, 0.018] }, base];
  const { act, placeOf } = await table({ camera: SMALL_CAMERA, objects }, SO101);
  expect(await act('pick', { object: 'green-block' })).toMatchObject(DONE);
  expect(Math.hypot(placeOf(0)[0] - 0.2, placeOf(0)[1])).toBeLessThan(0.0015);
});

const uprightness = ({ quaternion: [x, y] }) => 1 - 2 * (x * x + y * y);

test.for([
  ['a block', { ...BLOCK, size: [0.06, 0.03, 0.04] }, 'green-block'],
  ['a cup', CUP, 'red-cup'],
])('%s that a move has tipped is set down as it stood', async ([, thing, object]) => {
  const { act, cell } = await table({ objects: [thing] });
  await act('pick', { object });
  expect(await act('move_to', { position: [0.5, 0, 0.3], rpy: [125, 0, -90], upright: false })).toMatchObject(DONE);
  expect(await act('place', { on: 'table' })).toMatchObject(DONE);
  const [pose] = cell.measure().objects;
  expect([pose.position[2], uprightness(pose)]).toEqual(near([0, 1], 3));
});

test('a box keeps its heading unless it is given one, and a position in the air means what is under it', async () => {
  const { act, cell } = await table({ objects: [{ ...BLOCK, size: [0.06, 0.03, 0.04] }] });
  await act('pick', { object: 'green-block' });
  expect(await act('place', { position: [0.5, -0.4, 0.8] })).toMatchObject(DONE);
  const [{ position, quaternion }] = cell.measure().objects;
  expect([position, quaternion[2]]).toEqual([near([0.5, -0.4, 0]), expect.closeTo(0, 2)]);
});

test('a fixture is named as a place, and a shelf with another above it gets a grasp from the side', async () => {
  const board = (name, z) => ({ name, box: [0.3, 0.2, 0.02], position: [0.45, 0.5, z] });
  const { act, run, placeOf } = await table({
    objects: [CUP],
    obstacles: [board('shelf', 0.15), board('top shelf', 0.37)],
  });
  await act('pick', { object: 'red-cup' });
  expect(await act('place', { on: 'shelf' })).toMatch(/hit the top shelf.*pick and this place in one run_sequence/);
  await act('place', { on: 'table' });
  expect(await run({ kind: 'pick', object: 'red-cup' }, { kind: 'place', on: 'Shelf' })).toMatchObject(DONE);
  expect(placeOf(0)[2]).toBeCloseTo(0.16, 3);
});

test('a hollow fixture takes things inside it, also where the camera sees it', async () => {
  const { planned } = await table({ objects: [BLOCK, TRAY] });
  const plan = await planned({ kind: 'pick', object: 'green-block' }, { kind: 'place', on: 'blue tray' });
  expect(plan.title).toBe('Put the green block in the blue tray');
  expect(plan.steps.at(-1).end.objects[0].position).toEqual(near([0.5, -0.26, 0.004]));
});

test('from the middle of a wide fixture, the table is found beyond it', async () => {
  const { act, placeOf } = await table({
    objects: [{ ...BLOCK, position: [0.55, 0, 0.05] }],
    obstacles: [{ name: 'bench', box: [0.5, 0.5, 0.05], position: [0.55, 0, 0.025] }],
  });
  await act('pick', { object: 'green-block' });
  expect(await act('place', { on: 'table' })).toMatchObject(DONE);
  expect(placeOf(0)[2]).toBeCloseTo(0, 3);
});

test('five joints take what is too far to take from above at a slant, and set it down elsewhere', async () => {
  const block = { ...SMALL_BLOCK, size: [0.02, 0.02, 0.03], position: [0.36, 0.1, 0], yaw: 15 };
  const camera = { position: [0.8, 0, 0.4], look_at: [0.3, 0, 0.02] };
  const { run, placeOf, cell } = await table({ camera, objects: [block] }, SO101);
  const to = [0.33, -0.15, 0];
  expect(await run({ kind: 'pick', object: 'green-block' }, { kind: 'place', position: to })).toMatchObject(DONE);
  expect([placeOf(0), uprightness(cell.measure().objects[0])]).toEqual([near(to), expect.closeTo(1, 3)]);
});

test('a refusal gives the id of what to move, whatever the scene calls it, and no advice that cannot help', async () => {
  const at = (name, color, position, more?) => ({ ...BLOCK, name, color, position, ...more });
  const { act } = await table({
    camera: { position: [1.3, 0, 1.1], look_at: [0.6, 0, 0], fov: 50 },
    table: { center: [0.5, 0], size: [1.6, 1.2] },
    objects: [
      at('a', 'green', [0.55, 0, 0]),
      at('b', 'blue', [0.55, 0.048, 0]),
      at('c', 'yellow', [0.598, 0, 0]),
      at('bolted', 'purple', [0.6, -0.2, 0], { mass: undefined }),
      at('far', 'orange', [1.08, 0.2, 0]),
      { ...CUP, name: 'mug' },
    ],
  });
  expect(await act('pick', { object: 'green-block' })).toMatch(/Move (blue|yellow)-block first\.$/);
  expect(await act('pick', { object: 'purple-block' })).toMatch(/is fixed in place/);
  expect(await act('pick', { object: 'orange-block' })).toMatch(/^unreachable: .*within reach\.$/);
  expect(await act('run_sequence', { steps: [{ tool: 'pick', arguments: { id: 'red-cup' } }] })).toMatch(
    /pick takes object, position, force, speed, and not id/,
  );
  await act('pick', { object: 'blue-block' });
  expect(await act('place', { position: CUP.position })).toMatch(/The mug is in the way\. .*move red-cup first\.$/);
  expect(await act('place', { position: [0.55, 0.18, 0.12] })).toMatch(/Nothing can be put in or on the mug/);
});
