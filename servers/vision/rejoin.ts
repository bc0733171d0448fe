/** Joins the patches that are parts of one object. */
import type { Vector3 } from 'three';
import { areAlike } from './colors.ts';
import { insetOf } from './outline.ts';
import { projector, unprojector } from './points.ts';
import { INSIDE, measure, type Segment, TOP_BAND } from './shape.ts';
import { shareOf, thinned } from './statistics.ts';
import { isExact, type TableView } from './table.ts';

/** How many pairs of patches are tried as parts of one object. */
const MAX_JOINS = 40;
/** How far a bin's wall reaches into its outline, and how far apart a tray's pieces may be, in metres. */
const BIN_WALL = 0.05;
const MAX_FLOOR = 0.4;

/** Whether two patches take up the same room, as a bottle and its label or its cap do. */
function isInside(part: Segment, whole: Segment): boolean {
  const slack = 2 * TOP_BAND + whole.scatter;
  if (whole.hollow && part.isRegular && insetOf(whole.outline, part.outline.center) > INSIDE.floor) return false;
  const isInTray = (point: Vector3) => whole.hollow && insetOf(whole.outline, point) > INSIDE.floor + whole.scatter;
  const isAbove = part.top > whole.top + slack;
  if (isAbove && (whole.isRegular || (whole.isUpright && part.isUpright) || part.lowest > whole.top + 2 * slack))
    return false;
  const isFace = part.top - part.lowest < slack || Math.min(...part.outline.size) < slack;
  // What does not reach the table hangs on something.
  const isLimb = isAbove && !part.isRegular && part.lowest > 2 * slack && whole.scatter > 0;
  const areSolids = !(isFace && whole.scatter) && [part, whole].every((one) => one.isRegular || one.isUpright);
  if (part.top < whole.lowest + slack || (areSolids && part.color !== whole.color)) return false;
  return (
    shareOf(thinned(part.points, 100), (point) => insetOf(whole.outline, point) > -slack && !isInTray(point)) >
    (isFace || isLimb ? 0.3 : 0.7)
  );
}

/** Whether two patches are walls of one vessel: they share a floor that is lost in the table's noise, or its very middle. */
function areWalls(view: TableView, part: Segment, whole: Segment): boolean {
  if (isExact(view) || Math.abs(part.top - whole.top) > 2 * (TOP_BAND + part.scatter)) return false;
  if ([part, whole].some(({ isRegular, hollow }) => isRegular && !hollow)) return false;
  const apart = part.outline.center.distanceTo(whole.outline.center);
  const breadths = Math.min(...part.outline.size) + Math.min(...whole.outline.size);
  if (apart < 0.3 * breadths && breadths < MAX_FLOOR / 2 && !whole.hollow) return true;
  if (part.color !== whole.color || apart > MAX_FLOOR) return false;
  const [pixelAt, pointAt, paints] = [projector(view), unprojector(view), thinned(whole.pixels, 5)];
  const isPainted = (pixel: number) => paints.filter((paint) => areAlike(view.rgb, paint, pixel)).length > 2;
  const floorAt = (point: Vector3) => {
    const pixel = pixelAt(point.setZ(0))?.pixel;
    return pixel !== undefined && view.depth[pixel] && pointAt(pixel).z < whole.top / 2 ? [pixel] : [];
  };
  const ends = thinned(whole.points, 12);
  const lines = thinned(part.points, 12).map((from, i) => [from, ends[i % ends.length] as Vector3] as const);
  const floorsAt = (shares: number[]) =>
    lines.flatMap(([from, to]) => shares.flatMap((share) => floorAt(from.clone().lerp(to, share))));
  const between = floorsAt([0.2, 0.35, 0.5, 0.65, 0.8]);
  // On a table of their own colour, what lies between them says nothing.
  if (between.length < 6 || shareOf(between, isPainted) < 0.9 || shareOf(floorsAt([-1, 2]), isPainted) > 0.6)
    return false;
  // Two trays side by side have walls across the middle of their common outline.
  return !(part.hollow && whole.hollow) || Boolean(measure(view, whole.pixels.concat(part.pixels))?.isRegular);
}

/** A bin's walls may slope, so only their colour and their height tell them from what leans on them. */
const isContents = (part: Segment, bin: Segment) =>
  part.color !== bin.color || (part.top < 0.7 * bin.top && insetOf(bin.outline, part.outline.center) > BIN_WALL);

/** Something in front, a hole in the depth or a crease can cut an object's picture into parts. Takes the largest first. */
export function rejoined(view: TableView, shapes: Segment[]): Segment[] {
  const kept: Segment[] = [];
  let joins = 0;
  for (const shape of shapes) {
    const band = TOP_BAND + shape.scatter;
    const isPartOf = (other: Segment, index: number) => {
      if (other.isBin && isContents(shape, other)) return false;
      const isLike = other.color === shape.color && shape.top <= other.top + band;
      const isWithin = isLike && insetOf(other.outline, shape.outline.center) > 0 && shape.top > other.lowest;
      if (isWithin && other.outline.isWhole && isExact(view)) return true;
      const isSure =
        (isWithin && (isExact(view) || !shape.isRegular)) || isInside(shape, other) || areWalls(view, shape, other);
      const areWhole = [shape, other].every(({ outline, isRegular }) => outline.isWhole && isRegular && isExact(view));
      const isNear =
        shape.outline.center.distanceTo(other.outline.center) <
        other.outline.size.length() + shape.outline.size.length();
      const mayBeRim = isLike && isNear && shape.top > other.top - band && !areWhole;
      // A small part that adds no height is not worth measuring the whole again.
      const isMinor = shape.pixels.length < other.pixels.length / 30 && shape.top < other.top + band;
      if (isSure && isMinor && !isExact(view)) return true;
      if (!(isSure || mayBeRim) || ++joins > MAX_JOINS) return isSure;
      const both = measure(view, other.pixels.concat(shape.pixels));
      const isRim = both?.hollow && (isExact(view) ? both.outline.isWhole : both.isRegular && isAround(both, other));
      if (!both || !(isSure || isRim)) return false;
      kept[index] = both;
      return true;
    };
    if (!kept.some(isPartOf)) kept.push(shape);
  }
  return kept;
}

/** Two trays side by side also have walls along one outline, but each is a ring already. */
const isAround = (both: Segment, part: Segment) =>
  !part.hollow || both.outline.size.length() < 1.3 * part.outline.size.length();
