import { describe, expect, test } from 'vitest';
import { programFor } from '../../servers/drivers/ur/script.ts';
import { UrEmulator } from '../fixtures/robots/ur.ts';
import { EMULATORS, eventually, openCell, turned } from './drivers-rig.ts';
import { DOWN } from './rig.ts';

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
    const commands = [...robot.arriving.program.steps].filter(({ q }) => q);
    expect(new Set(commands.map(({ t }) => t))).toEqual(new Set([0.002]));
    for (const [cycle, { q: joints }] of commands.entries())
      expect(joints[0]).toBeCloseTo(Math.min((cycle * 0.002) / 2.19, 1), 5);
    expect(commands.at(-1).q[0]).toBe(1);
  });

  test('a safeguard that closes again resumes nothing', async (context) => {
    const robot = await EMULATORS.ur();
    const cell = await openCell(context, robot);
    const task = await cell.setOff();
    robot.safeguard = true;
    const pausedAt = await robot.rests(0.05);
    expect((await cell.finish(task)).reason).toContain('safeguard');
    await eventually(() => expect(robot.stops).toBeGreaterThan(0));
    robot.safeguard = false;
    expect(await robot.rests()).toEqual(pausedAt);
  });

  test('a script that loses its ticket brakes by itself, without the dashboard', async (context) => {
    const robot = await EMULATORS.ur();
    const cell = await openCell(context, robot);
    await cell.arm.call('get_current_pose');
    const task = await cell.arm.call('move_to_joint_pose', { joints: turned(85) });
    await eventually(() => expect(robot.velocities[0]).toBeGreaterThan(0.4));
    Object.assign(robot, { deaf: true, trace: [] });
    const before = cell.base();
    await cell.arm.call('stop');
    expect(await cell.finish(task)).toMatchObject({ status: 'stopped', state: { moving: false } });
    expect(robot.peakAcceleration).toBeCloseTo(4, 1);
    expect(cell.base() - before).toSatisfy((degrees) => degrees > 1 && degrees < 15);
  });

  test("a Robotiq's widths span its own 3 to 230, and no card gives a force below its least", async (context) => {
    const robot = await EMULATORS.ur();
    const { act } = await openCell(context, robot);
    expect((await act('grasp')).state.gripper.width).toBe(0);
    expect((await act('set_gripper', { width: 0.0425 })).state.gripper.width).toBeCloseTo(0.0425, 3);
    expect(robot.robotiq.POS).toBe(117);
    expect((await act('release')).state.gripper.width).toBe(0.085);
    const bare = await openCell(context, await EMULATORS.ur(), { tool: { gripper: false } });
    expect(await bare.act('grasp', { force: 5 })).toMatch(/^limit_exceeded: Give a force from 20/);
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
