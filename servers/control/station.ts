import { hash } from 'node:crypto';
import { join } from 'node:path';
import type { CellEvents } from '../../common/cell.ts';
import type { Latch } from '../../common/latch.ts';
import { CONFIRM_MS, HOST_GONE, StopControl } from '../../common/stop-control.ts';
import type { Telemetry } from '../contract/console.ts';
import { Refusal } from '../contract/refusal.ts';
import type { Driver } from '../drivers/driver.ts';
import { until } from '../drivers/waiting.ts';
import type { Cell } from './cell.ts';
import type { CellOptions, Design } from './options.ts';
import { planningWorker, visionWorker } from './workers.ts';

/** The part of the cell that exists before its physics has loaded: enough to stop it. */
export class Station {
  readonly control: StopControl;
  readonly latch: Latch;
  readonly planning = planningWorker();
  readonly vision = visionWorker();
  /** For the console's live pictures. */
  readonly viewing = visionWorker();
  /** Each is called when the settings have changed. */
  readonly onrevised = new Set<() => void>();
  /** Set while something else has the arm's port. */
  unloadedBecause?: string;
  private loading?: Promise<Cell>;
  private revising?: Promise<boolean>;
  private loaded?: Cell;
  private loadProblem?: string;
  /** A real arm's, while the rest of the cell loads. */
  private early?: Driver;

  constructor(
    public options: CellOptions,
    readonly events: CellEvents<Telemetry>,
  ) {
    this.control = new StopControl(options.stateDir, events, {
      moves: () => true,
      halt: (by) => this.halt(by),
      changed: () => this.loaded?.publish(),
      confirm: () => this.confirmRest(),
    });
    this.latch = this.control.latch;
    this.control.resume();
  }

  async cell(): Promise<Cell> {
    if (this.revising && !(await this.revising))
      throw new Refusal('busy', 'The cell is being set up anew.', 'Ask again in a moment.');
    return this.load();
  }

  /** Keeps the cell from connecting to its arm. Rejects if it has. */
  async keepUnloaded(because: string): Promise<void> {
    this.unloadedBecause = because;
    if (await this.loading?.catch(() => undefined)) throw new Error('the arm is connected, and calibrated already');
  }

  /** A cell that failed to load is tried again, so that mending its files is enough. */
  private load(): Promise<Cell> {
    if (this.unloadedBecause && !this.loading) return Promise.reject(new Error(this.unloadedBecause));
    this.loading ??= import('./assemble.ts')
      .then(async ({ assembleCell }) => {
        this.loaded = await assembleCell(this, (driver) => {
          this.early = driver;
          // A stop from before now has reached only the latch.
          if (this.latch.stop) driver.stop();
          // The robot is ours alone by now, so the mark is that of another config's crash.
          else if (this.latch.isMoving) this.stop(HOST_GONE);
        });
        return this.loaded;
      })
      .catch((error) => {
        this.loading = undefined;
        this.loadProblem = error.message;
        throw error;
      })
      .finally(() => {
        this.early = undefined;
      });
    return this.loading;
  }

  /**
   * Puts an accepted design in force. Calls wait meanwhile, and a move that is running is stopped by `why`. False if it
   * cannot be done in place: the cell is then of no more use, and must be closed.
   */
  async revise(design: Design, why: string): Promise<boolean> {
    const inPlace = async () => {
      const cell = await this.loading?.catch(() => undefined);
      if (design.settings.driver !== this.options.settings.driver || this.unloadedBecause) return false;
      this.options = { ...this.options, ...design };
      return !cell || (await import('./assemble.ts')).reviseCell(cell, why).catch(() => false);
    };
    this.revising = inPlace();
    if (!(await this.revising)) return false;
    this.revising = undefined;
    for (const revised of this.onrevised) revised();
    return true;
  }

  /** From now on, this config and every other that drives the robot at these addresses obey each other's stops. */
  shareStop(addresses: string[]): void {
    for (const address of addresses)
      this.latch.share(join(this.options.robotsDir, hash('sha256', address).slice(0, 16)));
    this.control.refresh();
  }

  stop(by: string): void {
    this.control.stop({ by });
  }

  reset(by: string): void {
    this.control.reset(by);
    this.loaded?.sensing.reconsider();
  }

  /** `why` is what a move that is running is stopped by. */
  async close(why = HOST_GONE): Promise<void> {
    // One that is still loading has moved nothing, and is not waited for.
    if (this.loaded) await this.loaded.close(why);
    else this.loading?.then((cell) => cell.close(why)).catch(() => {});
    await this.control.close();
    this.planning.close();
    this.vision.close();
    this.viewing.close();
  }

  private halt(by: string): void {
    if (this.loaded) this.loaded.halt(by);
    else this.early?.stop();
    // A real arm may still be moving, and hears of the stop as it is connected.
    if (!this.loaded && this.options.settings.driver !== 'sim') this.cell().catch(() => {});
  }

  private async confirmRest(): Promise<string | undefined> {
    if (!this.loaded && this.options.settings.driver === 'sim') return undefined;
    const driver = () => this.loaded?.driver ?? this.early;
    const isAtRest = () => {
      const measured = driver()?.measure();
      return measured && !measured.moving && !measured.fault;
    };
    if (await until(isAtRest, CONFIRM_MS / 1000)) return undefined;
    const cause = driver() ? driver()?.measure().fault : this.loadProblem;
    return `The arm was not seen to come to rest.${cause ? ` ${cause}` : ''}`;
  }
}
