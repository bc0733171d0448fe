/** Tells a definition that is only written differently from one that has changed. When in doubt, it has changed. */
import type { ToolDefinition } from '../contract/calls.ts';
import { stableJson } from '../contract/canonical.ts';
import { isObject, type JsonObject } from '../contract/rpc.ts';
import { fingerprint, type Version } from './fingerprint.ts';

const MAX_DEPTH = 64;
/** Keywords that hold a schema or a list of them, and those that hold schemas by name. Any other holds data. */
const SCHEMAS = new Set([
  ...['items', 'prefixItems', 'additionalItems', 'unevaluatedItems', 'contains'],
  ...['additionalProperties', 'unevaluatedProperties', 'propertyNames'],
  ...['allOf', 'anyOf', 'oneOf', 'not', 'if', 'then', 'else'],
]);
const NAMED_SCHEMAS = new Set(['properties', 'patternProperties', 'dependentSchemas', '$defs', 'definitions']);
/** With these values, a keyword says what its absence says. */
const DEFAULTS = new Map(
  Object.entries({
    required: '[]',
    properties: '{}',
    patternProperties: '{}',
    $defs: '{}',
    definitions: '{}',
    minLength: '0',
    minItems: '0',
    minProperties: '0',
    uniqueItems: 'false',
  }),
);

const sorted = (items: unknown[]) =>
  items
    .map((item) => [stableJson(item), item] as const)
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([, item]) => item);

function normalSchema(schema: unknown, depth: number): unknown {
  if (depth > MAX_DEPTH) return schema;
  const inner = (one: unknown) => normalSchema(one, depth + 1);
  if (Array.isArray(schema)) return schema.map(inner);
  if (!isObject(schema)) return schema;
  // Keywords such as `enumNames` label an enum's values by position.
  const labelsEnum = Object.keys(schema).some((key) => key !== 'enum' && /enum/i.test(key));
  const normal = (key: string, value: unknown) => {
    if (SCHEMAS.has(key)) return inner(value);
    if (NAMED_SCHEMAS.has(key) && isObject(value))
      return Object.fromEntries(Object.entries(value).map(([name, one]) => [name, inner(one)]));
    if (!Array.isArray(value)) return value;
    if (key === 'type' && value.length === 1 && typeof value[0] === 'string') return value[0];
    return key === 'type' || key === 'required' || (key === 'enum' && !labelsEnum) ? sorted(value) : value;
  };
  return Object.fromEntries(
    Object.entries(schema)
      .filter(([key, value]) => !DEFAULTS.has(key) || DEFAULTS.get(key) !== JSON.stringify(value))
      .map(([key, value]) => [key, normal(key, value)]),
  );
}

/** The definition with its schemas in a normal form. */
export const normalised = <Definition extends JsonObject>(definition: Definition): Definition => ({
  ...definition,
  inputSchema: normalSchema(definition.inputSchema, 0),
  outputSchema: normalSchema(definition.outputSchema, 0),
});

const meanings = new WeakMap<ToolDefinition, string>();

/** A stored definition whose secrets were removed cannot show that they are unchanged, so it equals only itself. */
function meaningOf({ definition, fingerprint: offered }: Version): string {
  let meaning = meanings.get(definition);
  if (meaning === undefined) {
    meaning = fingerprint(definition) === offered ? `normal ${fingerprint(normalised(definition))}` : offered;
    meanings.set(definition, meaning);
  }
  return meaning;
}

export const meanTheSame = (a: Version, b: Version): boolean =>
  a.fingerprint === b.fingerprint || meaningOf(a) === meaningOf(b);
