import { existsSync, realpathSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';

/** The facts under which a config's state remembers its log and its sealing key. */
export const LOG_FACT = 'log_path';
export const KEY_FACT = 'key_path';

export const checkpointFact = (log: string): string => `head:${log}`;

/** The last break that was found in a log, so that the next start announces it without looking again. */
export const breakFact = (log: string): string => `break:${log}`;

export const defaultKeyPath = ({ dir }: { dir: string }): string => join(dir, 'seal.key');

/** A key that was named has to be there. Otherwise one in the state folder is used if it is. */
export function keyFileOf(paths: { dir: string } | undefined, named: string | undefined) {
  if (named) return { path: named, required: true };
  return paths && { path: defaultKeyPath(paths), required: false };
}

export function realPath(path: string): string {
  if (existsSync(path)) return realpathSync.native(path);
  return path === dirname(path) ? path : join(realPath(dirname(path)), basename(path));
}

/** The same for every name of a log, so that it has one writer. */
export const lockFileOf = (log: string): string => `${realPath(log)}.lock`;
