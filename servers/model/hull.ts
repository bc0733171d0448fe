/** Convex hulls of meshes, and cutting a mesh by a plane. A `Soup` is triangles as nine coordinates each. */
import { Box3, type Plane, Vector3 } from 'three';
import { ConvexHull } from 'three/addons/math/ConvexHull.js';
import type { Geometry } from '../contract/model.ts';

export type MeshGeometry = Extract<Geometry, { kind: 'mesh' }>;
export type Soup = number[];

/** A flat mesh has no hull, so it gets a corner this many metres thick. */
const THICKNESS = 0.0001;
/** A mesh with more vertices keeps them all: it collides the same, and its hull would take minutes. */
const MAX_HULL_POINTS = 100_000;
const ON_PLANE = 1e-6;

export const pointsOf = (vertices: ArrayLike<number>): Vector3[] =>
  Array.from({ length: vertices.length / 3 }, (_, i) => new Vector3().fromArray(vertices, 3 * i));

export const soupOf = ({ vertices, indices }: MeshGeometry): Soup =>
  Array.from(
    { length: 3 * indices.length },
    (_, i) => vertices[3 * (indices[Math.floor(i / 3)] as number) + (i % 3)] as number,
  );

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

/** The surface behind the plane, and in front of it. What lies in the plane goes behind. */
export function cut(soup: Soup, plane: Plane): [behind: Soup, front: Soup] {
  const halves: [Soup, Soup] = [[], []];
  const corners = [new Vector3(), new Vector3(), new Vector3()];
  for (let first = 0; first < soup.length; first += 9) {
    const heights = corners.map((corner, i) => plane.distanceToPoint(corner.fromArray(soup, first + 3 * i)));
    const isBehind = heights.every((height) => height <= ON_PLANE);
    if (isBehind || heights.every((height) => height >= -ON_PLANE)) {
      for (let i = first; i < first + 9; i++) halves[isBehind ? 0 : 1].push(soup[i] as number);
      continue;
    }
    const polygons: [Vector3[], Vector3[]] = [[], []];
    for (const [i, corner] of corners.entries()) {
      const [here = 0, next = 0] = [heights[i], heights[(i + 1) % 3]];
      polygons[here > 0 ? 1 : 0].push(corner);
      if (here > 0 === next > 0) continue;
      const crossing = corner.clone().lerp(corners[(i + 1) % 3] as Vector3, here / (here - next));
      for (const polygon of polygons) polygon.push(crossing);
    }
    for (const [side, polygon] of polygons.entries())
      for (let i = 2; i < polygon.length; i++)
        for (const corner of [0, i - 1, i]) halves[side]?.push(...(polygon[corner] as Vector3));
  }
  return halves;
}

/** What a piece of surface collides as. */
export const shellOfSoup = (soup: Soup): Geometry =>
  outerShell({ kind: 'mesh', vertices: soup, indices: Array.from({ length: soup.length / 3 }, (_, i) => i) });
