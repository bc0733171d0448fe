/** A calibration's way to an emulated robot, with a camera that has neither a pose nor intrinsics. */
import { createServer } from 'node:http';
import sharp from 'sharp';
import { expect, test } from 'vitest';
import { poseAt } from '../../servers/contract/cameras.ts';
import { cellSettings } from '../../servers/contract/settings/cell.ts';
import { placeMarker } from '../../servers/control/calibration-marker.ts';
import { loadModel } from '../../servers/planning/load.ts';
import { drawMarker } from '../../servers/vision/marker-drawing.ts';
import { addNoise } from '../../servers/vision/noise.ts';
import { Rasteriser } from '../../servers/vision/rasteriser.ts';
import { EMULATORS } from '../servers/drivers-rig.ts';
import { Lab } from '../support/lab.ts';
import { listen } from '../support/loopback.ts';

test('a real arm calibrates only for an operator who has signed in, and ends when its camera fails', async () => {
  const robot = Object.assign(await EMULATORS.ur(), { slack: 100 });
  const model = await loadModel(cellSettings.parse({}), '.');
  const now = () => ({
    joints: [...robot.joints],
    width: 0.085,
    objects: model.objects.map(({ pose }) => pose),
    holding: null,
  });
  const rasteriser = new Rasteriser(model);
  let [marker, pictures] = [undefined, 0];
  const camera = createServer(async (_, response) => {
    if (++pictures > 1) return response.writeHead(500).end();
    const frame = rasteriser.render(now());
    drawMarker(frame, marker, poseAt(marker, marker.pose, model.robot, now()));
    addNoise(frame, pictures);
    const jpeg = await sharp(Buffer.from(frame.rgb), { raw: { width: 640, height: 480, channels: 3 } })
      .jpeg()
      .toBuffer();
    response.writeHead(200, { 'content-type': 'image/jpeg' }).end(jpeg);
  });
  const ur = { ...robot.settings.ur, max_silence: 5 };
  const lab = new Lab();
  lab.cleanups.push(() => robot.close());
  const url = await listen(lab, camera);
  lab.configure({ servers: { arm: { builtin: 'arm' } }, cell: { driver: 'ur', ur, camera: { url } } });
  const operator = await lab.operator();
  const ask = (command, more = {}) => operator.send('cell', { command, camera: 'main', ...more });
  marker = placeMarker(model, now(), { simulated: model.camera }, await ask('marker'));

  const { digest } = (await ask('planCalibration', { keepsLens: false })).offered;
  await expect(operator.send('recover', { digest })).rejects.toThrow(/operator|sign in/i);
  expect(robot.commands).toBe(0);
  await operator.signIn();
  await operator.send('recover', { digest });
  await expect.poll(async () => (await ask('calibration')).status, { timeout: 60_000, interval: 200 }).toBe('ended');
  expect((await ask('calibration')).result.problem).toContain('The camera gave no picture');
  expect(robot.commands).toBe(1);
  await expect(operator.send('saveCalibration')).rejects.toThrow('no calibration');
});
