/**
 * The distance between two convex shapes, by Gilbert, Johnson and Keerthi's algorithm. A route takes thousands of these, and
 * nearly all end at their first step, which a call into a physics library could not do.
 */
import { Vector3 } from 'three';
import { elementsOf } from './chain.ts';
import type { Convex } from './convex.ts';

/** In metres. */
const PRECISION = 1e-7;
const MAX_STEPS = 48;
/** A lower bound that is this near the upper one is good enough to step by. */
const NEAR_ENOUGH = 0.85;
const APART = 0.001;

/** The simplex's points on each shape, their differences, and their weights in its nearest point to the origin. */
const onA = new Float64Array(12);
const onB = new Float64Array(12);
const simplex = new Float64Array(12);
const weights = new Float64Array(4);
const trial = new Float64Array(4);
const nearest = new Float64Array(3);
let count = 0;

const dot = (i: number, j: number) =>
  (simplex[3 * i] as number) * (simplex[3 * j] as number) +
  (simplex[3 * i + 1] as number) * (simplex[3 * j + 1] as number) +
  (simplex[3 * i + 2] as number) * (simplex[3 * j + 2] as number);

/** Takes `trial` as the weights, if its point is nearer than any tried so far. */
const least = new Float64Array(1);
function consider(): void {
  let x = 0;
  let y = 0;
  let z = 0;
  for (let i = 0; i < count; i++) {
    const weight = trial[i] as number;
    x += weight * (simplex[3 * i] as number);
    y += weight * (simplex[3 * i + 1] as number);
    z += weight * (simplex[3 * i + 2] as number);
  }
  const squared = x * x + y * y + z * z;
  if (!(squared < (least[0] as number))) return;
  least[0] = squared;
  nearest[0] = x;
  nearest[1] = y;
  nearest[2] = z;
  for (let i = 0; i < 4; i++) weights[i] = trial[i] as number;
}

function tryEdge(a: number, b: number): void {
  const along = dot(a, a) - dot(a, b);
  const fraction = Math.min(Math.max(along / (along + dot(b, b) - dot(a, b)) || 0, 0), 1);
  trial[0] = trial[1] = trial[2] = trial[3] = 0;
  trial[a] = 1 - fraction;
  trial[b] = fraction;
  consider();
}

/** `a` is the newest point, which the nearest feature always includes. */
function tryFace(a: number, b: number, c: number): void {
  const ax = simplex[3 * a] as number;
  const ay = simplex[3 * a + 1] as number;
  const az = simplex[3 * a + 2] as number;
  const ux = (simplex[3 * b] as number) - ax;
  const uy = (simplex[3 * b + 1] as number) - ay;
  const uz = (simplex[3 * b + 2] as number) - az;
  const vx = (simplex[3 * c] as number) - ax;
  const vy = (simplex[3 * c + 1] as number) - ay;
  const vz = (simplex[3 * c + 2] as number) - az;
  const nx = uy * vz - uz * vy;
  const ny = uz * vx - ux * vz;
  const nz = ux * vy - uy * vx;
  const area = nx * nx + ny * ny + nz * nz;
  const mx = (ny * az - nz * ay) / area;
  const my = (nz * ax - nx * az) / area;
  const mz = (nx * ay - ny * ax) / area;
  const s = -(mx * vx + my * vy + mz * vz);
  const t = mx * ux + my * uy + mz * uz;
  if (s > 0 && t > 0 && s + t < 1) {
    trial[0] = trial[1] = trial[2] = trial[3] = 0;
    trial[a] = 1 - s - t;
    trial[b] = s;
    trial[c] = t;
    consider();
  } else {
    tryEdge(a, b);
    tryEdge(a, c);
  }
}

/** Six times the signed volume between the origin and a face. */
function volume(a: number, b: number, c: number): number {
  const bx = simplex[3 * b] as number;
  const by = simplex[3 * b + 1] as number;
  const bz = simplex[3 * b + 2] as number;
  const cx = simplex[3 * c] as number;
  const cy = simplex[3 * c + 1] as number;
  const cz = simplex[3 * c + 2] as number;
  return (
    (simplex[3 * a] as number) * (by * cz - bz * cy) +
    (simplex[3 * a + 1] as number) * (bz * cx - bx * cz) +
    (simplex[3 * a + 2] as number) * (bx * cy - by * cx)
  );
}

/** Finds the simplex's nearest point, and keeps only the corners that make it. False if it came no nearer. */
function reduce(): boolean {
  const before = least[0] as number;
  if (count === 1) {
    trial[0] = 1;
    consider();
  } else if (count === 2) tryEdge(1, 0);
  else if (count === 3) tryFace(2, 0, 1);
  else {
    const a = volume(1, 2, 3);
    const b = -volume(0, 2, 3);
    const c = volume(0, 1, 3);
    const d = -volume(0, 1, 2);
    if ((a > 0 && b > 0 && c > 0 && d > 0) || (a < 0 && b < 0 && c < 0 && d < 0)) {
      const sum = a + b + c + d;
      trial[0] = a / sum;
      trial[1] = b / sum;
      trial[2] = c / sum;
      trial[3] = d / sum;
      consider();
    }
    if ((least[0] as number) > PRECISION ** 2) {
      tryFace(3, 0, 1);
      tryFace(3, 0, 2);
      tryFace(3, 1, 2);
    }
  }
  if (!((least[0] as number) < before)) {
    count--;
    return false;
  }
  let kept = 0;
  for (let i = 0; i < count; i++) {
    if (!weights[i]) continue;
    for (let axis = 0; kept < i && axis < 3; axis++) {
      simplex[3 * kept + axis] = simplex[3 * i + axis] as number;
      onA[3 * kept + axis] = onA[3 * i + axis] as number;
      onB[3 * kept + axis] = onB[3 * i + axis] as number;
    }
    weights[kept++] = weights[i] as number;
  }
  count = kept;
  return true;
}

/**
 * A lower bound on the distance, and 0 if they touch. It is exact below `floor`. Above, it is worked out only until it is
 * clear whether it reaches `enough`.
 * `axis` is a unit vector from `b` towards `a`: a guess, which is replaced by a better one.
 */
export function gap(a: Convex, b: Convex, axis: Float64Array, floor: number, enough: number): number {
  let lower = 0;
  count = 0;
  least[0] = Number.POSITIVE_INFINITY;
  for (let step = 0; step < MAX_STEPS && count < 4; step++) {
    const at = 3 * count++;
    a.support(axis, -1, onA, at);
    b.support(axis, 1, onB, at);
    let along = 0;
    for (let i = 0; i < 3; i++) {
      simplex[at + i] = (onA[at + i] as number) - (onB[at + i] as number);
      along += (simplex[at + i] as number) * (axis[i] as number);
    }
    if (along > lower) lower = along;
    if (lower >= enough || !reduce()) break;
    const upper = Math.sqrt(least[0] as number);
    if (upper < PRECISION) return 0;
    for (let i = 0; i < 3; i++) axis[i] = (nearest[i] as number) / upper;
    if (upper - lower < PRECISION || (lower >= floor && (upper < enough || lower >= NEAR_ENOUGH * upper))) break;
  }
  return lower;
}

export interface Contact {
  /** Negative by as much as they overlap. */
  distance: number;
  /** The way that the first shape would leave the second. */
  normal: Vector3;
  /** The nearest point on each. */
  points: [Vector3, Vector3];
}

function exactGap(a: Convex, b: Convex, guess: Vector3): Contact {
  const axis = Float64Array.from(guess);
  const distance = gap(a, b, axis, Number.POSITIVE_INFINITY, Number.POSITIVE_INFINITY);
  const pointOf = (corners: Float64Array) => {
    const [point, corner] = [new Vector3(), new Vector3()];
    for (let i = 0; i < count; i++) point.addScaledVector(corner.fromArray(corners, 3 * i), weights[i] as number);
    return point;
  };
  return { distance, normal: new Vector3().fromArray(axis), points: [pointOf(onA), pointOf(onB)] };
}

/** Does `work` with a shape moved aside. */
export function shifted<Result>(shape: Convex, by: Vector3, work: () => Result): Result {
  const e = elementsOf(shape.frame);
  const { 12: x, 13: y, 14: z } = e;
  shape.frame.setPosition(x + by.x, y + by.y, z + by.z);
  const result = work();
  shape.frame.setPosition(x, y, z);
  return result;
}

/** How far `a` must go along `normal` to leave `b`. */
function overlapAlong(a: Convex, b: Convex, normal: Vector3): number {
  const axis = Float64Array.from(normal);
  a.support(axis, -1, onA, 0);
  b.support(axis, 1, onB, 0);
  return new Vector3().fromArray(onB).sub(new Vector3().fromArray(onA)).dot(normal);
}

/** The exact distance. Shapes that overlap are pulled just apart, along one way after another, to find the shortest way out. */
export function contactOf(a: Convex, b: Convex): Contact {
  const apart = exactGap(a, b, new Vector3(0, 0, 1));
  if (apart.distance > 0) return apart;
  const ways = [a, b]
    .flatMap(({ frame }) => [0, 1, 2].map((column) => new Vector3().setFromMatrixColumn(frame, column)))
    .flatMap((normal) => [normal, normal.clone().negate()])
    .concat(apart.normal)
    .map((normal) => ({ normal, depth: overlapAlong(a, b, normal) }))
    .sort((one, other) => one.depth - other.depth)
    .slice(0, 4);
  for (const way of ways)
    for (let step = 0, gain = 1; step < MAX_STEPS && gain > PRECISION; step++) {
      const { normal } = shifted(a, way.normal.clone().multiplyScalar(way.depth + APART), () =>
        exactGap(a, b, way.normal),
      );
      gain = way.depth - overlapAlong(a, b, normal);
      if (gain > 0) Object.assign(way, { normal, depth: way.depth - gain });
    }
  const { normal, depth } = ways.reduce((best, way) => (way.depth < best.depth ? way : best));
  return { distance: -depth, normal, points: apart.points };
}

/** Whether two shapes are nearer than `limit`. It spares working out how deep they overlap. */
export const isWithin = (a: Convex, b: Convex, limit: number): boolean =>
  a.sphereTo(b) < limit && gap(a, b, Float64Array.of(0, 0, 1), limit, limit) < limit;
