/** Points thinned to one a voxel, and the few boxes that hold them. */
import { Quaternion, Vector3 } from 'three';
import { at } from '../contract/frames.ts';
import type { Shape, Vec3 } from '../contract/model.ts';

/** In metres. */
export const VOXEL = 0.012;
/** Voxels along each axis, about the base: ±6 m, which keeps a key a small integer. */
const SPAN = 1024;
const NEIGHBOURS = [-1, 0, 1].flatMap((x) =>
  [-1, 0, 1].flatMap((y) => [-1, 0, 1].map((z) => (x * SPAN + y) * SPAN + z)),
);
const YAWS = Array.from({ length: 9 }, (_, i) => (i * Math.PI) / 18);
/** A box is cut in two unless it is this full, or this small, or there are too many. */
const BOX = { full: 0.8, small: 0.045, most: 200 };
const UP = new Vector3(0, 0, 1);

const keyOf = (x: number, y: number, z: number) =>
  ((Math.floor(x / VOXEL) + SPAN / 2) * SPAN + Math.floor(y / VOXEL) + SPAN / 2) * SPAN +
  Math.floor(z / VOXEL) +
  SPAN / 2;

export class Voxels {
  private readonly indices = new Map<number, number>();
  /** Four numbers a voxel: the sum of its points, and their count. */
  private sums: number[] = [];
  private keys: number[] = [];

  constructor(points: ArrayLike<number> = []) {
    for (let i = 0; i < points.length; i += 3)
      this.add(points[i] as number, points[i + 1] as number, points[i + 2] as number);
  }

  get size(): number {
    return this.indices.size;
  }

  has(x: number, y: number, z: number): boolean {
    return this.indices.has(keyOf(x, y, z));
  }

  /** Returns the voxel's index. */
  add(x: number, y: number, z: number): number {
    const { indices, sums } = this;
    const key = keyOf(x, y, z);
    let index = indices.get(key);
    if (index === undefined) {
      index = sums.push(0, 0, 0, 0) / 4 - 1;
      indices.set(key, index);
      this.keys.push(key);
    }
    (sums[4 * index] as number) += x;
    (sums[4 * index + 1] as number) += y;
    (sums[4 * index + 2] as number) += z;
    (sums[4 * index + 3] as number) += 1;
    return index;
  }

  centreOf(index: number, into: Vector3): Vector3 {
    return into.fromArray(this.sums, 4 * index).divideScalar(this.sums[4 * index + 3] as number);
  }

  /** How many points it stands for. */
  countOf(index: number): number {
    return this.sums[4 * index + 3] as number;
  }

  /** A voxel, and those that touch it. */
  around(index: number): number[] {
    const key = this.keys[index] as number;
    const found = [];
    for (const step of NEIGHBOURS) {
      const other = this.indices.get(key + step);
      if (other !== undefined) found.push(other);
    }
    return found;
  }

  keep(wanted: (centre: Vector3, index: number) => boolean): void {
    const [points, centre] = [this.points(), new Vector3()];
    this.indices.clear();
    [this.sums, this.keys] = [[], []];
    for (let i = 0; i < points.length; i += 3)
      if (wanted(centre.fromArray(points, i), i / 3)) this.add(centre.x, centre.y, centre.z);
  }

  /** Three coordinates a voxel. */
  points(): Float64Array<ArrayBuffer> {
    const [points, centre] = [new Float64Array(3 * this.size), new Vector3()];
    for (let index = 0; index < this.size; index++) this.centreOf(index, centre).toArray(points, 3 * index);
    return points;
  }
}

interface Fit {
  points: Vector3[];
  /** The box's axes, and where the points begin and end along each. */
  axes: Vector3[];
  spans: [number, number][];
  yaw: number;
  /** The volume in it that is empty, if that is worth a cut. */
  waste: number;
}

function spanOf(points: Vector3[], axis: Vector3): [number, number] {
  let low = Number.POSITIVE_INFINITY;
  let high = Number.NEGATIVE_INFINITY;
  for (const point of points) {
    const along = point.dot(axis);
    if (along < low) low = along;
    if (along > high) high = along;
  }
  return [low, high];
}

const sidesOf = (spans: Fit['spans']) => spans.map(([low, high]) => high - low) as Vec3;
const volumeOf = (spans: Fit['spans']) => sidesOf(spans).reduce((product, side) => product * (side + VOXEL / 2), 1);

/** The smallest upright box around some points. */
function fitOf(points: Vector3[]): Fit {
  const few = points.filter((_, i) => i % Math.ceil(points.length / 300) === 0);
  const axesAt = (yaw: number) => [
    new Vector3(Math.cos(yaw), Math.sin(yaw), 0),
    new Vector3(-Math.sin(yaw), Math.cos(yaw), 0),
    UP,
  ];
  const volumes = YAWS.map((yaw) => volumeOf(axesAt(yaw).map((axis) => spanOf(few, axis))));
  const yaw = YAWS[volumes.indexOf(Math.min(...volumes))] as number;
  const axes = axesAt(yaw);
  const spans = axes.map((axis) => spanOf(points, axis));
  const [volume, filled] = [volumeOf(spans), points.length * VOXEL ** 3];
  const isTight = filled >= BOX.full * volume || Math.max(...sidesOf(spans)) < BOX.small;
  return { points, axes, spans, yaw, waste: isTight ? 0 : volume - filled };
}

/** Across a gap if it has one, and otherwise across its longest side. */
function halvesOf({ points, axes, spans }: Fit): Fit[] {
  const cuts = axes.map((axis, i) => {
    const [low, high] = spans[i] as [number, number];
    const taken = new Uint8Array(Math.floor((high - low) / VOXEL) + 1);
    for (const point of points) taken[Math.floor((point.dot(axis) - low) / VOXEL)] = 1;
    const empty = taken.findIndex((one, bin) => !one && !taken[bin + 1]);
    return {
      axis,
      at: empty < 0 ? (low + high) / 2 : low + (empty + 1) * VOXEL,
      worth: high - low + (empty < 0 ? 0 : 100),
    };
  });
  const { axis, at: place } = cuts.reduce((best, cut) => (cut.worth > best.worth ? cut : best));
  return [points.filter((point) => point.dot(axis) < place), points.filter((point) => point.dot(axis) >= place)].map(
    fitOf,
  );
}

export function boxesAround(coordinates: Float64Array): Shape[] {
  if (!coordinates.length) return [];
  const fits = [
    fitOf(Array.from({ length: coordinates.length / 3 }, (_, i) => new Vector3().fromArray(coordinates, 3 * i))),
  ];
  while ((fits[0] as Fit).waste > 0 && fits.length < BOX.most) {
    fits.push(...halvesOf(fits.shift() as Fit));
    fits.sort((a, b) => b.waste - a.waste);
  }
  return fits.map(({ axes, spans, yaw }) => {
    const centre = axes.reduce(
      (sum, axis, i) => sum.addScaledVector(axis, ((spans[i]?.[0] ?? 0) + (spans[i]?.[1] ?? 0)) / 2),
      new Vector3(),
    );
    return {
      ...at(centre.toArray(), new Quaternion().setFromAxisAngle(UP, yaw).toArray()),
      geometry: { kind: 'box', size: sidesOf(spans) },
      color: '',
    };
  });
}
