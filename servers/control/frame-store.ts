import { randomUUID } from 'node:crypto';
import { mkdirSync, rmSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { LRUCache } from 'lru-cache';
import type { Frame } from '../contract/camera-frame.ts';
import { awakeSince, type Instant } from '../contract/clock.ts';
import { Refusal } from '../contract/refusal.ts';
import type { SceneStamp } from './freshness.ts';
import type { Vision } from './workers.ts';

const FRAMES_KEPT = 16;
const MEGABYTES_KEPT = 256;
const STAMPS_KEPT = 1000;

/** The newest frames, each also as a PNG file and, once asked for, as a point cloud. */
export class FrameStore {
  private readonly frames = new Map<string, { frame: Frame; at: number; cloud?: Promise<object> }>();
  /** These outlast the pixels, so that other clients' frames do not make one's own stale. */
  private readonly stamps = new LRUCache<string, SceneStamp>({ max: STAMPS_KEPT });
  private readonly folder: string;
  private seq = 0;

  constructor(
    stateDir: string,
    private readonly vision: Vision,
  ) {
    this.folder = join(stateDir, 'frames');
    rmSync(this.folder, { recursive: true, force: true });
    mkdirSync(this.folder);
  }

  async add(frame: Frame, stamp: SceneStamp) {
    const { width, height } = frame.camera;
    const frame_id = randomUUID();
    const path = this.pathOf(frame_id, 'png');
    const reference = { frame_id, path, width, height, seq: ++this.seq, timestamp: new Date().toISOString() };
    await this.vision.ask((them) => them.savePng(frame, path));
    this.frames.set(frame_id, { frame, at: Date.parse(reference.timestamp) });
    this.stamps.set(frame_id, stamp);
    const bytes = frame.rgb.byteLength + (frame.flat ? 0 : frame.depth.byteLength);
    const fitting = Math.floor((MEGABYTES_KEPT * 2 ** 20) / bytes);
    const old = [...this.frames.keys()].slice(0, -Math.min(fitting, FRAMES_KEPT));
    await Promise.all(old.map((id) => this.drop(id)));
    return reference;
  }

  get(id: string): Frame {
    return this.entry(id).frame;
  }

  stampOf(id: string): SceneStamp | undefined {
    return this.stamps.get(id);
  }

  /** One frame may serve several moves, so it does not age while one that was asked for after it awaits approval. */
  creditWait(since: Instant): void {
    for (const stamp of this.stamps.values())
      if (stamp.at.monotonic <= since.monotonic) stamp.waitedMs += awakeSince(since);
  }

  /** In milliseconds since the epoch. */
  takenAt(id: string): number | undefined {
    return this.frames.get(id)?.at;
  }

  cloud(id: string): Promise<object> {
    const entry = this.entry(id);
    const path = this.pathOf(id, 'ply');
    entry.cloud ??= this.vision
      .ask((them) => them.saveCloud(entry.frame, path))
      .then(
        (points) => ({ frame_id: id, path, format: 'ply', points }),
        (error) => {
          entry.cloud = undefined;
          throw error;
        },
      );
    return entry.cloud;
  }

  private entry(id: string) {
    const entry = this.frames.get(id);
    if (!entry) throw new Refusal('not_found', `Only the newest frames are kept, ${FRAMES_KEPT} at most. Call look.`);
    return entry;
  }

  private async drop(id: string): Promise<void> {
    const { cloud } = this.entry(id);
    this.frames.delete(id);
    await cloud?.catch(() => {});
    for (const type of ['png', 'ply']) await rm(this.pathOf(id, type), { force: true });
  }

  private pathOf(id: string, type: string): string {
    return join(this.folder, `${id}.${type}`);
  }
}
