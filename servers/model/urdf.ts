import { basename, dirname, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Color } from 'three';
import { at } from '../contract/frames.ts';
import type { Geometry, Joint, Link, Pose, Shape, Vec3 } from '../contract/model.ts';
import { quaternionOf } from '../contract/rotation.ts';
import { MAX_METRES } from '../contract/settings/fields.ts';
import { bareLinks } from './bare-links.ts';
import { isThere, readText } from './files.ts';
import { findChain } from './find-chain.ts';
import { subtreeOf } from './flange.ts';
import { loadMesh } from './meshes.ts';
import { parseUrdfFile, type UrdfFile, type UrdfJoint, type UrdfLink, type UrdfShape } from './urdf-file.ts';
import { movingJoints } from './urdf-joints.ts';

const MAX_MEGABYTES = 4;
const PLAIN = '#c9ccd1';
/** A shape that is flat still stops the arm. */
const MIN_SIDE = 0.0001;

/** A URDF's arm, before it has a tool. */
export interface Arm {
  file: UrdfFile;
  links: Link[];
  joints: Joint[];
  /** The same, as the file has them. */
  driven: UrdfJoint[];
  /** The index of the tip, and of the link that the last joint moves. */
  tip: number;
  last: number;
  /** Whether the tip is only that link, with no frame for a tool. */
  endsBare: boolean;
  /** The joints that are not fixed and that nothing drives, by the index of their link. */
  loose: Map<number, UrdfJoint>;
  missing: string[];
}

const poseFrom = ({ xyz, rpy }: UrdfShape['origin']): Pose => at(xyz, quaternionOf(rpy).toArray());

/** The arm, and everything that hangs from its base. What neither drives it nor mimics it is held still. */
export async function loadUrdf(
  path: string,
  given: { base?: string; tip?: string },
  packages: Record<string, string>,
): Promise<Arm> {
  const file = parseUrdfFile(readText(path, MAX_MEGABYTES));
  const { base, tip, driven, endsBare } = findChain(file, given);
  const moving = movingJoints(file.joint, driven);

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
      if (!mesh) return primitivesFrom(shape).map((geometry) => ({ ...placed, geometry }));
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
    const solid = collision.filter((shape) => shape.geometry.mesh || primitivesFrom(shape).length);
    const collisions = (await shapesOf(solid.length ? solid : visual, missing)) ?? [];
    const visuals = await shapesOf(visual).catch(() => null);
    return { name, collisions, visuals: visuals?.length ? visuals : collisions, mass: inertial?.mass?.value };
  };

  const links: Link[] = [];
  const loose = new Map<number, UrdfJoint>();
  const add = async (name: string, parent: number, joint?: UrdfJoint) => {
    const link = file.link.find((link) => link.name === name);
    if (!link) throw new Error(`A joint names the link ${name}, which is not there.`);
    if (links.some((link) => link.name === name)) throw new Error(`The link ${name} has two parents.`);
    if (joint?.origin.xyz.some((value) => Math.abs(value) > MAX_METRES))
      throw new Error(`The origin of the joint ${joint.name} is in metres, not millimetres.`);
    const index = links.length;
    if (joint && joint.type !== 'fixed' && !moving.has(joint)) loose.set(index, joint);
    links.push({
      ...(await bodyOf(link).catch((error) => Promise.reject(new Error(`The link ${name}: ${error.message}`)))),
      parent,
      origin: joint ? poseFrom(joint.origin) : at([0, 0, 0]),
      joint: joint && moving.get(joint),
    });
    for (const next of file.joint) if (next.parent.link === name) await add(next.child.link, index, next);
  };
  await add(base, -1);
  const joints = driven.map((joint) => moving.get(joint) as Joint);
  if (!missing.size && links.filter(({ collisions }) => collisions.length).length < joints.length / 2)
    missing.add(`<collision> elements in ${basename(path)}`);
  if (!missing.size)
    for (const name of bareLinks(links, joints)) missing.add(`a <collision> for ${name} in ${basename(path)}`);

  const indexOf = (name: string) => links.findIndex((link) => link.name === name);
  const [, stray] =
    [...loose].find(([link, { mimic }]) => mimic && subtreeOf(links, link).includes(indexOf(tip))) ?? [];
  if (stray) throw new Error(`The joint ${stray.name} mimics ${stray.mimic?.joint}, which is not one of the arm's.`);
  const last = links.findIndex(({ joint }) => joint === joints.at(-1));
  return { file, links, joints, driven, tip: indexOf(tip), last, endsBare, loose, missing: [...missing] };
}

/** A package is a folder named in the config, or one that is, or lies in, a folder at any height above the URDF. */
function findMesh(address: string, folder: string, packages: Record<string, string>): string | undefined {
  const [, name, inside] = /^package:\/\/([^/]+)\/(.+)$/.exec(address) ?? [];
  if (!name || !inside)
    return [resolve(folder, address.startsWith('file://') ? fileURLToPath(address) : address)].find(isThere);
  const above = [folder];
  for (let at = folder; dirname(at) !== at; at = dirname(at)) above.push(dirname(at));
  const roots = Object.hasOwn(packages, name)
    ? [packages[name] as string]
    : [...above.map((parent) => join(parent, name)), ...above];
  return roots.map((root) => join(root, inside)).find(isThere);
}

function colorOf({ material: [own] }: UrdfShape, file: UrdfFile): string {
  const rgba = own?.color?.rgba ?? file.material.find(({ name }) => name === own?.name)?.color?.rgba;
  return rgba ? `#${new Color().setRGB(...(rgba.slice(0, 3) as Vec3), 'srgb').getHexString()}` : PLAIN;
}

/** None for a placeholder: a shape with no size, or no geometry. A capsule counts as the cylinder around it. */
function primitivesFrom({ geometry }: UrdfShape): Geometry[] {
  const { box, cylinder, sphere, capsule, mesh: _, ...others } = geometry;
  const thick = (side: number) => Math.max(side, MIN_SIDE);
  const round = cylinder ?? (capsule && { radius: capsule.radius, length: capsule.length + 2 * capsule.radius });
  if (box) return box.size.some(Boolean) ? [{ kind: 'box', size: box.size.map(thick) as Vec3 }] : [];
  if (round)
    return round.radius || round.length
      ? [{ kind: 'cylinder', radius: thick(round.radius), length: thick(round.length) }]
      : [];
  if (sphere) return sphere.radius ? [{ kind: 'sphere', radius: sphere.radius }] : [];
  const [unknown] = Object.keys(others).filter((key) => key !== 'name');
  if (unknown) throw new Error(`A <${unknown}> is not a box, a cylinder, a capsule, a sphere or a mesh.`);
  return [];
}
