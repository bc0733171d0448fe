import { createHash } from 'node:crypto';
import { existsSync, lstatSync, mkdirSync, readdirSync, realpathSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import envPaths from 'env-paths';
import { hasMovedTo, originAt, readOrigin, writeOrigin } from './origin.ts';
import { writeStarter } from './shipped.ts';

const digestOf = (text: string) => createHash('sha256').update(text).digest('hex');

export function userFolders(): { config: string; data: string } {
  const home = process.env.INTERLOCK_HOME;
  return home ? { config: resolve(home), data: resolve(home) } : envPaths('interlock', { suffix: '' });
}

const userConfig = () => join(userFolders().config, 'interlock.yaml');

/** The config's real path, so that every way of naming one file leads to one host. Nothing, if the user has none. */
export function findConfig(given?: string): string | undefined {
  if (given && !existsSync(given)) throw new Error(`There is no config at ${resolve(given)}.`);
  const named = given ?? ['interlock.yaml', 'warden.yaml', userConfig()].find(existsSync);
  if (!named) return undefined;
  const path = realpathSync.native(named);
  noteConfig(path, [resolve(named), join(realpathSync.native(dirname(named)), basename(named))]);
  return path;
}

/** As `findConfig`, but a user who has no config is given one. */
export function locateConfig(given?: string): string {
  const found = findConfig(given);
  if (found) return found;
  mkdirSync(dirname(userConfig()), { recursive: true, mode: 0o700 });
  writeStarter(userConfig(), 'balanced');
  return realpathSync.native(userConfig());
}

export type StatePaths = ReturnType<typeof pathsIn>;

export const stateRoot = (): string => join(userFolders().data, 'state');

const stateFolders = (): string[] =>
  existsSync(stateRoot())
    ? readdirSync(stateRoot(), { withFileTypes: true })
        .filter((entry) => !entry.isFile())
        .map(({ name }) => join(stateRoot(), name))
    : [];

/** Whether a host or a lone server has run with this folder. */
const isInUse = (dir: string) => ['host.lock', 'state.db'].some((name) => existsSync(join(dir, name)));

/** The folder that knows this path, or else one that is named after it. */
function stateFolderOf(configPath: string): string {
  const namedAfter = (key: string) => join(stateRoot(), digestOf(key).slice(0, 12));
  const knows = (dir: string) => readOrigin(dir)?.names.includes(configPath);
  let dir = namedAfter(configPath);
  const known = knows(dir) ? dir : stateFolders().find(knows);
  if (known) return known;
  // A config that stood here before has taken this folder along.
  while (readOrigin(dir)) dir = namedAfter(dir);
  return dir;
}

/** Records where a config is and the `links` that led to it. One that has moved gets back the state that it had. */
export function noteConfig(path: string, links: string[] = []): void {
  try {
    const now = originAt(path, links);
    const own = stateFolderOf(path);
    const wasThis = (dir: string) => {
      const before = isInUse(dir) && readOrigin(dir);
      return before && (before.names.some((name) => links.includes(name)) || hasMovedTo(before, now));
    };
    const dir = isInUse(own) ? own : (stateFolders().find(wasThis) ?? own);
    if (!isInUse(dir) && now.names.length === 1) return;
    const before = readOrigin(dir);
    const origin = originAt(path, [...links, ...(before?.names.filter(existsSync) ?? [])]);
    if (JSON.stringify(origin) === JSON.stringify(before)) return;
    // A name leads to one folder.
    for (const other of stateFolders()) {
      const theirs = other === dir ? undefined : readOrigin(other);
      const names = theirs?.names.filter((name) => !now.names.includes(name)) ?? [];
      if (theirs && names.length < theirs.names.length) writeOrigin(other, { ...theirs, names });
    }
    mkdirSync(dir, { recursive: true, mode: 0o700 });
    writeOrigin(dir, origin);
  } catch {
    // Stop, and reading the log, must work on a full or read-only disk.
  }
}

/** Where one config's state lies. */
export function statePaths(configPath: string): StatePaths {
  const dir = stateFolderOf(configPath);
  mkdirSync(dir, { recursive: true, mode: 0o700 });
  return pathsIn(dir);
}

/** The state of each config that this user has run. */
export const everyConfig = (): StatePaths[] => stateFolders().map(pathsIn);

export function pathsIn(dir: string) {
  return {
    dir,
    log: join(dir, 'audit.jsonl'),
    state: join(dir, 'state.db'),
    index: join(dir, 'index.db'),
    lock: join(dir, 'host.lock'),
    accepted: join(dir, 'accepted.json'),
    /** Says that named operators exist, should the database that holds them be lost. */
    operatorsMarker: join(dir, 'has-operators'),
    /** The stops of real robots, which all configs share. */
    robots: join(userFolders().data, 'robots'),
    hostOutput: join(dir, 'host.out'),
    agentSocket: socketPath(dir, 'agent'),
    operatorSocket: socketPath(dir, 'operator'),
    stopSocket: socketPath(dir, 'stop'),
  };
}

/** macOS allows 104 bytes, with the final NUL. */
const MAX_SOCKET_PATH = 103;

function socketPath(dir: string, name: string): string {
  const unique = `${digestOf(dir).slice(0, 16)}-${name}`;
  const path = join(dir, `${name}.sock`);
  // There it is a plain file, which names a pipe. See `Listener`.
  if (process.platform === 'win32') return path;
  return Buffer.byteLength(path) <= MAX_SOCKET_PATH ? path : join(shortPrivateFolder(), `${unique}.sock`);
}

function shortPrivateFolder(): string {
  const folder = `/tmp/interlock-${process.getuid?.()}`;
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const { uid, mode } = lstatSync(folder);
  if (uid !== process.getuid?.() || mode & 0o077) throw new Error(`${folder} must be private to this user.`);
  return folder;
}
