/** Forward-secure keys: each comes from the one before, and nothing leads back. Only the seed gives them all. */
import { createHmac, randomBytes } from 'node:crypto';
import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { z } from 'zod';
import type { Head } from './chain.ts';
import { hex256, parseJson, readJson } from './json-file.ts';

/** A writer that has keys seals at least this often. */
export const SEAL_EVERY_RECORDS = 1000;

const NEW_SECRET = { flag: 'wx', mode: 0o600, flush: true };

const seedFile = z.object({ v: z.literal(1), seed: hex256 });
const keyFile = z.object({
  v: z.literal(1),
  key_id: z.string(),
  epoch: z.int().min(0),
  key: hex256,
  /** Epochs must run unbroken through one log, so keys belong to the first that they seal. */
  log: z.string().optional(),
});

export type SealKey = z.infer<typeof keyFile>;

const hmac = (key: string, text: string) => createHmac('sha256', Buffer.from(key, 'hex')).update(text).digest('hex');

const firstKey = (seed: string): SealKey => ({
  v: 1,
  key_id: hmac(seed, 'interlock/1 id').slice(0, 16),
  epoch: 0,
  key: hmac(seed, 'interlock/1 first'),
});

export const nextKey = (key: SealKey): SealKey => ({
  ...key,
  epoch: key.epoch + 1,
  key: hmac(key.key, 'interlock/1 next'),
});

export const macOf = ({ key, epoch }: SealKey, sealed: Head): string =>
  hmac(key, `interlock/1 seal ${epoch} ${sealed.seq} ${sealed.hash}`);

export const keyFromSeed = (path: string): SealKey => firstKey(readJson(path, seedFile, 'seed').seed);

/** The text of a seed's file. */
export const newSeed = (): string => `${JSON.stringify({ v: 1, seed: randomBytes(32).toString('hex') })}\n`;

export const firstKeyIn = (seedText: string): SealKey =>
  firstKey(parseJson(seedText, seedFile, 'That file is not a seed').seed);

export const writeKey = (path: string, key: SealKey): void => writeFileSync(path, JSON.stringify(key), NEW_SECRET);

export const readKey = (path: string): SealKey => readJson(path, keyFile, 'sealing key');

/** Writes over the old key where it lies: a new file would leave it in the freed blocks. The text never shrinks. */
export async function overwriteKey(path: string, key: SealKey): Promise<void> {
  const file = await open(path, 'r+');
  try {
    await file.write(JSON.stringify(key).padEnd((await file.stat()).size), 0);
    await file.datasync();
  } finally {
    await file.close();
  }
}

/** A second key would take the place of the first, whose seed could then vouch for nothing later. */
export function refuseSecondKey(path: string): void {
  if (existsSync(path)) throw new Error(`There is a sealing key at ${path}. Remove it first to begin new seals.`);
}

export function createKeys(seedPath: string, keyPath: string): void {
  if (seedPath === keyPath) throw new Error('The seed and the sealing key need a file each.');
  refuseSecondKey(keyPath);
  if (existsSync(seedPath))
    throw new Error(`${seedPath} exists, and may be a seed that a log needs. Name another file.`);
  const seed = newSeed();
  writeFileSync(seedPath, seed, NEW_SECRET);
  try {
    writeKey(keyPath, firstKeyIn(seed));
  } catch (error) {
    rmSync(seedPath);
    throw error;
  }
}
