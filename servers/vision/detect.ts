/** Finds objects in a frame's colour and depth alone. It knows nothing of the scene's objects. */
import type { Vector3 } from 'three';
import type { Frame } from '../contract/camera-frame.ts';
import { RADIANS_PER_DEGREE } from '../contract/joints.ts';
import type { Vec3 } from '../contract/model.ts';
import { rounded } from '../contract/numbers.ts';
import type { Sighting } from '../contract/sighting.ts';
import { fitOutline, insetOf } from './outline.ts';
import { type Patch, patchesIn } from './patches.ts';
import { requireDepth, unprojector } from './points.ts';

/** The largest are kept. */
const MAX_OBJECTS = 100;
/** How many pairs of patches are tried as parts of one object. */
const MAX_JOINS = 20;
/** How far below its highest point an object's top reaches, in metres. */
const TOP_BAND = 0.003;
/** How far inside an outline a point is off the outer wall, may be on what it holds, and is surely off the inner wall. */
const INSIDE = { wall: 0.0025, contents: 0.005, floor: 0.008 };
const CURVED_FOOT = 0.003;
/** Enough points of an object to measure it by, and of its walls to turn its outline by. */
const SURFACE_POINTS = 12_000;
const WALL_POINTS = 600;

export interface Detection extends Omit<Sighting, 'id'> {
  color: string;
  pixel: [number, number];
  /** Whether some of its outline is hidden, so that its measures are guesses. */
  partial: boolean;
}

const thinned = <Item>(items: Item[], most: number) => {
  const stride = Math.ceil(items.length / most);
  return items.filter((_, i) => i % stride === 0);
};

/** All that a patch shows by itself. Where it stands depends on the others. */
function measure(frame: Frame, patch: Patch) {
  const { depth, camera } = frame;
  const pointAt = unprojector(frame);
  const edge = patch.border.map(([inside]) => pointAt(inside));
  const points = [...thinned(patch.pixels, SURFACE_POINTS).map((pixel) => pointAt(pixel)), ...edge];
  const highest = points.reduce((best, point) => (point.z > best.z ? point : best));
  const top = highest.z;
  const lowest = points.reduce((least, { z }) => Math.min(least, z), top);
  const eye = pointAt(0, 0);
  const range = eye.distanceTo(highest);
  const pixelSize = range / camera.fy;

  const misses = patch.border.flatMap(([, outside]) => {
    const atTop = (top - eye.z) / (pointAt(outside, 1).z - eye.z);
    return atTop > 0 && (depth[outside] as number) > atTop + pixelSize ? pointAt(outside, atTop) : [];
  });
  const below = points.filter(({ z }) => z < top - TOP_BAND);
  const pitch = pixelSize * Math.min(range / Math.abs(eye.z - top), 4);
  const outline = fitOutline({ points, walls: thinned(below, WALL_POINTS), misses, eye, pitch });
  if (!outline) return undefined;

  const inset = (point: Vector3) => insetOf(outline, point);
  const middle = Math.min(outline.size.x, outline.size.y) / 4;
  const inner = below.filter((point) => inset(point) > INSIDE.wall);
  const hasLid = points.some((point) => point.z >= top - TOP_BAND && inset(point) > middle + INSIDE.wall);
  const levels = inner.flatMap((point) => (inset(point) > INSIDE.floor ? point.z : [])).sort((a, b) => a - b);
  const level = levels[Math.floor(levels.length / 4)] ?? 0;
  const isFlat = levels.filter((z) => Math.abs(z - level) < pixelSize / 2).length > levels.length / 4;
  // Its foot shows unless what borders on its lowest points is mostly in front of it.
  const atFoot = patch.border.filter((_, i) => (edge[i] as Vector3).z < lowest + pixelSize);
  const hidden = atFoot.filter(
    ([inside, outside]) => depth[outside] && (depth[outside] as number) < (depth[inside] as number) - 2 * pitch,
  );
  const showsFoot = hidden.length < atFoot.length / 2;
  const hollow = !hasLid && inner.length > points.length / 50;
  // Seeing past it within its outline means that it has another shape, or is two things.
  const ground = patch.border.map(([, outside]) => pointAt(outside)).filter(({ z }) => z < lowest);
  if ((hollow ? ground : misses).some((point) => inset(point) > 3 * pitch)) outline.isWhole = false;
  return {
    patch,
    outline,
    top,
    lowest,
    /** Of its underside, once that is worked out. */
    bottom: lowest,
    showsFoot,
    pixelSize,
    hollow,
    /** A level surface within its outline, and below its top. */
    innerFloor: isFlat ? level : undefined,
  };
}

type Shape = NonNullable<ReturnType<typeof measure>>;

/** The largest first. */
const measured = (frame: Frame, patches: Patch[]): Shape[] =>
  patches
    .toSorted((a, b) => b.pixels.length - a.pixels.length)
    .slice(0, MAX_OBJECTS)
    .flatMap((patch) => measure(frame, patch) ?? []);

/** Takes what stands in a tray, or on a ledge, out of a patch that has the same colour. */
function apart(frame: Frame, shape: Shape): { rest: Shape[]; contents: Shape[] } {
  const { patch, outline, innerFloor, pixelSize } = shape;
  if (innerFloor === undefined) return { rest: [shape], contents: [] };
  const pointAt = unprojector(frame);
  const isRaised = (pixel: number, by: number, inset: number) => {
    const point = pointAt(pixel);
    return point.z > innerFloor + by && insetOf(outline, point) > inset;
  };
  const raised = patch.pixels.filter((pixel) => isRaised(pixel, pixelSize / 2, INSIDE.contents));
  // Neither a thick wall nor noise on the floor is both high and far from the edge.
  const contents = (raised.length ? [...patchesIn(frame, raised)] : []).filter(({ pixels }) =>
    pixels.some((pixel) => isRaised(pixel, 3 * TOP_BAND, 2 * INSIDE.floor)),
  );
  if (!contents.length) return { rest: [shape], contents: [] };
  const taken = new Set(contents.flatMap(({ pixels }) => pixels));
  const others = patch.pixels.filter((pixel) => !taken.has(pixel));
  return { rest: measured(frame, [...patchesIn(frame, others)]), contents: measured(frame, contents) };
}

/** Something in front can cut an object's picture into parts. Takes the largest first. */
function rejoined(frame: Frame, shapes: Shape[]): Shape[] {
  const kept: Shape[] = [];
  let joins = 0;
  for (const shape of shapes) {
    const { color, pixels, border } = shape.patch;
    const isPartOf = (other: Shape, index: number) => {
      if (other.patch.color !== color || shape.top > other.top + TOP_BAND) return false;
      const isWithin = insetOf(other.outline, shape.outline.center) > 0 && shape.top > other.lowest;
      if (isWithin && other.outline.isWhole) return true;
      const mayFit =
        isWithin || (shape.top > other.top - TOP_BAND && !(shape.outline.isWhole && other.outline.isWhole));
      if (!mayFit || ++joins > MAX_JOINS) return false;
      const patch = { color, pixels: [...other.patch.pixels, ...pixels], border: [...other.patch.border, ...border] };
      const both = measure(frame, patch);
      if (!both || !(isWithin || (both.outline.isWhole && both.hollow))) return false;
      kept[index] = both;
      return true;
    };
    if (!kept.some(isPartOf)) kept.push(shape);
  }
  return kept;
}

/** Finds each one's underside, from the table up. A foot may be hidden, as it is behind a tray's wall. */
function stand(shapes: Shape[], floor: number): void {
  const settled: Shape[] = [];
  for (const shape of shapes.toSorted((a, b) => a.lowest - b.lowest)) {
    const { lowest, pixelSize, outline } = shape;
    const levelOf = ({ hollow, innerFloor, bottom, top }: Shape) => (hollow ? (innerFloor ?? bottom) : top);
    const [base] = settled
      .filter((other) => insetOf(other.outline, outline.center) > 0 && levelOf(other) < lowest + pixelSize)
      .sort((a, b) => levelOf(b) - levelOf(a));
    const level = base ? levelOf(base) : floor;
    const gap = lowest - level;
    const isCovered = base && !base.hollow && !base.outline.isWhole;
    // The lowest pixel is about a pixel above the foot, and more where that curves out of sight.
    const rests = !shape.showsFoot || (!isCovered && gap < 2 * pixelSize + (outline.round ? CURVED_FOOT : 0));
    shape.bottom = rests ? Math.min(level, lowest) : lowest - Math.min(gap, pixelSize * 1.3) / 2;
    if (isCovered && shape.bottom - level < 2 * pixelSize) base.top = shape.bottom;
    settled.push(shape);
  }
}

function detectionOf({ patch: { color, pixels }, outline, top, bottom, hollow }: Shape, width: number): Detection {
  const { center, size, yaw, round, isWhole } = outline;
  // A cup that is partly hidden may not look round.
  const isCup = round || (!isWhole && top - bottom > Math.max(size.x, size.y) / 2);
  const mean = (of: (pixel: number) => number) =>
    Math.round(pixels.reduce((sum, pixel) => sum + of(pixel), 0) / pixels.length);
  return {
    color,
    label: `${color} ${hollow ? (isCup ? 'cup' : 'tray') : 'block'}`,
    pixel: [mean((pixel) => pixel % width), mean((pixel) => Math.floor(pixel / width))],
    position: [center.x, center.y, (top + bottom) / 2].map(rounded) as Vec3,
    size: [size.x, size.y, top - bottom].map(rounded) as Vec3,
    yaw: Math.round((10 * yaw) / RADIANS_PER_DEGREE) / 10 + 0,
    top: rounded(top),
    round,
    hollow,
    partial: !isWhole,
  };
}

/** `floor` is the height of the table. */
export function detect(frame: Frame, floor: number): Detection[] {
  requireDepth(frame);
  const parts = measured(frame, [...patchesIn(frame)]).map((shape) => apart(frame, shape));
  const outer = rejoined(
    frame,
    parts.flatMap(({ rest }) => rest),
  );
  const shapes = [...outer, ...parts.flatMap(({ contents }) => contents)]
    .filter(({ top }) => top > floor - TOP_BAND)
    .slice(0, MAX_OBJECTS);
  stand(shapes, floor);
  return shapes.map((shape) => detectionOf(shape, frame.camera.width));
}
