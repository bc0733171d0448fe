/** Convex hulls of meshes, and cutting a mesh by a plane. */
import { Box3, type Plane, Triangle, Vector3 } from 'three';
import { ConvexHull } from 'three/addons/math/ConvexHull.js';
import type { Geometry } from '../contract/model.ts';

export type MeshGeometry = Extract<Geometry, { kind: 'mesh' }>;

/** A flat mesh has no hull, so it gets a corner this many metres thick. */
const THICKNESS = 0.0001;
/** A mesh with more vertices keeps them all: it collides the same, and its hull would take minutes. */
const MAX_HULL_POINTS = 100_000;
const ON_PLANE = 1e-6;

export const pointsOf = (vertices: ArrayLike<number>): Vector3[] =>
  Array.from({ length: vertices.length / 3 }, (_, i) => new Vector3().fromArray(vertices, 3 * i));

/** Each is the same object, with other corners. */
export function* trianglesOf({ vertices, indices }: MeshGeometry): Generator<Triangle> {
  const triangle = new Triangle();
  for (let first = 0; first < indices.length; first += 3) {
    triangle.a.fromArray(vertices, 3 * (indices[first] as number));
    triangle.b.fromArray(vertices, 3 * (indices[first + 1] as number));
    triangle.c.fromArray(vertices, 3 * (indices[first + 2] as number));
    yield triangle;
  }
}

/** Four points that span the others, with the last lifted off the plane of a flat set. */
function spanning(points: Vector3[]): Vector3[] {
  const furthest = (measure: (point: Vector3) => number) =>
    points.reduce((best, point) => (measure(point) > measure(best) ? point : best));
  const a = furthest((point) => point.distanceToSquared(points[0] as Vector3));
  const b = furthest((point) => point.distanceToSquared(a));
  const [along, spare] = [b.clone().sub(a), new Vector3()];
  const c = furthest((point) => spare.subVectors(point, a).cross(along).lengthSq());
  const normal = c.clone().sub(a).cross(along).normalize();
  const heightOf = (point: Vector3) => Math.abs(spare.subVectors(point, a).dot(normal));
  if (heightOf(furthest(heightOf)) >= THICKNESS / 2) return [];
  return [0, 1, 2].map((axis) => a.clone().setComponent(axis, a.getComponent(axis) + THICKNESS));
}

export function hullOf(vertices: ArrayLike<number>): MeshGeometry {
  const points = pointsOf(vertices);
  const { faces } = new ConvexHull().setFromPoints(points.concat(spanning(points)));
  const indexOf = new Map<Vector3, number>();
  const indices = faces.flatMap(({ edge }) =>
    [edge, edge.next, edge.next.next].map(({ vertex: { point } }) => {
      if (!indexOf.has(point)) indexOf.set(point, indexOf.size);
      return indexOf.get(point) as number;
    }),
  );
  return { kind: 'mesh', vertices: [...indexOf.keys()].flatMap((point) => point.toArray()), indices };
}

const hulls = new WeakMap<MeshGeometry, MeshGeometry>();

/** A shape with only the vertices that its collisions depend on. */
export function outerShell(geometry: Geometry): Geometry {
  if (geometry.kind !== 'mesh' || geometry.vertices.length > 3 * MAX_HULL_POINTS) return geometry;
  const hull = hulls.get(geometry) ?? hullOf(geometry.vertices);
  hulls.set(geometry, hull);
  return hull;
}

/** A few hundred of the vertices, with nearly the same hull: the outermost in each cell of a coarse grid. */
export function thinned(vertices: number[], cells = 10): number[] {
  if (vertices.length <= 3 * 4 * cells ** 2) return vertices;
  const box = new Box3().setFromArray(vertices).expandByScalar(THICKNESS);
  const outermost = new Map<number, { at: number; out: number }>();
  const place = new Vector3();
  for (let at = 0; at < vertices.length; at += 3) {
    box.getParameter(place.fromArray(vertices, at), place);
    const cell =
      (Math.floor(place.x * cells) * cells + Math.floor(place.y * cells)) * cells + Math.floor(place.z * cells);
    const out = place.subScalar(0.5).lengthSq();
    if (out > (outermost.get(cell)?.out ?? -1)) outermost.set(cell, { at, out });
  }
  return [...outermost.values()].flatMap(({ at }) => vertices.slice(at, at + 3));
}

/** One side of a cut. The vertices that it takes from the whole stay shared between its triangles. */
class Half {
  readonly mesh: MeshGeometry = { kind: 'mesh', vertices: [], indices: [] };
  private readonly taken: Int32Array;
  private readonly point = new Vector3();

  constructor(private readonly whole: number[]) {
    this.taken = new Int32Array(whole.length / 3).fill(-1);
  }

  add({ x, y, z }: Vector3): number {
    return this.mesh.vertices.push(x, y, z) / 3 - 1;
  }

  take(index: number): number {
    if (this.taken[index] === -1) this.taken[index] = this.add(this.point.fromArray(this.whole, 3 * index));
    return this.taken[index] as number;
  }
}

/** The surface behind the plane, and in front of it. What lies in the plane goes behind. */
export function cut({ vertices, indices }: MeshGeometry, plane: Plane): [behind: MeshGeometry, front: MeshGeometry] {
  const [behind, front] = [new Half(vertices), new Half(vertices)];
  const [from, to] = [new Vector3(), new Vector3()];
  const heightOf = (index: number) => plane.distanceToPoint(from.fromArray(vertices, 3 * index));
  /** What an edge adds to a half's outline: its start if that is inside, and where it crosses. */
  const clipped = (half: Half, start: number, end: number) => {
    const [here, next] = [heightOf(start), heightOf(end)];
    const corners = (here > 0 ? front : behind) === half ? [half.take(start)] : [];
    if (here > 0 === next > 0) return corners;
    from.fromArray(vertices, 3 * start).lerp(to.fromArray(vertices, 3 * end), here / (here - next));
    return [...corners, half.add(from)];
  };
  for (let first = 0; first < indices.length; first += 3) {
    const [a, b, c] = [indices[first] as number, indices[first + 1] as number, indices[first + 2] as number];
    const isBehind = Math.max(heightOf(a), heightOf(b), heightOf(c)) <= ON_PLANE;
    if (isBehind || Math.min(heightOf(a), heightOf(b), heightOf(c)) >= -ON_PLANE) {
      const half = isBehind ? behind : front;
      half.mesh.indices.push(half.take(a), half.take(b), half.take(c));
      continue;
    }
    for (const half of [behind, front]) {
      const polygon = [...clipped(half, a, b), ...clipped(half, b, c), ...clipped(half, c, a)];
      for (let i = 2; i < polygon.length; i++)
        for (const corner of [0, i - 1, i]) half.mesh.indices.push(polygon[corner] as number);
    }
  }
  return [behind.mesh, front.mesh];
}

export const hasSurface = ({ indices }: MeshGeometry): boolean => indices.length > 0;
