/** MoveIt's SRDF, where one comes with a URDF: which links need no check against each other, and which are the arm. */
import { basename, dirname, join } from 'node:path';
import { z } from 'zod';
import { isThere, readText } from './files.ts';
import { entriesIn, ownFolders } from './packages.ts';
import type { UrdfFile } from './urdf-file.ts';
import { element, many, parseXml } from './xml.ts';

const MAX_MEGABYTES = 4;
const MOVEIT_DEPTH = 3;
const MAX_PAIRS = 50_000;

const pairs = many(z.object({ link1: z.string(), link2: z.string() }), MAX_PAIRS);
const srdfFile = z.object({
  robot: element({
    name: z.string().optional(),
    group: many(element({ chain: many(z.object({ base_link: z.string(), tip_link: z.string() })) })),
    disable_collisions: pairs,
    enable_collisions: pairs,
    disable_default_collisions: many(z.object({ link: z.string() })),
  }),
});
type SrdfFile = z.output<typeof srdfFile>['robot'];

export interface Srdf {
  chains: { base: string; tip: string }[];
  uncheckedPairs: [string, string][];
  /** Which file was used, or why none was. */
  fact: string;
}

const stemOf = (path: string) => basename(path).replace(/\..*/, '');

/** Makers often gather these packages in a folder, such as `moveit_cfgs`. */
const moveitConfigsIn = (folder: string, depth: number): string[] =>
  entriesIn(folder, 'folders').flatMap((name) => {
    if (name.endsWith('_moveit_config')) return join(folder, name);
    return depth > 1 && /moveit|configs/.test(name) ? moveitConfigsIn(join(folder, name), depth - 1) : [];
  });

function candidatesFor(urdf: string): string[] {
  const folder = dirname(urdf);
  const own = ownFolders(folder);
  const root = own.find((each) => entriesIn(each, 'files').includes('package.xml')) ?? own[1] ?? folder;
  const siblings = [...new Set([folder, root, dirname(root)])]
    .filter((each) => own.includes(each))
    .flatMap((each) => moveitConfigsIn(each, MOVEIT_DEPTH));
  const inside = [folder, root, ...siblings].flatMap((each) => [join(each, 'config'), join(each, 'srdf')]);
  return [...new Set([folder, ...inside])].flatMap((each) => {
    // Asking for the likeliest name has it watched, so that one that is added later is noticed.
    isThere(join(each, `${stemOf(urdf)}.srdf`));
    return entriesIn(each, 'files').flatMap((name) => (/\.srdf$/i.test(name) ? join(each, name) : []));
  });
}

function read(path: string): { path: string; srdf?: SrdfFile; problem?: string } {
  try {
    const { data, error } = srdfFile.safeParse(parseXml(readText(path, MAX_MEGABYTES)));
    const [issue] = error?.issues ?? [];
    return { path, srdf: data?.robot, problem: issue && `${issue.path.join('.')}: ${issue.message}` };
  } catch (error) {
    return { path, problem: (error as Error).message };
  }
}

/** An SRDF switches checks off, so it must have the URDF's file name or its robot's name, and be the only one that does. */
export function srdfFor(urdf: string, file: UrdfFile): Srdf | undefined {
  const all = candidatesFor(urdf).map(read);
  if (!all.length) return undefined;
  const namesakes = all.filter(({ path }) => stemOf(path) === stemOf(urdf)).slice(0, 1);
  const fitting = namesakes.length ? namesakes : all.filter(({ srdf }) => srdf?.name && srdf.name === file.name);
  const [{ path = '', srdf, problem } = {}, another] = fitting;
  if (problem) throw new Error(`Cannot use ${path}: ${problem}`);
  if (!srdf || another) {
    const names = (another ? fitting : all).map(({ path }) => basename(path)).join(', ');
    return { chains: [], uncheckedPairs: [], fact: `not used: ${names}. Rename the right one ${stemOf(urdf)}.srdf` };
  }

  const links = new Set(file.link.map(({ name }) => name));
  const keyOf = ({ link1, link2 }: { link1: string; link2: string }) => JSON.stringify([link1, link2].sort());
  const enabled = new Set(srdf.enable_collisions.map(keyOf));
  const disabled = [
    ...srdf.disable_collisions,
    ...srdf.disable_default_collisions.flatMap(({ link }) => [...links].map((link2) => ({ link1: link, link2 }))),
  ].filter((pair) => pair.link1 !== pair.link2 && !enabled.has(keyOf(pair)));
  const known = disabled.filter(({ link1, link2 }) => links.has(link1) && links.has(link2));
  const uncheckedPairs = [...new Set(known.map(keyOf))].map((key): [string, string] => JSON.parse(key));
  const unknown = new Set(disabled.flatMap(({ link1, link2 }) => [link1, link2]).filter((name) => !links.has(name)));
  const count = uncheckedPairs.length === 1 ? '1 pair of links is' : `${uncheckedPairs.length} pairs of links are`;
  return {
    chains: srdf.group.flatMap(({ chain }) =>
      chain.map(({ base_link, tip_link }) => ({ base: base_link, tip: tip_link })),
    ),
    uncheckedPairs,
    fact: `${path}: ${count} not checked${unknown.size ? `; the URDF has no ${[...unknown].join(', ')}` : ''}`,
  };
}
