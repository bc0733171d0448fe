/** Reaches every string of a JSON value. */
import type { JsonObject } from '../contract/rpc.ts';
import { isExactNumber, otherNeighbour } from './numbers.ts';

export const MAX_DEPTH = 256;

export class TooDeep extends Error {
  constructor() {
    super(`it is nested more than ${MAX_DEPTH} levels deep`);
  }
}

export interface Visitor {
  /** `key` is the nearest key above the string, and `holder` the object that has that key. */
  text(text: string, key: string, holder?: JsonObject): string;
  key?(key: string): string;
  /** An `ExactNumber` comes as its digits, and stays as it is if they are returned. */
  number?(value: number | string, key: string, holder?: JsonObject): number | string;
  /** Replaces each `ExactNumber`, which `number` then does not see. */
  exact?(digits: string): number | string;
  /** Stands in for whatever lies past the nesting limit. Without it, the walk throws. */
  tooDeep?: string;
}

/** Copies only what changes, so an untouched value comes back as the same object. */
export const mapStrings = <Value>(value: Value, visitor: Visitor): Value =>
  walk(value, visitor, '', undefined, 0) as Value;

export const mapExactNumbers = <Value>(value: Value, exact: Visitor['exact']): Value =>
  mapStrings(value, { text: (text) => text, exact });

/** With exact numbers as doubles, which is how a config's numbers and a schema's are read. */
export const rounded = <Value>(value: Value): Value => mapExactNumbers(value, Number);

/** The value with its exact numbers rounded each way. A bound that holds for both holds for the numbers themselves. */
export const roundings = <Value>(value: Value): Value[] => [
  ...new Set([rounded(value), mapExactNumbers(value, otherNeighbour)]),
];

function walk(value: unknown, visitor: Visitor, key: string, holder: JsonObject | undefined, depth: number): unknown {
  if (typeof value === 'string') return visitor.text(value, key, holder);
  if (typeof value === 'number') return visitor.number?.(value, key, holder) ?? value;
  if (typeof value !== 'object' || value === null || ArrayBuffer.isView(value)) return value;
  if (isExactNumber(value)) {
    if (visitor.exact) return visitor.exact(value.digits);
    const seen = visitor.number?.(value.digits, key, holder) ?? value.digits;
    return seen === value.digits ? value : seen;
  }
  if (depth >= MAX_DEPTH) {
    if (visitor.tooDeep === undefined) throw new TooDeep();
    return visitor.tooDeep;
  }
  if (Array.isArray(value)) {
    let copy: unknown[] | undefined;
    for (let index = 0; index < value.length; index++) {
      const item = walk(value[index], visitor, key, holder, depth + 1);
      if (Object.is(item, value[index])) continue;
      copy ??= value.slice();
      copy[index] = item;
    }
    return copy ?? value;
  }
  const object = value as JsonObject;
  const names = Object.keys(object);
  let entries: [string, unknown][] | undefined;
  for (let index = 0; index < names.length; index++) {
    const name = names[index] as string;
    const newName = visitor.key?.(name) ?? name;
    const item = walk(object[name], visitor, name, object, depth + 1);
    if (newName === name && Object.is(item, object[name])) continue;
    entries ??= Object.entries(object);
    // Two keys may be rewritten alike, and neither value may be lost.
    entries[index] = [newName === name ? name : `${newName}#${index}`, item];
  }
  return entries ? Object.fromEntries(entries) : object;
}

/** The lower-case words of an identifier or a sentence. */
export const wordsOf = (text: string): string[] =>
  text
    .replace(/([a-z\d])(?=[A-Z])|([A-Z])(?=[A-Z][a-z]{2})/g, '$1$2 ')
    .toLowerCase()
    .match(/[a-z\d]+/g) ?? [];

export const wordSet = (words: string): ReadonlySet<string> => new Set(words.trim().split(/\s+/));

const MAX_REMEMBERED = 4096;
const MAX_REMEMBERED_LENGTH = 64;

/** For functions of short strings that keep coming back, such as keys. */
export function remembering<Answer>(compute: (text: string) => Answer): (text: string) => Answer {
  const answers = new Map<string, Answer>();
  return (text) => {
    if (text.length > MAX_REMEMBERED_LENGTH) return compute(text);
    let answer = answers.get(text);
    if (answer === undefined) {
      if (answers.size >= MAX_REMEMBERED) answers.clear();
      answer = compute(text);
      answers.set(text, answer);
    }
    return answer;
  };
}
