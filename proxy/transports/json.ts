/**
 * JSON that keeps every digit. In a call's arguments and its structured result, a number that a double would change,
 * such as the id 1790000000123456789, is an `ExactNumber`.
 */
import { randomUUID } from 'node:crypto';
import type { Message } from '../contract/rpc.ts';
import { exactNumber, isExactNumber, needsDigits } from '../guard/numbers.ts';
import { MAX_DEPTH, mapExactNumbers, mapStrings } from '../guard/strings.ts';

/** Marks the strings that stand in for numbers while the engine parses or serialises. No sender can know it. */
const TAG = randomUUID();
const TAGGED = new RegExp(`"${TAG}([\\d.eE+-]+)"`, 'g');
/** A double holds any number of fifteen digits whose exponent has two. */
const LONG_NUMBER = /[:,[]\s*-?(?:[\d.]{16}|[\d.]{1,15}[eE][+-]?\d{3})/;
const QUOTE_OR_NUMBER = /"|-?\d[\d.eE+-]{4,}/g;

export const mayHoldExactNumber = (json: string): boolean => LONG_NUMBER.test(json);

const hasNumber = (value: unknown, depth = 0): boolean =>
  typeof value === 'object' && value !== null
    ? depth < MAX_DEPTH && Object.values(value).some((inner) => hasNumber(inner, depth + 1))
    : typeof value === 'number';

function endOfString(json: string, opening: number): number {
  for (let quote = json.indexOf('"', opening + 1); ; quote = json.indexOf('"', quote + 1)) {
    let backslashes = 0;
    while (json[quote - backslashes - 1] === '\\') backslashes++;
    if (backslashes % 2 === 0) return quote + 1;
  }
}

/** Valid JSON with tagged strings in the place of its exact numbers, if it has any. */
function withTags(json: string): string | undefined {
  let changed = '';
  let done = 0;
  QUOTE_OR_NUMBER.lastIndex = 0;
  for (let token = QUOTE_OR_NUMBER.exec(json); token; token = QUOTE_OR_NUMBER.exec(json)) {
    if (token[0] === '"') QUOTE_OR_NUMBER.lastIndex = endOfString(json, token.index);
    else if (needsDigits(token[0])) {
      changed += `${json.slice(done, token.index)}"${TAG}${token[0]}"`;
      done = QUOTE_OR_NUMBER.lastIndex;
    }
  }
  return changed ? changed + json.slice(done) : undefined;
}

const revived = (value: unknown) =>
  mapStrings(value, { text: (text) => (text.startsWith(TAG) ? (exactNumber(text.slice(TAG.length)) as never) : text) });

export function parseMessage(json: string): Message {
  const message = JSON.parse(json);
  const isCall = message?.method === 'tools/call';
  const [part, key] = isCall ? (['params', 'arguments'] as const) : (['result', 'structuredContent'] as const);
  const changed = hasNumber(message?.[part]?.[key]) && mayHoldExactNumber(json) && withTags(json);
  if (!changed) return message;
  try {
    message[part][key] = revived(JSON.parse(changed)[part][key]);
  } catch {
    // It is nested too deeply, and the guards will say so.
  }
  return message;
}

/** For a library that serialises by itself. Its text must then pass through `untagged`. */
export const tagged = <Value>(value: Value): Value => mapExactNumbers(value, (digits) => TAG + digits);

export const untagged = (json: string): string => json.replace(TAGGED, '$1');

export function stringify(value: object): string {
  try {
    return JSON.stringify(value);
  } catch {
    return untagged(JSON.stringify(value, (_key, inner) => (isExactNumber(inner) ? TAG + inner.digits : inner)));
  }
}

const WORTH_KEEPING = 64 * 1024;
const encoded = new WeakMap<object, Buffer>();

/** A result's JSON. A large one comes as bytes, which are kept for sending it: do not change it after this. */
export function serialiseResult(result: object): string | Buffer {
  const text = stringify(result);
  if (text.length <= WORTH_KEEPING) return text;
  const bytes = Buffer.from(text);
  encoded.set(result, bytes);
  return bytes;
}

export const keptResultOf = (message: Message): Buffer | undefined => encoded.get(message.result as object);
