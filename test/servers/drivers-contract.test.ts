/** What every driver must do. Each real one runs over sockets or a pty against an emulator. */
import { describe, expect, test, vi } from 'vitest';
import { degreesOf, EMULATORS, eventually, openCell } from './drivers-rig.ts';

vi.setConfig({ maxConcurrency: 8 });

describe.concurrent.each(Object.entries({ sim: () => undefined, ...EMULATORS }))('%s', (name, emulate) => {
  test.concurrent('follows a trajectory, and refuses one that starts elsewhere', async (context) => {
    const robot = await emulate();
    const cell = await openCell(context, robot);
    const { joints } = cell.cell.measure();
    const elsewhere = {
      step: 0.5,
      points: [joints.with(1, joints[1] + 2 * cell.cell.model.robot.joints[1].tolerance), joints.with(0, 0.1)],
    };
    await expect(cell.cell.driver.follow(elsewhere)).rejects.toThrow(/^stale_state/);
    expect(robot?.commands ?? 0).toBe(0);

    const target = cell.home.map((angle, joint) => angle + [8, 4, -5, 3, -2, 6][joint]);
    expect(await cell.act('move_to_joint_pose', { joints: target })).toMatchObject({
      status: 'succeeded',
      state: { joints: cell.near(target), moving: false, simulated: name === 'sim' },
    });
    if (robot) expect(degreesOf(robot.joints)).toEqual(cell.near(target));
  });

  test.concurrent('stops during a move, and a reset resumes nothing', async (context) => {
    const robot = await emulate();
    const cell = await openCell(context, robot);
    const task = await cell.setOff();
    await cell.arm.call('stop');
    expect(await cell.finish(task)).toMatchObject({ status: 'stopped', state: { moving: false } });
    const stoppedAt = cell.base();
    expect(stoppedAt).toBeLessThan(20);
    expect(await cell.turn(0)).toMatch(/^stopped/);
    await cell.reset();
    await robot?.runs(0.4);
    expect(cell.base()).toBeCloseTo(stoppedAt, 1);
    expect(await cell.turn(0)).toMatchObject({ status: 'succeeded' });
  });
});

const FAULTS = [
  ['a lost link', (robot) => robot.cut(), (robot) => robot.mend(), /Lost the link.*Check/],
  [
    'a link that goes dead unannounced',
    (robot) => robot.blackHole(),
    (robot) => [robot.cut(), robot.mend()],
    /Nothing has been heard.*Check/,
  ],
  [
    'a silent controller',
    (robot) => (robot.mute = true),
    (robot) => (robot.mute = false),
    /Nothing has been heard.*Check/,
  ],
  [
    "the robot's own stop",
    (robot) => (robot.tripped = true),
    (robot) => (robot.tripped = false),
    /: .*(protective stop|collision|overloaded)/,
  ],
];

describe.concurrent.each(Object.entries(EMULATORS))('%s', (name, emulate) => {
  test.concurrent.for(FAULTS)(
    '%s stops the arm, which stays still as it reconnects',
    async ([, cause, mend, words], context) => {
      const robot = await emulate();
      const cell = await openCell(context, robot);
      const task = await cell.setOff();
      const before = cell.base();
      cause(robot);
      expect(await cell.finish(task)).toMatchObject({ status: 'stopped' });
      expect(cell.stop()).toMatch(words);
      const restedAt = await robot.rests();
      // The move turns the base by under 6° a second.
      expect(cell.base() - before).toBeLessThan(6);

      mend(robot);
      await cell.reset();
      await robot.runs(0.4);
      expect(robot.joints).toEqual(restedAt);
      expect(await cell.turn(0)).toMatchObject({ status: 'succeeded', state: { joints: cell.near(cell.home) } });
    },
  );

  test.concurrent('a stop while disconnected holds through a reset, and reaches the robot when the link is back', async (context) => {
    const robot = await emulate();
    const cell = await openCell(context, robot);
    robot.cut();
    await eventually(() => expect(cell.stop()).toMatch(/Lost the link/));
    await cell.arm.call('stop');
    cell.station.reset('tester');
    expect(await cell.turn(5)).toSatisfy((answer) => /^stopped/.test(answer) || /stopped|failed/.test(answer.status));
    await eventually(() => expect(cell.stop()).toMatch(/Lost the link/));
    robot.powerCycle?.();
    robot.mend();
    await eventually(() => expect(robot.stops).toBeGreaterThan(0));
    expect(robot.commands).toBe(0);
  });

  test.concurrent('without a working stop it does not move', async (context) => {
    const robot = await emulate();
    robot.breakStop();
    const cell = await openCell(context, robot);
    await cell.turn(5);
    expect(cell.stop()).toMatch(/Remote Control|could not be cancelled|no tool halt|do not take commands/);
    expect(robot.commands).toBe(0);
  });

  test.concurrent('grips with the force given, says whether it holds, and keeps hold through a stop and a lost link', async (context) => {
    const robot = await emulate();
    const cell = await openCell(context, robot);
    expect(cell.cell.model.objects).toEqual([]);
    expect(await cell.act('grasp')).toMatchObject({ status: 'succeeded', state: { gripper: { holding: false } } });
    await cell.act('release');
    robot.fingers.object = true;
    const applies = name === 'ur' || name === 'mcp';
    expect(/30 N/.test((await cell.cell.plan([{ kind: 'grasp', force: 30 }])).steps[0].label)).toBe(applies);
    const { gripper } = (await cell.act('grasp', { force: 30 })).state;
    expect(gripper).toMatchObject({ holding: true, force: applies ? 30 : null });
    expect(robot.fingers.force > 29 && robot.fingers.force <= 30).toBe(applies);
    await cell.arm.call('stop');
    await robot.runs(0.2);
    expect(robot.fingers.closed).toBe(true);
    robot.cut();
    await eventually(() => expect(cell.cell.driver.measure().fault).toBeDefined());
    robot.mend();
    await cell.reset();
    expect((await cell.arm.call('get_current_pose')).gripper.holding).toBe(true);
  });
});
