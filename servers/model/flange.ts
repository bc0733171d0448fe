/** Where a tool goes on an arm whose URDF has no frame for one. */
import { Box3, type Matrix4, Quaternion, Vector3 } from 'three';
import { at, linkFrames, matrixOf, positionOf } from '../contract/frames.ts';
import type { Link, Pose } from '../contract/model.ts';
import { boundsOf } from './bounds.ts';

const AXES = [new Vector3(1, 0, 0), new Vector3(0, 1, 0), new Vector3(0, 0, 1)];
/** A last joint that points outward by at least this cosine rolls the tool about its own length. */
const ROLLS = 0.3;
/** In metres: what counts as off a place, and as well along an axis. */
const APART = 0.005;
const MARKED = 0.03;

/** A link and all that hangs from it. */
export function subtreeOf(links: Link[], root: number): number[] {
  const found = new Set([root]);
  for (const [index, { parent }] of links.entries()) if (found.has(parent)) found.add(index);
  return [...found];
}

/** The far end of the link `last` and all that hangs from it, with z outward, in that link's frame. */
export function flangeOf(links: Link[], last: number): Pose {
  const frames = linkFrames({ links }, []);
  const inward = (frames[last] as Matrix4).clone().invert();
  const placeOf = (link: number) => inward.clone().multiply(frames[link] as Matrix4);
  const bounds = new Box3().expandByPoint(new Vector3());
  for (const link of subtreeOf(links, last))
    bounds.union(boundsOf(links[link]?.collisions ?? []).applyMatrix4(placeOf(link)));

  let before = links[last]?.parent ?? 0;
  while (before > 0 && positionOf(placeOf(before)).length() < APART) before = links[before]?.parent ?? 0;
  const axis = new Vector3(...(links[last]?.joint?.axis ?? [0, 0, 1]));
  // A bare frame on the last joint's axis says which way is out better than the shapes do.
  const mark = subtreeOf(links, last)
    .filter((link) => !links[link]?.collisions.length)
    .map((link) => positionOf(placeOf(link)))
    .find((place) => place.length() > MARKED && place.clone().cross(axis).length() < APART);
  const away = (mark ?? bounds.getCenter(new Vector3()).sub(positionOf(placeOf(before)))).normalize();
  const along = (direction: Vector3) => Math.abs(direction.dot(away));
  const line = along(axis) > ROLLS ? axis : AXES.reduce((a, b) => (along(b) > along(a) ? b : a));
  const outward = line.clone().multiplyScalar(line.dot(away) < 0 ? -1 : 1);
  const length = Math.max(bounds.min.dot(outward), bounds.max.dot(outward));
  const turn = new Quaternion().setFromUnitVectors(AXES[2] as Vector3, outward);
  return at(outward.multiplyScalar(length).toArray(), turn.toArray());
}

/** Whether the link `tip` lies on the axis that the last joint rolls about, and its z points across that axis. */
export function pointsSideways(links: Link[], last: number, tip: number): boolean {
  const frames = linkFrames({ links }, []);
  const place = (frames[last] as Matrix4)
    .clone()
    .invert()
    .multiply(frames[tip] as Matrix4);
  const axis = new Vector3(...(links[last]?.joint?.axis ?? [0, 0, 1]));
  const isAlong = (frame: Matrix4) => Math.abs(new Vector3().setFromMatrixColumn(frame, 2).dot(axis)) > ROLLS;
  return !isAlong(place) && isAlong(matrixOf(flangeOf(links, last))) && positionOf(place).cross(axis).length() < APART;
}
