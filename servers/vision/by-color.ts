/** Without depth: finds things by how their colour differs from the table's, and lays them on the scene's table. */
import { Box2, Vector2 } from 'three';
import type { Frame } from '../contract/camera-frame.ts';
import type { Snapshot } from '../contract/console.ts';
import { RADIANS_PER_DEGREE } from '../contract/joints.ts';
import { rounded } from '../contract/numbers.ts';
import { coarsened, layOnTable, maskRendered, maskRim } from './coarse.ts';
import { areAlike, colorOf } from './colors.ts';
import { type Detection, MAX_OBJECTS } from './detect.ts';
import { flood, middleOf } from './flood.ts';
import { depthOfKnown } from './known.ts';
import { turned } from './outline.ts';
import { unprojector } from './points.ts';
import type { Rasteriser } from './rasteriser.ts';
import { thinned } from './statistics.ts';

/** A colour that covers this share of the table is the table's own. A chequered one has two. */
const OF_TABLE = 0.25;
const MIN_PIXELS = 12;
/** Anything wider is taken for a cloth or the floor, in metres. */
const MAX_SIDE = 0.5;
/** From above, an outline says nothing of height. */
const USUAL_HEIGHT = 0.025;

/** A pixel of each of the table's colours. */
function tableColors(rgb: Uint8Array, pixels: number[]): number[] {
  let rest = thinned(pixels, 500);
  const [least, colors] = [OF_TABLE * rest.length, [] as number[]];
  while (rest.length) {
    const counts = thinned(rest, 30).map((pixel) => ({
      pixel,
      count: rest.filter((other) => areAlike(rgb, pixel, other, 1.3)).length,
    }));
    const { pixel, count } = counts.reduce((best, each) => (each.count > best.count ? each : best));
    if (colors.length && count < least) break;
    colors.push(pixel);
    rest = rest.filter((other) => !areAlike(rgb, pixel, other));
  }
  return colors;
}

/** A thing's picture also covers the table behind it, so it is taken to be no deeper than it is wide. */
function detectionOf(frame: Frame & { scale: number }, pixels: number[]): Detection {
  const pointAt = unprojector(frame);
  const points = pixels.map((pixel) => pointAt(pixel));
  const [eye, middle] = [pointAt(0, 0), new Box2().setFromPoints(points.map(({ x, y }) => new Vector2(x, y)))];
  const heading = middle.getCenter(new Vector2()).sub(eye).angle();
  const { min, max } = new Box2().setFromPoints(points.map((point) => turned(point, -heading)));
  const width = max.y - min.y;
  const length = Math.min(max.x - min.x, width);
  const { x, y } = turned({ x: min.x + length / 2, y: min.y + width / 2 }, heading);
  const quarters = Math.round(heading / (Math.PI / 2));
  const [color, top] = [colorOf(frame.rgb, pixels), rounded(points[0]?.z ?? 0)];
  // What is left of its picture is the table behind its top.
  const fromOutline = ((max.x - min.x - length) * (eye.z - top)) / (max.x - turned(eye, -heading).x);
  const [u, v] = middleOf(pixels, frame.camera.width);
  return {
    color,
    label: `${color} object`.trim(),
    pixel: [Math.floor((u + 0.5) * frame.scale), Math.floor((v + 0.5) * frame.scale)],
    position: [rounded(x), rounded(y), top],
    size: quarters % 2 ? [rounded(width), rounded(length), 0] : [rounded(length), rounded(width), 0],
    yaw: Math.round(heading / RADIANS_PER_DEGREE - 90 * quarters) + 0,
    top,
    round: false,
    hollow: false,
    partial: true,
    likelyHeight: rounded(Math.max(fromOutline, Math.min(width, USUAL_HEIGHT))),
  };
}

export function detectByColor(rasteriser: Rasteriser, full: Frame, now: Snapshot): Detection[] {
  const frame = coarsened(full);
  const { rgb, camera, depth } = frame;
  const [grid, mask] = [{ width: camera.width, length: depth.length }, new Uint8Array(depth.length)];
  maskRendered(mask, frame, depthOfKnown(rasteriser, frame, now));
  maskRim(mask, frame, full);
  const shown = layOnTable(frame, rasteriser.model).filter((pixel) => !mask[pixel]);
  const colors = tableColors(rgb, shown);
  const others = shown.filter((pixel) => !colors.some((color) => areAlike(rgb, color, pixel)));
  // An edge blends two colours, and is too thin to be a thing.
  const isSolid = (pixel: number) => [1, camera.width].every((step) => areAlike(rgb, pixel, pixel + step));
  return flood(grid, others, (from, to) => areAlike(rgb, from, to))
    .filter((pixels) => pixels.length >= MIN_PIXELS && pixels.filter(isSolid).length > pixels.length / 3)
    .sort((a, b) => b.length - a.length)
    .slice(0, MAX_OBJECTS)
    .map((pixels) => detectionOf(frame, pixels))
    .filter(({ size }) => Math.max(...size) < MAX_SIDE);
}
