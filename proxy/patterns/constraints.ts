/** Argument constraints: JSON Schema, with `required: true`, `email_domain`, and no way around a bound by type. */
import type { Ajv2020 } from 'ajv/dist/2020.js';
import { isObject, type JsonObject } from '../contract/rpc.ts';
import { compileRegex, loadAjv } from './engines.ts';

/** Says what is wrong with a value, which is `undefined` if the argument was left out. */
export type Constraint = (value: unknown) => string | undefined;

let engine: Ajv2020 | undefined;

function createEngine(): Ajv2020 {
  const { Ajv, addFormats } = loadAjv();
  const regExp = Object.assign((source: string) => compileRegex(source), { code: 'compileRegex' });
  const ajv = new Ajv({
    meta: false,
    validateSchema: false,
    strictTypes: false,
    strictTuples: false,
    code: { regExp },
  });
  addFormats(ajv);
  return ajv.addKeyword({
    keyword: 'email_domain',
    errors: false,
    error: { message: ({ schema }) => `must be an e-mail address at ${schema.join(' or ')}` },
    validate: (domains: string[], value: unknown) =>
      typeof value === 'string' && value.split(/[,;]/).every((address) => isAddressAt(domains, address.trim())),
  });
}

function isAddressAt(domains: string[], address: string): boolean {
  const host = /^(?:[^@<>\r\n]{0,128}<)?[\w.+'-]{1,64}@([\w.-]{1,253})>?$/.exec(address)?.[1]?.toLowerCase();
  return domains.some((domain) => `.${host}`.endsWith(`.${domain.toLowerCase().replace(/^@/, '')}`));
}

/** In JSON Schema, `maximum: 1` lets "99" through, since that is no number. Here a keyword implies its type. */
const IMPLIED_TYPES: [RegExp, string[]][] = [
  [/^(?:minimum|maximum|exclusiveM\w+|multipleOf)$/, ['number']],
  [/^pattern$/, ['string']],
  [/^(?:items|prefixItems|m..Items|contains)$/, ['array']],
  [/^properties$/, ['object']],
  [/^m..Length$/, ['string', 'array']],
];
const DATA = /^(?:const|enum|default|examples|dependentRequired)$/;
const BY_NAME = /^(?:properties|patternProperties|dependentSchemas|\$defs)$/;

const mapValues = (object: JsonObject, change: (value: unknown, key: string) => unknown) =>
  Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value, key)]));

function toJsonSchema(given: unknown): unknown {
  if (Array.isArray(given)) return given.map(toJsonSchema);
  if (!isObject(given)) return given;
  const { required, items, ...schema } = mapValues(given, (value, key) => {
    if (DATA.test(key)) return value;
    return BY_NAME.test(key) ? mapValues(value as JsonObject, toJsonSchema) : toJsonSchema(value);
  });
  const keywords = Object.keys(given);
  schema.type ??= IMPLIED_TYPES.find(([implies]) => keywords.some((keyword) => implies.test(keyword)))?.[1];
  schema.minItems ??= schema.minLength;
  schema.maxItems ??= schema.maxLength;
  if (items !== undefined) schema[Array.isArray(items) ? 'prefixItems' : 'items'] = items;
  const marked = Object.entries(given.properties ?? {}).filter(([, property]) => property.required === true);
  schema.required = [...(Array.isArray(required) ? required : []), ...marked.map(([name]) => name)];
  return schema;
}

const constraints = new WeakMap<JsonObject, Constraint>();

export function compileConstraint(given: JsonObject): Constraint {
  const known = constraints.get(given);
  if (known) return known;
  engine ??= createEngine();
  const validate = engine.compile(toJsonSchema(given) as JsonObject);
  const constraint: Constraint = (value) => {
    if (value === undefined) return given.required === true ? ' is required' : undefined;
    if (validate(value)) return undefined;
    const { instancePath = '', message, params = {} } = validate.errors?.at(-1) ?? {};
    const allowed = 'allowedValue' in params ? params.allowedValue : params.allowedValues;
    return `${instancePath.replaceAll('/', '.')} ${message}${allowed === undefined ? '' : `: ${JSON.stringify(allowed)}`}`;
  };
  constraints.set(given, constraint);
  return constraint;
}
