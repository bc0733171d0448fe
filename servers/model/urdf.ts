import { basename, dirname } from 'node:path';
import { at } from '../contract/frames.ts';
import type { Joint, Link, Robot } from '../contract/model.ts';
import { MAX_METRES } from '../contract/settings/fields.ts';
import { bareLinks } from './bare-links.ts';
import { readText } from './files.ts';
import { findChain } from './find-chain.ts';
import { subtreeOf } from './flange.ts';
import { Packages } from './packages.ts';
import { srdfFor } from './srdf.ts';
import { poseFrom, UrdfBodies } from './urdf-bodies.ts';
import { parseUrdfFile, type UrdfFile, type UrdfJoint } from './urdf-file.ts';
import { movingJoints } from './urdf-joints.ts';
import { expandXacro, isXacro } from './xacro.ts';

const MAX_MEGABYTES = 4;

/** A URDF's arm, before it has a tool. */
export interface Arm extends Pick<Robot, 'missing' | 'uncheckedPairs' | 'facts'> {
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
  /** Whether the config names it. */
  tipIsGiven: boolean;
  /** The joints that are not fixed and that nothing drives, by the index of their link. */
  loose: Map<number, UrdfJoint>;
}

/** The arm, and everything that hangs from its base. What neither drives it nor mimics it is held still. */
export async function loadUrdf(
  path: string,
  given: { base?: string; tip?: string },
  folders: Record<string, string>,
): Promise<Arm> {
  const packages = new Packages(dirname(path), folders);
  const text = readText(path, MAX_MEGABYTES);
  const file = parseUrdfFile(isXacro(text) ? await expandXacro(path, text, packages) : text);
  const srdf = srdfFor(path, file);
  const { base, tip, driven, endsBare } = findChain(file, given, srdf?.chains);
  const moving = movingJoints(file.joint, driven);
  const bodies = new UrdfBodies(file, packages);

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
      ...(await bodies.of(link).catch((error) => Promise.reject(new Error(`The link ${name}: ${error.message}`)))),
      parent,
      origin: joint ? poseFrom(joint.origin) : at([0, 0, 0]),
      joint: joint && moving.get(joint),
    });
    for (const next of file.joint) if (next.parent.link === name) await add(next.child.link, index, next);
  };
  await add(base, -1);
  const joints = driven.map((joint) => moving.get(joint) as Joint);
  const missing = new Set(bodies.missing);
  if (!missing.size && links.filter(({ collisions }) => collisions.length).length < joints.length / 2)
    missing.add(`<collision> elements in ${basename(path)}`);
  if (!missing.size)
    for (const name of bareLinks(links, joints)) missing.add(`a <collision> for ${name} in ${basename(path)}`);

  const indexOf = (name: string) => links.findIndex((link) => link.name === name);
  const [, stray] =
    [...loose].find(([link, { mimic }]) => mimic && subtreeOf(links, link).includes(indexOf(tip))) ?? [];
  if (stray) throw new Error(`The joint ${stray.name} mimics ${stray.mimic?.joint}, which is not one of the arm's.`);
  const last = links.findIndex(({ joint }) => joint === joints.at(-1));
  const facts = {
    ...(isXacro(text) && { xacro: "expanded by Interlock, with each argument's default" }),
    ...(packages.found.size && { packages: [...packages.found].map((entry) => entry.join(' is ')).join('; ') }),
    ...(bodies.empty.size && { empty: `no triangles in ${[...bodies.empty].join(', ')}` }),
    ...(bodies.envelopes.length && {
      envelopes: `not used, since finer shapes lie inside: ${bodies.envelopes.join(', ')}`,
    }),
    ...(srdf && { srdf: srdf.fact }),
  };
  const arm = { file, links, joints, driven, tip: indexOf(tip), last, endsBare, tipIsGiven: Boolean(given.tip), loose };
  return { ...arm, missing: [...missing], uncheckedPairs: srdf?.uncheckedPairs, facts };
}
