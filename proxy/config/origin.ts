/** Which config a state folder belongs to, so that the stop, the pins and the log follow a config that is moved. */

import { existsSync, readFileSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { replaceFile } from './text-files.ts';

export interface Origin {
  version: 1;
  /** The file that was read last. */
  path: string;
  /** Each path that has led to it, symbolic links too. */
  names: string[];
  /** What a renamed folder keeps. */
  folder: string;
  /** What a file keeps when it is renamed, or moved to another disk. */
  file: string;
}

const fileIn = (stateDir: string) => join(stateDir, 'origin.json');

export function readOrigin(stateDir: string): Origin | undefined {
  try {
    const origin: Origin = JSON.parse(readFileSync(fileIn(stateDir), 'utf8'));
    return typeof origin.path === 'string' && Array.isArray(origin.names) ? origin : undefined;
  } catch {
    return undefined;
  }
}

export const writeOrigin = (stateDir: string, origin: Origin): void =>
  replaceFile(fileIn(stateDir), JSON.stringify(origin));

export function originAt(path: string, names: string[]): Origin {
  const [folder, file] = [statSync(dirname(path)), statSync(path)];
  return {
    version: 1,
    path,
    names: [...new Set([path, ...names])].sort(),
    folder: `${folder.ino} ${folder.birthtimeMs}`,
    file: `${file.size} ${file.mtimeMs}`,
  };
}

/**
 * Whether `now` is the config that `before` describes, in a new place. A copy is not, since its original remains. A new
 * file in the folder of one that is gone is: it may be that one, renamed and edited.
 */
export const hasMovedTo = (before: Origin, now: Origin): boolean =>
  !existsSync(before.path) && (before.file === now.file || before.folder === now.folder);
