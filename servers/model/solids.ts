import { resolve } from 'node:path';
import { at } from '../contract/frames.ts';
import type { Body, Geometry, Region, SceneBody, Shape, Vec3 } from '../contract/model.ts';
import { poseFromUser } from '../contract/rotation.ts';
import type { Solid } from '../contract/settings/fields.ts';
import { loadMesh } from './meshes.ts';

/** A body that has its place, and is not in a scene yet. */
export type Placed = Omit<SceneBody, 'id' | 'source'>;

/** How many convex pieces one mesh file is cut into, at most. */
const MAX_PIECES = 96;

/** The shapes of a solid in a file that lies in `folder`. */
export async function shapesOf(
  solid: Solid,
  folder: string,
  color: string,
): Promise<Pick<Body, 'visuals' | 'collisions'>> {
  const { box, cylinder, sphere, mesh, scale, position, rpy } = solid;
  const placed = (geometry: Geometry): Shape => ({ ...poseFromUser(position, rpy), color, geometry });
  const both = (geometry: Geometry) => ({ visuals: [placed(geometry)], collisions: [placed(geometry)] });
  if (box) return both({ kind: 'box', size: box });
  if (cylinder) return both({ kind: 'cylinder', radius: cylinder[0], length: cylinder[1] });
  if (sphere) return both({ kind: 'sphere', radius: sphere });
  const parts = (await loadMesh(resolve(folder, mesh as string), [scale, scale, scale])).map(
    ({ geometry }) => geometry,
  );
  if (!parts.length) throw new Error(`Cannot use the mesh ${resolve(folder, mesh as string)}: it has no triangles.`);
  const { convexPieces } = await import('./concave.ts');
  return {
    visuals: parts.map(placed),
    collisions: parts.flatMap((part) => convexPieces(part, Math.ceil(MAX_PIECES / parts.length))).map(placed),
  };
}

export function regionBody(name: string, { min, max, yaw = 0 }: Region): Placed {
  const size = max.map((high, axis) => high - (min[axis] as number)) as Vec3;
  const center = max.map((high, axis) => (high + (min[axis] as number)) / 2) as Vec3;
  const shapes = [box(size, [0, 0, 0], '#8a93a0')];
  return { name, pose: poseFromUser(center, [0, 0, yaw]), visuals: shapes, collisions: shapes };
}

export const box = (size: Vec3, center: Vec3, color: string): Shape => ({
  ...at(center),
  geometry: { kind: 'box', size },
  color,
});

/** Upright, from height `from` to height `to`. */
export const cylinder = (radius: number, from: number, to: number, color: string): Shape => ({
  ...at([0, 0, (from + to) / 2]),
  geometry: { kind: 'cylinder', radius, length: to - from },
  color,
});
