/** Calibrates a camera by a marker: offers the moves, takes a picture at rest after each, and has them solved. */
import { setTimeout as delay } from 'node:timers/promises';
import type { Matrix4 } from 'three';
import {
  type CalibrationRun,
  type Glimpse,
  type Marker,
  type PlacedMarker,
  type Room,
  sizesFor,
} from '../contract/calibration.ts';
import type { Frame } from '../contract/camera-frame.ts';
import type { Camera } from '../contract/cameras.ts';
import type { Offered, Snapshot } from '../contract/console.ts';
import { linkFrames } from '../contract/frames.ts';
import { isAt } from '../contract/joints.ts';
import { rounded } from '../contract/numbers.ts';
import { factOf } from '../contract/refusal.ts';
import { isReal } from '../contract/settings/camera.ts';
import { until } from '../drivers/waiting.ts';
import type { Corner } from '../vision/calibration-model.ts';
import type { Pictures } from '../vision/calibration-solve.ts';
import { placeMarker } from './calibration-marker.ts';
import { planViews } from './calibration-plan.ts';
import type { Cell } from './cell.ts';
import type { LoadedScene } from './loaded-scene.ts';
import { type Escort, OPERATOR } from './plan-store.ts';
import { calibrationWorker } from './workers.ts';

/** A real arm rings for a moment, and a real camera's picture is a little old. */
const SETTLE_MS = 700;
const REST_SECONDS = 3;
const GLIMPSE_PIXELS = 480;

/** A lens is measured on the picture as it came, and a known one is used on the corrected picture. */
function pictureIn({ camera: { width, height }, rgb, raw }: Frame, keepsLens: boolean) {
  if (keepsLens || !raw) return { width, height, rgb };
  return { width: raw.intrinsics.width, height: raw.intrinsics.height, rgb: raw.rgb };
}

function lensOf({ camera: { fx, fy, cx, cy } }: Frame): Pictures['lens'] {
  // A frame without intrinsics has a focal length of 1.
  if (fx <= 1) throw new Error("The camera has no intrinsics for its pictures' size, so its lens must be measured.");
  return { fx, fy, cx: cx - 0.5, cy: cy - 0.5 };
}

export class CameraCalibration {
  private readonly worker = calibrationWorker();
  private last?: { run: CalibrationRun; stage: LoadedScene };

  constructor(private readonly cell: Cell) {}

  /** An accepted edit ends it, since it may have changed the camera or the arm. */
  get run(): CalibrationRun | undefined {
    return this.last?.stage === this.cell.stage ? this.last.run : undefined;
  }

  async marker({ link }: Camera): Promise<Marker & { room: Room }> {
    const rows = await this.worker.ask((them) => them.rows());
    return { rows, ...sizesFor(this.cell.stage.chain.reach, link !== undefined) };
  }

  /** Nothing moves until an operator runs the offer, as a recovery's is run. */
  async plan(camera: Camera, keepsLens: boolean): Promise<{ glimpse: Glimpse; offered?: Offered }> {
    const { cell, worker } = this;
    const { rows, square, room } = await this.marker(camera);
    cell.requireIdle();
    const [{ stage }, now] = [cell, cell.measure()];
    if (now.holding !== null || now.carried) throw new Error('Put down what the gripper holds first.');
    const marker = 'simulated' in camera ? placeMarker(cell.model, now, camera, { rows, square }) : undefined;
    const look = () => this.look(camera, keepsLens, marker);
    const { frame, corners, glimpse } = await look();
    if (!corners.length) return { glimpse };
    const lens = keepsLens ? lensOf(frame) : undefined;
    const pictures = { width: glimpse.width, height: glimpse.height, square, lens };
    const onHand = camera.link === undefined ? room : undefined;
    const views = await worker.ask((them) => them.views(stage.packed, now.joints, pictures, corners, onHand));
    const plan = await planViews(cell, now, views, room, await cell.sensing.forCalibration(camera, frame, room));
    const escort = this.escortFor(camera, plan.steps.length, pictures, look);
    const digest = cell.offer({ plan, purpose: `Calibrate the camera ${camera.name}`, escort }, OPERATOR);
    return { glimpse, offered: { plan, digest } };
  }

  /** What the last calibration asks of the config: see `CellEdit` in the proxy's contract. */
  edit() {
    const { camera: name, result } = this.run ?? {};
    if (!result?.found) throw new Error('There is no calibration to save. Calibrate the camera again.');
    const { settings } = this.cell.stage.design;
    const index = settings.camera.findIndex((entry) => entry.name === name);
    const [entry, camera] = [settings.camera[index], this.cell.cameras.named(name)];
    if (entry && isReal(entry) && 'simulated' in camera)
      throw new Error(`The config's camera ${name} is a real one, and this result is of the simulation's.`);
    if (entry || !('simulated' in camera)) return { list: 'camera', index, values: result.found };
    // The scene's own camera has no entry yet, and would get the usual lens in one.
    const { width, height, fx, fy, cx, cy, noise } = camera.simulated;
    const intrinsics = { width, height, fx: rounded(fx), fy: rounded(fy), cx: cx - 0.5, cy: cy - 0.5 };
    return { list: 'camera', values: { name, intrinsics, ...result.found, ...(noise && { noise }) } };
  }

  private escortFor(
    camera: Camera,
    planned: number,
    pictures: Omit<Pictures, 'views'>,
    look: () => ReturnType<CameraCalibration['look']>,
  ): Escort {
    const { cell, worker } = this;
    const run: CalibrationRun = { camera: camera.name, status: 'moving', planned, result: { taken: 0, used: 0 } };
    const seen: { between: number[]; corners: Corner[] }[] = [];
    return {
      began: () => {
        this.last = { run, stage: cell.stage };
      },
      rested: async () => {
        await until(() => !cell.driver.measure().moving, REST_SECONDS);
        if (!cell.simulation) await delay(SETTLE_MS);
        const { before, after, corners, glimpse } = await look();
        if (glimpse.width !== pictures.width || glimpse.height !== pictures.height)
          throw new Error("The camera's pictures changed their size.");
        const isStill = isAt(cell.model.robot.joints, before.joints, after.joints);
        seen.push({ between: this.between(camera, before).toArray(), corners: isStill ? corners : [] });
        run.result = { taken: seen.length, used: seen.filter(({ corners }) => corners.length).length };
        run.latest = glimpse;
      },
      ended: async (why) => {
        const failed = (problem: string) => ({ ...run.result, problem: `The calibration did not finish. ${problem}` });
        run.status = 'solving';
        run.result = why
          ? failed(why)
          : await worker.ask((them) => them.solve(pictures, seen)).catch((error) => failed(factOf(error)));
        run.status = 'ended';
        const detail = JSON.stringify({ camera: camera.name, ...run.result });
        cell.station.events.happened({ event: `calibration_${run.result.found ? 'solved' : 'failed'}`, detail });
      },
    };
  }

  private async look(camera: Camera, keepsLens: boolean, marker?: PlacedMarker) {
    const capture = await this.cell.cameras.capture(camera, marker);
    const { width, height, rgb } = pictureIn(capture.frame, keepsLens);
    const shown = { ...capture.frame, rgb, camera: { ...capture.frame.camera, width, height } };
    const [corners, { image }] = await Promise.all([
      this.worker.ask((them) => them.find({ width, height, rgb })),
      this.cell.station.vision.ask((them) => them.view(shown, GLIMPSE_PIXELS)),
    ]);
    const pixels = corners.map(({ pixel }) => pixel);
    return {
      ...capture,
      corners,
      glimpse: { image: `data:image/jpeg;base64,${image}`, width, height, corners: pixels },
    };
  }

  /** From the frame that the marker is fixed in to the one that the camera is. */
  private between({ link }: Camera, { joints, width }: Snapshot): Matrix4 {
    const { robot } = this.cell.model;
    const frame = linkFrames(robot, joints, width)[link ?? robot.tcp] as Matrix4;
    return link === undefined ? frame : frame.invert();
  }
}

const calibrations = new WeakMap<Cell, CameraCalibration>();

export function calibrationOf(cell: Cell): CameraCalibration {
  const calibration = calibrations.get(cell) ?? new CameraCalibration(cell);
  calibrations.set(cell, calibration);
  return calibration;
}
