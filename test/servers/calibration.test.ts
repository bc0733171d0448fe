import { Vector3 } from 'three';
import { afterEach, expect, test } from 'vitest';
import { tcpFrame } from '../../servers/contract/frames.ts';
import { snapshotAt } from '../../servers/contract/playback.ts';
import { describeRecovery } from '../../servers/control/manual-moves.ts';
import { calibrateSeeded, ended, seededCamera } from './calibrating.ts';
import { openRig } from './rig.ts';
import { crate, intruders } from './unlisted.ts';

const table = { center: [0.3, 0], size: [1.2, 1.2] };
let rig;
afterEach(() => rig.close());
const planned = (camera = 'main') => rig.command('planCalibration', { camera, keepsLens: false });

test.each(['fixed', 'wrist'])('a %s camera with noise and an unknown lens is calibrated to 3 mm', async (kind) => {
  const seeded = seededCamera(2, kind === 'wrist');
  rig = await openRig({ camera: seeded.camera });
  const { result, plan, worst, offset } = await calibrateSeeded(rig, seeded);
  expect(result.problem).toBeUndefined();
  expect(Math.max(worst, offset, result.error.rms)).toBeLessThan(0.003);
  expect(result.found.intrinsics.distortion[0]).toBeCloseTo(seeded.distortion[0], 1);
  expect(plan.peakSpeed).toBeLessThan(0.0505);
  expect(rig.command('calibrationEdit')).toEqual({ list: 'camera', index: 0, values: result.found });
});

test("an SO-101 is calibrated from its home, though that is too low for the marker's room", async () => {
  rig = await openRig(
    { robot: 'so101', limits: { max_stray: 0.02 }, scene: 'scene.yaml' },
    { 'scene.yaml': JSON.stringify({ table, camera: { position: [0.55, 0, 0.3], look_at: [0.2, 0, 0.08], fov: 45 } }) },
  );
  expect((await planned()).offered.plan.steps.length).toBeGreaterThanOrEqual(14);
});

test('the moves keep the marker off what the hand alone would pass, and a stop ends them with no result', async () => {
  const wall = { name: 'wall', box: [0.6, 0.02, 0.7], position: [0.6, 0.37, 0.35] };
  const scene = { table, camera: { look_at: [0.49, 0.1, 0.25] }, obstacles: [wall] };
  rig = await openRig({ scene: 'scene.yaml' }, { 'scene.yaml': JSON.stringify(scene) });
  const { cell, station, command } = rig;
  const { digest, plan } = (await planned()).offered;
  const { ahead, radius } = (await command('marker', { camera: 'main' })).room;
  for (let time = 0; time < plan.duration; time += 0.2) {
    const tool = tcpFrame(cell.model.robot, snapshotAt(cell.model.robot, plan, time).joints);
    const { y, z } = new Vector3(0, 0, ahead).applyMatrix4(tool);
    expect(Math.min(0.36 - y, z)).toBeGreaterThan(radius);
  }
  expect(command('calibration')).toBeNull();
  expect(describeRecovery(cell, digest)).toBe('Calibrate the camera main');

  const capture = cell.cameras.capture.bind(cell.cameras);
  cell.cameras.capture = (...given) => {
    if (command('calibration').result.taken === 1) station.stop('the test');
    return capture(...given);
  };
  const task = cell.execute(digest);
  expect(await ended(rig)).toMatchObject({ taken: 2, problem: expect.stringContaining('Stopped (the test)') });
  expect(task.status).toBe('stopped');
  expect(() => command('calibrationEdit')).toThrow('no calibration');
});

test('a camera watches its own calibration, less the marker, unless it has been moved', async () => {
  const scene = { table, camera: { look_at: [0.49, 0.1, 0.25], noise: true } };
  rig = await openRig({ scene: 'scene.yaml', sim: { time_scale: 10 } }, { 'scene.yaml': JSON.stringify(scene) });
  const room = intruders(rig);
  room.off = [0.05, 0, 0.04];
  const moved = (await planned()).offered.plan;
  expect([moved.sensed, moved.unsensed]).toEqual([undefined, expect.stringContaining('main does not see the cell')]);

  room.off = [0, 0, 0];
  const { digest, plan } = (await planned()).offered;
  expect(plan.sensed).toMatchObject({ cameras: ['main'], boxes: [] });
  rig.cell.execute(digest);
  await expect.poll(() => rig.command('calibration').result.taken).toBeGreaterThan(0);
  room.things = [crate([0.05, 0.2, 0.4], [0.7, 0.13, 0])];
  expect((await ended(rig)).problem).toMatch(/room for the marker.*camera sees/);
});

test('nothing is offered if the marker is out of view, or the hand is hemmed in', async () => {
  const walls = [-0.05, 0.315].map((y) => ({ name: 'wall', box: [0.3, 0.01, 0.3], position: [0.5, y, 0.15] }));
  const scene = { table, camera: { look_at: [0.49, 0.1, 0.25] }, obstacles: walls };
  const camera = { name: 'away', pose: { position: [1, 0, 1], rpy: [0, 0, 0] } };
  rig = await openRig({ scene: 'scene.yaml', camera }, { 'scene.yaml': JSON.stringify(scene) });
  expect(await planned('away')).toEqual({ glimpse: expect.objectContaining({ corners: [] }) });
  await expect(planned()).rejects.toThrow(/too little room.*room for the marker.*wall/);
  expect(rig.cell.plans.digests).toEqual([]);
});
