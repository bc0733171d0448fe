/** OpenCV's model of lens distortion, and pictures without it. */
import type { Intrinsics } from '../../contract/settings/camera.ts';

export interface Picture {
  width: number;
  height: number;
  rgb: Uint8Array;
  depth?: Float32Array;
}

type Point = [x: number, y: number];

/** Two for each of eight cameras. */
const MAX_MAPS = 16;

export const isDistorted = (lens?: Intrinsics): lens is Intrinsics & { distortion: number[] } =>
  Boolean(lens?.distortion?.some(Boolean));

/** Where the lens shows a ray. Both are on the plane one unit ahead. */
export function bent(distortion: number[], x: number, y: number): Point {
  const [k1 = 0, k2 = 0, p1 = 0, p2 = 0, k3 = 0, k4 = 0, k5 = 0, k6 = 0] = distortion;
  const r2 = x * x + y * y;
  const radial = (1 + r2 * (k1 + r2 * (k2 + r2 * k3))) / (1 + r2 * (k4 + r2 * (k5 + r2 * k6)));
  return [x * radial + 2 * p1 * x * y + p2 * (r2 + 2 * x * x), y * radial + p1 * (r2 + 2 * y * y) + 2 * p2 * x * y];
}

/** The radius at which the polynomial turns back. Beyond it, it would show the same pixels a second time. */
export function reachOf([k1 = 0, k2 = 0, , , ...higher]: number[]): number {
  const [radial, step] = [[k1, k2, 0, 0, ...higher], 0.005];
  let radius = 0;
  while (radius < 5 && bent(radial, radius + step, 0)[0] > bent(radial, radius, 0)[0]) radius += step;
  return radius;
}

const maps = new Map<string, Float32Array>();

/** For each pixel, the x and y that `source` gives it, or NaN. It is made once for a purpose and a lens. */
export function mapOf(purpose: string, lens: Intrinsics, source: (x: number, y: number) => Point | undefined) {
  const key = purpose + JSON.stringify(lens);
  let map = maps.get(key);
  if (!map) {
    const { width, height, fx, fy, cx, cy } = lens;
    map = new Float32Array(2 * width * height).fill(Number.NaN);
    for (let v = 0, at = 0; v < height; v++)
      for (let u = 0; u < width; u++, at += 2) {
        const point = source((u - cx) / fx, (v - cy) / fy);
        if (point) [map[at], map[at + 1]] = [cx + fx * point[0], cy + fy * point[1]];
      }
  }
  maps.delete(key);
  maps.set(key, map);
  if (maps.size > MAX_MAPS) maps.delete(maps.keys().next().value as string);
  return map;
}

/**
 * Fills `to` from the places in `from` that the map names, each shifted by `margin`. Depth takes the nearest pixel,
 * since a blend across an edge would be a point in mid-air.
 */
export function remap(from: Picture, map: Float32Array, to: Pick<Picture, 'rgb' | 'depth'>, margin = 0): void {
  const { width, height, rgb, depth } = from;
  for (let pixel = 0; 2 * pixel < map.length; pixel++) {
    const [x, y] = [(map[2 * pixel] as number) + margin, (map[2 * pixel + 1] as number) + margin];
    if (!(x > -0.5 && y > -0.5 && x < width - 0.5 && y < height - 0.5)) continue;
    if (depth && to.depth) to.depth[pixel] = depth[((y + 0.5) | 0) * width + ((x + 0.5) | 0)] as number;
    const [left, top] = [x | 0, y | 0];
    const [across, down] = [Math.max(x - left, 0), Math.max(y - top, 0)];
    const [right, below] = [left < width - 1 ? 3 : 0, top < height - 1 ? 3 * width : 0];
    for (let channel = 0, at = 3 * (top * width + left); channel < 3; channel++, at++) {
      const upper = (rgb[at] as number) * (1 - across) + (rgb[at + right] as number) * across;
      const lower = (rgb[at + below] as number) * (1 - across) + (rgb[at + below + right] as number) * across;
      to.rgb[3 * pixel + channel] = upper + (lower - upper) * down + 0.5;
    }
  }
}

/** Fills `to` with what a pinhole camera of the same focal lengths and centre sees, where the lens saw it too. */
export function undistort(from: Picture, lens: Intrinsics, to: Pick<Picture, 'rgb' | 'depth'>): void {
  const { distortion = [] } = lens;
  const reach = reachOf(distortion);
  const source = (x: number, y: number) => (x * x + y * y < reach * reach ? bent(distortion, x, y) : undefined);
  remap(from, mapOf('undistort', lens, source), to);
}
