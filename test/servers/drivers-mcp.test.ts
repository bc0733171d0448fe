import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { cellSettings } from '../../servers/contract/settings/cell.ts';
import { SpeedWatch } from '../../servers/drivers/mcp/speed-watch.ts';
import { loadModel } from '../../servers/planning/load.ts';
import { degreesOf, EMULATORS, eventually, openCell, turned } from './drivers-rig.ts';
import { DOWN } from './rig.ts';

describe.concurrent('mcp', () => {
  test('its plans are estimates, and straying from one stops the arm', async (context) => {
    const robot = Object.assign(await EMULATORS.mcp(), { detour: 2 });
    const cell = await openCell(context, robot);
    await cell.arm.call('get_current_pose');
    const { task_id } = await cell.arm.call('move_to_joint_pose', { joints: turned(85), speed: 0.05 });
    expect(cell.cell.tasks.get(task_id).plan.estimate).toBe(true);
    expect((await cell.finish({ task_id })).reason).toMatch(/strayed/);
  });

  test('radians that are taken for degrees move nothing', async (context) => {
    const robot = await EMULATORS.mcp();
    const cell = await openCell(context, robot, { mcp: { ...robot.settings.mcp, units: 'degrees' } });
    expect(await cell.act('move_to_joint_pose', { joints: [5, -5, 0, 0, 0, 0] })).toMatch(/^stopped.*like radians/);
    expect(robot.commands).toBe(0);
    for (const angle of [20, 0]) {
      robot.joints = robot.joints.with(0, angle);
      await eventually(() => expect(degreesOf(cell.cell.measure().joints)[0]).toBeCloseTo(angle));
      expect(cell.cell.driver.measure().fault).toBeUndefined();
    }
  });

  test.for([
    ['the tool', turned(85), /arm went faster than 250 mm\/s.*arguments\.speed/],
    ['a joint', turned(0).with(5, 170), /wrist_3_joint went faster/, { max_speed: 2 }],
  ])('a server with no speed argument is stopped when it races %s', async ([, joints, words, limits], context) => {
    const robot = Object.assign(await EMULATORS.mcp(), { radiansASecond: 20 });
    const mcp = { ...robot.settings.mcp, arguments: { joints: 'q' }, hop_seconds: 1.5 };
    const cell = await openCell(context, robot, { mcp, limits });
    expect(await cell.act('move_to_joint_pose', { joints })).toMatchObject({ status: 'stopped' });
    expect(cell.stop()).toMatch(words);
    await eventually(() => expect(robot.stops).toBeGreaterThan(0));
  });

  test('an edit that lowers the speed limit is watched, on the same connection', async (context) => {
    const robot = Object.assign(await EMULATORS.mcp(), { radiansASecond: 0.4 });
    const mcp = { ...robot.settings.mcp, arguments: { joints: 'q' }, hop_seconds: 5 };
    const { station, turn, stop } = await openCell(context, robot, { mcp });
    const { settings, configDir } = station.options;
    const limits = { ...settings.limits, max_speed: 0.03 };
    expect(await station.revise({ settings: { ...settings, limits }, configDir }, 'tester')).toBe(true);
    await turn(12);
    expect([stop(), robot.sessions]).toEqual([expect.stringContaining('faster than 30 mm/s'), 1]);
  });

  async function watchOfBase() {
    const settings = cellSettings.parse({});
    const { robot, poses } = await loadModel(settings, '.');
    return () => {
      const watch = new SpeedWatch(robot, settings.limits, { step: 1, points: [poses.home] }, poses.home);
      watch.setOff(poses.home, 0);
      // The tool's far edge is 0.57 m from the base's axis, so its limit is 0.44 radians a second.
      return (msAtLimit, askedAt, answeredAt = askedAt) =>
        watch.problemWith(poses.home.with(0, (0.44 * Math.max(msAtLimit, 0)) / 1000), askedAt, answeredAt);
    };
  }

  test('late, slow or repeated poses of an arm within its limits never read as speed', async () => {
    const watched = await watchOfBase();
    const delays = fc.array(fc.tuple(fc.nat(300), fc.nat(200), fc.nat(300), fc.boolean()), { maxLength: 40 });
    const property = fc.property(delays, (readings) => {
      const hear = watched();
      let [now, pose] = [0, 0];
      for (const [there, age, back, repeats] of readings) {
        if (!repeats) pose = now + there - age;
        expect(hear(pose, now, now + there + back)).toBeUndefined();
        now += there + back;
      }
    });
    fc.assert(property, { seed: 3, numRuns: 200 });
  });

  test.for([
    ['twice its limit at once', 0, 2, 120],
    ['four times its limit after a pause', 400, 4, 520],
  ])('an arm that goes at %s is caught within its hop', async ([, pause, times, caughtAt]) => {
    const hear = (await watchOfBase())();
    let now = 0;
    while (now < 1000 && !hear((now - pause) * times, now)) now += 40;
    expect(now).toBe(caughtAt);
  });

  test.for([
    ['the cell closes', (cell) => cell.station.close()],
    ['its pose tool fails', (_cell, robot) => delete robot.tools.where],
  ])('the stop still reaches the server when %s during a move', async ([, cause], context) => {
    const robot = await EMULATORS.mcp();
    const cell = await openCell(context, robot);
    await cell.setOff();
    await cause(cell, robot);
    await eventually(() => expect(robot.stops).toBeGreaterThan(0));
  });

  test('something fragile that is already held is not gripped harder', async (context) => {
    const robot = await EMULATORS.mcp();
    const cell = await openCell(context, robot, { scene: 'sorting' });
    const above = await cell.cell.plan([
      { kind: 'pose', position: [0.66, 0.32, 0.2], rpy: DOWN },
      { kind: 'pose', position: [0.66, 0.32, 0.05] },
    ]);
    robot.joints = above.steps[1].end.joints;
    robot.fingers.object = true;
    await eventually(() => expect(cell.cell.driver.measure()).toMatchObject({ joints: robot.joints, moving: false }));
    expect((await cell.act('grasp')).state.gripper.holding).toBe(true);
    expect(await cell.act('grasp', { force: 90 })).toMatch(/^limit_exceeded: The yellow cup is fragile/);
    expect(robot.fingers.force).toBe(25);
  });

  test('asks for no hop faster than the plan', async (context) => {
    const robot = await EMULATORS.mcp();
    await (await openCell(context, robot)).act('move_to_joint_pose', { joints: turned(8), speed: 0.05 });
    expect(robot.paces.length).toBeGreaterThan(3);
    expect(Math.max(...robot.paces)).toSatisfy((pace) => pace > 0.04 && pace <= 0.05);
  });

  test.for([
    ['is refused', { refusesStop: true }],
    ['does nothing', { deaf: true, target: [3, -1.5, 1.5, -1.5, -1.5, 0] }],
  ])('after a stop that %s, no reset lets it move', async ([, habit], context) => {
    const robot = await EMULATORS.mcp();
    const cell = await openCell(context, robot);
    Object.assign(robot, habit);
    await cell.arm.call('stop');
    await eventually(() => expect(cell.cell.driver.measure().fault).toMatch(/stop did not work.*emergency stop/));
    robot.target = undefined;
    cell.station.reset('tester');
    await cell.turn(5);
    expect(robot.commands).toBe(0);
  });
});
