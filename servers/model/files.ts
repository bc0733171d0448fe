import { readFileSync, statSync } from 'node:fs';

export function readBytes(path: string, maxMegabytes: number): Buffer {
  const found = statSync(path, { throwIfNoEntry: false });
  if (!found?.isFile()) throw new Error('there is no such file');
  if (found.size > maxMegabytes * 2 ** 20) throw new Error(`it is over ${maxMegabytes} MB`);
  return readFileSync(path);
}

export const textOf = (bytes: Uint8Array): string => new TextDecoder().decode(bytes);
