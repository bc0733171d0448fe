import { AsyncLocalStorage } from 'node:async_hooks';
import { existsSync, statSync } from 'node:fs';
import { readSource, type Source } from '../../common/sources.ts';

const noted = new AsyncLocalStorage<Map<string, Source>>();

/** Adds each file that `load` reads or misses to `sources`, so that an edit to any of them is noticed. */
export const notingIn = <Loaded>(sources: Map<string, Source>, load: () => Loaded): Loaded => noted.run(sources, load);

export function isThere(path: string): boolean {
  if (existsSync(path)) return true;
  noted.getStore()?.set(path, { path, sha256: null });
  return false;
}

export function readBytes(path: string, maxMegabytes: number, isText = false): Buffer {
  const found = isThere(path) ? statSync(path) : undefined;
  if (!found?.isFile()) throw new Error('there is no such file');
  if (found.size > maxMegabytes * 2 ** 20) throw new Error(`it is over ${maxMegabytes} MB`);
  const { bytes, source } = readSource(path, isText);
  noted.getStore()?.set(path, source);
  return bytes;
}

export const textOf = (bytes: Uint8Array): string => new TextDecoder().decode(bytes);

export const readText = (path: string, maxMegabytes: number): string => textOf(readBytes(path, maxMegabytes, true));
