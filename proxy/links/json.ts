/**
 * JSON that keeps long integers. A double would round an id such as 1790000000123456789 to its neighbour's, so in a
 * call's arguments and its structured result, an integer past 2^53 is a bigint.
 */
import { randomUUID } from 'node:crypto';
import type { JsonObject, Message } from '../contract/rpc.ts';
import { MAX_DEPTH, mapNumbers, mapStrings } from '../guard/strings.ts';

/** Marks the strings that stand in for integers while the engine parses or serialises. No sender can know it. */
const TAG = randomUUID();
const TAGGED = new RegExp(`"${TAG}(-?\\d+)"`, 'g');
const TOKEN = /\\.|"|-?\d[\d.e+-]{15,}/gi;
/** Eighty digits hold 256 bits. */
const INTEGER = /^-?\d{16,80}$/;

const isRounded = (value: unknown, depth = 0): boolean =>
  typeof value === 'object' && value !== null
    ? depth < MAX_DEPTH && Object.values(value).some((inner) => isRounded(inner, depth + 1))
    : typeof value === 'number' && Math.abs(value) > Number.MAX_SAFE_INTEGER;

function parseTagged(json: string): Message {
  let inString = false;
  return JSON.parse(
    json.replace(TOKEN, (token) => {
      if (token === '"') inString = !inString;
      return !inString && INTEGER.test(token) && !Number.isSafeInteger(Number(token)) ? `"${TAG}${token}"` : token;
    }),
  );
}

const revived = (value: unknown) =>
  mapStrings(value, { text: (text) => (text.startsWith(TAG) ? (BigInt(text.slice(TAG.length)) as never) : text) });

export function parseMessage(json: string): Message {
  const message = JSON.parse(json);
  const isCall = message?.method === 'tools/call';
  const [part, key] = isCall ? (['params', 'arguments'] as const) : (['result', 'structuredContent'] as const);
  if (!isRounded(message?.[part]?.[key])) return message;
  try {
    message[part][key] = revived((parseTagged(json)[part] as JsonObject)[key]);
  } catch {
    // It is nested too deeply, and the guards will say so.
  }
  return message;
}

/** For a library that serialises by itself. Its text must then pass through `untagged`. */
export const tagged = <Value>(value: Value): Value =>
  mapNumbers(value, (number) => (typeof number === 'bigint' ? TAG + number : number));

export const untagged = (json: string): string => json.replace(TAGGED, '$1');

export function stringify(value: object): string {
  try {
    return JSON.stringify(value);
  } catch {
    return untagged(JSON.stringify(value, (_key, inner) => (typeof inner === 'bigint' ? TAG + inner : inner)));
  }
}
