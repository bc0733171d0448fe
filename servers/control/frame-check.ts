/** Whether the frame that a move aims by still shows the table as it is. */
import { Box3, Vector3 } from 'three';
import { ageOf } from '../contract/clock.ts';
import type { Plan, Snapshot } from '../contract/console.ts';
import { boxOf, positionOf } from '../contract/frames.ts';
import type { Region } from '../contract/model.ts';
import { Refusal } from '../contract/refusal.ts';
import type { Cameras } from './cameras.ts';
import type { FrameStore } from './frame-store.ts';
import { type Freshness, LOOK_AGAIN } from './freshness.ts';
import type { LoadedScene } from './loaded-scene.ts';
import type { Vision } from './workers.ts';

/** How far from the tool, in metres, the table may look different because of the arm's own work. */
const WORK_REACH = 0.09;
const WORK_KEPT = 200;
const IMAGE_PIXELS = 640;

/** What a caller says that it knew when it asked. */
export interface Basis {
  stateSeq?: number;
  frameId?: string;
  /** The last frame that it was given. */
  seenFrameId?: string;
}

export class FrameCheck {
  /** Where the arm has gripped, let go or pushed, and when, on the monotonic clock. */
  private worked: { at: number; region: Region }[] = [];

  constructor(
    private readonly cell: {
      stage: LoadedScene;
      cameras: Cameras;
      frames: FrameStore;
      freshness: Freshness;
      measure(): Snapshot;
    },
    private readonly vision: Vision,
  ) {}

  /** Refuses unless the frame is fresh. Returns a way to look again, if a real camera that is fixed took it. */
  async require(id: string, isNamed: boolean): Promise<(() => Promise<void>) | undefined> {
    const { frames, freshness, stage } = this.cell;
    const stamp = frames.stampOf(id);
    const camera = stage.cameras.find(({ name }) => name === stamp?.camera);
    if (!stamp || !camera || !('real' in camera) || camera.link !== undefined)
      return void freshness.requireFrame(stamp, isNamed);
    const before = { frame: frames.get(id), snapshot: stamp.scene };
    // With no pose the arm cannot be masked out, so that seeing no change proves little.
    const isRenewable = !before.frame.uncalibrated && stage.scene.limits.max_state_age === undefined;
    const renewed = () => (isRenewable ? { ...stamp, waitedMs: ageOf(stamp.at) } : stamp);
    freshness.requireFrame(renewed(), isNamed);

    const compare = async () => {
      const { frame, after: snapshot } = await this.cell.cameras.capture(camera);
      const ignore = this.worked.filter(({ at }) => at >= stamp.at.monotonic).map(({ region }) => region);
      const pixel = await this.vision.ask((them) => them.changed(stage.packed, before, { frame, snapshot }, ignore));
      if (!pixel) return;
      const which = isNamed ? 'that frame' : 'the last frame that you saw';
      throw new Refusal(
        'stale_state',
        `The table has changed since ${which}, near the pixel [${pixel.map(Math.round).join(', ')}].`,
        LOOK_AGAIN,
      );
    };
    await compare();
    Object.assign(stamp, renewed());
    return compare;
  }

  /** For a card: the frame that a caller named or last saw, if it is still kept. */
  pictureFor({ frameId, seenFrameId }: Basis) {
    const { frames } = this.cell;
    const id = frameId ?? seenFrameId ?? '';
    const takenAt = frames.takenAt(id);
    if (takenAt === undefined) return {};
    const frame = frames.get(id);
    const image = this.vision
      .ask((them) => them.view(frame, IMAGE_PIXELS))
      .then(
        (view) => `data:image/jpeg;base64,${view.image}`,
        () => undefined,
      );
    return { frame: { takenAt, aimedBy: frameId !== undefined }, image };
  }

  /** As a plan ends, however far it got. */
  noteWork({ steps, region }: Plan): void {
    const toolAt = (joints: number[]) => positionOf(this.cell.stage.chain.forward(joints));
    const boxes = steps.flatMap((step) => {
      if (step.kind === 'grip') return new Box3().setFromCenterAndSize(toolAt(step.end.joints), new Vector3());
      return step.touch?.force ? boxOf(region) : [];
    });
    const at = performance.now();
    const noted = boxes
      .map((box) => box.expandByScalar(WORK_REACH))
      .map(({ min, max }) => ({ at, region: { min: min.toArray(), max: max.toArray() } }));
    this.worked = [...this.worked, ...noted].slice(-WORK_KEPT);
  }
}
