import { existsSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Stop } from '../contract/console.ts';

export const protective = (why: string) => `protective stop: ${why}`;
export const HOST_GONE = protective('the host went away during a move');

const MAX_BYTES = 10_000;

/** The stop, kept across restarts. The file's existence is the latch, since even a full disk takes an empty file. */
export class Latch {
  stop: Stop | null = null;
  /** Whether the last run ended in the middle of a move, without latching. */
  readonly interrupted: boolean;
  private readonly path: string;
  private readonly movingPath: string;

  constructor(stateDir: string) {
    this.path = join(stateDir, 'stopped');
    this.movingPath = join(stateDir, 'moving');
    const file = statSync(this.path, { throwIfNoEntry: false });
    if (file) this.stop = { by: file.size > MAX_BYTES ? '' : this.readName(), at: file.mtimeMs };
    this.interrupted = !this.stop && existsSync(this.movingPath);
  }

  set(by: string): void {
    if (this.stop && (this.stop.by || !by)) return;
    this.stop = { by, at: this.stop?.at ?? Date.now() };
    try {
      writeFileSync(this.path, by);
    } catch {
      // The stop holds for this run whatever the disk does.
    }
  }

  clear(): void {
    this.endMove();
    rmSync(this.path, { force: true, recursive: true });
    this.stop = null;
  }

  /** Leaves a mark that a crash would not remove. */
  beginMove(): void {
    writeFileSync(this.movingPath, '');
  }

  endMove(): void {
    rmSync(this.movingPath, { force: true });
  }

  /** A file that cannot be read is a stop all the same. */
  private readName(): string {
    try {
      return readFileSync(this.path, 'utf8');
    } catch {
      return '';
    }
  }
}
