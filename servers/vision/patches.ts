/** Splits a frame into patches: connected pixels of one bright colour, with no jump in depth between them. */
import type { Frame } from '../contract/camera-frame.ts';

const MIN_SATURATION = 0.5;
const MIN_PIXELS = 40;
/** Neighbouring pixels whose depths differ by more than this share show different surfaces. */
const DEPTH_JUMP = 0.015;
const [FREE, LEFT_OUT] = [-1, -2];
/** Each name, with the hue in degrees at which the next begins. */
const HUES = [
  ['red', 15],
  ['orange', 42],
  ['yellow', 72],
  ['green', 170],
  ['blue', 260],
  ['purple', 335],
  ['red', 360],
] as const;

export interface Patch {
  color: string;
  /** Counted along the rows. */
  pixels: number[];
  /** Each of its pixels that has a neighbour outside it, with that neighbour. */
  border: [inside: number, outside: number][];
}

function colorAt(rgb: Uint8Array, pixel: number): string | undefined {
  const red = rgb[3 * pixel] as number;
  const green = rgb[3 * pixel + 1] as number;
  const blue = rgb[3 * pixel + 2] as number;
  const most = Math.max(red, green, blue);
  const chroma = most - Math.min(red, green, blue);
  if (chroma <= most * MIN_SATURATION) return undefined;
  const sixths =
    most === red
      ? 6 + (green - blue) / chroma
      : most === green
        ? 2 + (blue - red) / chroma
        : 4 + (red - green) / chroma;
  return HUES.find(([, until]) => (sixths % 6) * 60 < until)?.[0];
}

/** With `among`, all other pixels are left out. */
export function* patchesIn({ rgb, depth, camera: { width } }: Frame, among?: number[]): Generator<Patch> {
  /** For each pixel, the first pixel of its patch. */
  const owner = new Int32Array(depth.length).fill(among ? LEFT_OUT : FREE);
  for (const pixel of among ?? []) owner[pixel] = FREE;
  for (let seed = 0; seed < depth.length; seed++) {
    const color = owner[seed] !== FREE || !depth[seed] ? undefined : colorAt(rgb, seed);
    if (!color) continue;
    const pixels = [seed];
    const border: Patch['border'] = [];
    owner[seed] = seed;
    for (const pixel of pixels) {
      const [column, here] = [pixel % width, depth[pixel] as number];
      for (const next of [pixel - width, pixel + width, column ? pixel - 1 : -1, column < width - 1 ? pixel + 1 : -1]) {
        if (owner[next] === undefined || owner[next] === seed) continue;
        const isNear = Math.abs((depth[next] as number) - here) < here * DEPTH_JUMP;
        if (owner[next] === FREE && isNear && colorAt(rgb, next) === color) {
          owner[next] = seed;
          pixels.push(next);
        } else border.push([pixel, next]);
      }
    }
    if (pixels.length >= MIN_PIXELS) yield { color, pixels, border: border.filter(([, next]) => owner[next] !== seed) };
  }
}
