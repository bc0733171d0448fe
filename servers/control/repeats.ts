/** Tells a camera that has frozen on one picture from a still image. A sensor's noise makes each of its pictures differ. */
import { setTimeout as delay } from 'node:timers/promises';
import { Refusal } from '../contract/refusal.ts';

const SAMPLES = 16_381;
/** Noise moves this share of the samples up, and as many down, and leaves most of them within so many levels. */
const NOISE = { share: 0.05, most: 0.8, levels: 24 };
/** After this many pictures in a row that differ by noise, a source is taken to be a sensor. */
const PROOF = 3;
/** A picture is known to be new if it differs from one that is at most this old. */
const RECENT_MS = 1000;
const RETRY_MS = 100;
const FROZEN_SECONDS = 5;

type Pictured = { frame: { rgb: Uint8Array } };

function sampleOf(rgb: Uint8Array): Uint8Array {
  const sample = new Uint8Array(SAMPLES);
  for (let i = 0; i < SAMPLES; i++) sample[i] = rgb[Math.floor((i * rgb.length) / SAMPLES)] as number;
  return sample;
}

function changeOf(before: Uint8Array, after: Uint8Array): 'none' | 'noise' | 'other' {
  let [up, down, slight] = [0, 0, 0];
  for (let i = 0; i < SAMPLES; i++) {
    const step = (after[i] as number) - (before[i] as number);
    if (step > 0) up++;
    if (step < 0) down++;
    if (Math.abs(step) <= NOISE.levels) slight++;
  }
  if (!up && !down) return 'none';
  return Math.min(up, down) > NOISE.share * SAMPLES && slight > NOISE.most * SAMPLES ? 'noise' : 'other';
}

/** Of one camera. */
export class Repeats {
  private last?: { sample: Uint8Array; at: number };
  private noisy = 0;

  constructor(
    private readonly name: string,
    private isSensor: boolean,
  ) {}

  /** From a sensor, it takes pictures until one is new. */
  async fresh<Taken extends Pictured>(take: () => Promise<Taken>): Promise<Taken> {
    let deadline: number | undefined;
    for (let isRecent = performance.now() - (this.last?.at ?? -RECENT_MS) < RECENT_MS; ; isRecent = true) {
      const taken = await take();
      const [sample, at] = [sampleOf(taken.frame.rgb), performance.now()];
      const change = this.last && changeOf(this.last.sample, sample);
      this.last = { sample, at };
      if (!this.isSensor) {
        this.noisy = change === 'noise' ? this.noisy + 1 : 0;
        this.isSensor = this.noisy >= PROOF;
        return taken;
      }
      if (isRecent && change !== 'none') return taken;
      deadline ??= at + 1000 * FROZEN_SECONDS;
      if (at > deadline)
        throw new Refusal(
          'not_found',
          `The camera ${this.name} has sent the very same picture for ${FROZEN_SECONDS} s, so it has frozen or is covered.`,
          'Ask the user to uncover it, or to switch it off and on again.',
        );
      if (change === 'none') await delay(RETRY_MS);
    }
  }
}
