import { expect, onTestFinished, test } from 'vitest';
import { cameraModelOf } from '../../servers/contract/cameras.ts';
import { bodyOf } from '../../servers/model/scene-file.ts';
import { addNoise } from '../../servers/vision/noise.ts';
import { Rasteriser } from '../../servers/vision/rasteriser.ts';
import { EMULATORS, eventually, openCell } from './drivers-rig.ts';
import { DOWN, openRig } from './rig.ts';
import { crate, intruders, TABLE, tryMoves, unlistedScene } from './unlisted.ts';

async function simulated(scene, settings = {}) {
  const rig = await openRig({ scene: 's.yaml', ...settings }, { 's.yaml': JSON.stringify({ ...TABLE, ...scene }) });
  onTestFinished(rig.close);
  return rig;
}

const WALL = { name: 'wall', unlisted: true, box: [0.25, 0.02, 0.35], position: [0.55, -0.08, 0.175] };
const BEYOND = { position: [0.55, -0.3, 0.15], rpy: DOWN };

test('an unlisted obstacle is known only by sight: a direct move is refused, and a route goes around', async () => {
  const { arm, act, cell } = await simulated({ obstacles: [WALL] });
  expect((await arm.call('describe_cell')).fixtures.map(({ name }) => name)).toEqual(['table']);
  expect(await act('move_to_cartesian_pose', BEYOND)).toMatch(
    /^collision: .*thing that the camera sees at \[0\.5\d, -0\.0\d/,
  );
  const { sensed } = await cell.dryRun([{ kind: 'pose', ...BEYOND, route: true }]);
  expect([sensed.cameras, Date.now() - sensed.at < 10_000, sensed.points.length > 300]).toEqual([['main'], true, true]);
  expect(await act('move_to', BEYOND)).toMatchObject({ status: 'succeeded', state: { stopped: false } });
});

test('among seeded obstacles and noise no move touches one, and no clear move is refused', async () => {
  const rig = await simulated({}, { sim: { time_scale: 30 } });
  const outcomes = [];
  for (const seed of [1, 2, 3]) {
    await rig.restage(unlistedScene(seed));
    outcomes.push(...(await tryMoves(rig, seed, 4)));
  }
  expect(
    outcomes.filter(({ distance, isClear, problem, stopped }) => distance < 0.002 || stopped || (isClear && problem)),
  ).toEqual([]);
  expect(outcomes.filter(({ distance }) => distance).length).toBeGreaterThan(5);
});

test('a simulated camera may ride on a link, and sees what the fixed one cannot', async () => {
  const wrist = { name: 'Wrist', link: 'tool0', pose: { position: [0, 0.06, 0.05], rpy: [0, 0, 0] } };
  const post = { name: 'post', unlisted: true, cylinder: [0.02, 0.15], position: [0.5, 0.13, 0.075] };
  const { arm, camera } = await simulated(
    { camera: { position: [1, 1, 1], look_at: [2, 2, 0] }, obstacles: [post] },
    { camera: [wrist] },
  );
  expect((await arm.call('describe_cell')).cameras).toEqual([{ name: 'main' }, { name: 'wrist', link: 'tool0' }]);
  const { frame_id } = await camera.call('capture_frame_ref', { camera: 'wrist' });
  const [x, y, z] = (await camera.call('locate', { frame_id, pixel: [320, 240] })).position;
  expect([Math.hypot(x - 0.4919, y - 0.1333), z]).toEqual([expect.closeTo(0.06, 2), expect.closeTo(0, 3)]);
  expect((await arm.call('check_move', { position: [0.5, 0.13, 0.1] })).reason).toMatch(/camera sees/);
  expect(await camera.call('look', { camera: 'door' })).toMatch(/^not_found: The cameras are: main, wrist/);
});

test('an object that is put in the way of a simulated move stops it before it is touched', async () => {
  const block = { name: 'box', kind: 'block', size: [0.1, 0.1, 0.4], position: [0.8, 0.5, 0], color: 'red', mass: 1 };
  const { arm, command, finish, station } = await simulated({ objects: [block] }, { sim: {} });
  await arm.call('get_current_pose');
  const task = await arm.call('move_to_cartesian_pose', { position: [0.5, -0.4, 0.3], speed: 0.05 });
  command('placeObject', { name: 'box', position: [0.5, -0.3, 0] });
  expect((await finish(task)).status).toBe('stopped');
  expect(station.latch.stop.by).toMatch(/^protective stop: something came into the way\. The .* would hit the box/);
});

test('a push is watched, less the thing that is pushed', async () => {
  const block = {
    name: 'box',
    kind: 'block',
    size: [0.05, 0.05, 0.05],
    position: [0.55, 0.1, 0],
    color: 'red',
    mass: 0.1,
  };
  const rig = await simulated({ objects: [block], camera: { noise: true } }, { sim: { time_scale: 2 } });
  const { camera, cell, finish, station } = rig;
  const room = intruders(rig);
  const push = async (y) => {
    await camera.call('look');
    const goal = { kind: 'touch', position: [0.55, y, 0.025], objects: ['red-block'], speed: 0.05 };
    const { digest } = await cell.preview([goal], { stateSeq: cell.freshness.record(cell.measure()) }, {});
    return { task_id: cell.execute(digest).id };
  };
  await rig.act('set_gripper', { width: 0 });
  await rig.goTo([0.55, 0.17, 0.025]);
  // A real cell's model does not follow what is pushed, so there it shows as an obstacle.
  const { capture } = cell.cameras;
  let { objects } = cell.measure();
  cell.cameras.capture = async (...given) => {
    const taken = await capture(...given);
    const state = { ...taken.before, objects };
    return { ...taken, before: state, after: state };
  };
  expect(await finish(await push(0.04))).toMatchObject({ status: 'succeeded' });
  ({ objects } = cell.measure());
  expect(objects[0].position[1]).toBeLessThan(0.02);

  const task = await push(-0.3);
  await eventually(() => expect(cell.measure().objects[0].position[1]).toBeLessThan(objects[0].position[1] - 0.005));
  room.things = [crate([0.1, 0.06, 0.2], [0.55, -0.3, 0])];
  expect((await finish(task)).status).toBe('stopped');
  expect(station.latch.stop.by).toMatch(/something came into the way.*camera sees at \[0\.\d+, -0\.[23]/);
});

test('an obstacle that no camera sees is met by force, which stops the arm', async () => {
  const camera = { position: [1, 1, 1], look_at: [2, 2, 0] };
  const { act } = await simulated({ camera, obstacles: [WALL] });
  expect(await act('move_to_cartesian_pose', { ...BEYOND, speed: 0.05 })).toMatchObject({
    status: 'stopped',
    reason: expect.stringMatching(/force of \d+ N/),
  });
});

const LENS = { width: 320, height: 240, fx: 300, fy: 300, cx: 159.5, cy: 119.5 };
const POSE = { position: [1.15, 0, 0.85], rpy: [-142, 0, 90] };
const thing = (name, kind, size, position) =>
  bodyOf({
    name,
    kind,
    size,
    position,
    yaw: 0,
    color: { red: '#d8322b', blue: '#2765d1', grey: '#777777' }[name.split(' ')[0]],
    fragile: false,
  });

/** A ROS arm, and a noisy ROS depth camera that shows it among `room.things`, of which its scene has none. */
async function realCell(context, things, more = {}) {
  const robot = await EMULATORS['ros 2']();
  const camera = { topic: '/color', depth_topic: '/depth', intrinsics: LENS, pose: POSE, ...more };
  const cell = await openCell(context, robot, { camera });
  const room = { things, frozen: false, frames: 0 };
  const { model } = cell.cell;
  const timer = setInterval(() => {
    if (room.frozen) return;
    const now = { ...cell.cell.measure(), joints: robot.joints };
    const standing = room.things.map((body) =>
      body.name === now.carried?.name ? Object.assign(body, { pose: now.carried.pose }) : body,
    );
    const frame = new Rasteriser({ ...model, fixtures: [...model.fixtures, ...standing] }).render(
      now,
      cameraModelOf(LENS, POSE),
    );
    addNoise(frame, ++room.frames);
    const image = (encoding, bytes) => ({
      ...LENS,
      header: { stamp: { sec: room.frames, nanosec: 0 } },
      encoding,
      step: bytes.byteLength / LENS.height,
      data: Buffer.from(new Uint8Array(bytes.buffer)).toString('base64'),
    });
    room.images = { '/color': image('rgb8', frame.rgb), '/depth': image('32FC1', frame.depth) };
  }, 100);
  const publishing = setInterval(() => {
    for (const [topic, image] of Object.entries(room.images ?? {})) robot.publish(topic, image);
  }, 50);
  context.onTestFinished(() => [timer, publishing].forEach(clearInterval));
  return { ...cell, robot, room };
}

const ACROSS = { position: [0.5, -0.3, 0.2], rpy: DOWN };
const CRATE = () => thing('grey crate', 'block', [0.2, 0.2, 0.3], [0.55, -0.2, 0]);

test('a real camera: what is there blocks a move, what has gone is forgotten, and a frozen one blocks all but the operator', async (context) => {
  const { arm, room, command } = await realCell(context, [CRATE()]);
  expect((await arm.call('check_move', ACROSS)).reason).toMatch(/^collision: .*camera sees/);
  room.things = [];
  await eventually(async () => expect(await arm.call('check_move', ACROSS)).toMatchObject({ feasible: true }));
  room.frozen = true;
  await new Promise((resolve) => setTimeout(resolve, 200));
  const [{ reason }, { plan }] = await Promise.all([
    arm.call('check_move', ACROSS),
    command('planRecovery', { recovery: { kind: 'shift', axis: 'z', millimetres: 10 } }),
  ]);
  expect(reason).toMatch(/^stale_state: Moves rely on the camera main.*nothing new came on.*obstacles: false/);
  expect(plan.unsensed).toMatch(/camera main, which cannot be used/);
});

test('a real camera: what comes into the way after the preview, or during the move, ends it', async (context) => {
  const { cell, room, finish, robot, stop } = await realCell(context, []);
  const preview = () =>
    cell.preview([{ kind: 'pose', ...ACROSS, speed: 0.03 }], { stateSeq: cell.freshness.record(cell.measure()) }, {});
  const shown = async (things) => {
    const { frames } = Object.assign(room, { things });
    await eventually(() => expect(room.frames).toBeGreaterThan(frames));
  };
  const { digest } = await preview();
  await shown([CRATE()]);
  expect(await finish({ task_id: cell.execute(digest).id })).toMatchObject({
    status: 'failed',
    reason: expect.stringContaining('so nothing moved'),
  });
  expect(robot.commands).toBe(0);

  await shown([]);
  const task_id = cell.execute((await preview()).digest).id;
  await eventually(() => expect(robot.joints[0]).toBeLessThan(-0.01));
  await shown([CRATE()]);
  expect((await finish({ task_id })).status).toBe('stopped');
  expect(stop()).toMatch(/^protective stop: something came into the way/);
});

test('a real arm picks and places what only its camera knows of', async (context) => {
  const cup = thing('red cup', 'cup', [0.06, 0.06, 0.09], [0.55, 0.2, 0]);
  const { cell, camera } = await realCell(context, [
    cup,
    thing('blue block', 'block', [0.1, 0.1, 0.04], [0.55, -0.1, 0]),
  ]);
  // At this resolution, noise hides in one frame of forty that it is a block.
  const { id, label } = (await camera.call('look')).objects.find((one) => one.label.startsWith('blue'));
  const plan = await cell.dryRun([
    { kind: 'pick', object: 'red-cup' },
    { kind: 'place', on: id },
  ]);
  expect([plan.title, plan.start.seen.length, plan.sensed.boxes]).toEqual([`Put the red cup on the ${label}`, 2, []]);
  expect(plan.steps.flatMap(({ end }) => end.carried?.name ?? [])).toEqual(Array(4).fill('red cup'));
  const { position } = plan.steps.at(-1).end.seen.find(({ id }) => id === 'red-cup').pose;
  expect(position).toEqual([0.55, -0.1, 0.04].map((metres) => expect.closeTo(metres, 2)));
});

test('a camera with no depth notices a change of the table, before and after approval, but not the arm', async (context) => {
  const cup = (y) => thing('red cup', 'cup', [0.06, 0.06, 0.09], [0.65, y, 0]);
  const { cell, camera, room, act, finish, robot } = await realCell(context, [cup(-0.2)], { depth_topic: undefined });
  const { frame_id: frameId } = await camera.call('capture_frame_ref');
  const preview = () =>
    cell.preview([{ kind: 'named', name: 'home' }], { stateSeq: cell.freshness.record(cell.measure()), frameId }, {});
  expect(await act('move_to_joint_pose', { joints: [8, -90, 90, -90, -90, 0] })).toMatchObject({ status: 'succeeded' });
  const { digest, plan } = await preview();
  expect(plan.unsensed).toMatch(/^No calibrated depth camera/);
  const [{ frames }, { commands }] = [Object.assign(room, { things: [cup(-0.1)] }), robot];
  await eventually(() => expect(room.frames).toBeGreaterThan(frames));
  await expect(preview()).rejects.toThrow(/^stale_state: The table has changed since that frame, near the pixel/);
  expect([(await finish({ task_id: cell.execute(digest).id })).status, robot.commands]).toEqual(['failed', commands]);
});
