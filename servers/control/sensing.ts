/** What the depth cameras see that the scene does not explain. It is remembered until it is seen to have gone. */
import pLimit from 'p-limit';
import { Vector3 } from 'three';
import type { Room } from '../contract/calibration.ts';
import type { Frame } from '../contract/camera-frame.ts';
import { type Camera, knowsItsScene } from '../contract/cameras.ts';
import type { Plan, Sensed, Snapshot } from '../contract/console.ts';
import type { SceneBody } from '../contract/model.ts';
import { CellError, factOf, Refusal } from '../contract/refusal.ts';
import type { Driver } from '../drivers/driver.ts';
import { bodyAt } from '../model/scene.ts';
import { bodySeen } from '../model/seen.ts';
import { withRoom } from './calibration-marker.ts';
import type { Cameras } from './cameras.ts';
import type { Freshness } from './freshness.ts';
import type { LoadedScene } from './loaded-scene.ts';
import type { Sightings } from './sightings.ts';
import type { Vision } from './workers.ts';

const ONLY_THE_SCENE = 'Only the scene, and objects that were looked for, were checked.';
const ONLY_AT_REST = 'A camera on the arm senses only at rest, so nothing watches the move as it runs.';
const POINTS_DRAWN = 3000;
/** When this many voxels empty at once, something has moved. */
const MOVED = 40;
/** A frame with less depth than this share is of a camera that is covered, or broken. */
const MIN_DEPTH_SHARE = 0.1;
const DEPTH_SAMPLES = 997;

/** `unsensed` says what the cameras do not check, if anything. */
export type SensingReport = Pick<Plan, 'sensed' | 'unsensed'>;

interface Request {
  /** The objects that explain part of the frames. Without them, those that the camera has found. */
  seen?: SceneBody[];
  /** By name. Without them, all that sense. */
  cameras?: string[];
  /** What a marker on the hand takes up. */
  room?: Room;
  /** Where points are not to be remembered. The hand follows what it pushes, and would hide that it has gone on. */
  isPassing?(point: Vector3): boolean;
}

interface Senses {
  stage: LoadedScene;
  driver: Driver;
  cameras: Cameras;
  freshness: Freshness;
  sightings: Sightings;
}

export class Sensing {
  private points: Float64Array = new Float64Array(0);
  private clearsHoles = false;
  private next?: Promise<Sensed>;
  private readonly inTurn = pLimit(1);

  constructor(
    private readonly cell: Senses,
    private readonly vision: Vision,
  ) {}

  /** A fresh look, or why there is none. It refuses if a camera fails, unless the plan can `doWithout`. */
  forPlan(doWithout: boolean): Promise<SensingReport> {
    return this.report(this.cameras, doWithout, () => {
      // All who ask meanwhile share the next look, so that dry runs cannot crowd out the watch over a move.
      this.next ??= this.inTurn(() => {
        this.next = undefined;
        return this.update({});
      });
      return this.next;
    });
  }

  /** The same for the moves that calibrate a camera. That one watches too, unless its `frame` shows that it has been moved. */
  async forCalibration(camera: Camera, frame: Frame, room: Room): Promise<SensingReport> {
    const { stage, driver } = this.cell;
    const isOff =
      camera.senses &&
      !this.isKnown &&
      (frame.uncalibrated || !(await this.vision.ask((them) => them.fits(stage.packed, frame, driver.measure()))));
    // Earlier looks took the marker for an obstacle.
    this.forget();
    const watching = this.cameras.filter(({ name }) => !isOff || name !== camera.name);
    const cameras = watching.map(({ name }) => name);
    const report = await this.report(watching, true, () => this.look({ cameras, room }));
    if (!isOff) return report;
    const off = `The camera ${camera.name} does not see the cell where the config has it, so it does not watch these moves.`;
    return { ...report, unsensed: `${off} ${cameras.length ? (report.unsensed ?? '') : ONLY_THE_SCENE}`.trim() };
  }

  /** The objects that the camera has found on a real table, and that the scene lacks. */
  seenIn(now: Snapshot): SceneBody[] {
    const { stage, sightings } = this.cell;
    if (stage.design.settings.driver === 'sim') return [];
    const { model } = stage.scene;
    const { heldId } = sightings.neededFor([]);
    // A box stands badly for a large thing of any other shape, which is sensed as it is.
    return sightings
      .all()
      .filter(({ size, hollow }) => hollow || Math.min(size[0], size[1]) < 2 * (model.robot.gripper?.stroke ?? 0))
      .filter((one) => one.id !== (now.carried?.id ?? heldId) && bodyAt(model, now, one) === undefined)
      .map(bodySeen);
  }

  /** Takes a new frame from each camera. One look runs at a time. */
  look(request: Request = {}): Promise<Sensed> {
    return this.inTurn(() => this.update(request));
  }

  /** After an edit, which may have moved a camera. */
  forget(): void {
    this.points = new Float64Array(0);
  }

  /** Something that has left a place with no depth behind it is never seen to go. After an operator's reset it is taken to have. */
  reconsider(): void {
    this.clearsHoles = true;
  }

  private get cameras(): Camera[] {
    return this.cell.stage.cameras.filter(({ senses }) => senses);
  }

  private get isKnown(): boolean {
    const { design, scene } = this.cell.stage;
    return knowsItsScene(design.settings, scene.model, this.cameras);
  }

  private async report(cameras: Camera[], doWithout: boolean, look: () => Promise<Sensed>): Promise<SensingReport> {
    if (this.isKnown) return { unsensed: 'The planner knows all that is in the simulated scene.' };
    if (!cameras.length) return { unsensed: `No calibrated depth camera watches this cell. ${ONLY_THE_SCENE}` };
    try {
      const areCarried = cameras.every((camera) => 'real' in camera && camera.link !== undefined);
      return { sensed: await look(), ...(areCarried && { unsensed: ONLY_AT_REST }) };
    } catch (error) {
      if (!doWithout) throw error;
      return { unsensed: `${factOf(error)} ${ONLY_THE_SCENE}` };
    }
  }

  private async update({ seen: expected, cameras: names, room, isPassing }: Request): Promise<Sensed> {
    const { stage, driver, freshness, sightings } = this.cell;
    const [at, cameras] = [Date.now(), this.cameras.filter(({ name }) => names?.includes(name) ?? true)];
    const captures = (await Promise.all(cameras.map((camera) => this.capture(camera)))).flat();
    const now = driver.measure();
    if (!expected) for (const { frame } of captures) sightings.doubt(frame);
    const seen = expected ?? this.seenIn(now);
    const unknownLoad = now.gripping && now.holding === null && !now.carried;
    const looks = captures.map(({ frame, before, after }) => ({
      frame,
      unknownLoad,
      clearsHoles: this.clearsHoles,
      states: [...new Set([before, after])].map((state) => withRoom(stage.scene.model, { ...state, seen }, room)),
    }));
    const { points, boxes, emptied } = await this.vision.ask((them) => them.sense(stage.packed, looks, this.points));
    const kept = isPassing ? points.filter((_, i) => !isPassing(new Vector3().fromArray(points, i - (i % 3)))) : points;
    if (stage === this.cell.stage) [this.points, this.clearsHoles] = [kept, false];
    if (emptied > MOVED && !expected && stage.design.settings.driver !== 'sim') freshness.disturbances++;
    const stride = Math.ceil(points.length / 3 / POINTS_DRAWN);
    const drawn = Array.from(
      points.filter((_, i) => Math.floor(i / 3) % stride === 0),
      (metres) => Math.round(metres * 1000) / 1000,
    );
    return { at, cameras: cameras.map(({ name }) => name), boxes, points: drawn };
  }

  private async capture(camera: Camera) {
    try {
      const capture = await this.cell.cameras.capture(camera);
      const { depth, uncalibrated } = capture.frame;
      // A real camera on an arm that moves does not know where it is, and adds nothing until it rests.
      if (capture.blurred) return [];
      if (uncalibrated) throw new CellError(uncalibrated);
      const stride = Math.ceil(depth.length / DEPTH_SAMPLES);
      let readings = 0;
      for (let pixel = 0; pixel < depth.length; pixel += stride) readings += depth[pixel] ? stride : 0;
      if ('real' in camera && readings < MIN_DEPTH_SHARE * depth.length)
        throw new CellError('Its picture has next to no depth. See whether it is covered.');
      return [capture];
    } catch (error) {
      if (error instanceof Refusal && error.code === 'busy') throw error;
      throw new Refusal(
        'stale_state',
        `Moves rely on the camera ${camera.name}, which cannot be used. ${factOf(error)}`,
        'Ask the user to mend it, or to give it obstacles: false in cell.camera.',
      );
    }
  }
}
