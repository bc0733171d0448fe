/** Finds the table's plane in a depth frame, how noisy the depth is, and how far the table reaches. */
import { Matrix4, Plane, Quaternion, Vector3 } from 'three';
import type { Frame } from '../contract/camera-frame.ts';
import { matrixOf, poseOf, positionOf } from '../contract/frames.ts';
import { RADIANS_PER_DEGREE } from '../contract/joints.ts';
import { flood } from './flood.ts';
import { hullOf, type Point } from './outline.ts';
import { unprojector } from './points.ts';
import { quantile, randomFrom, thinned } from './statistics.ts';

const UP = new Vector3(0, 0, 1);
const SAMPLES = 3000;
const TRIES = 150;
/** In metres. */
const ON_PLANE = 0.006;
/** How far the table may be from where the scene has it. */
const NEAR = { metres: 0.08, tilt: 8 * RADIANS_PER_DEGREE };
/** A plane with a smaller share of the samples is chance. */
const MIN_SHARE = 0.02;
/** Less of the table than this share of the picture says nothing of how far it reaches. */
const MIN_EXTENT = 0.08;
/** A level surface this far above a larger one is a table, and the larger one is the floor. */
const ABOVE_FLOOR = 0.2;
/** A wall's normal points down the image of a camera that looks down. A table's does not. */
const MAX_DOWNWARD = 0.25;
/** Nor does it point across the image, as the normal of a bin's side does. */
const MAX_SIDEWAYS = 0.7;
/** A camera that is overhead looks within this angle of straight down. */
const OVERHEAD = 45 * RADIANS_PER_DEGREE;
/** For a frame with no table to measure it on. */
const USUAL_NOISE = 0.002;
/** The deviation that rounding to millimetres alone gives, in metres, with some to spare. */
const ROUNDING = 0.0004;

/** A frame whose pose is given from the table, so that the table is the plane z = 0. */
export interface TableView extends Frame {
  toBase: Matrix4;
  /** The standard deviation of depth at one metre. It grows with the square of the range. */
  noise: number;
  /** The same for the table's distance from a plane, which a camera's warp adds to. */
  unevenness: number;
  /** Around what was seen of the table. Missing if little of it was. */
  extent?: Point[];
  /** Whether neither the frame nor the scene shows a table, so that z = 0 is only the lowest level in view. */
  isGuessed?: boolean;
}

/** Least squares on the heights above `plane`, of ever fewer points, so that thin things do not lift it. */
function refined(rough: Plane, points: Vector3[]): Plane {
  const plane = rough.clone();
  let within = ON_PLANE;
  for (let round = 0; round < 6; round++) {
    const near = points.filter((point) => Math.abs(plane.distanceToPoint(point)) < within);
    if (near.length < 3) break;
    const mean = near.reduce((sum, point) => sum.add(point), new Vector3()).divideScalar(near.length);
    const turn = new Quaternion().setFromUnitVectors(plane.normal, UP);
    const local = new Vector3();
    let [xx, xy, yy, xz, yz] = [0, 0, 0, 0, 0];
    for (const point of near) {
      const { x, y, z } = local.subVectors(point, mean).applyQuaternion(turn);
      xx += x * x;
      xy += x * y;
      yy += y * y;
      xz += x * z;
      yz += y * z;
    }
    const normal = new Vector3(yz * xy - xz * yy, xz * xy - yz * xx, xx * yy - xy * xy);
    if (!(normal.z > 1e-12)) break;
    plane.setFromNormalAndCoplanarPoint(normal.normalize().applyQuaternion(turn.invert()), mean);
    const misses = near.map((point) => Math.abs(plane.distanceToPoint(point)));
    within = Math.min(4.5 * quantile(misses, 0.5) + 1e-5, 2 * ON_PLANE);
  }
  return plane;
}

type Triple = [Vector3, Vector3, Vector3];
type IsAllowed = (plane: Plane) => boolean;

/** RANSAC. The plane faces the eye, and has about `count` of the points. */
function bestPlane(points: Vector3[], eye: Vector3, isAllowed: IsAllowed) {
  const [random, few] = [randomFrom(1), thinned(points, 400)];
  const any = () => points[Math.floor(random() * points.length)] as Vector3;
  // Points that lie near each other are likelier to be of one surface.
  const nearTo = (point: Vector3) =>
    Array.from({ length: 6 }, any).reduce((a, b) => (a.distanceToSquared(point) < b.distanceToSquared(point) ? a : b));
  let best: { plane: Plane; count: number } | undefined;
  for (let i = 0; i < TRIES; i++) {
    const first = any();
    const plane = new Plane().setFromCoplanarPoints(first, nearTo(first), nearTo(first));
    if (plane.distanceToPoint(eye) < 0) plane.negate();
    if (!plane.normal.lengthSq() || !isAllowed(plane)) continue;
    let count = 0;
    for (const point of few) count += Math.max(1 - Math.abs(plane.distanceToPoint(point)) / ON_PLANE, 0);
    if (count > (best?.count ?? 0)) best = { plane, count };
  }
  return best && { plane: refined(best.plane, points), count: (best.count * points.length) / few.length };
}

function largestPlane(points: Vector3[], eye: Vector3, least: number, isAllowed: IsAllowed) {
  const best = points.length < least ? undefined : bestPlane(points, eye, isAllowed);
  if (!best || best.count < least) return undefined;
  const misses = points.map((point) => Math.abs(best.plane.distanceToPoint(point)));
  const within = (metres: number) => misses.filter((miss) => miss < metres);
  // A slice through clutter has as many points just off it as on it.
  const isThin = within(ON_PLANE).length > 0.5 * within(4 * ON_PLANE).length;
  return isThin ? best.plane : undefined;
}

const isParallel = (a: Vector3, b: Vector3) => a.angleTo(b) < NEAR.tilt;

/** By the frame alone. */
function likeliestTable(points: Vector3[], pose: Matrix4, least: number): Plane | undefined {
  const eye = positionOf(pose);
  const [right, down, ahead] = [0, 1, 2].map((axis) => new Vector3().setFromMatrixColumn(pose, axis)) as Triple;
  const isUpright: IsAllowed = ({ normal }) =>
    normal.dot(down) < MAX_DOWNWARD && Math.abs(normal.dot(right)) < MAX_SIDEWAYS;
  const upright = largestPlane(points, eye, least, isUpright);
  // A camera on a wrist may be turned any way. Then only a plane that faces it, and fills much of its picture, is believed.
  const facing = largestPlane(
    points,
    eye,
    points.length / 5,
    ({ normal }) => normal.angleTo(ahead) > Math.PI - OVERHEAD,
  );
  // A wall that the camera faces has the table square to it. Anything less far from it is a slice through it.
  const largest =
    facing && !(upright && upright.normal.angleTo(facing.normal) > OVERHEAD) && !(upright && isUpright(facing))
      ? facing
      : upright;
  if (!largest) return undefined;
  const above = points.filter((point) => largest.distanceToPoint(point) > ABOVE_FLOOR);
  const upper = largestPlane(above, eye, least, ({ normal }) => isParallel(normal, largest.normal));
  // The lid of a tall box is level too, but nothing stands on it.
  return upper && above.filter((point) => upper.distanceToPoint(point) > 3 * ON_PLANE).length > least ? upper : largest;
}

/** For a full bin, whose floor does not show: most things lie flat, and the deepest of them lie on it. */
function underHeap(points: Vector3[], pose: Matrix4): Plane | undefined {
  const [eye, back] = [positionOf(pose), new Vector3(0, 0, -1).transformDirection(pose)];
  const middle = points.filter((point) => eye.clone().sub(point).angleTo(back) < 0.35);
  const found = middle.length > 100 && bestPlane(middle, eye, ({ normal }) => normal.angleTo(back) < OVERHEAD);
  if (!found) return undefined;
  const levels = middle.map((point) => found.plane.normal.dot(point));
  return new Plane(found.plane.normal, -quantile(levels, 0.02));
}

/** Whether every depth is a whole number of millimetres, as most sensors' are. */
const isRounded = (depth: Float32Array) => depth.every((metres) => Math.abs(((1000 * metres + 0.5) % 1) - 0.5) < 0.01);

/** A wall or a chair crosses the plane in a thin line, so only broad stretches count. */
function extentOf(grid: (Vector3 | undefined)[], columns: number): Point[] {
  const isOn = (cell: number) => Math.abs(grid[cell]?.z ?? 1) < ON_PLANE;
  const broad = grid.flatMap((_, cell) => (isOn(cell) && isOn(cell + 1) && isOn(cell + columns) ? cell : []));
  const stretches = flood({ width: columns, length: grid.length }, broad, () => true);
  if (broad.length < MIN_EXTENT * grid.length) return [];
  const most = Math.max(...stretches.map(({ length }) => length));
  return hullOf(
    stretches.flatMap((cells) => (cells.length > most / 8 ? cells : [])).map((cell) => grid[cell] as Point),
  );
}

/** `height` is where the scene has the table. Without it the camera's pose is not used, and there may be no answer. */
export function tableView(frame: Frame, height?: number): TableView | undefined {
  const { camera, depth } = frame;
  const stride = Math.ceil(Math.sqrt(depth.length / SAMPLES));
  const [pointAt, pose] = [unprojector(frame), matrixOf(camera.pose)];
  const [eye, grid] = [positionOf(pose), [] as (Vector3 | undefined)[]];
  for (let y = 0; y < camera.height; y += stride)
    for (let x = 0, pixel = y * camera.width; x < camera.width; x += stride, pixel += stride)
      grid.push(depth[pixel] ? pointAt(pixel) : undefined);
  const points = grid.filter((point) => point !== undefined);
  const least = MIN_SHARE * grid.length;
  const fitted =
    height === undefined
      ? likeliestTable(points, pose, least)
      : largestPlane(
          points.filter(({ z }) => Math.abs(z - height) < NEAR.metres),
          eye,
          least,
          ({ normal }) => isParallel(normal, UP),
        );
  const plane = fitted ?? (height === undefined ? underHeap(points, pose) : new Plane(UP, -height));
  if (!plane) return undefined;

  const toBase = new Matrix4()
    .makeRotationFromQuaternion(new Quaternion().setFromUnitVectors(UP, plane.normal))
    .setPosition(plane.coplanarPoint(new Vector3()));
  const toTable = toBase.clone().invert();
  const view = { ...frame, camera: { ...camera, pose: poseOf(pose.premultiply(toTable)) }, toBase };
  if (!fitted) return { ...view, noise: USUAL_NOISE, unevenness: USUAL_NOISE, isGuessed: height === undefined };
  eye.applyMatrix4(toTable);
  for (const point of points) point.applyMatrix4(toTable);
  const errors = grid.map((point) =>
    point && Math.abs(point.z) < 2 * ON_PLANE ? point.z / eye.z / point.distanceTo(eye) : Number.NaN,
  );
  // A quarter of normal errors lie within 0.32 deviations. The median would count a tray's floor.
  const deviationOf = (values: number[]) => quantile(values.filter(Number.isFinite).map(Math.abs), 0.25) / 0.32;
  const columns = Math.ceil(camera.width / stride);
  // Seen squarely and from near by, most of a table rounds to one depth, and would seem to have no noise.
  const floor = isRounded(depth) ? ROUNDING / eye.z ** 2 : 0;
  const unevenness = Math.max(deviationOf(errors), floor);
  const steps = errors.map((error, cell) => (error - (errors[cell + columns + 1] ?? Number.NaN)) / Math.SQRT2);
  const extent = extentOf(grid, columns);
  return {
    ...view,
    noise: Math.max(deviationOf(steps), floor) || unevenness,
    unevenness,
    extent: extent.length > 2 ? extent : undefined,
  };
}

/** Whether depth is exact, as only a rendered frame's is. */
export const isExact = ({ unevenness }: TableView) => unevenness < 0.00005;

/** How far above the table a point at this range must be to be surely not on it. A real table is also not quite flat. */
export const clearanceAt = (view: TableView, range: number) =>
  isExact(view) ? 0.0005 : 0.002 + 3 * view.unevenness * range * view.camera.pose.position[2];

/** The pixels that show something above the table, less those that `isKnown`. */
export function raisedPixels(view: TableView, isKnown: (pixel: number) => boolean): number[] {
  const { depth, camera } = view;
  const pointAt = unprojector(view);
  const eye = camera.pose.position[2];
  const rise = (pixel: number) => pointAt(pixel, 1).z - eye;
  const { width, height } = camera;
  const [first, across, down] = [rise(0), rise(1) - rise(0), rise(width) - rise(0)];
  const least = clearanceAt(view, 0);
  const perMetre = clearanceAt(view, 1) - least;
  const raised: number[] = [];
  for (let y = 0, pixel = 0; y < height; y++)
    for (let x = 0, slope = first + y * down - perMetre; x < width; x++, pixel++, slope += across) {
      const range = depth[pixel] as number;
      if (range && eye + range * slope > least && !isKnown(pixel)) raised.push(pixel);
    }
  return raised;
}
