/** The stop on disk, where it outlasts its host. */

import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Stop, StopRequest } from './stop.ts';

export type UnloggedStop = Required<StopRequest> & Stop;

const VERSION = 1;
const FILE_BYTES = 16_384;
const MAX_NAME = 400;
const MAX_UNLOGGED = 6;
const UNNAMED = 'an unnamed caller';

/** Whatever was sent or stored, it is a stop. */
export function requestIn(value: unknown): StopRequest {
  const { id, by } = Object(value);
  return {
    id: typeof id === 'string' ? id.slice(0, 64) : undefined,
    by: typeof by === 'string' && by ? by.slice(0, MAX_NAME) : UNNAMED,
  };
}

/**
 * A folder is stopped while it holds a file named `stopped`. That file is made ahead of time under another name, then
 * overwritten and renamed, which a disk with no free block or inode still allows.
 */
class LatchFolder {
  readonly stopped: string;
  readonly moving: string;
  private readonly spare: string;

  constructor(dir: string) {
    this.stopped = join(dir, 'stopped');
    this.moving = join(dir, 'moving');
    this.spare = join(dir, 'stopped.spare');
  }

  reserve(): void {
    if (existsSync(this.spare) || existsSync(this.stopped)) return;
    mkdirSync(dirname(this.spare), { recursive: true, mode: 0o700 });
    writeFileSync(this.spare, Buffer.alloc(FILE_BYTES, ' '));
  }

  read(): { stop: Stop; unlogged: UnloggedStop[] } | undefined {
    const file = statSync(this.stopped, { throwIfNoEntry: false });
    if (!file) return undefined;
    let text = '';
    try {
      if (file.size <= FILE_BYTES) text = readFileSync(this.stopped, 'utf8');
      // A host of 0.2.0 stores a newer caller's request as it came.
      const { by, at, unlogged = [] } = JSON.parse(text);
      const stopOf = (by: unknown, at: unknown) => ({ by: requestIn({ by }).by, at: Number(at) || file.mtimeMs });
      return {
        stop: stopOf(by, at),
        unlogged: unlogged.map(({ id, by, at }: UnloggedStop) => ({ id: String(id), ...stopOf(by, at) })),
      };
    } catch {
      // Release 0.2.0 stored only the name.
      return { stop: { by: requestIn({ by: text.trim() }).by, at: file.mtimeMs }, unlogged: [] };
    }
  }

  write(stop: Stop, unlogged: UnloggedStop[]): void {
    try {
      this.reserve();
    } finally {
      // A spare without room for the name is still a stop.
      if (!existsSync(this.stopped)) renameSync(this.spare, this.stopped);
    }
    const bytes = Buffer.alloc(FILE_BYTES, ' ');
    bytes.write(JSON.stringify({ version: VERSION, ...stop, unlogged }));
    writeFileSync(this.stopped, bytes, { flag: 'r+' });
  }

  clear(): void {
    rmSync(this.moving, { force: true });
    if (statSync(this.stopped, { throwIfNoEntry: false })?.isFile()) renameSync(this.stopped, this.spare);
    else rmSync(this.stopped, { force: true, recursive: true });
  }
}

/** A stop holds in memory whatever the disk does, and `refresh` tries the disk again. */
export function attempt(write: () => void): void {
  try {
    write();
  } catch {}
}

/** A config's stop. A real robot has a folder too, which every config that drives it shares. */
export class Latch {
  stop: Stop | null;
  /** Stops that the log does not hold yet, because no host ran or the disk was full. */
  unlogged: UnloggedStop[];
  private readonly own: LatchFolder;
  private readonly robots = new Map<string, LatchFolder>();
  /** Lists the robots' folders, for a stop that finds no host. */
  private readonly knownRobots: string;

  constructor(stateDir: string) {
    this.own = new LatchFolder(stateDir);
    this.knownRobots = join(stateDir, 'robots.json');
    const stored = this.own.read();
    this.stop = stored?.stop ?? null;
    this.unlogged = stored?.unlogged ?? [];
    attempt(() => this.own.reserve());
  }

  /** Whether the next host will find the stop. */
  get isStored(): boolean {
    return existsSync(this.own.stopped);
  }

  /** Whether a move began and never ended. */
  get isMoving(): boolean {
    return this.folders.some(({ moving }) => existsSync(moving));
  }

  share(robotDir: string): void {
    if (this.robots.has(robotDir)) return;
    const folder = new LatchFolder(robotDir);
    this.robots.set(robotDir, folder);
    attempt(() => (this.stop ? folder.write(this.stop, []) : folder.reserve()));
    attempt(() => writeFileSync(this.knownRobots, JSON.stringify([...this.robots.keys()])));
  }

  /** Passes the stop on to the robots that the last host drove. */
  passToKnownRobots(): void {
    const { stop } = this;
    if (!stop) return;
    attempt(() => {
      for (const dir of JSON.parse(readFileSync(this.knownRobots, 'utf8'))) new LatchFolder(dir).write(stop, []);
    });
  }

  /** The latch keeps the name of the first to stop it. */
  set(request: UnloggedStop): void {
    this.stop ??= { by: request.by, at: request.at };
    const { stop } = this;
    this.unlogged = [...this.unlogged, request].slice(0, MAX_UNLOGGED);
    this.store();
    for (const robot of this.robots.values()) attempt(() => robot.write(stop, []));
  }

  logged(id: string): void {
    this.unlogged = this.unlogged.filter((stop) => stop.id !== id);
    this.store();
  }

  /** Restores a stop that is missing from the disk, or returns one that another process has put there. */
  refresh(): (Stop & StopRequest) | undefined {
    if (this.stop) return void (this.isStored || this.store());
    const found = this.folders.map((folder) => folder.read()).find(Boolean);
    return found && (found.unlogged[0] ?? found.stop);
  }

  clear(): void {
    for (const folder of this.folders.toReversed()) folder.clear();
    this.stop = null;
    this.unlogged = [];
  }

  /** Leaves a mark that a crash would not remove. Throws, so that nothing moves, if a stop could not be stored. */
  beginMove(): void {
    for (const folder of this.folders) {
      folder.reserve();
      writeFileSync(folder.moving, '');
    }
  }

  endMove(): void {
    for (const { moving } of this.folders) rmSync(moving, { force: true });
  }

  private get folders(): LatchFolder[] {
    return [this.own, ...this.robots.values()];
  }

  private store(): void {
    const { stop, unlogged } = this;
    if (stop) attempt(() => this.own.write(stop, unlogged));
  }
}
