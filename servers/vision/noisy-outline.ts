/** Fits a rectangle or a circle to noisy points, as seen from above. No single point decides anything. */
import { Vector2 } from 'three';
import { circleOf, type Evidence, insetOf, type Outline, type Point, turned } from './outline.ts';
import { quantile, thinned } from './statistics.ts';

/** Directions in a quarter of a turn. */
const STEPS = 18;
const STEP = Math.PI / 2 / STEPS;
/** The share of the points that may lie beyond a side. */
const STRAYS = 0.004;
/** Fewer do not show where a wall is. */
const MIN_WALL = 12;
const MOSTLY_WALLS = 0.7;

/** How far the points reach in a direction, but for strays. */
function reachOf(points: Point[], angle: number): number {
  const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
  const furthest = new Float64Array(Math.ceil(STRAYS * points.length) + 1).fill(Number.NEGATIVE_INFINITY);
  for (const { x, y } of points) {
    const reach = x * cos + y * sin;
    if (reach <= (furthest[0] as number)) continue;
    let at = 0;
    for (; at + 1 < furthest.length && reach > (furthest[at + 1] as number); at++)
      furthest[at] = furthest[at + 1] as number;
    furthest[at] = reach;
  }
  return furthest[0] as number;
}

const rectangleOf = ([right = 0, up = 0, left = 0, down = 0]: number[], yaw: number): Outline => ({
  center: turned({ x: (right - left) / 2, y: (up - down) / 2 }, yaw),
  size: new Vector2(right + left, up + down),
  yaw,
  round: false,
});

const sidesAt = (yaw: number) => [0, 1, 2, 3].map((quarter) => yaw + (quarter * Math.PI) / 2);

function along(angle: number) {
  const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
  return ({ x, y }: Point) => x * cos + y * sin;
}

/** Noise scatters a wall to both sides, so a side that faces the eye goes through the middle of its wall. */
function rectangleAt(points: Point[], yaw: number, { walls, eye }: Evidence, scatter: number): Outline {
  const reaches = sidesAt(yaw).map((angle) => {
    const [reach, out] = [reachOf(points, angle), along(angle)];
    const wall = walls.map(out).filter((value) => value > reach - 2 * scatter);
    return out(eye) > reach && wall.length > Math.max(MIN_WALL, walls.length / 8) ? quantile(wall, 0.5) : reach;
  });
  return rectangleOf(reaches, yaw);
}

/** Moves the near side of a circle to the middle of its wall. */
function onNearWall(circle: Outline, { walls, eye }: Evidence, scatter: number): Outline {
  const { center, size } = circle;
  const towards = new Vector2(eye.x, eye.y).sub(center).normalize();
  const insets = walls
    .filter(({ x, y }) => towards.x * (x - center.x) + towards.y * (y - center.y) > size.x / 3)
    .map((point) => insetOf(circle, point))
    .filter((inset) => inset < 2 * scatter);
  const inset = insets.length > MIN_WALL ? quantile(insets, 0.5) : 0;
  return { ...circle, center: center.addScaledVector(towards, -inset / 2), size: size.subScalar(inset / 2) };
}

/** For something whose top shows little: the outline that its walls lie nearest to. */
function byWalls(points: Point[], evidence: Evidence, scatter: number): Outline {
  const [few, walls] = [thinned(points, 150), thinned(evidence.walls, 150)];
  const missOf = (outline: Outline) =>
    walls.reduce((sum, point) => sum + Math.min(Math.abs(insetOf(outline, point)), 2 * scatter), 0);
  const bestOf = (yaws: number[]) =>
    yaws
      .map((yaw) => ({ yaw, miss: missOf(rectangleAt(few, yaw, { ...evidence, walls }, scatter)) }))
      .reduce((best, each) => (each.miss < best.miss ? each : best)).yaw;
  const rough = bestOf(Array.from({ length: STEPS / 2 }, (_, i) => (2 * i - STEPS / 2 + 1) * STEP));
  const yaw = bestOf([-1, -0.5, 0, 0.5, 1].map((steps) => rough + steps * STEP));
  const rectangle = rectangleAt(points, yaw, evidence, scatter);
  // A bottle shows only an arc, and its shoulder lies inside that.
  const outer = (circle: Outline) => circleOf(evidence.walls.filter((point) => insetOf(circle, point) < scatter / 2));
  const circle = outer(outer(circleOf(evidence.walls)));
  const breadth = circle.size.x / Math.max(...rectangle.size);
  return breadth > 0.9 && breadth < 1.3 && missOf(circle) < 0.8 * missOf(rectangle) ? circle : rectangle;
}

/** `scatter` is how far noise may move a point, and `wallShare` how many of them lie below the top. */
export function fitNoisyOutline(evidence: Evidence, scatter: number, wallShare: number): Outline {
  const { points } = evidence;
  const reaches = Array.from({ length: 4 * STEPS }, (_, i) => reachOf(points, i * STEP));
  const mean = (of: (reach: number, angle: number) => number) =>
    reaches.reduce((sum, reach, i) => sum + of(reach, i * STEP), 0) / reaches.length;

  const radius = mean((reach) => reach);
  const center = new Vector2(
    2 * mean((reach, angle) => reach * Math.cos(angle)),
    2 * mean((reach, angle) => reach * Math.sin(angle)),
  );
  // A circle reaches equally far each way. A rectangle reaches least four times a turn, and that phase is its yaw.
  const wave = (times: number) =>
    new Vector2(
      mean((reach, angle) => reach * Math.cos(times * angle)),
      mean((reach, angle) => reach * Math.sin(times * angle)),
    ).multiplyScalar(-2 / radius);
  const [oblong, square] = [wave(2), wave(4)];
  if (oblong.length() < 0.1 && square.length() < 0.042)
    return onNearWall({ center, size: new Vector2(2 * radius, 2 * radius), yaw: 0, round: true }, evidence, scatter);
  const yaw = Math.atan2(square.y, square.x) / 4;
  return wallShare > MOSTLY_WALLS ? byWalls(points, evidence, scatter) : rectangleAt(points, yaw, evidence, scatter);
}
