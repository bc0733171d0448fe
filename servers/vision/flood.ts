/** Connected regions of a picture. Pixels are counted along the rows. */
import { thinned } from './statistics.ts';

/** How many pixels without depth are stepped over. */
const MAX_GAP = 12;

export interface Grid {
  width: number;
  length: number;
  depth?: Float32Array;
}

/** The next pixel that has depth on one of four sides, or else the adjacent one. -1 beyond the picture. */
export function beside({ width, length, depth }: Grid, pixel: number, side: number): number {
  const step = side < 2 ? 2 * side - 1 : (2 * side - 5) * width;
  const room = side === 0 ? pixel % width : side === 1 ? width - 1 - (pixel % width) : MAX_GAP;
  const next = pixel + step;
  if (!room || next < 0 || next >= length) return -1;
  if (!depth || depth[next]) return next;
  for (let gap = 2, far = next + step; gap <= room && gap <= MAX_GAP && far >= 0 && far < length; gap++, far += step)
    if (depth[far]) return far;
  return next;
}

/** Marks the pixels that no region has taken yet. All zero between calls, so that a small flood costs little. */
let free = new Uint8Array();

/** Splits `among` into regions. `joins` is asked about a pixel of a region, its neighbour, and the region's first pixel. */
export function flood(grid: Grid, among: number[], joins: (from: number, to: number, seed: number) => boolean) {
  if (free.length < grid.length) free = new Uint8Array(grid.length);
  for (const pixel of among) free[pixel] = 1;
  const regions: number[][] = [];
  for (const seed of among) {
    if (!free[seed]) continue;
    const pixels = [seed];
    free[seed] = 0;
    for (let i = 0; i < pixels.length; i++)
      for (let side = 0, pixel = pixels[i] as number; side < 4; side++) {
        const next = beside(grid, pixel, side);
        if (next < 0 || !free[next] || !joins(pixel, next, seed)) continue;
        free[next] = 0;
        pixels.push(next);
      }
    regions.push(pixels);
  }
  return regions;
}

/** Each pixel of a region that has a neighbour outside it, with that neighbour. */
export function borderOf(grid: Grid, pixels: number[]): [inside: number, outside: number][] {
  if (free.length < grid.length) free = new Uint8Array(grid.length);
  const border: [number, number][] = [];
  for (const pixel of pixels) free[pixel] = 1;
  for (const pixel of pixels) {
    if (free[pixel - 1] && free[pixel + 1] && free[pixel - grid.width] && free[pixel + grid.width]) continue;
    for (let side = 0; side < 4; side++) {
      const next = beside(grid, pixel, side);
      if (next >= 0 && !free[next]) border.push([pixel, next]);
    }
  }
  for (const pixel of pixels) free[pixel] = 0;
  return border;
}

/** A pixel well within a region and near its middle, which may itself show something in front. */
export function pixelWithin({ width, length }: Grid, pixels: number[]): [number, number] {
  if (free.length < length) free = new Uint8Array(length);
  const [x, y] = middleOf(pixels, width);
  for (const pixel of pixels) free[pixel] = 1;
  const reach = Math.ceil(Math.sqrt(pixels.length) / 8);
  const costOf = (pixel: number) =>
    Math.hypot((pixel % width) - x, Math.floor(pixel / width) - y) +
    width * [-1, 1, -width, width].filter((step) => !free[pixel + reach * step]).length;
  const candidates = free[y * width + x] ? [y * width + x, ...thinned(pixels, 150)] : thinned(pixels, 150);
  const costs = candidates.map(costOf);
  for (const pixel of pixels) free[pixel] = 0;
  const best = candidates[costs.indexOf(Math.min(...costs))] as number;
  return [best % width, Math.floor(best / width)];
}

export function middleOf(pixels: number[], width: number): [number, number] {
  let [x, y] = [0, 0];
  for (const pixel of pixels) {
    x += pixel % width;
    y += Math.floor(pixel / width);
  }
  return [Math.round(x / pixels.length), Math.round(y / pixels.length)];
}
