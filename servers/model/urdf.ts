import { basename, dirname, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Color, MathUtils, Vector3 } from 'three';
import { at } from '../contract/frames.ts';
import type { Geometry, Joint, Link, Pose, Shape, Vec3 } from '../contract/model.ts';
import { quaternionOf } from '../contract/rotation.ts';
import { MAX_METRES } from '../contract/settings/fields.ts';
import { bareLinks } from './bare-links.ts';
import { isThere, readText } from './files.ts';
import { loadMesh } from './meshes.ts';
import { parseUrdfFile, type UrdfFile, type UrdfJoint, type UrdfLink, type UrdfShape } from './urdf-file.ts';

const MAX_MEGABYTES = 4;
const PLAIN = '#c9ccd1';
const FULL_TURN = 2 * Math.PI;
/** Exporters write 1e16 for a joint without limits. */
const MAX_TRAVEL = { revolute: 100 * FULL_TURN, prismatic: MAX_METRES };

export interface Arm {
  links: Link[];
  tip: number;
  missing: string[];
}

const poseFrom = ({ xyz, rpy }: UrdfShape['origin']): Pose => at(xyz, quaternionOf(rpy).toArray());

/** The chain from `base` to `tip`, and everything that hangs from it, held still. */
export async function loadUrdf(
  path: string,
  base: string,
  tip: string,
  packages: Record<string, string>,
): Promise<Arm> {
  const file = parseUrdfFile(readText(path, MAX_MEGABYTES));
  const moving = chainOf(file, base, tip).filter(({ type }) => type !== 'fixed');
  if (moving.length < 5 || moving.length > 7)
    throw new Error(`There are ${moving.length} moving joints from ${base} to ${tip}, and an arm needs 5 to 7.`);

  const missing = new Set<string>();
  /** A file is often both seen and collided with. */
  const meshes = new Map<string, ReturnType<typeof loadMesh>>();
  const meshAt = (found: string, scale: Vec3) => {
    const key = `${scale} ${found}`;
    const loading = meshes.get(key) ?? loadMesh(found, scale);
    meshes.set(key, loading);
    return loading;
  };
  /** Null if a mesh is not there. */
  const shapesOf = async (declared: UrdfShape[], absent?: Set<string>): Promise<Shape[] | null> => {
    const groups = declared.map(async (shape) => {
      const { mesh } = shape.geometry;
      const placed = { ...poseFrom(shape.origin), color: colorOf(shape, file) };
      if (!mesh) return [{ ...placed, geometry: primitiveFrom(shape) }];
      const found = findMesh(mesh.filename, dirname(path), packages);
      if (!found) return void absent?.add(mesh.filename);
      return (await meshAt(found, mesh.scale)).map((piece) => ({
        ...placed,
        ...piece,
        color: piece.color ?? placed.color,
      }));
    });
    const loaded = await Promise.all(groups);
    return loaded.includes(undefined) ? null : (loaded.flat() as Shape[]);
  };
  const bodyOf = async ({ name, visual, collision, inertial }: UrdfLink) => {
    const collisions = (await shapesOf(collision.length ? collision : visual, missing)) ?? [];
    const visuals = await shapesOf(visual).catch(() => null);
    return { name, collisions, visuals: visuals?.length ? visuals : collisions, mass: inertial?.mass?.value };
  };

  const links: Link[] = [];
  const add = async (name: string, parent: number, joint?: UrdfJoint) => {
    const link = file.link.find((link) => link.name === name);
    if (!link) throw new Error(`A joint names the link ${name}, which is not there.`);
    if (links.some((link) => link.name === name)) throw new Error(`The link ${name} has two parents.`);
    if (joint?.origin.xyz.some((value) => Math.abs(value) > MAX_METRES))
      throw new Error(`The origin of the joint ${joint.name} is in metres, not millimetres.`);
    const index = links.length;
    links.push({
      ...(await bodyOf(link)),
      parent,
      origin: joint ? poseFrom(joint.origin) : at([0, 0, 0]),
      joint: joint && moving.includes(joint) ? jointFrom(joint, moving.indexOf(joint)) : undefined,
    });
    for (const next of file.joint) if (next.parent.link === name) await add(next.child.link, index, next);
  };
  await add(base, -1);
  if (!missing.size && links.filter(({ collisions }) => collisions.length).length < moving.length / 2)
    missing.add(`<collision> elements in ${basename(path)}`);
  if (!missing.size) for (const name of bareLinks(links)) missing.add(`a <collision> for ${name} in ${basename(path)}`);
  return { links, tip: links.findIndex(({ name }) => name === tip), missing: [...missing] };
}

function chainOf({ joint: joints, link: links }: UrdfFile, base: string, tip: string): UrdfJoint[] {
  const chain: UrdfJoint[] = [];
  for (let name = tip; name !== base; name = chain[0]?.parent.link ?? base) {
    const joint = joints.find(({ child }) => child.link === name);
    if (!joint || chain.includes(joint)) {
      const names = links.map(({ name }) => name).join(', ');
      throw new Error(
        `No chain leads from ${base} to ${tip}. Set cell.base_link and cell.tip_link to two of: ${names}.`,
      );
    }
    chain.unshift(joint);
  }
  return chain;
}

function jointFrom({ name, type, axis, limit, mimic }: UrdfJoint, drive: number): Joint {
  if (mimic || !['revolute', 'continuous', 'prismatic'].includes(type))
    throw new Error(`The joint ${name} must be revolute, continuous, prismatic or fixed, and mimic no other.`);
  const kind = type === 'prismatic' ? 'prismatic' : 'revolute';
  const bounded = (value: number) => MathUtils.clamp(value, -MAX_TRAVEL[kind], MAX_TRAVEL[kind]);
  const [lower, upper] = type === 'continuous' ? [-FULL_TURN, FULL_TURN] : [bounded(limit.lower), bounded(limit.upper)];
  const direction = new Vector3(...axis.xyz).normalize();
  if (lower >= upper) throw new Error(`The joint ${name} needs a <limit> with lower below upper.`);
  if (!(Math.abs(direction.length() - 1) < 1e-9)) throw new Error(`The joint ${name} needs an axis of length 1.`);
  return {
    name,
    kind,
    axis: direction.toArray(),
    lower,
    upper,
    // CAD exporters write 0 for a speed that nobody filled in. The cell's own cap still holds.
    maxSpeed: limit.velocity > 0 ? limit.velocity : Math.PI,
    drive,
  };
}

/** A package is a folder named in the config, or one at or beside the URDF's own folder or its parents. */
function findMesh(address: string, folder: string, packages: Record<string, string>): string | undefined {
  const [, name, inside] = /^package:\/\/([^/]+)\/(.+)$/.exec(address) ?? [];
  if (!name || !inside)
    return [resolve(folder, address.startsWith('file://') ? fileURLToPath(address) : address)].find(isThere);
  const nearby = ['.', '..', '../..', '../../..'].map((up) => resolve(folder, up));
  const roots = Object.hasOwn(packages, name)
    ? [packages[name] as string]
    : [...nearby.map((parent) => join(parent, name)), ...nearby.slice(0, 2)];
  return roots.map((root) => join(root, inside)).find(isThere);
}

function colorOf({ material: [own] }: UrdfShape, file: UrdfFile): string {
  const rgba = own?.color?.rgba ?? file.material.find(({ name }) => name === own?.name)?.color?.rgba;
  return rgba ? `#${new Color().setRGB(...(rgba.slice(0, 3) as Vec3), 'srgb').getHexString()}` : PLAIN;
}

function primitiveFrom({ geometry: { box, cylinder, sphere } }: UrdfShape): Geometry {
  if (box) return { kind: 'box', ...box };
  if (cylinder) return { kind: 'cylinder', ...cylinder };
  if (sphere) return { kind: 'sphere', ...sphere };
  throw new Error('A shape is not a box, a cylinder, a sphere or a mesh.');
}
