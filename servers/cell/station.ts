import type { Driver } from '../drivers/driver.ts';
import type { Cell } from './cell.ts';
import { HOST_GONE, Latch } from './latch.ts';
import type { CellEvents, CellOptions } from './provider.ts';

/** The part of the cell that exists before its physics has loaded: enough to stop it. */
export class Station {
  readonly latch: Latch;
  private loading?: Promise<Cell>;
  private loaded?: Cell;
  /** A real arm's, while the rest of the cell loads. */
  private early?: Driver;

  constructor(
    readonly options: CellOptions,
    readonly events: CellEvents,
  ) {
    this.latch = new Latch(options.stateDir);
    if (this.latch.interrupted) this.stop(HOST_GONE);
  }

  /** A cell that failed to load is tried again, so that mending its files is enough. */
  cell(): Promise<Cell> {
    this.loading ??= import('./assemble.ts')
      .then(async ({ assembleCell }) => {
        this.loaded = await assembleCell(this, (driver) => {
          this.early = driver;
          // A stop from before now has reached only the latch.
          if (this.latch.stop) driver.stop();
        });
        return this.loaded;
      })
      .catch((error) => {
        this.loading = undefined;
        throw error;
      })
      .finally(() => {
        this.early = undefined;
      });
    return this.loading;
  }

  /** A stop without a name runs ahead of the named one, which is the one logged. */
  stop(by: string): void {
    if (this.loaded) this.loaded.halt(by);
    else this.early?.stop();
    this.latch.set(by);
    this.events.stopped();
    if (by) this.events.happened({ event: 'stop', by });
    this.loaded?.publish();
    // A real arm may still be moving, and hears of the stop as it is connected.
    if (!this.loaded && this.options.settings.driver !== 'sim') this.cell().catch(() => {});
  }

  reset(by: string): void {
    if (!this.latch.stop) return;
    this.latch.clear();
    this.events.happened({ event: 'reset', by });
    this.loaded?.publish();
  }

  async close(): Promise<void> {
    if (this.loaded) return this.loaded.close();
    // One that is still loading has moved nothing, and is not waited for.
    this.loading?.then((cell) => cell.close()).catch(() => {});
  }
}
