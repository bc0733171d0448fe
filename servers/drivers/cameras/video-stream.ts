/** One running ffmpeg, whose frames are dropped unless somebody waits for one. */
import { createInterface } from 'node:readline';
import { CellError } from '../../contract/refusal.ts';
import { FROZEN, meaningOf, SILENT, startFfmpeg } from './ffmpeg.ts';
import { MAX_PIXELS, type Shot } from './shot.ts';

/** A camera that has just been opened is still finding its exposure. */
const SETTLE_MS = 1000;
/** Allowed for a frame's way from the sensor to here, besides the time from one frame to the next. */
const TRANSIT_MS = 100;
const OPENING_MS = 8000;
const FROZEN_MS = 3000;
const IDLE_MS = 10_000;
const WATCH_MS = 250;
/** By this share the camera's clock may run slower than ours. */
const DRIFT = 0.0005;
const LOG_CHARACTERS = 16_000;

/** About 15 frames a second, each announced on stderr with its size and its time in milliseconds. */
const FILTERS = "select='isnan(prev_selected_t)+gte(t-prev_selected_t,0.06)',settb=1/1000,showinfo";
const ANNOUNCEMENT = / n: *\d+ +pts: *(-?\d+) .* s:(\d+)x(\d+) /;

interface Request {
  at: number;
  resolve(shot: Shot): void;
  reject(error: Error): void;
}

export class VideoStream {
  /** Resolves when the device is free again. */
  readonly ended: Promise<unknown>;
  /** The last that ffmpeg said. */
  log = '';
  private failure?: Error;
  private readonly end: () => void;
  private readonly watch = setInterval(() => this.check(), WATCH_MS).unref();
  private readonly requests = new Set<Request>();
  private askedAt = performance.now();
  private silentMs = 0;
  private size?: { width: number; height: number };
  /** The times of the frames that are announced and have not come yet, on the camera's clock. */
  private readonly stamps: number[] = [];
  private chunks: Buffer[] = [];
  private bytes = 0;
  /** `offset` turns the camera's clock into ours. It is that of the frame that came soonest. */
  private clock?: { first: number; last: number; offset: number };

  /** `timing` is the option that keeps ffmpeg from repeating frames. */
  constructor(input: string[], timing: string) {
    const output = ['-an', '-vf', FILTERS, timing, 'passthrough', '-threads', '1', '-pix_fmt', 'rgb24'];
    const ffmpeg = startFfmpeg(['-nostdin', '-nostats', ...input, ...output, '-f', 'rawvideo', 'pipe:1']);
    this.end = ffmpeg.end;
    this.ended = ffmpeg.ended.then(() => this.close(meaningOf(this.log)));
    createInterface({ input: ffmpeg.stderr }).on('line', (line) => this.hear(line));
    ffmpeg.stdout.on('data', (chunk: Buffer) => {
      if (this.failure) return;
      this.chunks.push(chunk);
      this.bytes += chunk.length;
      this.deliver();
    });
  }

  get isOpen(): boolean {
    return !this.failure;
  }

  /** The first frame that is taken from now on. */
  next(): Promise<Shot> {
    if (this.failure) return Promise.reject(this.failure);
    this.askedAt = performance.now();
    return new Promise((resolve, reject) => this.requests.add({ at: this.askedAt, resolve, reject }));
  }

  close(why = 'It was closed meanwhile. Try again.'): void {
    this.failure ??= new CellError(why);
    clearInterval(this.watch);
    this.end();
    this.chunks = [];
    for (const { reject } of this.requests) reject(this.failure);
    this.requests.clear();
  }

  /** Silence is counted in ticks, so that a thread that was busy does not blame the camera. */
  private check(): void {
    this.silentMs += WATCH_MS;
    if (this.silentMs > (this.clock ? FROZEN_MS : OPENING_MS)) this.close(this.clock ? FROZEN : SILENT);
    else if (performance.now() - this.askedAt > IDLE_MS)
      this.close('Its pictures come too late. Give it a smaller size or fps.');
  }

  private hear(line: string): void {
    if (!line.startsWith('[Parsed_showinfo')) {
      this.log = `${this.log}${line}\n`.slice(-LOG_CHARACTERS);
      return;
    }
    const [, stamp, width = 0, height = 0] = ANNOUNCEMENT.exec(line)?.map(Number) ?? [];
    if (stamp === undefined) return;
    // ffmpeg scales later frames to the size of the first.
    this.size ??= { width, height };
    if (width * height > MAX_PIXELS) this.close(`Its pictures have over ${MAX_PIXELS} pixels. Give it a smaller size.`);
    this.stamps.push(stamp);
    this.deliver();
  }

  private deliver(): void {
    if (!this.size || this.failure) return;
    const length = 3 * this.size.width * this.size.height;
    while (this.stamps.length && this.bytes >= length) {
      const taken = this.earliest(this.stamps.shift() as number);
      const chunks = this.shift(length);
      for (const request of this.requests) {
        if (request.at > taken) continue;
        this.requests.delete(request);
        request.resolve({ ...this.size, rgb: Buffer.concat(chunks) });
      }
    }
  }

  /**
   * The earliest that a frame can have been taken, on our clock. Its arrival would not tell: frames queue in the driver
   * and in the pipe whenever this thread is busy.
   */
  private earliest(stamp: number): number {
    const { first = stamp, last = stamp, offset = Number.POSITIVE_INFINITY } = this.clock ?? {};
    const interval = stamp - last;
    this.clock = { first, last: stamp, offset: Math.min(offset + DRIFT * interval, performance.now() - stamp) };
    this.silentMs = 0;
    return stamp - first < SETTLE_MS ? Number.NEGATIVE_INFINITY : stamp + this.clock.offset - interval - TRANSIT_MS;
  }

  private shift(length: number): Buffer[] {
    const taken: Buffer[] = [];
    for (let left = length; left > 0; ) {
      const chunk = this.chunks.shift() as Buffer;
      if (chunk.length > left) this.chunks.unshift(chunk.subarray(left));
      taken.push(chunk.subarray(0, left));
      left -= chunk.length;
    }
    this.bytes -= length;
    return taken;
  }
}
