import type { PlacedMarker } from '../contract/calibration.ts';
import type { Frame } from '../contract/camera-frame.ts';
import type { Camera } from '../contract/cameras.ts';
import type { Snapshot } from '../contract/console.ts';
import { isAt } from '../contract/joints.ts';
import { Refusal } from '../contract/refusal.ts';
import { type CameraSettings, isReal } from '../contract/settings/camera.ts';
import type { LoadedScene } from './loaded-scene.ts';
import { Repeats } from './repeats.ts';
import type { Vision } from './workers.ts';

/** A frame, with the cell as it was measured just before and just after. A real camera's instant lies somewhere between. */
export interface Capture {
  frame: Frame;
  before: Snapshot;
  after: Snapshot;
  /** Whether the camera itself moved meanwhile. */
  blurred: boolean;
}

/** Takes frames from the cell's cameras. */
export class Cameras {
  /** By name: the picture that is being fetched, and the one that waits for it. */
  private readonly queues = new Map<string, { busy: Promise<unknown>; next?: Promise<Capture> }>();
  private readonly repeats = new WeakMap<Camera, Repeats>();

  constructor(
    private readonly cell: { stage: LoadedScene; measure(): Snapshot },
    private readonly vision: Vision,
  ) {}

  /** Without a name, the first. */
  named(name?: string): Camera {
    const { cameras } = this.cell.stage;
    const found = cameras.find((camera) => name === undefined || camera.name === name.toLowerCase());
    if (found) return found;
    const unused = this.cell.stage.design.settings.camera.find((entry) => entry.name === name?.toLowerCase());
    if (unused)
      throw new Refusal(
        'not_found',
        `The camera ${unused.name} is ${isReal(unused) ? 'real, and the arm is simulated' : 'simulated, and the arm is real'}, so it is not used.`,
        cameras.length ? `Use one of: ${cameras.map(({ name }) => name).join(', ')}.` : 'Tell the user.',
      );
    throw cameras.length
      ? new Refusal('not_found', `The cameras are: ${cameras.map(({ name }) => name).join(', ')}.`)
      : new Refusal('not_found', 'This cell has no camera.', 'Ask the user to set cell.camera.');
  }

  /** A simulated camera's picture shows the `marker`. */
  capture(camera: Camera, marker?: PlacedMarker): Promise<Capture> {
    if ('simulated' in camera) return this.take(camera, marker);
    const queue = this.queues.get(camera.name) ?? { busy: Promise.resolve() };
    this.queues.set(camera.name, queue);
    // One picture is fetched at a time, and all who ask meanwhile share the next, so that none gets an old one.
    queue.next ??= queue.busy.then(() => {
      queue.next = undefined;
      // A video may well stand still.
      return camera.real.video ? this.take(camera) : this.repeatsOf(camera).fresh(() => this.take(camera));
    });
    queue.busy = queue.next.catch(() => {});
    return queue.next;
  }

  private repeatsOf(camera: Camera & { real: CameraSettings }): Repeats {
    const known = this.cell.stage.cameras.find(({ name }) => name === camera.name) ?? camera;
    const repeats = this.repeats.get(known) ?? new Repeats(camera.name, camera.real.device !== undefined);
    this.repeats.set(known, repeats);
    return repeats;
  }

  private async take(camera: Camera, marker?: PlacedMarker): Promise<Capture> {
    const { packed, scene } = this.cell.stage;
    const before = this.cell.measure();
    const frame = await this.vision.ask((them) => them.capture(packed, camera, before, marker));
    const after = 'simulated' in camera ? before : this.cell.measure();
    const blurred = camera.link !== undefined && !isAt(scene.model.robot.joints, before.joints, after.joints);
    if (blurred)
      frame.uncalibrated ??=
        'The arm that carries this camera was moving, so its pose is not known. Look again at rest.';
    return { frame, before, after, blurred };
  }
}
