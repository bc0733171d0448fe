import { hash } from 'node:crypto';
import { mkdir, readdir, readFile, rm, stat, utimes, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { gunzip, gzip } from 'node:zlib';
import type { Replay } from '../contract/console.ts';
import type { CellModel } from '../contract/model.ts';

const VERSION = 1;
const MAX_FILES = 1000;
const MAX_BYTES = 200_000_000;

type Stored = Omit<Replay, 'model'> & { version: number; model: string };

const sealed = (value: object) => {
  const text = JSON.stringify(value);
  return { text, digest: hash('sha256', text) };
};

/** The newest moves, as planned and as measured. A file is named by its SHA-256, which the log holds. */
export class Replays {
  /** Settles when all that was given has been written. */
  written: Promise<unknown> = Promise.resolve();
  private readonly folder: string;
  private model: ReturnType<typeof sealed>;

  constructor(stateDir: string, model: CellModel) {
    this.folder = join(stateDir, 'replays');
    this.model = sealed(model);
  }

  adopt(model: CellModel): void {
    this.model = sealed(model);
  }

  /** Returns the digest at once, and writes later. */
  keep(replay: Omit<Replay, 'model'>): string {
    const { model } = this;
    const file = sealed({ version: VERSION, ...replay, model: model.digest } satisfies Stored);
    this.written = this.written
      .then(async () => {
        await mkdir(this.folder, { recursive: true });
        await this.write(file);
        const now = new Date();
        await utimes(this.pathOf(model.digest), now, now).catch(() => this.write(model));
        await this.prune();
      })
      // The log is the record. A replay that the disk did not take is reported when it is asked for.
      .catch(() => {});
    return file.digest;
  }

  async read(digest: string): Promise<Replay> {
    await this.written;
    const { version, model, ...replay } = await this.load<Stored>(digest);
    if (version !== VERSION) throw new Error('This recording was made by a newer Interlock.');
    return { ...replay, model: model === this.model.digest ? undefined : await this.load<CellModel>(model) };
  }

  private async load<Value>(digest: string): Promise<Value> {
    const packed = await readFile(this.pathOf(digest)).catch(() => {
      throw new Error('The recording of this move is no longer kept.');
    });
    const bytes = await promisify(gunzip)(packed, { maxOutputLength: MAX_BYTES }).catch(() => undefined);
    if (!bytes || hash('sha256', bytes) !== digest)
      throw new Error('The recording does not match its digest in the log.');
    return JSON.parse(bytes.toString());
  }

  private async write({ text, digest }: ReturnType<typeof sealed>): Promise<void> {
    await writeFile(this.pathOf(digest), await promisify(gzip)(text));
  }

  private async prune(): Promise<void> {
    const paths = (await readdir(this.folder)).map((name) => join(this.folder, name));
    const files = [];
    for (const path of paths) files.push({ path, ...(await stat(path)) });
    let bytes = 0;
    for (const [index, { path, size }] of files.sort((a, b) => b.mtimeMs - a.mtimeMs).entries()) {
      bytes += size;
      if (index >= MAX_FILES || bytes > MAX_BYTES) await rm(path);
    }
  }

  private pathOf(digest: string): string {
    return join(this.folder, `${digest}.json.gz`);
  }
}
