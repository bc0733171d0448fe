import { ElicitRequestSchema, ResourceUpdatedNotificationSchema } from '@modelcontextprotocol/sdk/types.js';
import { Vector3 } from 'three';
import { expect, onTestFinished, test, vi } from 'vitest';
import { linkFrames } from '../../servers/contract/frames.ts';
import { DOWN, HOME, openRig } from './rig.ts';

async function rig(settings?, files?) {
  const opened = await openRig(settings, files);
  onTestFinished(opened.close);
  return opened;
}

const line = (position) => ({ tool: 'move_to_cartesian_pose', arguments: { position, rpy: DOWN } });
const PICK = [line([0.55, 0.18, 0.2]), line([0.55, 0.18, 0.06]), { tool: 'grasp' }];
const SLOW_TURN = { joints: HOME.with(0, 90), speed: 0.005 };
const near = (values, digits = 3) => values.map((value) => expect.closeTo(value, digits));

test('each bad request gets its own refusal, and nothing moves', async () => {
  const { act, arm } = await rig({ limits: { joints: { wrist_3_joint: [-45, 45] } } });
  for (const [tool, args, refusal] of [
    ['move_to_joint_pose', { joints: [0, 0, 0] }, /^limit_exceeded: Give 6 joint values, not 3/],
    ['move_to_joint_pose', { joints: HOME.with(0, Number.NaN) }, /^limit_exceeded.*joints\[0\]/s],
    ['move_to_joint_pose', { joints: HOME.with(2, 200) }, /^limit_exceeded: Keep elbow_joint within -180 to 180/],
    ['move_to_joint_pose', { joints: HOME.with(5, 50) }, /^limit_exceeded: Keep wrist_3_joint within -45 to 45/],
    ['move_to_joint_pose', { joints: HOME, speed: 0.3 }, /^limit_exceeded: .*0.25 m\/s.*set_speed_mode/],
    ['move_to_joint_pose', { joints: HOME.with(0, -60).with(1, 20) }, /^collision: .*table/],
    ['move_to_joint_pose', { joints: [0, -140, 175, -90, -90, 0] }, /^collision: .*(upper arm|shoulder|base)/],
    ['move_to_cartesian_pose', { position: [450, 0, 300] }, /^unreachable: .*not millimetres/],
    ['move_to_cartesian_pose', { position: [1.2, 0, 0.3] }, /^unreachable: The arm cannot take/],
    [
      'move_to_cartesian_pose',
      { position: [-0.49, -0.13, 0.34] },
      /^unreachable: .*not along a straight line. Use move_to\./,
    ],
    ['move_to_cartesian_pose', { position: [0.4, 0, -0.01] }, /^collision: The \w+ finger would hit the table/],
    ['move_to_named_pose', { name: 'constructor' }, /^not_found: .*home/],
    ['grasp', { force: 150 }, /^limit_exceeded: Give a force from 20 to 100 N/],
    ['run_sequence', { steps: [{ tool: 'release' }, line([0.4, 0, -0.1])] }, /^collision: Step 2/],
    ['run_sequence', { steps: [{ tool: 'set_speed_mode', arguments: { mode: 'high' } }] }, /^limit_exceeded/],
  ])
    expect(await act(tool, args)).toMatch(refusal);
  expect((await arm.call('get_current_pose')).joints).toEqual(near(HOME));
});

test('the home pose is free to turn 90° either way, and check_move gives a target in both forms', async () => {
  const { arm } = await rig();
  for (const turn of [-90, 90])
    expect(await arm.call('check_move', { joints: HOME.with(0, turn) })).toMatchObject({
      feasible: true,
      warnings: [],
    });
  const behind = await arm.call('check_move', { position: [-0.49, -0.13, 0.34] });
  expect(behind.feasible).toBe(false);
  expect((await arm.call('check_move', { joints: behind.joints })).pose.position).toEqual(near([-0.49, -0.13, 0.34]));
});

test('the plan tells where the closest approach is', async () => {
  const { cell } = await rig();
  const { clearance, duration, region } = await cell.dryRun([{ kind: 'pose', position: [0.35, 0, 0.05] }]);
  expect(clearance).toMatchObject({ to: 'table', distance: expect.closeTo(0.032, 3) });
  expect(clearance.time).toBeGreaterThan(duration - 0.3);
  expect(clearance.points.map((point) => point[2])).toEqual(near([0.032, 0]));
  expect(region.min).toEqual(near([0.35, 0, 0.05]));
});

test('a wire between two samples, a zone, a custom tool and the workspace all count', async () => {
  const scene =
    'table: { center: [0.3, 0], size: [1.2, 1.2] }\nobstacles: [{ name: wire, cylinder: [0.0002, 0.36], position: [0.492, -0.1, 0.18] }]';
  const { goTo } = await rig(
    {
      scene: 'scene.yaml',
      tool: { shapes: [{ box: [0.02, 0.02, 0.3], position: [0, 0.06, 0.1] }] },
      limits: {
        keep_out: [{ name: 'desk', min: [0, 0.4, 0], max: [1, 1, 1] }],
        workspace: { min: [0.2, -1, 0], max: [0.7, 1, 0.6] },
      },
    },
    { 'scene.yaml': scene },
  );
  expect(await goTo([0.492, -0.3, 0.343])).toMatch(/^collision: .*wire/);
  expect(await goTo([0.492, 0.38, 0.343])).toMatch(/^collision: .*enter the keep-out zone "desk"/);
  expect(await goTo([0.72, 0.13, 0.343])).toMatch(/^limit_exceeded: .*workspace/);
  expect(await goTo([0.492, 0.13, 0.08])).toMatch(/^collision: The tool would hit the table/);
});

test('a sequence picks and places; the held cup is part of the arm, and a stop keeps the grip', async () => {
  const { act, goTo, cell, station, arm } = await rig({ scene: 'obstacles' });
  const low = [line([0.55, 0.18, 0.16]), line([0.52, -0.24, 0.16])];
  expect(await act('run_sequence', { steps: [...PICK, ...low] })).toMatch(
    /^collision: Step 5: The held red cup would hit the divider/,
  );
  expect((await act('run_sequence', { steps: [...PICK, low[0]] })).state.gripper).toMatchObject({
    holding: true,
    force: 40,
  });
  expect(await goTo([0.52, -0.24, 0.16])).toMatch(/held red cup would hit the divider/);

  const started = await arm.call('move_to_cartesian_pose', { position: [0.55, 0.18, 0.4], speed: 0.005 });
  await arm.call('stop');
  await expect
    .poll(() => arm.call('get_task_status', { task_id: started.task_id }))
    .toMatchObject({
      status: 'stopped',
      state: { moving: false, stopped: true, gripper: { holding: true } },
    });
  station.reset('tester');
  const place = [line([0.55, 0.18, 0.25]), line([0.52, -0.24, 0.25]), line([0.52, -0.24, 0.067]), { tool: 'release' }];
  const home = { tool: 'move_to_named_pose', arguments: { name: 'home' } };
  expect(await act('run_sequence', { steps: [...place, place[1], home] })).toMatchObject({
    status: 'succeeded',
    progress: 1,
  });
  expect(cell.measure().objects[0].position).toEqual(near([0.52, -0.24, 0.004], 2));
});

test('a sequence ends where the scene stops matching it', async () => {
  const { arm, command, finish, cell } = await rig();
  await arm.call('get_current_pose');
  const started = await arm.call('run_sequence', { steps: PICK });
  command('placeObject', { name: 'green block', position: [0.7, 0.1, 0] });
  expect(await finish(started)).toMatchObject({
    status: 'failed',
    reason: expect.stringContaining('The scene changed'),
  });
  expect(cell.measure().holding).toBeNull();
});

test('something fragile gets less force, and opening fingers are checked too', async () => {
  const { act, goTo, command } = await rig({ scene: 'sorting' });
  await act('run_sequence', { steps: [line([0.66, 0.32, 0.25]), line([0.66, 0.32, 0.05])] });
  expect(await act('grasp', { force: 40 })).toMatch(/^limit_exceeded: The yellow cup is fragile. .* 25 N/);
  expect((await act('grasp')).state.gripper).toMatchObject({ holding: true, force: 25 });
  command('placeObject', { name: 'red cup', position: [0.66, 0.32 - 0.078, 0] });
  expect(await act('release', { width: 0.085 })).toMatch(/^collision: The \w+ finger would hit the red cup/);
  const { gripper } = (await act('release')).state;
  expect(gripper.holding).toBe(false);
  expect(gripper.width).toBeLessThan(0.08);
  expect((await goTo([0.66, 0.32, 0.2])).status).toBe('succeeded');
});

test('a move needs a state that is read, still true, and as young as the user asks', async () => {
  const { arm, command, connectArm, finish } = await rig({ limits: { max_state_age: 60 } });
  const move = (more = {}, client = arm) => client.call('move_to_joint_pose', { joints: HOME.with(0, 5), ...more });
  expect(await move()).toMatch(/^stale_state: You have not read/);
  await arm.readResource({ uri: 'status://arm/current' });
  command('nudgeArm', { joint: 0, by: 0.02 });
  expect(await move()).toMatch(/^stale_state: Something has moved/);

  const { seq } = await arm.call('get_current_pose');
  const later = vi.spyOn(performance, 'now').mockReturnValue(performance.now() + 61_000);
  expect(await move()).toMatch(/^stale_state: .*over 60 s old/);
  later.mockRestore();
  command('nudgeArm', { joint: 0, by: 0.004 });
  const started = await move({ state_seq: seq, speed: 0.005 }, await connectArm());
  expect(await move()).toMatch(/^busy/);
  expect((await finish(started)).state.joints[0]).toBeCloseTo(5, 2);
});

test("a frame outlasts the arm's own work, and no other change", async () => {
  const { act, goTo, camera, command } = await rig();
  const { frame_id } = await camera.call('capture_frame_ref');
  await act('run_sequence', {
    steps: [...PICK, line([0.52, 0.14, 0.08]), line([0.5, 0.1, 0.064]), { tool: 'release' }],
    frame_id,
  });
  expect((await goTo([0.5, 0.1, 0.2], { frame_id })).status).toBe('succeeded');
  command('placeObject', { name: 'green block', position: [0.7, 0, 0] });
  expect(await goTo([0.5, 0.1, 0.3], { frame_id })).toMatch(/^stale_state: The scene has changed/);
  expect(await goTo([0.5, 0.1, 0.3], { frame_id: 'other' })).toMatch(/^stale_state/);
});

test('a knock causes a protective stop', async () => {
  const opened = await rig();
  await opened.arm.call('get_current_pose');
  const started = await opened.arm.call('move_to_cartesian_pose', { position: [0.4919, 0.1333, 0.1], speed: 0.05 });
  opened.command('nudgeArm', { joint: 0, by: 0.1 });
  expect(await opened.finish(started)).toMatchObject({
    status: 'stopped',
    reason: expect.stringMatching(/strayed \d/),
    state: { moving: false },
  });
  expect(await opened.act('release')).toMatch(/^stopped: .*protective stop/);
});

test('closing during a move latches, and logs how the move ended', async () => {
  const { arm, station, happened } = await rig();
  await arm.call('get_current_pose');
  await arm.call('move_to_joint_pose', SLOW_TURN);
  station.close();
  expect(happened).toMatchObject([
    { event: 'stop', by: expect.stringContaining('host went away') },
    { event: 'motion_stopped' },
  ]);
});

test('alone, what is high-risk runs only on a yes through elicitation', async () => {
  const { act, connectArm, finish, arm } = await rig();
  const singular = { joints: HOME.with(4, -2).with(3, -150) };
  expect(await act('set_speed_mode', { mode: 'high' })).toMatch(/^no_operator/);
  expect(await act('move_to_joint_pose', singular)).toMatch(/^no_operator: .*singularity/);

  const asking = await connectArm({ elicitation: {} });
  const answers = [{ action: 'decline' }, { action: 'accept', content: { confirm: false } }];
  const asked = [];
  asking.setRequestHandler(ElicitRequestSchema, ({ params }) => {
    asked.push(params.message);
    return answers.shift() ?? { action: 'accept', content: { confirm: true } };
  });
  for (let no = 0; no < 2; no++)
    expect(await asking.call('set_speed_mode', { mode: 'high' })).toMatch(/^operator_denied/);
  expect((await asking.call('set_speed_mode', { mode: 'high' })).state.speed_mode).toBe('high');
  const fast = await asking.call('move_to_joint_pose', { joints: HOME.with(0, 80), speed: 0.5 });
  expect((await finish(fast)).status).toBe('succeeded');
  expect(asked.at(-1)).toMatch(/above the usual 250 mm\/s/);
  expect(await act('move_to_joint_pose', { joints: HOME, speed: 0.6 })).toMatch(/^limit_exceeded: .* 0.5 m/);
  expect((await arm.call('stop')).state.speed_mode).toBe('normal');
});

test("a zone holds for every moving link, and for the tool's point where no shape covers it", async () => {
  const { cell } = await rig({ scene: 'empty' });
  const { robot, poses } = cell.model;
  const frames = linkFrames(robot, poses.home.with(0, 0.7), 0.085);
  const middleOf = (link, shape = { position: [0, 0, 0] }) =>
    new Vector3(...shape.position).applyMatrix4(frames[robot.links.findIndex(({ name }) => name === link)]);
  const tube = (link) => robot.links.find(({ name }) => name === link).collisions[1];
  for (const [words, point, settings] of [
    [/The upper arm would enter/, middleOf('upper_arm_link', tube('upper_arm_link'))],
    [/The forearm would enter/, middleOf('forearm_link', tube('forearm_link'))],
    [/The wrist \d would enter/, middleOf('wrist_2_link')],
    [/The tool's point would enter/, middleOf('tcp'), { tool: { gripper: false } }],
  ]) {
    const zone = { min: point.clone().subScalar(0.002).toArray(), max: point.clone().addScalar(0.002).toArray() };
    const { arm } = await rig({ scene: 'empty', limits: { keep_out: [zone] }, ...settings });
    expect((await arm.call('check_move', { joints: HOME.with(0, 80) })).reason).toMatch(words);
  }
});

test('a limit that rounds to zero refuses every move', async () => {
  const { act } = await rig({ limits: { max_joint_speed: 1e-323 } });
  expect(await act('move_to_joint_pose', SLOW_TURN)).toMatch(/^limit_exceeded: That would take over 300 s/);
});

test('an arm inside a zone may only back out, once confirmed', async () => {
  const { arm } = await rig({ limits: { keep_out: [{ min: [0.3, 0.17, 0.2], max: [0.7, 0.6, 0.4] }] } });
  expect(await arm.call('check_move', { position: [0.492, 0.16, 0.343] })).toMatchObject({ feasible: false });
  expect(await arm.call('check_move', { position: [0.492, 0, 0.343] })).toMatchObject({
    feasible: true,
    warnings: [expect.stringContaining('zone')],
  });
});

test('a subscriber hears of changes to the state', async () => {
  const { arm, act } = await rig();
  const heard = [];
  arm.setNotificationHandler(ResourceUpdatedNotificationSchema, ({ params }) => void heard.push(params.uri));
  await arm.subscribeResource({ uri: 'status://arm/current' });
  await act('grasp');
  await expect.poll(() => heard).toContain('status://arm/current');
});

test('what is held must stay in the workspace too', async () => {
  const { act, goTo } = await rig({ limits: { workspace: { min: [0.2, -0.5, 0.02], max: [0.62, 0.5, 0.6] } } });
  await act('run_sequence', { steps: [...PICK, line([0.55, 0.18, 0.2])] });
  expect(await goTo([0.61, 0.18, 0.2])).toMatch(/^limit_exceeded: The held red cup would leave the workspace/);
  expect((await goTo([0.58, 0.18, 0.2])).status).toBe('succeeded');
});

test('something that falls off the table comes to rest, and the arm can work again', async () => {
  const { act, command, cell } = await rig();
  command('placeObject', { name: 'red cup', position: [0.915, 0.3, 0.05] });
  await expect.poll(() => cell.measure().objects[0].position[2]).toBeLessThan(-0.6);
  await expect.poll(async () => (await act('grasp')).status).toBe('succeeded');
  expect(cell.measure().objects[0].position[2]).toBeGreaterThan(-0.76);
});
