import { readFileSync, statSync } from 'node:fs';

/** No watched file may be larger, or its edits would go unnoticed. */
export const MAX_URDF_MEGABYTES = 4;

export function readBytes(path: string, maxMegabytes: number): Buffer {
  const found = statSync(path, { throwIfNoEntry: false });
  if (!found?.isFile()) throw new Error('there is no such file');
  if (found.size > maxMegabytes * 2 ** 20) throw new Error(`it is over ${maxMegabytes} MB`);
  return readFileSync(path);
}

/** Gives a function that names a file which no longer holds what it holds now. */
export function watchEdits(paths: string[]): () => string | undefined {
  const contentOf = (path: string) => {
    try {
      return readBytes(path, MAX_URDF_MEGABYTES);
    } catch {
      return Buffer.alloc(0);
    }
  };
  const before = paths.map(contentOf);
  return () => paths.find((path, i) => !contentOf(path).equals(before[i] as Buffer));
}

export const textOf = (bytes: Uint8Array): string => new TextDecoder().decode(bytes);
