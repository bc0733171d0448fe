/** Reads a config as people type it: quoted numbers, other letter case, empty sections, one value for a list. */
import { closest, distance } from 'fastest-levenshtein';
import type { core } from 'zod';
import { isObject, type JsonObject } from '../contract/rpc.ts';

export interface Problem {
  path: PropertyKey[];
  message: string;
}

type Schema = core.$ZodType;
type Definition = core.$ZodTypes['_zod']['def'];

const BOOLEANS: Record<string, boolean> = { true: true, yes: true, on: true, false: false, no: false, off: false };
const NUMBER = /^\s*[+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?\s*$/i;
const SECTIONS = ['object', 'record', 'array'];

/** What a schema takes, under its defaults and transforms. */
function definitionOf(schema: Schema): Definition {
  const { def } = (schema as core.$ZodTypes)._zod;
  if ('innerType' in def) return definitionOf(def.innerType);
  if (def.type === 'lazy') return definitionOf((schema as core.$ZodLazy)._zod.innerType);
  if (def.type === 'pipe') return definitionOf(def.in._zod.def.type === 'transform' ? def.out : def.in);
  return def;
}

export function suggestion(given: string, known: string[]): string {
  const nearest = closest(
    given.toLowerCase(),
    known.map((one) => one.toLowerCase()),
  );
  const meant = known.find((one) => one.toLowerCase() === nearest);
  const isNear =
    given &&
    meant &&
    (distance(given.toLowerCase(), nearest) <= Math.max(2, given.length / 3) || nearest.startsWith(given));
  return isNear ? `Did you mean "${meant}"?` : `Use one of: ${known.join(', ')}.`;
}

/** A section is no word, whatever keys it has. */
export const wordOf = (value: unknown): string => (typeof value === 'object' ? '' : String(value));

const spelling = (given: string, known: unknown[]) =>
  known.find((one) => one === given) ?? known.find((one) => String(one).toLowerCase() === given.trim().toLowerCase());

/** The option that has the value's shape. */
function optionFor(options: readonly Schema[], value: unknown): Schema | undefined {
  const shapeOf = (option: Schema): string => {
    const { type } = definitionOf(option);
    return { record: 'object', tuple: 'array', enum: 'string' }[type as string] ?? type;
  };
  const shape = Array.isArray(value) ? 'array' : typeof value;
  const alike = options.filter((option) => shapeOf(option) === shape);
  if (alike.length > 1) return alike.find((option) => isTaggedAs(option, value));
  return alike[0] ?? (shape === 'object' ? undefined : options.find((option) => !SECTIONS.includes(shapeOf(option))));
}

function isTaggedAs(option: Schema, value: unknown): boolean {
  const tags = Object.entries(option._zod.propValues ?? {});
  return isObject(value) && tags.some(([key, values]) => spelling(wordOf(value[key]), [...values]) !== undefined);
}

/** Returns the value as the schema wants it. Unknown and empty keys are left out, and added to `problems`. */
export function tidy(schema: Schema, value: unknown, problems: Problem[], path: PropertyKey[] = []): unknown {
  const def = definitionOf(schema);
  const inner = (child: Schema | null | undefined, item: unknown, key: PropertyKey) =>
    child ? tidy(child, item, problems, [...path, key]) : item;
  if (value === null && def.type !== 'unknown') {
    problems.push({ path, message: 'has no value. Give it one, or remove it' });
    return value;
  }
  switch (def.type) {
    case 'object':
      return isObject(value) ? tidyObject(def, value, problems, path) : value;
    case 'record':
      if (!isObject(value)) return value;
      // The validator would drop it, and with it a protection.
      if (Object.hasOwn(value, '__proto__'))
        problems.push({ path: [...path, '__proto__'], message: 'cannot be a name' });
      return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, inner(def.valueType, item, key)]));
    case 'array':
      return (Array.isArray(value) ? value : [value]).map((item, index) => inner(def.element, item, index));
    case 'tuple':
      return Array.isArray(value)
        ? value.map((item, index) => inner(def.items[index] ?? def.rest, item, index))
        : value;
    case 'union': {
      const option = optionFor(def.options, value);
      return option ? tidy(option, value, problems, path) : value;
    }
    case 'string':
      return typeof value === 'number' || typeof value === 'boolean' ? String(value) : value;
    case 'number':
      return typeof value === 'string' && NUMBER.test(value) ? Number(value) : value;
    case 'boolean':
      return BOOLEANS[spelling(wordOf(value), Object.keys(BOOLEANS)) as string] ?? value;
    case 'enum':
    case 'literal':
      return typeof value === 'string'
        ? (spelling(value, 'values' in def ? def.values : Object.values(def.entries)) ?? value)
        : value;
    default:
      return value;
  }
}

function tidyObject(
  { shape, catchall }: core.$ZodObjectDef,
  value: JsonObject,
  problems: Problem[],
  path: PropertyKey[],
) {
  const known = Object.keys(shape);
  const tidied = new Map<string, unknown>();
  for (const [given, item] of Object.entries(value)) {
    const key = spelling(given, known) as string | undefined;
    const schema = key === undefined ? undefined : shape[key];
    const complain = (message: string) => problems.push({ path: [...path, given], message });
    if (key === undefined || !schema) {
      if (catchall?._zod.def.type === 'never') complain(`unknown key. ${suggestion(given, known)}`);
      else tidied.set(given, item);
    } else if (tidied.has(key)) {
      complain(`"${key}" is given twice. Keep one`);
    } else if (item !== null || !SECTIONS.includes(definitionOf(schema).type)) {
      tidied.set(key, tidy(schema, item, problems, [...path, key]));
    }
  }
  return Object.fromEntries(tidied);
}
