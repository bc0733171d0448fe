/** Cuts a concave mesh, such as a bin or a shelf, into convex pieces. Together they always cover all of its surface. */
import { Box3, DoubleSide, Plane, Ray, Vector3 } from 'three';
import { MeshBVH } from 'three-mesh-bvh';
import { meshOf } from '../contract/frames.ts';
import type { Geometry } from '../contract/model.ts';
import { cut, hasSurface, hullOf, type MeshGeometry, outerShell, thinned, trianglesOf } from './hull.ts';

/** How far a piece may stand out from the mesh: this many metres, or this fraction of its size if that is more. */
const TOLERANCE = { metres: 0.003, fraction: 0.004 };
const MAX_SAMPLES_AN_EDGE = 6;
/** A face that looks at the hollow within this cosine is cut along. */
const FACING = 0.8;
/** A little askew, so that they do not run along the edges of a regular mesh. */
const RAYS = [
  [1, 0.013, 0.029],
  [0.017, 1, 0.031],
  [0.019, 0.037, 1],
].flatMap((axis) => [1, -1].map((sign) => new Vector3(...axis).normalize().multiplyScalar(sign)));

interface Piece {
  mesh: MeshGeometry;
  /** The point of its hull that is furthest out in free space, and how far. */
  hollow: Vector3;
  depth: number;
}

function pieceOf(mesh: MeshGeometry, whole: MeshBVH, tolerance: number): Piece {
  const piece = { mesh, hollow: new Vector3(), depth: tolerance };
  const isInside = (point: Vector3) => RAYS.every((ray) => whole.raycast(new Ray(point, ray), DoubleSide).length % 2);
  const sample = new Vector3();
  for (const { a, b, c } of trianglesOf(hullOf(thinned(mesh.vertices)))) {
    const longest = Math.max(a.distanceTo(b), b.distanceTo(c), c.distanceTo(a));
    const count = Math.min(Math.floor(longest / (2 * piece.depth)), MAX_SAMPLES_AN_EDGE);
    for (let i = 0; i < count; i++)
      for (let j = 0; i + j < count; j++) {
        const [u, v] = [(i + 1 / 3) / count, (j + 1 / 3) / count];
        sample
          .copy(a)
          .multiplyScalar(1 - u - v)
          .addScaledVector(b, u)
          .addScaledVector(c, v);
        const depth = whole.closestPointToPoint(sample, undefined, piece.depth)?.distance ?? 0;
        if (depth > piece.depth && !isInside(sample)) Object.assign(piece, { hollow: sample.clone(), depth });
      }
  }
  return piece;
}

/** Along the wall that is nearest the hollow, or across the middle where that would cut nothing off. */
function halvesOf({ mesh, hollow }: Piece): MeshGeometry[] {
  const [point, normal] = [new Vector3(), new Vector3()];
  let nearest = { distance: Number.POSITIVE_INFINITY, plane: new Plane() };
  for (const face of trianglesOf(mesh)) {
    const distance = face.closestPointToPoint(hollow, point).distanceTo(hollow);
    if (!(distance < nearest.distance)) continue;
    const outward = hollow.clone().sub(point).normalize();
    const facing = face.getNormal(normal).dot(outward);
    if (Math.abs(facing) > FACING) outward.copy(normal).multiplyScalar(Math.sign(facing));
    nearest = { distance, plane: new Plane().setFromNormalAndCoplanarPoint(outward, point) };
  }
  const halves = cut(mesh, nearest.plane);
  if (halves.every(hasSurface)) return halves;
  const box = new Box3().setFromArray(mesh.vertices);
  const sizes = box.getSize(point).toArray();
  const longest = new Vector3().setComponent(sizes.indexOf(Math.max(...sizes)), 1);
  return cut(mesh, new Plane().setFromNormalAndCoplanarPoint(longest, box.getCenter(point))).filter(hasSurface);
}

/** The deepest hollow is opened first, until none is left or there are `most` pieces. */
export function convexPieces(mesh: MeshGeometry, most: number): Geometry[] {
  const whole = new MeshBVH(meshOf(mesh, 0));
  const size = new Box3().setFromArray(mesh.vertices).getSize(new Vector3()).length();
  const tolerance = Math.max(TOLERANCE.metres, TOLERANCE.fraction * size);
  const pieces = [pieceOf(mesh, whole, tolerance)];
  for (let cuts = 1; cuts < most && (pieces[0] as Piece).depth > tolerance; cuts++) {
    pieces.push(...halvesOf(pieces.shift() as Piece).map((half) => pieceOf(half, whole, tolerance)));
    pieces.sort((a, b) => b.depth - a.depth);
  }
  return pieces.map((piece) => outerShell(piece.mesh));
}
