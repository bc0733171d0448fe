/** Makes a rendered frame look like one from a RealSense or a Kinect. */
import type { Frame } from '../contract/camera-frame.ts';

/** The standard deviation of depth at one metre, in metres. It grows with the square of the range. */
const SIGMA = 0.0018;
/** From the projector to the sensor, in metres. What the projector cannot light has no depth. */
const BASELINE = 0.05;
/** Neighbours whose depths differ by this share lie across an edge. */
const EDGE = 0.02;
/** In standard deviations of the grain: about 1% of a frame is holes, and a quarter of an edge's pixels fly. */
const ABOVE = { hole: 2.35, flying: 0.67 };
/** Of a channel's 255, and as a share of the whole picture's brightness. */
const COLOR = { sigma: 3, flicker: 0.06, tint: 0.015 };
const TILE = 256;
const WRAP = TILE - 1;

/** Mulberry32: from 0 to 1. */
function randomFrom(seed: number): () => number {
  let state = Math.imul(seed, 0x9e3779b1);
  return () => {
    state = (state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(state ^ (state >>> 15), state | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  };
}

/** A tile of normal noise with a deviation of one, in which pixels within about `radius` go together. */
function grainOf(radius: number): Float32Array {
  const random = randomFrom(radius + 1);
  let grain = Float32Array.from({ length: TILE * TILE }, () => random() + random() + random() - 1.5);
  // Each pass blurs along the rows, and transposes.
  for (let pass = 0; pass < 4; pass++) {
    const blurred = new Float32Array(grain.length);
    for (let y = 0; y < TILE; y++)
      for (let x = 0; x < TILE; x++) {
        let sum = 0;
        for (let by = -radius; by <= radius; by++) sum += grain[y * TILE + ((x + by) & WRAP)] as number;
        blurred[x * TILE + y] = sum;
      }
    grain = blurred;
  }
  const deviation = Math.sqrt(grain.reduce((sum, value) => sum + value * value, 0) / grain.length);
  return grain.map((value) => value / deviation);
}

/** Made once. A frame reads them from a random corner, which is far cheaper than new noise. */
let grains: Record<'white' | 'fine' | 'coarse', Float32Array> | undefined;

/** Changes the frame in place. The same seed gives the same noise. */
export function addNoise({ rgb, depth, camera: { width, height, fx } }: Frame, seed: number): void {
  grains ??= { white: grainOf(0), fine: grainOf(1), coarse: grainOf(4) };
  const { white, fine, coarse } = grains;
  const random = randomFrom(seed);
  const corner = () => Math.floor(random() * TILE * TILE);
  const [fineAt, coarseAt, holeAt, whiteAt] = [corner(), corner(), corner(), corner()];
  const rowOf = (from: number, y: number) => (((from >> 8) + y) & WRAP) * TILE;
  const clean = depth.slice();

  for (let y = 0; y < height; y++) {
    const [fineRow, coarseRow] = [rowOf(fineAt, y), rowOf(coarseAt, y)];
    const [holeRow, whiteRow] = [rowOf(holeAt, y), rowOf(whiteAt, y)];
    const down = y < height - 1 ? width : 0;
    /** The leftmost column of the projector's own picture that the pixels to the right have taken. */
    let lit = Number.POSITIVE_INFINITY;
    for (let x = width - 1, pixel = y * width + x; x >= 0; x--, pixel--) {
      let range = clean[pixel] as number;
      if (!range) continue;
      const column = x - (fx * BASELINE) / range;
      const isShaded = column > lit;
      if (!isShaded) lit = column;
      if (isShaded || (coarse[holeRow + ((holeAt + x) & WRAP)] as number) > ABOVE.hole) {
        depth[pixel] = 0;
        continue;
      }
      const chance = white[whiteRow + ((whiteAt + x) & WRAP)] as number;
      if (chance > ABOVE.flying) {
        const beside = x ? (clean[pixel - 1] as number) : range;
        const other = Math.abs(beside - range) > EDGE * range ? beside : (clean[pixel + down] as number);
        if (other && Math.abs(other - range) > EDGE * range) range += (other - range) * random();
      }
      const error =
        0.8 * (fine[fineRow + ((fineAt + x) & WRAP)] as number) +
        0.6 * (coarse[coarseRow + ((coarseAt + x) & WRAP)] as number);
      depth[pixel] = Math.floor(1000 * range * (1 + SIGMA * range * error) + 0.5) * 0.001;
    }
  }

  const brightness = 1 + COLOR.flicker * (2 * random() - 1);
  for (let channel = 0; channel < 3; channel++) {
    const [gain, from] = [brightness + COLOR.tint * (2 * random() - 1), corner()];
    for (let pixel = 0, at = channel; at < rgb.length; pixel++, at += 3) {
      const value = (rgb[at] as number) * gain + COLOR.sigma * (white[(from + pixel) & 0xffff] as number) + 0.5;
      rgb[at] = value < 0 ? 0 : Math.min(value, 255);
    }
  }
}
