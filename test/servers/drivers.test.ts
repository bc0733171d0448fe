/** What is particular to each driver. */
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test, vi } from 'vitest';
import { cellSettings } from '../../servers/contract/settings/cell.ts';
import { durationOf } from '../../servers/contract/trajectory.ts';
import { Stage } from '../../servers/control/stage.ts';
import { Station } from '../../servers/control/station.ts';
import { SpeedWatch } from '../../servers/drivers/mcp/speed-watch.ts';
import { strayFrom } from '../../servers/drivers/path.ts';
import { pieceOf } from '../../servers/drivers/ros/pieces.ts';
import { programFor } from '../../servers/drivers/ur/script.ts';
import { loadModel } from '../../servers/planning/load.ts';
import { UrEmulator } from '../fixtures/robots/ur.ts';
import { degreesOf, EMULATORS, eventually, openCell, turned } from './drivers-rig.ts';
import { DOWN } from './rig.ts';

test('a real arm hears a stop while the physics is still loading', async ({ onTestFinished }) => {
  const robot = await EMULATORS.mcp();
  const stateDir = mkdtempSync(join(tmpdir(), 'cell-'));
  let fail;
  const load = vi.spyOn(Stage.prototype, 'prepare').mockReturnValue(new Promise((_, reject) => (fail = reject)));
  const options = { settings: cellSettings.parse(robot.settings), configDir: stateDir, stateDir, robotsDir: stateDir };
  const station = new Station(options, { telemetry() {}, stopped() {}, withdrawn() {}, async happened() {} });
  const loading = station.cell().catch(() => {});
  onTestFinished(async () => {
    fail(new Error('The test is over.'));
    await loading;
    load.mockRestore();
    robot.close();
    await station.close();
    rmSync(stateDir, { recursive: true });
  });
  await eventually(() => expect(load).toHaveBeenCalled());
  station.stop('tester');
  await eventually(() => expect(robot.stops).toBeGreaterThan(0));
});

describe.concurrent('ur', () => {
  test('refuses a robot whose kinematics differ from the model', async (context) => {
    const robot = Object.assign(await EMULATORS.ur(), { stretch: 0.02 });
    const cell = await openCell(context, robot);
    expect(await cell.turn(5)).toMatch(/^stopped.*flange 20\.0 mm.*cell\.urdf/);
  });

  test('a joint that reads as no number stops the arm, and never reaches the cell', async (context) => {
    const robot = await EMULATORS.ur();
    const cell = await openCell(context, robot);
    robot.joints = robot.joints.with(2, Number.NaN);
    await eventually(() => expect(cell.stop()).toContain('a value that no arm can have'));
    expect(cell.cell.measure().joints.every(Number.isFinite)).toBe(true);
  });

  test('a script that starts after its stop moves nothing', async (context) => {
    const robot = Object.assign(await EMULATORS.ur(), { compiling: 0.5 });
    const cell = await openCell(context, robot);
    const before = [...robot.joints];
    const moved = cell.turn(20);
    await eventually(() => expect(robot.arriving).toBeDefined());
    await cell.arm.call('stop');
    await moved;
    await robot.runs(1);
    expect([robot.arriving, robot.joints]).toEqual([undefined, before]);
  });

  test('the script itself refuses an arm that has moved since it was sent', async (context) => {
    const robot = Object.assign(await EMULATORS.ur(), { compiling: 0.5 });
    const cell = await openCell(context, robot);
    const moved = cell.turn(20);
    await eventually(() => expect(robot.arriving).toBeDefined());
    robot.joints = robot.joints.with(0, -0.02);
    expect(await moved).toMatchObject({ status: 'stopped' });
    expect(robot.joints[0]).toBe(-0.02);
  });

  test('a slow move takes as long as its plan, in whole cycles of the controller', () => {
    const robot = new UrEmulator();
    robot.inputs.input_int_register_24 = 7;
    const points = Array.from({ length: 101 }, (_, i) => robot.joints.with(0, i / 100));
    const script = programFor({ step: 0.0219, points }, 24, 7);
    robot.takeScript({ on: (_event, hear) => hear(script) });
    const commands = [...robot.arriving.program.steps];
    expect(new Set(commands.map(([, seconds]) => seconds))).toEqual(new Set([0.002]));
    for (const [cycle, [joints]] of commands.entries())
      expect(joints[0]).toBeCloseTo(Math.min((cycle * 0.002) / 2.19, 1), 5);
    expect(commands.at(-1)[0][0]).toBe(1);
  });

  test('a safeguard that closes again resumes nothing', async (context) => {
    const robot = await EMULATORS.ur();
    const cell = await openCell(context, robot);
    const task = await cell.setOff();
    robot.safeguard = true;
    const pausedAt = [...robot.joints];
    expect((await cell.finish(task)).reason).toContain('safeguard');
    await eventually(() => expect(robot.stops).toBeGreaterThan(0));
    robot.safeguard = false;
    expect(await robot.rests()).toEqual(pausedAt);
  });

  test("a digital gripper sets its own pin alone, and carries the scene's object", async (context) => {
    const robot = Object.assign(await EMULATORS.ur(), { pins: 0b101 });
    const gripper = { kind: 'digital', tool: true, output: 1, sensor: 0, seconds: 0.05 };
    const cell = await openCell(context, robot, { ur: { ...robot.settings.ur, gripper }, scene: 'table' });
    const block = () => cell.cell.measure().objects[1].position;
    await cell.goTo([0.76, -0.05, 0.15]);
    await cell.goTo([0.76, -0.05, 0.025]);
    robot.fingers.object = true;
    expect((await cell.act('grasp')).state).toMatchObject({ gripper: { holding: true, force: null }, force: 5 });
    expect(robot.pins).toBe(0b101 | (1 << 17));
    await cell.goTo([0.76, -0.05, 0.075]);
    expect(block()[2]).toBeCloseTo(0.05, 3);
    await cell.act('release');
    expect([robot.pins, cell.cell.measure().holding]).toEqual([0b101, null]);
  });

  test('a digital gripper without a sensor claims neither a force nor a hold', async (context) => {
    const robot = await EMULATORS.ur();
    const gripper = { kind: 'digital', output: 1, seconds: 0.05 };
    const { cell, act } = await openCell(context, robot, { ur: { ...robot.settings.ur, gripper }, scene: 'sorting' });
    const { steps, warnings } = await cell.plan([
      { kind: 'pose', position: [0.66, 0.32, 0.2], rpy: DOWN },
      { kind: 'pose', position: [0.66, 0.32, 0.05] },
      { kind: 'grasp' },
    ]);
    expect(steps[2].label).toBe('Close the gripper on the yellow cup with its own force, which cannot be set');
    expect(warnings).toEqual([expect.stringMatching(/fragile.*cannot limit/)]);
    expect((await act('grasp')).state.gripper).toMatchObject({ holding: null, force: null });
    expect((await act('release')).state.gripper).toMatchObject({ holding: false, force: 0 });
  });
});

describe.concurrent('ros', () => {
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
    Object.defineProperty(robot, 'joints', {
      get: (
        (held) => () =>
          held
      )(robot.joints),
      set() {},
    });
    expect((await cell.finish(task)).reason).toContain('fell behind');
  });

  test('every piece lies on the path, lasts 0.72 s at most, and ends at rest', () => {
    const points = Array.from({ length: 201 }, (_, i) => [Math.sin(i / 60), (i / 200) ** 2]);
    const trajectory = { step: 0.02, points };
    const property = fc.property(fc.double({ min: -0.2, max: durationOf(trajectory), noNaN: true }), (from) => {
      const { waypoints, last } = pieceOf(trajectory, from);
      for (const { positions } of waypoints) expect(strayFrom(points, positions)).toBeLessThan(1e-9);
      const end = waypoints.at(-1);
      expect(end.velocities).toEqual([0, 0]);
      expect(end.seconds).toBeLessThanOrEqual(0.72);
      if (last) expect(strayFrom([points.at(-1)], end.positions)).toBeLessThan(1e-6);
      else expect(Math.max(...waypoints.at(-2).velocities.map(Math.abs))).toBeLessThan(0.1);
    });
    fc.assert(property, { seed: 8, numRuns: 60 });
  });
});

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

describe.concurrent('any real arm', () => {
  test.for(['ros 2', 'mcp'])('%s: a move that arrives behind its stop is stopped too', async (kind, context) => {
    const robot = await EMULATORS[kind]();
    const cell = await openCell(context, robot);
    await cell.turn(1);
    await cell.arm.call('get_current_pose');
    Object.assign(robot, { latency: 0.45, arrivals: 0 });
    await cell.arm.call('move_to_joint_pose', { joints: turned(60) });
    await eventually(() => expect(robot.arrivals).toBeGreaterThan(0));
    await cell.arm.call('stop');
    await robot.runs(0.5);
    await eventually(() => expect(robot.stopsBeforeMove).toBeLessThan(robot.stops));
    expect(robot.goal ?? robot.target).toBeUndefined();
    robot.latency = 0;
    await cell.reset();
    await eventually(async () => expect(await cell.turn(0)).toMatchObject({ status: 'succeeded' }));
  });

  test('is locked by its address under any name, until its cell closes', async (context) => {
    const robot = await EMULATORS.ur();
    const first = await openCell(context, robot);
    const renamed = { ur: { ...robot.settings.ur, host: 'localhost' } };
    await expect(openCell(context, robot, renamed)).rejects.toThrow('Another Interlock on this computer');
    first.station.close();
    await robot.runs(0.1);
    await openCell(context, robot, renamed);
  });

  test('gets a stop that came before the cell had loaded', async (context) => {
    const robot = await EMULATORS.mcp();
    const { station: first } = await openCell(context, robot);
    first.close();
    robot.target = robot.joints.with(0, 3);
    const station = new Station(first.options, first.events);
    context.onTestFinished(() => station.close());
    station.stop('tester');
    await eventually(() => expect(robot.stops).toBeGreaterThan(0));
    expect(robot.target).toBeUndefined();
  });

  test.for([
    [{ driver: 'UR' }, 'needs cell.ur'],
    [{ driver: 'ur', ur: { host: 'robot:30004' } }, 'with no port'],
    [{ driver: 'ros', ros: { url: 'robot:9090' } }, 'ws://robot:9090'],
    [{ driver: 'mcp', mcp: { cmd: ['arm'] } }, 'degrees or radians'],
    [{ camera: { topic: '/image' } }, 'needs bridge'],
  ])('%j is refused', ([settings, words]) => {
    expect(cellSettings.safeParse(settings).error.issues[0].message).toContain(words);
  });
});

test('a real arm is seen to come to rest after the clock is set back', async (context) => {
  const cell = await openCell(context, await EMULATORS.ur());
  const now = Date.now.bind(Date);
  let back = 0;
  // Every reading of the clock sets it back, so that one is sure to fall between the last motion and the rest.
  const clock = vi.spyOn(Date, 'now').mockImplementation(() => now() - 1000 * back++);
  context.onTestFinished(() => clock.mockRestore());
  expect(await cell.turn(5)).toMatchObject({ status: 'succeeded', state: { moving: false } });
});

test('a real gripper that loses something the scene does not know fails its move', async (context) => {
  const robot = await EMULATORS.mcp();
  const cell = await openCell(context, robot);
  robot.fingers.object = true;
  await cell.act('grasp');
  const task = await cell.arm.call('move_to_joint_pose', { joints: turned(10) });
  robot.fingers.object = false;
  expect(await cell.finish(task)).toMatchObject({ status: 'failed', reason: expect.stringContaining('lost the') });
});
