/** Finds what stands on the table, by its shape. It knows nothing of the scene's objects. */
import { Vector3 } from 'three';
import type { Frame } from '../contract/camera-frame.ts';
import { TABLE } from '../contract/goals.ts';
import { RADIANS_PER_DEGREE } from '../contract/joints.ts';
import type { Vec3 } from '../contract/model.ts';
import { rounded } from '../contract/numbers.ts';
import type { Sighting } from '../contract/sighting.ts';
import { pixelWithin } from './flood.ts';
import { isNearKnown } from './known.ts';
import { insetOf, isInHull } from './outline.ts';
import { connected, patchesIn, withoutFringes } from './patches.ts';
import { unprojector } from './points.ts';
import { rejoined } from './rejoin.ts';
import { INSIDE, kindOf, measure, type Segment, TOP_BAND } from './shape.ts';
import { quantile, shareOf, thinned } from './statistics.ts';
import { gridOf } from './surfaces.ts';
import { clearanceAt, isExact, raisedPixels, type TableView, tableView } from './table.ts';

/** The largest are kept. */
export const MAX_OBJECTS = 100;
const CURVED_FOOT = 0.003;
/** How much of the height of a thing may be hidden by a wider one on top of it, in metres. */
const BEHIND_OVERHANG = 0.015;
/** How far past what was seen of the table a thing may stand, in metres: it hides the table behind it. */
const OVERHANG = 0.03;
/** In a noisy frame, a patch with less than the square of this is a scrap, in metres. */
const SCRAP = 0.014;

export interface Detection extends Omit<Sighting, 'id' | 'on'> {
  /** Empty if it has several. */
  color: string;
  pixel: [number, number];
  /** Whether some of its outline is hidden, so that its measures are guesses. */
  partial: boolean;
  /** Without depth, its height is given as 0, and this is a guess at it. */
  likelyHeight?: number;
  /** The table, or the index of another detection. */
  on?: typeof TABLE | number;
}

/** The largest first. */
const measured = (view: TableView, patches: number[][]): Segment[] =>
  patches
    .toSorted((a, b) => b.length - a.length)
    .slice(0, MAX_OBJECTS)
    .flatMap((pixels) => measure(view, pixels) ?? []);

/** Whether a patch is neither noise, nor the arm a little out of place, nor part of the room. */
function isOnTable(view: TableView, pixels: number[], known?: Float32Array): boolean {
  const [some, pointAt] = [thinned(pixels, 60), unprojector(view)];
  const [points, range] = [some.map((pixel) => pointAt(pixel)), view.depth[pixels[0] as number] as number];
  const heights = points.map(({ z }) => z);
  if (quantile(heights, 0.9) < 1.6 * clearanceAt(view, range)) return false;
  if (known && shareOf(some, (pixel) => isNearKnown(view, known, pixel)) > 0.85) return false;
  const { extent } = view;
  return !extent || shareOf(points, (point) => isInHull(extent, point, OVERHANG)) > 0.5;
}

/** Takes what stands in a tray, or on a ledge, out of a patch that has the same colour. */
function apart(view: TableView, shape: Segment): { rest: Segment[]; contents: Segment[] } {
  const { pixels, points, outline, innerFloor, pixelSize, scatter } = shape;
  const whole = { rest: [shape], contents: [] };
  if (innerFloor === undefined) return whole;
  const isRaised = (point: Vector3, by: number, inset: number) =>
    point.z > innerFloor + by + scatter && insetOf(outline, point) > inset + scatter;
  // Neither a thick wall nor noise on the floor is both high and far from the edge.
  const standsOut = (point: Vector3) => isRaised(point, 3 * TOP_BAND, 2 * INSIDE.floor);
  if (!points.some(standsOut)) return whole;
  const pointAt = unprojector(view);
  const raised = pixels.filter((pixel) => isRaised(pointAt(pixel), pixelSize / 2, INSIDE.contents));
  const contents = connected(view, raised).filter((part) => part.some((pixel) => standsOut(pointAt(pixel))));
  if (!contents.length) return whole;
  const taken = new Set(contents.flat());
  const others = pixels.filter((pixel) => !taken.has(pixel));
  const rest = measured(view, connected(view, others));
  // Anything else has a ledge of its own, as a bottle has a shoulder.
  return rest[0]?.isRegular ? { rest, contents: measured(view, contents) } : whole;
}

/** Too small to tell from noise, or a sliver of something that is mostly hidden. */
const isScrap = ({ pixels, pixelSize, outline }: Segment) =>
  Math.sqrt(pixels.length) * pixelSize < (!outline.isWhole && Math.min(...outline.size) < SCRAP ? 2 * SCRAP : SCRAP);

/** The outline of what is covered is a guess, so it is enough that either one's middle lies within the other. */
const bears = ({ outline, hollow }: Segment, load: Segment) =>
  insetOf(outline, load.outline.center) > 0 || (!hollow && insetOf(load.outline, outline.center) > -TOP_BAND);

/** Finds each one's underside, from the table up, and returns what each rests on. A foot may be hidden. */
function stand(view: TableView, shapes: Segment[]): Map<Segment, Segment | typeof TABLE> {
  const [settled, supports] = [[] as Segment[], new Map<Segment, Segment | typeof TABLE>()];
  const levelOf = ({ hollow, innerFloor, bottom, top }: Segment) => (hollow ? (innerFloor ?? bottom) : top);
  // A tray's floor may be lost in noise, and then its walls begin no lower than what stands in it.
  const order = ({ lowest, hollow, outline, scatter }: Segment) => lowest - (hollow && !outline.round ? scatter : 0);
  for (const shape of shapes.toSorted((a, b) => order(a) - order(b))) {
    const { lowest, pixelSize, outline, scatter } = shape;
    const [base] = settled
      .filter((other) => bears(other, shape) && levelOf(other) < lowest + pixelSize + 2 * scatter)
      .sort((a, b) => levelOf(b) - levelOf(a));
    const level = base ? levelOf(base) : 0;
    const gap = lowest - level;
    const isCovered = base && !base.hollow && !base.outline.isWhole && !scatter;
    // The lowest pixel is about a pixel above the foot, and more where that curves out of sight.
    const unseen = shape.isRegular ? (outline.round ? CURVED_FOOT : 0) : Math.max(shape.top - lowest, 0.02);
    const reach = 2 * (pixelSize + scatter) + unseen + clearanceAt(view, pixelSize * view.camera.fy);
    const rests = !shape.showsFoot || (!isCovered && gap < reach);
    shape.bottom = rests ? Math.min(level, lowest + 2 * scatter) : lowest - Math.min(gap, pixelSize * 1.3) / 2;
    if (isCovered && shape.bottom - level < 2 * pixelSize) base.top = shape.bottom;
    if (rests || (base && gap < reach + (base.outline.isWhole ? TOP_BAND : BEHIND_OVERHANG)))
      supports.set(shape, base ?? TABLE);
    if (base?.isUpright && supports.has(shape)) base.isRegular = true;
    settled.push(shape);
  }
  return supports;
}

function detectionOf(view: TableView, shape: Segment): Detection {
  const { color, pixels, outline, top, bottom, hollow } = shape;
  const { center, size, yaw, round, isWhole } = outline;
  const position = new Vector3(center.x, center.y, (top + bottom) / 2).applyMatrix4(view.toBase);
  return {
    color,
    label: `${color} ${kindOf(shape)}`.trim(),
    pixel: pixelWithin(gridOf(view), pixels),
    position: position.toArray().map(rounded) as Vec3,
    size: [size.x, size.y, top - bottom].map(rounded) as Vec3,
    yaw: Math.round((10 * yaw) / RADIANS_PER_DEGREE) / 10 + 0,
    top: rounded(position.z + (top - bottom) / 2),
    round,
    hollow,
    partial: !isWhole || Boolean(view.isGuessed),
  };
}

/**
 * `height` is where the scene has the table. Without it the camera's pose is not used: only sizes mean anything,
 * and there is no answer if next to nothing has depth. `known` is the depth of what is not to be listed.
 */
export function detect(frame: Frame, height?: number, known?: Float32Array): Detection[] | undefined {
  const view = tableView(frame, height);
  if (!view) return undefined;
  const { depth, noise } = view;
  const isKnown = (pixel: number) => {
    const rendered = known?.[pixel];
    return !!rendered && Math.abs(rendered - (depth[pixel] as number)) < 0.001 + 4 * noise * rendered * rendered;
  };
  const raised = raisedPixels(view, isKnown);
  const patches = patchesIn(view, raised).filter((pixels) => isOnTable(view, pixels, known));
  const parts = measured(view, patches).map((shape) => apart(view, shape));
  const outer = rejoined(
    view,
    parts.flatMap(({ rest }) => rest),
  );
  // What has grown by a join may now reach a part that it did not before.
  const all = [...(isExact(view) ? outer : rejoined(view, outer)), ...parts.flatMap(({ contents }) => contents)];
  const isThing = (shape: Segment) => !isScrap(shape);
  const shapes = (isExact(view) ? all : withoutFringes(view, all.filter(isThing), raised)).slice(0, MAX_OBJECTS);
  const supports = stand(view, shapes);
  return shapes.map((shape) => {
    const support = supports.get(shape);
    const on = typeof support === 'object' ? shapes.indexOf(support) : view.isGuessed ? undefined : support;
    return { ...detectionOf(view, shape), on };
  });
}
