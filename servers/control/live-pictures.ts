/** The console's live pictures. None is kept or logged. */
import type { LivePicture, Snapshot } from '../contract/console.ts';
import { factOf } from '../contract/refusal.ts';
import { isWebcam } from '../contract/settings/camera.ts';
import { Cameras, type Capture } from './cameras.ts';
import type { LoadedScene } from './loaded-scene.ts';
import type { Vision } from './workers.ts';

/** As far as a camera allows, they use a thread and a queue of their own, so that no preview waits behind one. */
export class LivePictures {
  private readonly apart: Cameras;
  private readonly webcams: Cameras;

  constructor(
    private readonly cell: { stage: LoadedScene; cameras: Cameras; measure(): Snapshot },
    private readonly threads: { vision: Vision; viewing: Vision },
  ) {
    this.apart = new Cameras(cell, threads.viewing);
    this.webcams = new Cameras(cell, threads.vision);
  }

  /** `size` is the most pixels of its longer side. */
  async take(name: string, size: number): Promise<LivePicture> {
    try {
      const { frame, after } = await this.capture(name);
      const { image } = await this.threads.viewing.ask((them) => them.view(frame, size));
      const { camera, uncalibrated } = frame;
      return { image: `data:image/jpeg;base64,${image}`, camera, uncalibrated, measured: after };
    } catch (error) {
      throw new Error(factOf(error));
    }
  }

  private capture(name: string): Promise<Capture> {
    const { cameras } = this.cell;
    const camera = cameras.named(name);
    if ('simulated' in camera) return this.apart.capture(camera);
    // One thread holds a webcam open, and many HTTP cameras serve one request at a time.
    if (isWebcam(camera.real)) return this.webcams.capture(camera);
    if (camera.real.url) return cameras.capture(camera);
    return this.apart.capture({ ...camera, real: { ...camera.real, depth_topic: undefined } });
  }
}
