import type { Frame } from '../contract/camera-frame.ts';
import type { Snapshot } from '../contract/console.ts';
import type { Stage } from './stage.ts';
import type { Vision } from './workers.ts';

/** The simulated camera or the real one. */
export class Camera {
  private busy: Promise<unknown> = Promise.resolve();
  private next?: Promise<Frame>;

  constructor(private readonly vision: Vision) {}

  capture({ design: { settings }, packed }: Stage, now: Snapshot): Promise<Frame> {
    if (settings.driver === 'sim') return this.vision.ask((them) => them.render(packed, now));
    // One picture is fetched at a time, and all who ask meanwhile share the next, so that none gets an old one.
    this.next ??= this.busy.then(() => {
      this.next = undefined;
      return this.vision.ask((them) => them.shoot(settings));
    });
    this.busy = this.next.catch(() => {});
    return this.next;
  }
}
