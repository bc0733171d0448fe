/** Our small JSON files. An error never quotes one, since it may hold a key. */
import { readFileSync, statSync } from 'node:fs';
import { z } from 'zod';

/** Far above any of them, and met at once by a log that is named in the wrong place. */
const MAX_MEGABYTES = 32;

export const hex256 = z.string().regex(/^[0-9a-f]{64}$/);

export function requireFile(path: string, what: string): number {
  const found = statSync(path, { throwIfNoEntry: false });
  if (!found) throw new Error(`There is no ${what} at ${path}.`);
  if (found.isDirectory()) throw new Error(`${path} is a folder. Name the ${what} itself.`);
  return found.size;
}

export function readJson<Value>(path: string, schema: z.ZodType<Value>, what: string): Value {
  const failure = `${path} is not a ${what}`;
  if (requireFile(path, what) > MAX_MEGABYTES << 20) throw new Error(`${failure}: it is over ${MAX_MEGABYTES} MB.`);
  return parseJson(new TextDecoder().decode(readFileSync(path)), schema, failure);
}

export function parseJson<Value>(text: string, schema: z.ZodType<Value>, failure: string): Value {
  let json: unknown;
  try {
    json = JSON.parse(text);
  } catch {
    throw new Error(`${failure}: it is ${text.trim() ? 'not JSON in UTF-8' : 'empty'}.`);
  }
  const { data, error } = schema.safeParse(json);
  if (error) throw new Error(`${failure}: ${error.issues[0]?.path.join('.') || 'its shape'} is missing or wrong.`);
  return data;
}
