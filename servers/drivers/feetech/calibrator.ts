/** A calibration by hand, for the terminal and the console alike. It switches the torque off, and never on. */
import { copyFileSync, existsSync, mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import writeFileAtomic from 'write-file-atomic';
import { SERVOS } from '../../contract/settings/feetech.ts';
import type { SweepView } from '../../contract/setup.ts';
import { Bus, findBoards } from './bus.ts';
import { findCalibrations, flawOf, lerobotFolders, mismatchOf, sweepsOf } from './calibration.ts';
import { NO_BOARD } from './discovery.ts';
import { STATE, type Stored } from './registers.ts';
import { Servos } from './servos.ts';
import { HandSweep, storeCalibration } from './sweep.ts';

const READ_MS = 10;

async function onlyBoard(): Promise<string> {
  const [port, ...others] = await findBoards();
  if (!port) throw new Error(NO_BOARD);
  if (others.length) throw new Error(`there are boards on ${port} and ${others.join(', ')}. Unplug the leader arm`);
  return port;
}

/** The arm's own file if it has one, so that LeRobot's stays right. Otherwise a new one, which replaces no other arm's. */
function fileFor(stored: Stored[]): string {
  const own = findCalibrations().find(({ calibration }) => !mismatchOf(calibration, stored));
  for (let count = 1; ; count++) {
    const path = own?.path ?? join(lerobotFolders()[0] as string, `interlock${count > 1 ? `-${count}` : ''}.json`);
    if (own || !existsSync(path)) return path;
  }
}

export class Calibrator {
  private sweep?: HandSweep;
  private watching?: Promise<void>;
  private isWatching = false;
  private failure?: string;

  private constructor(
    private readonly servos: Servos,
    private readonly stored: Stored[],
    readonly path: string,
  ) {}

  /** It only reads. */
  static async open(port?: string, path?: string): Promise<Calibrator> {
    const servos = new Servos(await Bus.open(port ?? (await onlyBoard())));
    try {
      const stored = await servos.identify();
      return new Calibrator(servos, stored, path ?? fileFor(stored));
    } catch (error) {
      await servos.bus.close();
      throw error;
    }
  }

  goLimp(): Promise<void> {
    return this.servos.set(
      STATE.torque,
      SERVOS.map(() => 0),
    );
  }

  /** Takes the present pose for the zero pose, and follows the joints from here on. */
  async zero(): Promise<void> {
    await this.stopWatching();
    const sweep = new HandSweep(this.stored, await this.positions());
    [this.sweep, this.isWatching] = [sweep, true];
    const watch = async () => {
      for (; this.isWatching; await delay(READ_MS)) sweep.note(await this.positions());
    };
    this.watching = watch().catch((error) => {
      this.failure = `The sweep broke off (${error.message}). Nothing was stored.`;
    });
  }

  view(): SweepView {
    const calibration = this.sweep?.calibration;
    const { path, failure } = this;
    return { path, failure, joints: calibration && sweepsOf(calibration), flaw: calibration && flawOf(calibration) };
  }

  /** Resolves to where the file that it replaces is kept, if there was one. */
  async store(): Promise<string | undefined> {
    const { failure, flaw } = this.view();
    if (!this.sweep || failure || flaw) throw new Error(failure ?? flaw ?? 'The joints have not been swept.');
    // Once the watch has stopped, a failure leaves nothing to go on with.
    const { path, sweep } = this;
    const { calibration } = sweep;
    this.sweep = undefined;
    await this.stopWatching();
    const backup = existsSync(path) ? `${path}.bak` : undefined;
    mkdirSync(dirname(path), { recursive: true });
    if (backup) copyFileSync(path, backup);
    await writeFileAtomic(path, `${JSON.stringify(calibration, null, 4)}\n`);
    await storeCalibration(this.servos, this.stored, calibration);
    return backup;
  }

  async close(): Promise<void> {
    await this.stopWatching();
    await this.servos.bus.close();
  }

  private async stopWatching(): Promise<void> {
    this.isWatching = false;
    await this.watching;
  }

  private async positions(): Promise<number[]> {
    return (await this.servos.read({ position: STATE.position })).map(({ position }) => position);
  }
}
