import { resolve } from 'node:path';
import { at } from '../contract/frames.ts';
import type { Region, SceneBody, Shape, Vec3 } from '../contract/model.ts';
import { poseFromUser } from '../contract/rotation.ts';
import type { Solid } from '../contract/settings/fields.ts';
import { loadMesh } from './meshes.ts';
import { box as boxShape } from './shapes.ts';

/** A body that has its place, and is not in a scene yet. */
export type Placed = Omit<SceneBody, 'id' | 'source'>;

/** The shapes of a solid in a file that lies in `folder`. */
export async function shapesOf(solid: Solid, folder: string, color: string): Promise<Shape[]> {
  const { box, cylinder, sphere, mesh, scale, position, rpy } = solid;
  const placed = { ...poseFromUser(position, rpy), color };
  if (box) return [{ ...placed, geometry: { kind: 'box', size: box } }];
  if (cylinder) return [{ ...placed, geometry: { kind: 'cylinder', radius: cylinder[0], length: cylinder[1] } }];
  if (sphere) return [{ ...placed, geometry: { kind: 'sphere', radius: sphere } }];
  const pieces = await loadMesh(resolve(folder, mesh as string), [scale, scale, scale]);
  return pieces.map(({ geometry }) => ({ ...placed, geometry }));
}

export function regionBody(name: string, { min, max }: Region): Placed {
  const size = max.map((high, axis) => high - (min[axis] as number)) as Vec3;
  const center = max.map((high, axis) => (high + (min[axis] as number)) / 2) as Vec3;
  const shapes = [boxShape(size, [0, 0, 0], '#8a93a0')];
  return { name, pose: at(center), visuals: shapes, collisions: shapes };
}
