/** Measures one patch: its outline from above, its height, and whether it is a block, a cup or a tray. */
import { Vector3 } from 'three';
import { colorOf } from './colors.ts';
import { borderOf } from './flood.ts';
import { fitNoisyOutline } from './noisy-outline.ts';
import { fitOutline, insetOf, type Outline, turned } from './outline.ts';
import { projector, unprojector } from './points.ts';
import { quantile, shareOf, thinned } from './statistics.ts';
import { gridOf } from './surfaces.ts';
import { isExact, type TableView } from './table.ts';

/** How far below its highest point an object's top reaches, in metres. */
export const TOP_BAND = 0.003;
/** How far inside an outline a point is off the outer wall, may be on what it holds, and is surely off the inner wall. */
export const INSIDE = { wall: 0.0025, contents: 0.005, floor: 0.008 };
/** Enough points of an object to measure it by, and of its walls to turn its outline by. */
const POINTS = { surface: 2000, walls: 600 };
/** The share of its points that must lie on a block, a cup or a tray for it to be called one. */
const FITS = 0.9;
/** With more of its outline hidden than this, a noisy patch is partial. */
const HIDDEN = 0.15;
/** Walls get less light than tops. */
const WALL_GAIN = 1.4;
/** The least that a bin measures, in metres. */
const BIN = { side: 0.18, height: 0.05 };
/** From a camera that is less far to the side than this share of its height, a wall does not show down to its foot. */
const GRAZING = 0.3;
const SECTORS = 16;
/** Shares of an outline's sides, from its middle. */
const PROBES = Array.from({ length: 11 }, (_, i) => (i - 5) * 0.08);

export interface Segment {
  pixels: number[];
  /** Some of them, from the table. */
  points: Vector3[];
  color: string;
  outline: Outline & { isWhole: boolean };
  top: number;
  lowest: number;
  /** Of its underside, once that is worked out. */
  bottom: number;
  showsFoot: boolean;
  pixelSize: number;
  /** How far noise may move one of its points. */
  scatter: number;
  hollow: boolean;
  isBin: boolean;
  /** Whether it has upright walls along its outline, and a level top or floor. */
  isRegular: boolean;
  /** Whether it would be regular if its top showed. */
  isUpright: boolean;
  /** A level surface within its outline, and below its top. */
  innerFloor?: number;
}

/** The middle of the highest layer of points, since noise lifts some of them above the top. */
function noisyTop(points: Vector3[], scatter: number): number {
  const heights = points.map(({ z }) => z);
  const high = quantile(heights, 0.99);
  return quantile(
    heights.filter((z) => z > high - scatter),
    0.5,
  );
}

/** The share of the way round its outline that has some of these points near it. */
function coverOf(outline: Outline, points: Vector3[], within: number): number {
  const { center, size, yaw } = outline;
  const sectors = new Set<number>();
  for (const point of points) {
    if (insetOf(outline, point) > within) continue;
    const { x, y } = turned({ x: point.x - center.x, y: point.y - center.y }, -yaw).divide(size);
    sectors.add(Math.floor((SECTORS * Math.atan2(y, x)) / (2 * Math.PI)));
  }
  return sectors.size / SECTORS;
}

/** What the camera sees through the outline at the height of `top`. */
function seenThrough(view: TableView, outline: Outline, top: number): Vector3[] {
  const [pixelAt, pointAt] = [projector(view), unprojector(view)];
  return PROBES.flatMap((u) =>
    PROBES.flatMap((v) => {
      const { x, y } = turned({ x: u * outline.size.x, y: v * outline.size.y }, outline.yaw).add(outline.center);
      const at = insetOf(outline, { x, y }) > INSIDE.contents ? pixelAt(new Vector3(x, y, top)) : undefined;
      return at && view.depth[at.pixel] ? pointAt(at.pixel) : [];
    }),
  );
}

/** How many of a rectangle's corners have a point near them. Something rounded has none. */
function cornersOf({ center, size, yaw }: Outline, points: Vector3[], slack: number): number {
  const within = 0.1 * Math.min(size.x, size.y) + slack;
  return [-0.5, 0.5]
    .flatMap((u) => [-0.5, 0.5].map((v) => turned({ x: u * size.x, y: v * size.y }, yaw).add(center)))
    .filter((corner) => points.some(({ x, y }) => Math.abs(x - corner.x) < within && Math.abs(y - corner.y) < within))
    .length;
}

export function measure(view: TableView, pixels: number[]): Segment | undefined {
  const { depth, camera } = view;
  const pointAt = unprojector(view);
  const border = borderOf(gridOf(view), pixels);
  const edge = border.map(([inside]) => pointAt(inside));
  const surface = thinned(pixels, POINTS.surface).map((pixel) => pointAt(pixel));
  const exact = isExact(view);
  const points = exact ? [...surface, ...edge] : surface;
  const highest = points.reduce((best, point) => (point.z > best.z ? point : best));
  const eye = pointAt(0, 0);
  const range = eye.distanceTo(highest);
  const pixelSize = range / camera.fy;
  const scatter = exact ? 0 : 0.001 + 2 * view.noise * range ** 2;
  const top = exact ? highest.z : noisyTop(points, scatter);
  const lowest = points.reduce((least, { z }) => Math.min(least, z), top);
  const band = Math.max(TOP_BAND, scatter);

  const misses = border.flatMap(([, outside]) => {
    const atTop = (top - eye.z) / (pointAt(outside, 1).z - eye.z);
    return atTop > 0 && (depth[outside] as number) > atTop + pixelSize + 2 * scatter ? pointAt(outside, atTop) : [];
  });
  const [below, upper] = [points.filter(({ z }) => z < top - band), points.filter(({ z }) => z >= top - band)];
  const pitch = pixelSize * Math.min(range / Math.abs(eye.z - top), 4);
  // The far side shows only in the top, so a tall thing's wall must not outnumber that.
  const spread = exact ? points : [...thinned(upper, POINTS.walls), ...thinned(below, POINTS.walls)];
  const evidence = { points: spread, walls: thinned(below, POINTS.walls), misses, eye, pitch };
  const outline = exact
    ? fitOutline(evidence)
    : { ...fitNoisyOutline(evidence, scatter, below.length / points.length), isWhole: true };
  if (!outline) return undefined;

  const inset = (point: Vector3) => insetOf(outline, point);
  const middle = Math.min(outline.size.x, outline.size.y) / 4;
  const inner = below.filter((point) => inset(point) > INSIDE.wall + scatter);
  const hasLid = shareOf(upper, (point) => inset(point) > middle + INSIDE.wall) > (exact ? 0 : 0.04);
  // A thin floor is lost in the table's noise, and so is no part of the patch.
  const through = exact || hasLid ? [] : seenThrough(view, outline, top);
  const levels = (exact || hasLid ? inner : through).flatMap((point) =>
    inset(point) > INSIDE.floor + scatter && point.z < top - band ? point.z : [],
  );
  const low = quantile(levels, 0.25);
  const floor = levels.filter((z) => Math.abs(z - low) < pixelSize / 2 + scatter);
  const [level, isFlat] = [quantile(floor, 0.5), floor.length > levels.length / 4];
  const isBehind = ([inside, outside]: [number, number]) =>
    (depth[outside] as number) > 0 && (depth[outside] as number) < (depth[inside] as number) - 2 * (pitch + scatter);
  // Its foot shows unless what borders on its lowest points is mostly in front of it.
  const atFoot = border.filter((_, i) => (edge[i] as Vector3).z < lowest + pixelSize + scatter);

  const isOpen =
    !hasLid && (exact ? inner.length > points.length / 50 : shareOf(through, ({ z }) => z < top - band) > 0.4);
  const isOnIt = (point: Vector3) =>
    Math.abs(point.z - top) <= band ||
    inset(point) < (isOpen ? INSIDE.floor : INSIDE.wall) + scatter ||
    (isOpen && isFlat && point.z < level + band);
  const fits = shareOf(surface, isOnIt) > FITS;
  const rim = coverOf(outline, upper, INSIDE.floor + scatter);
  // A bin's rim often runs out of the picture, or is not quite level with the table as that was found.
  const isRoomy = !exact && isOpen && 4 * middle > BIN.side && top > BIN.height;
  const isBin =
    isRoomy &&
    coverOf(
      outline,
      points.filter(({ z }) => z > top / 2),
      middle,
    ) > 0.6;
  const hollow = isBin || (isOpen && (rim > 0.7 || (fits && rim > (exact ? 0.4 : 0.6))));

  // Seeing past it within its outline means that it has another shape, or is two things.
  const ground = border
    .flatMap(([, outside]) => (depth[outside] ? pointAt(outside) : []))
    .filter(({ z }) => z < lowest);
  const isWithin = (point: Vector3) => inset(point) > 3 * pitch;
  const hasGaps = exact ? (hollow ? ground : misses).some(isWithin) : !hollow && shareOf(misses, isWithin) > 0.3;
  if (exact) outline.isWhole &&= !hasGaps;
  else {
    const outer = border.filter((_, i) => !hollow || inset(edge[i] as Vector3) < INSIDE.floor);
    outline.isWhole = shareOf(outer, isBehind) < HIDDEN;
  }
  const isOnWall = (point: Vector3) => point.z < top - band && inset(point) < INSIDE.floor + scatter;
  const showsOnlyWalls = !hollow && shareOf(surface, isOnWall) > 0.65;
  // Just below its top a block's wall is on the outline, and a rounded thing's is still well inside.
  const shoulder = below.flatMap((point) => (point.z > top - 2 * band ? inset(point) : []));
  const isSquareEdged = exact || !(quantile(shoulder, 0.5) > 0.6 * scatter);
  const isResolved = Math.min(outline.size.x, outline.size.y, top) > 2.5 * scatter;
  const isUpright =
    fits && !isOpen && (exact || (!hasGaps && (outline.round || cornersOf(outline, points, pixelSize) > 2)));
  if (!exact && isUpright && !hasLid) outline.isWhole = false;
  const [columns, last] = [camera.width, depth.length - camera.width];
  if (pixels.some((pixel) => pixel < columns || pixel >= last || (pixel + 1) % columns < 2)) outline.isWhole = false;
  return {
    pixels,
    points: surface,
    color: colorOf(view.rgb, pixels, showsOnlyWalls ? WALL_GAIN : 1),
    outline,
    top,
    lowest,
    bottom: lowest,
    showsFoot: shareOf(atFoot, isBehind) < 0.5 && -inset(eye) > GRAZING * eye.z,
    pixelSize,
    scatter,
    hollow,
    isBin,
    isRegular: hollow ? fits : isUpright && isResolved && isSquareEdged && hasLid && (exact || rim > 0.6),
    isUpright,
    innerFloor: isFlat ? level : undefined,
  };
}

/** Only what was measured. */
export function kindOf({ isRegular, hollow, outline: { round, isWhole, size }, top, bottom }: Segment): string {
  if (!isRegular) return 'object';
  if (!hollow) return round ? 'object' : 'block';
  // A cup that is partly hidden may not look round.
  return round || (!isWhole && top - bottom > Math.max(size.x, size.y) / 2) ? 'cup' : 'tray';
}
