/** What real drivers share, beyond their contract. */
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { cellSettings } from '../../servers/contract/settings/cell.ts';
import { LoadedScene } from '../../servers/control/loaded-scene.ts';
import { Station } from '../../servers/control/station.ts';
import { EMULATORS, eventually, openCell, turned } from './drivers-rig.ts';

test('a real arm hears a stop while the physics is still loading', async ({ onTestFinished }) => {
  const robot = await EMULATORS.mcp();
  const stateDir = mkdtempSync(join(tmpdir(), 'cell-'));
  let fail;
  const load = vi.spyOn(LoadedScene.prototype, 'prepare').mockReturnValue(new Promise((_, reject) => (fail = reject)));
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
