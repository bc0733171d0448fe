import {
  closeSync,
  existsSync,
  fdatasync,
  fdatasyncSync,
  fstatSync,
  mkdirSync,
  openSync,
  readSync,
  renameSync,
  type Stats,
  statSync,
  writeSync,
} from 'node:fs';
import { open } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { promisify } from 'node:util';
import type { LogEntry } from '../contract/records.ts';
import { messageOf } from '../contract/rpc.ts';
import { encode, GENESIS, type Head } from './chain.ts';
import { restore } from './restore.ts';
import { closedSegments, NEWLINE, openSegmentNumber, type Position, segmentPath } from './segments.ts';

export const SEGMENT_BYTES = 64 << 20;

/** How often a failed write is tried again, and an idle log's file is looked at. */
const WATCH_MS = 500;

const syncFile = promisify(fdatasync);

/** Makes a new or renamed file's name durable, on the systems that can. */
async function syncFolderOf(path: string): Promise<void> {
  const folder = await open(dirname(path));
  await folder.sync().finally(() => folder.close());
}

/** The chain's one writer. Records appended in one turn of the event loop leave in one write. */
export class AuditLog {
  /** Why the last write failed. What it held is kept, and tried again. */
  problem?: string;
  /** What another program last did to the file. */
  protected disturbance?: string;
  /** Hears each entry as it is appended, with its place in the chain. It must not throw, or change the entry. */
  readonly listeners = new Set<(entry: LogEntry, head: Head) => void>();
  onwrite?: () => void;
  private fd = -1;
  private file?: Stats;
  private segment = 0;
  private size = 0;
  private queued = '';
  /** The start of the first queued line, which a failed write left in the file. */
  private begun = '';
  private readonly watch: NodeJS.Timeout;
  private flushing?: Promise<boolean>;
  /** Whether the files that we are done with are on the disk. A file is closed only after the syncs before it. */
  private earlierFiles: Promise<boolean> = Promise.resolve(true);
  private readonly syncs = new Set<Promise<boolean>>();
  private closed = false;
  private millisecond = 0;
  private timestamp = '';

  /** `head` is the record to go on from; `Ledger` finds it for a log that exists. */
  constructor(
    readonly path: string,
    public head: Head = GENESIS,
    private readonly segmentBytes = SEGMENT_BYTES,
  ) {
    this.openFile();
    this.watch = setInterval(() => {
      if (this.problem || !this.isAsLeft()) this.flush();
    }, WATCH_MS).unref();
  }

  /** Where the last write ended. */
  get position(): Position {
    return { segment: this.segment, offset: this.size };
  }

  /** Returns the entry's place in the chain. */
  append(entry: LogEntry): Head {
    const now = Date.now();
    if (now !== this.millisecond) {
      this.millisecond = now;
      this.timestamp = new Date(now).toISOString();
    }
    const { line, hash } = encode(entry, this.timestamp, this.head);
    const head = { seq: this.head.seq + 1, hash };
    this.head = head;
    this.queued += line;
    void this.written();
    for (const listener of this.listeners) listener(entry, head);
    this.afterAppend(entry);
    return head;
  }

  /** Whether all that was appended so far is in the file. Never rejects. */
  written(): Promise<boolean> {
    this.flushing ??= new Promise((resolve) => process.nextTick(() => resolve(this.flush())));
    return this.flushing;
  }

  /** Whether all that was appended so far is on the disk, under the log's name. Never rejects. */
  async synced(): Promise<boolean> {
    if (!(await this.written()) || this.closed) return false;
    const sync = this.sync(this.fd);
    this.syncs.add(sync);
    const outcomes = await Promise.all([sync, this.earlierFiles]);
    this.syncs.delete(sync);
    return outcomes.every(Boolean) && (this.closed || this.isAsLeft() || this.synced());
  }

  close(): void {
    clearInterval(this.watch);
    if (this.flush()) fdatasyncSync(this.fd);
    this.closed = true;
    closeSync(this.fd);
  }

  protected afterAppend(_entry: LogEntry): void {}

  /** Moves the log's files into a new folder, and begins an empty chain under its name. Returns where the log lies now. */
  protected moveAside(folder: string): string {
    const { path } = this;
    if (!this.flush()) throw new Error(`${path} cannot be written: ${this.problem}`);
    fdatasyncSync(this.fd);
    mkdirSync(folder, { mode: 0o700 });
    const files = [...closedSegments(path).map((segment) => segmentPath(path, segment)), `${path}.torn`, path];
    for (const file of files.filter(existsSync)) renameSync(file, join(folder, basename(file)));
    this.openFile();
    this.head = GENESIS;
    this.disturbance = undefined;
    return join(folder, basename(path));
  }

  protected flush(): boolean {
    this.flushing = undefined;
    if (this.closed) return false;
    try {
      if (!this.isAsLeft()) this.reattach();
      // After a failed write the file may end inside a line.
      if (this.queued && this.size >= this.segmentBytes && !this.problem) this.rotate();
      while (this.queued) {
        // Lines are ASCII, so bytes written and characters agree.
        const count = writeSync(this.fd, this.queued, null, 'latin1');
        this.size += count;
        const sent = count < this.queued.length ? this.begun + this.queued.slice(0, count) : '';
        this.begun = sent.slice(sent.lastIndexOf('\n') + 1);
        this.queued = this.queued.slice(count);
      }
      this.problem = undefined;
    } catch (error) {
      this.problem = messageOf(error);
    }
    this.onwrite?.();
    return !this.problem;
  }

  /** Whether the log's name still leads to the open file, and that ends where we left it. */
  private isAsLeft(): boolean {
    return this.statIfOurs(this.path)?.size === this.size;
  }

  private statIfOurs(path: string): Stats | undefined {
    try {
      const stats = statSync(path);
      return stats.ino === this.file?.ino && stats.dev === this.file.dev ? stats : undefined;
    } catch {
      return undefined;
    }
  }

  /** Goes on under the log's name after another program removed, replaced or resized the file, and records that. */
  private reattach(): void {
    const { path, segment, size } = this;
    // Our own rotation, which failed before it had opened the next file.
    if (this.statIfOurs(segmentPath(path, segment))) {
      this.openFile();
      return;
    }
    if (!this.file?.isFile()) throw new Error(`${path} is not a regular file`);
    const inPlace = this.statIfOurs(path) !== undefined;
    const deed = inPlace ? 'cut or added to' : existsSync(path) ? 'replaced' : 'removed';
    const copy = inPlace ? undefined : restore(this.fd, path);
    this.openFile();
    const whole = !inPlace && !copy && this.size === size;
    if (!whole) this.beginLineAnew();
    const lostSegments = this.segment < segment;
    const reason = [
      `Another program ${deed} ${path} while it was being written.`,
      whole && 'Its records were put back.',
      copy && `The file as it was is kept at ${copy}.`,
      lostSegments && 'Its closed segments are gone.',
    ]
      .filter(Boolean)
      .join(' ');
    const intact = whole && !lostSegments;
    // A later restoration does not mend an earlier break.
    if (!intact) this.disturbance = `The audit chain is broken. ${reason}`;
    else this.disturbance ??= reason;
    this.append({ phase: 'system', event: intact ? 'log_restored' : 'chain_broken', reason });
  }

  /** So that the next record is whole, and on a line of its own. */
  private beginLineAnew(): void {
    const last = Buffer.of(NEWLINE);
    if (this.size > 0) readSync(this.fd, last, 0, 1, this.size - 1);
    this.queued = (last[0] === NEWLINE ? '' : '\n') + (this.begun + this.queued).replace(/^\n/, '');
    this.begun = '';
  }

  private rotate(): void {
    const closed = segmentPath(this.path, this.segment);
    if (!existsSync(closed) && existsSync(this.path)) renameSync(this.path, closed);
    this.openFile();
  }

  private openFile(): void {
    const previous = this.fd;
    this.fd = openSync(this.path, 'a+', 0o600);
    this.file = fstatSync(this.fd);
    this.size = this.file.size;
    this.segment = openSegmentNumber(this.path);
    if (previous < 0 && this.size > 0) return;
    const named = syncFolderOf(this.path).catch(() => {});
    const pending = [this.earlierFiles, named, ...this.syncs];
    this.earlierFiles = Promise.all(pending).then(
      () => previous < 0 || this.sync(previous).finally(() => closeSync(previous)),
    );
  }

  private sync(fd: number): Promise<boolean> {
    return syncFile(fd).then(
      () => true,
      () => false,
    );
  }
}
