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
/** A level surface this far above a larger one is a table, and the larger one is the floor. */
const ABOVE_FLOOR = 0.2;
/** A wall's normal points down the image of a camera that looks down. A table's does not. */
const MAX_DOWNWARD = 0.25;
/** For a frame with no table to measure it on. */
const USUAL_NOISE = 0.002;
/** Anything rougher is clutter, unless the scene has the table there. */
const MAX_UNEVENNESS = 0.012;

/** A frame whose pose is given from the table, so that the table is the plane z = 0. */
export interface TableView extends Frame {
  toBase: Matrix4;
  /** The standard deviation of depth at one metre. It grows with the square of the range. */
  noise: number;
  /** The same for the table's distance from a plane, which a camera's warp adds to. */
  unevenness: number;
  /** Around what was seen of the table. Missing if none of it was. */
  extent?: Point[];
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

/** RANSAC. The plane faces the eye. */
function largestPlane(points: Vector3[], eye: Vector3, least: number, isAllowed: (plane: Plane) => boolean) {
  if (points.length < least) return undefined;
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
  if (!best || (best.count * points.length) / few.length < least) return undefined;
  const plane = refined(best.plane, points);
  // A slice through clutter has as many points just off it as on it.
  const within = (metres: number) => points.filter((point) => Math.abs(plane.distanceToPoint(point)) < metres).length;
  return within(ON_PLANE) > 0.5 * within(4 * ON_PLANE) ? plane : undefined;
}

const isParallel = (a: Vector3, b: Vector3) => a.angleTo(b) < NEAR.tilt;

/** By the frame alone. */
function likeliestTable(points: Vector3[], pose: Matrix4, least: number): Plane | undefined {
  const [eye, down] = [positionOf(pose), new Vector3(0, 1, 0).transformDirection(pose)];
  const largest = largestPlane(points, eye, least, ({ normal }) => normal.dot(down) < MAX_DOWNWARD);
  if (!largest) return undefined;
  const above = points.filter((point) => largest.distanceToPoint(point) > ABOVE_FLOOR);
  const upper = largestPlane(above, eye, least, ({ normal }) => isParallel(normal, largest.normal));
  // The lid of a tall box is level too, but nothing stands on it.
  return upper && above.filter((point) => upper.distanceToPoint(point) > 3 * ON_PLANE).length > least ? upper : largest;
}

/** A wall or a chair crosses the plane in a thin line, so only broad stretches count. */
function extentOf(grid: (Vector3 | undefined)[], columns: number): Point[] {
  const isOn = (cell: number) => Math.abs(grid[cell]?.z ?? 1) < ON_PLANE;
  const broad = grid.flatMap((_, cell) => (isOn(cell) && isOn(cell + 1) && isOn(cell + columns) ? cell : []));
  const stretches = flood({ width: columns, length: grid.length }, broad, () => true);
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
  const plane = fitted ?? (height === undefined ? undefined : new Plane(UP, -height));
  if (!plane) return undefined;

  const toBase = new Matrix4()
    .makeRotationFromQuaternion(new Quaternion().setFromUnitVectors(UP, plane.normal))
    .setPosition(plane.coplanarPoint(new Vector3()));
  const toTable = toBase.clone().invert();
  const view = { ...frame, camera: { ...camera, pose: poseOf(pose.premultiply(toTable)) }, toBase };
  if (!fitted) return { ...view, noise: USUAL_NOISE, unevenness: USUAL_NOISE };
  eye.applyMatrix4(toTable);
  for (const point of points) point.applyMatrix4(toTable);
  const errors = grid.map((point) =>
    point && Math.abs(point.z) < 2 * ON_PLANE ? point.z / eye.z / point.distanceTo(eye) : Number.NaN,
  );
  // A quarter of normal errors lie within 0.32 deviations. The median would count a tray's floor.
  const deviationOf = (values: number[]) => quantile(values.filter(Number.isFinite).map(Math.abs), 0.25) / 0.32;
  const columns = Math.ceil(camera.width / stride);
  const unevenness = deviationOf(errors);
  if (height === undefined && unevenness > MAX_UNEVENNESS) return undefined;
  const steps = errors.map((error, cell) => (error - (errors[cell + columns + 1] ?? Number.NaN)) / Math.SQRT2);
  const extent = extentOf(grid, columns);
  return {
    ...view,
    noise: deviationOf(steps) || unevenness,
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
