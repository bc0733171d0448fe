import fc from 'fast-check';
import { describe, expect, test, vi } from 'vitest';
import { cellSettings } from '../../servers/contract/settings/cell.ts';
import { durationOf } from '../../servers/contract/trajectory.ts';
import { strayFrom } from '../../servers/drivers/path.ts';
import { pieceOf } from '../../servers/drivers/ros/pieces.ts';
import { survey } from '../../servers/drivers/survey.ts';
import { RosEmulator } from '../fixtures/robots/ros.ts';
import { degreesOf, EMULATORS, eventually, openCell, turned } from './drivers-rig.ts';

vi.setConfig({ maxConcurrency: 8 });

async function ros(distro, habits = {}, parameters = {}) {
  const robot = Object.assign(await new RosEmulator(distro === 'noetic' ? 1 : 2, distro).start(), habits);
  Object.assign(robot.controller.parameters, parameters);
  return robot;
}

/** Starts a turn at the speed limit, and returns once the arm has reached that speed. */
async function cruise(cell, robot) {
  await cell.arm.call('get_current_pose');
  const task = await cell.arm.call('move_to_joint_pose', { joints: turned(120) });
  await eventually(() => expect(cell.stop() ?? robot.velocities[0] > 0.44).toBe(true));
  return task;
}

describe.concurrent('ros', () => {
  test.for([
    ['noetic', {}, false],
    ['humble', {}, true],
    ['jazzy', { delay: 0.02, discovery: 0.25 }, true],
    ['rolling', { delay: 0.02 }, true],
    ['jazzy', { hidden: /arm\/joint_trajectory/ }, false],
    ['jazzy', { hidden: /parameters/ }, false],
  ])('a move on %s with %o is as smooth as its plan', async ([distro, habits, byTopic], context) => {
    const robot = await ros(distro, { ...habits, trace: [] });
    const cell = await openCell(context, robot);
    expect(await cell.turn(25)).toMatchObject({ status: 'succeeded' });
    // The plan's limit is 180°/s². A piece that restarts from the measured state gives over ten times that.
    expect(robot.peakAcceleration).toBeLessThan(Math.PI);
    // Two goals try the stop and the topic, and one is the move.
    expect(robot.goals === 3).toBe(byTopic);
  });

  test.for(['humble', 'rolling'])('on %s an arm that is cut off brakes on its path', async (distro, context) => {
    const robot = await ros(distro);
    const cell = await openCell(context, robot);
    await cruise(cell, robot);
    robot.blackHole();
    robot.trace = [];
    const [[from, ...others], [speed]] = [robot.joints, robot.velocities];
    const [to, ...rest] = await robot.rests(0.1);
    expect((to - from) / speed).toBeLessThan(0.57 + robot.lag);
    expect(rest).toEqual(others.map((angle) => expect.closeTo(angle, 6)));
    expect(robot.peakAcceleration).toBeLessThan(Math.PI);
  });

  test('a piece that arrives after its goal was cancelled is stopped too', async (context) => {
    const robot = await ros('jazzy', { delay: 0.04 });
    const cell = await openCell(context, robot);
    const task = await cruise(cell, robot);
    const [client] = robot.clients;
    await vi.waitFor(
      () => {
        expect(client.inbox[0].op).toBe('publish');
        robot.cancel();
      },
      { timeout: 20_000, interval: 5 },
    );
    const before = cell.base();
    expect((await cell.finish(task)).reason).toContain('ended the move');
    // Left alone, that piece would turn the base by 13°.
    expect(degreesOf(await robot.rests())[0] - before).toBeLessThan(6);
  });

  test('a speed slider, which each piece would override, stops the move', async (context) => {
    const robot = await ros('jazzy');
    robot.controller.scale = 0.5;
    const cell = await openCell(context, robot);
    expect((await cell.turn(60)).reason).toContain('speed slider to 100%');
    expect(cell.base()).toBeLessThan(20);
  });

  test.for([
    ['by its parameters', {}, {}],
    ['in the config', { hidden: /parameters/ }, { type: 'ParallelGripperCommand' }],
  ])('a parallel gripper that is named %s grips, and its card gives no force', async ([, habits, named], context) => {
    const robot = await ros('rolling', habits);
    Object.assign(robot.gripper, { max_effort_interface: 'finger_joint/effort', allow_stalling: true });
    Object.assign(robot.settings.ros.gripper, named);
    robot.fingers.object = true;
    const { act, cell } = await openCell(context, robot);
    expect((await cell.plan([{ kind: 'grasp', force: 60 }])).steps[0].label).not.toContain('60');
    expect((await act('grasp', { force: 60 })).state.gripper).toMatchObject({
      holding: true,
      force: null,
      width: 0.04,
    });
    expect(robot.fingers).toMatchObject({ closed: true, force: 60 });
    expect((await act('release')).state.gripper).toMatchObject({ holding: false, width: 0.085 });
  });

  test('a survey reads the parameters, says what to change, and sends nothing', async (context) => {
    const robot = await ros('rolling', { blocking: true, inactive: true }, { interpolation_method: 'none' });
    context.onTestFinished(() => robot.close());
    const look = (gripper = {}) => {
      Object.assign(robot.settings.ros.gripper, gripper);
      return survey(cellSettings.parse(robot.settings), '.');
    };
    robot.controller.parameters.joints = [...robot.names, 'rail'];
    expect((await look({ type: 'GripperCommand', joint: 'jaw' })).problems).toEqual(
      [
        'send_action_goals_in_new_thread:=true',
        'switch_controllers --activate arm',
        'also drives rail. Set its allow_partial_joints_goal to true',
        'interpolation_method to splines',
        'allow_trajectory_replacement to false',
        'gripper takes ParallelGripperCommand',
        'drives finger_joint, not jaw',
      ].map((words) => expect.stringContaining(words)),
    );
    Object.assign(robot, { blocking: false, inactive: false });
    Object.assign(robot.controller.parameters, {
      interpolation_method: 'splines',
      allow_partial_joints_goal: true,
      allow_trajectory_replacement: false,
    });
    expect(await look({ type: undefined, joint: undefined })).toMatchObject({
      problems: [],
      facts: {
        moves: expect.stringMatching(/^one goal each/),
        grips: expect.stringMatching(/^Parallel.*drops the force/),
      },
    });
    robot.controller.parameters.joints = robot.names.slice(1);
    expect((await look()).problems).toEqual([expect.stringContaining('does not drive shoulder_pan_joint')]);
    robot.hidden = /parameters/;
    expect((await look()).facts.moves).toContain('services_glob');
    expect([robot.received, robot.stops]).toEqual([[], 0]);
  });

  test('names the joints that it cannot find, and takes a map of them', async (context) => {
    const robot = await EMULATORS['ros 2']();
    robot.names = robot.names.with(2, 'a3');
    await expect(openCell(context, robot)).rejects.toThrow(/has no elbow_joint; it has .*a3.*cell\.ros\.joints/);
    const cell = await openCell(context, robot, { ros: { ...robot.settings.ros, joints: { elbow_joint: 'a3' } } });
    await cell.act('move_to_joint_pose', { joints: turned(0).with(2, 85) });
    expect(robot.joints[2]).toBeCloseTo((85 * Math.PI) / 180, 3);
  });

  test('an arm that is held back is stopped, and not sent after its schedule', async (context) => {
    const robot = await EMULATORS['ros 1']();
    const cell = await openCell(context, robot);
    const task = await cell.setOff();
    robot.blocked = true;
    expect((await cell.finish(task)).reason).toContain('fell behind');
  });

  test('every piece lies on the path, lasts 0.72 s at most, and ends at rest', () => {
    const points = Array.from({ length: 201 }, (_, i) => [Math.sin(i / 60), (i / 200) ** 2]);
    const trajectory = { step: 0.02, points };
    const property = fc.property(fc.double({ min: -0.2, max: durationOf(trajectory), noNaN: true }), (from) => {
      const { waypoints, last } = pieceOf(trajectory, from, -0.04);
      for (const { positions } of waypoints) expect(strayFrom(points, positions)).toBeLessThan(1e-9);
      const end = waypoints.at(-1);
      expect(end.velocities).toEqual([0, 0]);
      expect(end.seconds - from).toBeLessThan(0.7201);
      if (last) expect(strayFrom([points.at(-1)], end.positions)).toBeLessThan(1e-6);
      else expect(Math.max(...waypoints.at(-2).velocities.map(Math.abs))).toBeLessThan(0.2);
    });
    fc.assert(property, { seed: 8, numRuns: 60 });
  });
});
