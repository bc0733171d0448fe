/** Values that keep, and that break, a schema. They are the same on every run. */
import { sample, stringMatching } from 'fast-check';
import { isObject, type JsonObject } from '../../contract/rpc.ts';
import { compileRegex } from '../../patterns/engines.ts';

const MAX_DEPTH = 8;
const MAX_SIZE = 100_000;
const MAX_PATTERN = 1000;

const FORMATS = new Map<unknown, string>([
  ['email', 'sample@example.com'],
  ['date', '2020-01-01'],
  ['date-time', '2020-01-01T00:00:00Z'],
  ['uuid', '00000000-0000-4000-8000-000000000000'],
]);

export function textsMatching(source: string): string[] {
  if (source.length > MAX_PATTERN) return [];
  // The generator knows no flags or word boundaries, so each text is tried against the real pattern.
  const dialect = source.replace(/\(\?[a-zA-Z]+\)|\\./g, (token) => (/^\(|^\\[bAZz]/.test(token) ? '' : token));
  const plain = dialect.replace(/\(\?(?:P<\w+>|[a-zA-Z]+:)/g, '(?:').replace(/(?<!\\)([*+}])\?/g, '$1');
  try {
    const texts = sample(stringMatching(new RegExp(`^(?:${plain})$`), { size: 'xsmall' }), { seed: 1, numRuns: 20 });
    return texts.filter((text) => compileRegex(source).test(text)).sort((a, b) => a.length - b.length);
  } catch {
    return [];
  }
}

export const nameFitting = (glob: string): string =>
  glob
    .replace(/\{([^,}]*)[^}]*\}|\[(.)[^\]]*\]/g, '$1$2')
    .replace(/\*+/g, 'sample')
    .replaceAll('?', 'x');

const numberAt = (schema: JsonObject, ...keys: string[]) =>
  keys.map((key) => schema[key]).find((value) => typeof value === 'number');

const sized = (size: number) => Math.max(0, Math.min(size, MAX_SIZE));
const tupleOf = ({ prefixItems, items }: JsonObject) => [prefixItems, items].find(Array.isArray) ?? [];
const propertiesOf = ({ properties }: JsonObject) => (isObject(properties) ? properties : {});

function typeOf(schema: JsonObject): unknown {
  const has = (keyword: RegExp) => Object.keys(schema).some((key) => keyword.test(key));
  if (schema.type) return [schema.type].flat()[0];
  if (has(/imum$|^multipleOf$/)) return 'number';
  if (has(/tems$/)) return 'array';
  return has(/^properties$/) ? 'object' : 'string';
}

function numberWithin(schema: JsonObject): number {
  const [low, high] = [
    numberAt(schema, 'minimum', 'exclusiveMinimum'),
    numberAt(schema, 'maximum', 'exclusiveMaximum'),
  ];
  const step = numberAt(schema, 'multipleOf') ?? (typeOf(schema) === 'integer' ? 1 : undefined);
  const unit = step ?? 1;
  const middle =
    low === undefined
      ? Math.min(unit, (high ?? 2) / 2, high !== undefined && high <= 0 ? high - unit : unit)
      : (low + (high ?? low + 2 * unit)) / 2;
  return step ? Math.floor(middle / step) * step : middle;
}

export function valueWithin(given: unknown, depth = 0): unknown {
  const schema = isObject(given) && depth < MAX_DEPTH ? given : {};
  const inner = (nested: unknown) => valueWithin(nested, depth + 1);
  const choices = [schema.anyOf, schema.oneOf].find(Array.isArray);
  if ('const' in schema) return schema.const;
  if (Array.isArray(schema.enum)) return schema.enum[0];
  if (choices) return inner(choices[0]);
  if (Array.isArray(schema.email_domain)) return `sample@${String(schema.email_domain[0]).replace(/^@/, '')}`;
  if (typeof schema.pattern === 'string') return textsMatching(schema.pattern).at(-1) ?? 'sample';
  if (FORMATS.has(schema.format)) return FORMATS.get(schema.format);
  const least = numberAt(schema, 'minItems', 'minLength');
  switch (typeOf(schema)) {
    case 'number':
    case 'integer':
      return numberWithin(schema);
    case 'boolean':
      return false;
    case 'null':
      return null;
    case 'array': {
      const length = Math.min(tupleOf(schema).length || (least ?? 1), depth ? 4 : 1000);
      return Array.from({ length }, (_, at) => inner(tupleOf(schema)[at] ?? schema.items));
    }
    case 'object':
      return Object.fromEntries(Object.entries(propertiesOf(schema)).map(([key, nested]) => [key, inner(nested)]));
    default:
      return 'sample'.padEnd(sized(least ?? 0), '-').slice(0, numberAt(schema, 'maxLength'));
  }
}

/** For each keyword that it knows, what is wrong and a value that is wrong in that way. */
export function breachesOf(schema: unknown, good: unknown): [how: string, value: unknown][] {
  if (!isObject(schema)) return [];
  const resized = (size: number) => (Array.isArray(good) ? Array(sized(size)).fill(good[0]) : '-'.repeat(sized(size)));
  const past = (bound: number, way: number) => bound + way * Math.max(1, Math.abs(bound));
  const other = typeof good === 'number' ? 987_654_321 : 'something-else';
  const ways: Record<string, (limit: never) => unknown> = {
    maximum: (limit) => past(limit, 1),
    minimum: (limit) => past(limit, -1),
    exclusiveMaximum: (limit) => limit,
    exclusiveMinimum: (limit) => limit,
    multipleOf: (step) => Number(good) + step / 2,
    const: () => other,
    enum: () => other,
    type: (types: string[]) => (types.includes('string') ? (types.includes('object') ? undefined : {}) : 'text'),
    pattern: (source) => ['!', '', 'x', '0'].find((text) => !compileRegex(source).test(text)),
    format: (name) => (FORMATS.has(name) || name === 'uri' ? 'not one' : undefined),
    email_domain: () => 'sample@outside.invalid',
    maxLength: (limit: number) => (limit < MAX_SIZE ? resized(limit + 1) : undefined),
    maxItems: (limit: number) => (limit < MAX_SIZE ? resized(limit + 1) : undefined),
    minLength: (limit) => (limit > 0 ? resized(limit - 1) : undefined),
    minItems: (limit) => (limit > 0 ? resized(limit - 1) : undefined),
  };
  const own = Object.entries(ways).flatMap(([keyword, way]): [string, unknown][] => {
    const value = keyword in schema ? way(schema[keyword] as never) : undefined;
    return value === undefined ? [] : [[`breaks ${keyword}`, value]];
  });
  if (typeof schema.maximum === 'number' && !schema.type)
    own.push(['breaks maximum as text', `${past(schema.maximum, 1)}`]);
  const within = (key: string | number, nested: unknown, put: (value: unknown) => unknown) =>
    breachesOf(nested, (good as JsonObject)[key]).map(([how, value]): [string, unknown] => [
      `${how} at ${key}`,
      put(value),
    ]);
  if (Array.isArray(good)) {
    const schemas = tupleOf(schema).length ? tupleOf(schema) : [schema.items];
    own.push(
      ...schemas.slice(0, good.length).flatMap((nested, at) => within(at, nested, (value) => good.with(at, value))),
    );
  } else if (isObject(good)) {
    const properties = Object.entries(propertiesOf(schema));
    own.push(...properties.flatMap(([key, nested]) => within(key, nested, (value) => ({ ...good, [key]: value }))));
  }
  return own;
}
