/** Finds the files that a URDF names, without ROS to say where its packages are. */
import { readdirSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { isThere } from './files.ts';

/** How far a search goes up from the URDF, how far down again, and through how many folders. */
const SEARCH = { up: 6, down: 4, folders: 4000 };
const ROS = '/opt/ros';

/** The names in a folder, in order. None if it cannot be read. */
export function entriesIn(folder: string, kind: 'files' | 'folders'): string[] {
  try {
    return readdirSync(folder, { withFileTypes: true })
      .filter((entry) => entry.isSymbolicLink() || entry.isDirectory() === (kind === 'folders'))
      .map(({ name }) => name)
      .filter((name) => !name.startsWith('.') && name !== 'node_modules')
      .sort();
  } catch {
    return [];
  }
}

/** A folder, and each one above it. */
const ancestorsOf = (folder: string): string[] =>
  dirname(folder) === folder ? [folder] : [folder, ...ancestorsOf(dirname(folder))];

/** Those that may be the robot's own. Others' work lies in the rest. */
export function ownFolders(folder: string): string[] {
  const above = ancestorsOf(folder);
  const shared = above.findIndex((each) => [homedir(), tmpdir(), dirname(each)].includes(each));
  return above.slice(0, Math.max(1, Math.min(shared, SEARCH.up)));
}

/** Windows does not mind an extension's case, so exporters there do not. */
const spellingsOf = (path: string) => [
  ...new Set([
    path,
    ...(['toLowerCase', 'toUpperCase'] as const).map((to) => path.replace(/\.\w+$/, (end) => end[to]())),
  ]),
];

export const packageIn = (address: string): string | undefined => /^(?:package|model):\/\/([^/]+)\//.exec(address)?.[1];

export class Packages {
  /** Where each package that was used turned out to be. */
  readonly found = new Map<string, string>();
  private nearby?: string[];

  constructor(
    private readonly folder: string,
    private readonly given: Record<string, string>,
  ) {}

  /** The file at a `package://` address, a `file://` address or a path. */
  locate(address: string): string | undefined {
    const name = packageIn(address);
    const path = address.startsWith('file:///') ? fileURLToPath(address) : address.replace(/^\w+:\/\//, '');
    const parts = path.split(/[/\\]+/).slice(name ? 1 : 0);
    const within = (root: string, from = 0) => spellingsOf(join(root, ...parts.slice(from))).find(isThere);
    for (const root of name ? this.placesOf(name) : []) {
      const file = within(root);
      if (!file) continue;
      this.found.set(name as string, root);
      return file;
    }
    if (name && Object.hasOwn(this.given, name)) return undefined;
    const direct = name ? undefined : spellingsOf(resolve(this.folder, path)).find(isThere);
    if (direct) return direct;
    // The package was renamed, or cut out of a larger tree. A file's name alone is too little to go by.
    for (let from = 0; from < Math.max(parts.length - 1, 1); from++)
      for (const root of name && !from ? ancestorsOf(this.folder) : ownFolders(this.folder)) {
        const file = within(root, from);
        if (!file) continue;
        this.found.set(name ?? (parts.slice(0, from).join('/') || '.'), root);
        return file;
      }
    return undefined;
  }

  /** Each folder that may be the package, likeliest first. */
  *placesOf(name: string): Generator<string> {
    if (Object.hasOwn(this.given, name)) return yield this.given[name] as string;
    const known = this.found.get(name);
    if (known) yield known;
    yield* ancestorsOf(this.folder).map((parent) => join(parent, name));
    this.nearby ??= this.search();
    yield* this.nearby.filter((folder) => folder === join(dirname(folder), name));
    yield* entriesIn(ROS, 'folders').map((release) => join(ROS, release, 'share', name));
  }

  /** The folders around the URDF, nearest first. */
  private search(): string[] {
    const seen = new Set<string>();
    for (const top of ownFolders(this.folder))
      for (let [depth, level] = [0, [top]]; depth < SEARCH.down; depth++)
        level = level.flatMap((folder) => {
          if (seen.size > SEARCH.folders) return [];
          const inside = entriesIn(folder, 'folders').map((name) => join(folder, name));
          for (const each of inside) seen.add(each);
          return inside;
        });
    return [...seen];
  }
}
