/** Fits a rectangle or a circle to an object's points, as seen from above. Metres and radians. */
import { Box2, Vector2 } from 'three';

const ORIGIN = new Vector2();
/** A point this near to a line lies on it. */
const ON_LINE = 0.0002;
/** A rectangle this much larger than the smallest may still be the true one, since pixels cut corners off. */
const AREA_SLACK = 1.2;
/** A second fit that moves an outline further than this has had too little of the wall. */
const MAX_REFIT = 0.003;
/** A circle fills 0.79 of its square, and a square 0.64 of its circle. */
const ROUND = { ofRectangle: 0.88, ofCircle: 0.8 };

export interface Point {
  x: number;
  y: number;
}

export interface Outline {
  center: Vector2;
  size: Vector2;
  /** From -45° to 45°. */
  yaw: number;
  round: boolean;
}

/** What a camera saw of one object. */
export interface Evidence {
  points: Point[];
  /** Those of the points that lie below its top. */
  walls: Point[];
  /** Where rays beside it passed the level of its top. */
  misses: Point[];
  eye: Point;
  /** How far apart neighbouring pixels fall on its top. */
  pitch: number;
}

const cross = (from: Point, a: Point, b: Point) => (a.x - from.x) * (b.y - from.y) - (a.y - from.y) * (b.x - from.x);

export const turned = ({ x, y }: Point, by: number) => new Vector2(x, y).rotateAround(ORIGIN, by);

/** How far inside the outline a point lies. Negative outside. */
export function insetOf({ center, size, yaw, round }: Outline, { x, y }: Point): number {
  const u = x - center.x;
  const v = y - center.y;
  if (round) return size.x / 2 - Math.sqrt(u * u + v * v);
  const cos = Math.cos(yaw);
  const sin = Math.sin(yaw);
  return Math.min(size.x / 2 - Math.abs(u * cos + v * sin), size.y / 2 - Math.abs(v * cos - u * sin));
}

/** Andrew's monotone chain, anticlockwise. */
export function hullOf(points: Point[]): Point[] {
  const half = (sorted: Point[]) => {
    const chain: Point[] = [];
    for (const point of sorted) {
      while (chain.length > 1 && cross(chain.at(-2) as Point, chain.at(-1) as Point, point) <= 1e-9) chain.pop();
      chain.push(point);
    }
    return chain.slice(0, -1);
  };
  const sorted = points.toSorted((a, b) => a.x - b.x || a.y - b.y);
  return [...half(sorted), ...half(sorted.reverse())];
}

const edgesOf = (hull: Point[]) => hull.map((from, i) => [from, hull[(i + 1) % hull.length] as Point] as const);

/** Whether a point is inside a hull, or at most `slack` beyond each of its edges. */
export const isInHull = (hull: Point[], point: Point, slack: number): boolean =>
  edgesOf(hull).every(([from, to]) => cross(from, to, point) >= -slack * Math.hypot(to.x - from.x, to.y - from.y));

/** The box is along the axes turned by `yaw`. */
const outlineOf = (box: Box2, yaw: number): Outline => ({
  center: turned(box.getCenter(new Vector2()), yaw),
  size: box.getSize(new Vector2()),
  yaw,
  round: false,
});

/** Of the small rectangles around a hull, the one that the walls lie on: depth places a wall far better than pixels place an edge. */
function rectangleOf(hull: Point[], walls: Point[]) {
  const candidates = edgesOf(hull).map(([from, to]) => {
    const angle = Math.atan2(to.y - from.y, to.x - from.x);
    const yaw = angle - (Math.round(angle / (Math.PI / 2)) * Math.PI) / 2;
    const box = new Box2().setFromPoints(hull.map((point) => turned(point, -yaw)));
    return { box, yaw, area: (box.max.x - box.min.x) * (box.max.y - box.min.y) };
  });
  const least = Math.min(...candidates.map(({ area }) => area));
  const scored = candidates
    .filter(({ area }) => area <= least * AREA_SLACK + ON_LINE ** 2)
    .map((candidate) => {
      const outline = outlineOf(candidate.box, candidate.yaw);
      const closeness = walls.reduce((sum, point) => sum + 1 / Math.max(insetOf(outline, point), ON_LINE), 0);
      return { ...candidate, closeness };
    });
  return { best: scored.sort((a, b) => b.closeness - a.closeness || a.area - b.area)[0], least };
}

/** Least squares on x² + y² = 2ax + 2by + c, about the points' mean. */
export function circleOf(points: Point[]): Outline {
  const mean = (of: (point: Point) => number) => points.reduce((sum, point) => sum + of(point), 0) / points.length;
  const [x0, y0] = [mean(({ x }) => x), mean(({ y }) => y)];
  const moment = (of: (u: number, v: number) => number) => mean(({ x, y }) => of(x - x0, y - y0));
  const [uu, uv, vv] = [moment((u) => u * u), moment((u, v) => u * v), moment((_, v) => v * v)];
  const [ur, vr] = [moment((u, v) => u * (u * u + v * v)), moment((u, v) => v * (u * u + v * v))];
  const offset = new Vector2(ur * vv - vr * uv, vr * uu - ur * uv).divideScalar(2 * (uu * vv - uv * uv));
  const diameter = 2 * Math.sqrt(offset.lengthSq() + uu + vv);
  return { center: offset.add({ x: x0, y: y0 }), size: new Vector2(diameter, diameter), yaw: 0, round: true };
}

/** The far side of a circle is known only to a pixel, so it is fitted again to the near wall, if that shows. */
function onOuterWall(circle: Outline, { walls, eye }: Evidence): Outline {
  const { center, size } = circle;
  const towardsEye = new Vector2(eye.x, eye.y).sub(center);
  const near = walls.filter((point) => towardsEye.dot(new Vector2(point.x, point.y).sub(center)) > 0);
  const fit = (from: Outline, within: number) => circleOf(near.filter((point) => insetOf(from, point) < within));
  const fitted = fit(fit(circle, 5 * ON_LINE), 2 * ON_LINE);
  const change = fitted.center.distanceTo(center) + Math.abs(fitted.size.x - size.x) / 2;
  return change < MAX_REFIT ? fitted : circle;
}

/** Moves each side of the box to where the edge most likely is. False if some side was not seen. */
function settleSides(box: Box2, yaw: number, { walls, misses, eye, pitch }: Evidence): boolean {
  const seen = box.clone();
  const localWalls = walls.map((point) => turned(point, -yaw));
  const localMisses = misses.map((point) => turned(point, -yaw));
  let isWhole = true;
  for (const [axis, across] of [
    ['x', 'y'],
    ['y', 'x'],
  ] as const) {
    const breadth = seen.max[across] - seen.min[across];
    // A point at a corner may belong to the next side.
    const inset = Math.min(pitch, breadth / 4);
    const isAbreast = (point: Vector2) =>
      point[across] > seen.min[across] + inset && point[across] < seen.max[across] - inset;
    for (const [end, sign] of [
      ['min', -1],
      ['max', 1],
    ] as const) {
      const beyond = (point: Vector2) => sign * (point[axis] - seen[end][axis]);
      const facesEye = beyond(turned(eye, -yaw)) > 0;
      if (facesEye && localWalls.some((point) => isAbreast(point) && beyond(point) > -ON_LINE)) continue;
      // The edge lies between the last pixel on the top and the first that misses it.
      const gap = localMisses.reduce(
        (least, point) => (isAbreast(point) && beyond(point) > -pitch / 2 ? Math.min(least, beyond(point)) : least),
        Number.POSITIVE_INFINITY,
      );
      if (gap < 1.5 * pitch && seen.max[axis] - seen.min[axis] > 2 * pitch)
        box[end][axis] += (sign * Math.max(gap, 0)) / 2;
      else {
        isWhole = false;
        // One wall alone says nothing of the depth behind it, so the object is taken to be square.
        if (!facesEye && seen.max[axis] - seen.min[axis] < 2 * pitch) box[end][axis] += sign * breadth;
      }
    }
  }
  return isWhole;
}

/** `isWhole` is false if part of the outline is a guess. Nothing is returned for points that span no line. */
export function fitOutline(evidence: Evidence): (Outline & { isWhole: boolean }) | undefined {
  const hull = hullOf(evidence.points);
  const { best, least } = rectangleOf(hull, evidence.walls);
  if (!best) return undefined;
  const area = edgesOf(hull).reduce((sum, [from, to]) => sum + cross(ORIGIN, from, to) / 2, 0);
  const circle = circleOf(hull);
  const filled = area / (Math.PI * (circle.size.x / 2) ** 2);
  const isRound = area < least * ROUND.ofRectangle && filled > ROUND.ofCircle;
  if (isRound) return { ...onOuterWall(circle, evidence), isWhole: true };
  const isWhole = settleSides(best.box, best.yaw, evidence);
  return { ...outlineOf(best.box, best.yaw), isWhole };
}
