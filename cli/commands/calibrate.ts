import { writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { createInterface } from 'node:readline';
import { MathUtils } from 'three';
import { stringify } from 'yaml';
import { loadConfig } from '../../proxy/config/load.ts';
import { locateConfig, statePaths } from '../../proxy/config/locate.ts';
import { camerasOf } from '../../servers/contract/cameras.ts';
import { positionOf } from '../../servers/contract/frames.ts';
import { isAt } from '../../servers/contract/joints.ts';
import { rounded } from '../../servers/contract/numbers.ts';
import { rpyOf } from '../../servers/contract/rotation.ts';
import { type CellSettings, cellSettings } from '../../servers/contract/settings/cell.ts';
import { encodePng } from '../../servers/drivers/cameras/codec.ts';
import { frameOf, takeShot } from '../../servers/drivers/cameras/real-camera.ts';
import type { Shot } from '../../servers/drivers/cameras/shot.ts';
import { watchArm } from '../../servers/drivers/survey.ts';
import { loadModel } from '../../servers/planning/load.ts';
import { calibrate, MIN_POINTS, type TouchedPoint } from '../../servers/vision/calibration.ts';
import type { GlobalOptions } from '../operator.ts';
import { ExitCode, say, warn } from '../output.ts';

const MAX_ERROR = 0.01;

const mm = (metres: number) => `${(metres * 1000).toFixed(1)} mm`;

/** A person moves the arm. This only reads it. */
export async function calibrateCamera(options: GlobalOptions): Promise<void> {
  const path = locateConfig(options.config);
  const settings = loadConfig(path, cellSettings).settings.cell as CellSettings;
  const model = await loadModel(settings, dirname(path));
  const [camera] = camerasOf(settings, model).flatMap((one) =>
    'real' in one && one.link === undefined ? one.real : [],
  );
  if (!camera) throw new Error('Set cell.camera to the camera that you want to calibrate.');
  const { connection, toolPosition } = await watchArm(settings, model, dirname(path));
  const terminal = createInterface({ input: process.stdin });
  const lines = terminal[Symbol.asyncIterator]();
  const ask = async (question: string): Promise<string> => {
    say(question);
    return (await lines.next()).value?.trim().toLowerCase() ?? 'done';
  };
  const sightings: TouchedPoint[] = [];
  try {
    let shot = await takeShot(camera);
    if (shot.distorted) throw new Error(frameOf(shot, undefined).uncalibrated);
    say(`Touch ${MIN_POINTS} or more points with the tool, spread over the camera's view and at different heights.`);
    while (
      (await ask(`Point ${sightings.length + 1}: put the tool there and press Enter, or type "done".`)) !== 'done'
    ) {
      const [position, { joints }] = [toolPosition(), connection.reading];
      shot = await takeShot(camera);
      if (connection.readingAge > connection.arm.maxSilence * 1000) warn(`${connection.fault}`);
      else if (!isAt(model.robot.joints, joints, connection.reading.joints)) warn('The arm moved. Hold it still.');
      else {
        const picture = join(statePaths(path).dir, `calibration-${sightings.length + 1}.png`);
        writeFileSync(picture, encodePng(shot));
        const pixel = pixelIn(shot, await ask(`Open ${picture} and type the pixel of the tool's point, as "x y".`));
        if (pixel) sightings.push({ position, pixel });
        else warn(`That is no pixel inside ${shot.width} by ${shot.height}, so the point was left out.`);
      }
    }
    report(calibrate(sightings, shot), !shot.intrinsics);
  } finally {
    terminal.close();
    connection.close();
  }
}

function pixelIn({ width, height }: Shot, typed: string): TouchedPoint['pixel'] | undefined {
  const [x = -1, y = -1, ...more] = typed.match(/-?\d+(\.\d+)?/g)?.map(Number) ?? [];
  return !more.length && x >= 0 && y >= 0 && x < width && y < height ? [x, y] : undefined;
}

function report({ pose, intrinsics, errors }: ReturnType<typeof calibrate>, foundLens: boolean): void {
  const typical = Math.hypot(...errors) / Math.sqrt(errors.length);
  const worst = Math.max(...errors);
  say(`Error: ${mm(typical)} RMS, and at most ${mm(worst)}, at point ${errors.indexOf(worst) + 1}.`);
  if (!(typical <= MAX_ERROR)) {
    process.exitCode = ExitCode.found;
    warn(`That is over ${mm(MAX_ERROR)}. Check cell.tcp and the pixels, and calibrate again with more points.`);
    return;
  }
  const found = {
    pose: { position: positionOf(pose).toArray(), rpy: rpyOf(pose).map(MathUtils.radToDeg) },
    intrinsics: foundLens ? intrinsics : undefined,
  };
  say('Put this under cell.camera:');
  console.log(stringify(found, (_key, value) => (typeof value === 'number' ? rounded(value) : value)));
}
