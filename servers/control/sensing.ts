/** What the depth cameras see that the scene does not explain. It is remembered until it is seen to have gone. */
import type { Camera } from '../contract/cameras.ts';
import type { Plan, Sensed, Snapshot } from '../contract/console.ts';
import type { SceneBody } from '../contract/model.ts';
import { CellError, factOf, Refusal } from '../contract/refusal.ts';
import type { Driver } from '../drivers/driver.ts';
import { bodyAt } from '../model/scene.ts';
import { bodySeen } from '../model/seen.ts';
import type { Cameras } from './cameras.ts';
import type { Freshness } from './freshness.ts';
import type { Sightings } from './sightings.ts';
import type { Stage } from './stage.ts';
import type { Vision } from './workers.ts';

const ONLY_THE_SCENE = 'Only the scene, and objects that were looked for, were checked.';
const POINTS_DRAWN = 3000;
/** When this many voxels empty at once, something has moved. */
const MOVED = 40;
/** A frame with less depth than this share is of a camera that is covered, or broken. */
const MIN_DEPTH_SHARE = 0.1;
const DEPTH_SAMPLES = 997;

interface Senses {
  stage: Stage;
  driver: Driver;
  cameras: Cameras;
  freshness: Freshness;
  sightings: Sightings;
}

export class Sensing {
  private points: Float64Array = new Float64Array(0);
  private clearsHoles = false;
  private next?: Promise<Sensed>;
  private last: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly cell: Senses,
    private readonly vision: Vision,
  ) {}

  /** A fresh look, or why there is none. It refuses if a camera fails, unless the plan can `doWithout`. */
  async forPlan(doWithout: boolean): Promise<Pick<Plan, 'sensed' | 'unsensed'>> {
    const { design, scene } = this.cell.stage;
    // A camera could only tell such a simulation what it knows already.
    if (design.settings.driver === 'sim' && !scene.model.unlisted?.length)
      return { unsensed: 'The simulated scene is known exactly.' };
    if (!this.cameras.length) return { unsensed: `No calibrated depth camera watches this cell. ${ONLY_THE_SCENE}` };
    try {
      // All who ask meanwhile share the next look, so that dry runs cannot crowd out the watch over a move.
      this.next ??= this.last.then(() => {
        this.next = undefined;
        return this.look();
      });
      return { sensed: await this.next };
    } catch (error) {
      if (!doWithout) throw error;
      return { unsensed: `${factOf(error)} ${ONLY_THE_SCENE}` };
    }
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

  /** Takes a new frame from each camera. `seen` are the objects that explain part of them. One look runs at a time. */
  look(seen?: SceneBody[]): Promise<Sensed> {
    const looking = this.last.then(() => this.update(seen));
    this.last = looking.catch(() => {});
    return looking;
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

  private async update(expected?: SceneBody[]): Promise<Sensed> {
    const { stage, driver, freshness, sightings } = this.cell;
    const [at, { cameras }] = [Date.now(), this];
    const captures = (await Promise.all(cameras.map((camera) => this.capture(camera)))).flat();
    const now = driver.measure();
    if (!expected) for (const { frame } of captures) sightings.doubt(frame);
    const seen = expected ?? this.seenIn(now);
    const unknownLoad = now.gripping && now.holding === null && !now.carried;
    const looks = captures.map(({ frame, before, after }) => ({
      frame,
      unknownLoad,
      clearsHoles: this.clearsHoles,
      states: [...new Set([before, after])].map((state) => ({ ...state, seen })),
    }));
    const { points, boxes, emptied } = await this.vision.ask((them) => them.sense(stage.packed, looks, this.points));
    if (stage === this.cell.stage) [this.points, this.clearsHoles] = [points, false];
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
