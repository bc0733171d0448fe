/** A client rejects a whole listing for one malformed item, so each is checked before it joins other servers' items. */
import { z } from 'zod';
import { isObject, type JsonObject } from '../contract/rpc.ts';
import type { ListMethod } from '../revisions/protocol.ts';

const text = z.string().optional();
const flag = z.boolean().optional();
const table = z.record(z.string(), z.unknown());

const named = z.object({
  name: z.string(),
  title: text,
  description: text,
  icons: z
    .array(
      z.object({
        src: z.string(),
        mimeType: text,
        sizes: z.array(z.string()).optional(),
        theme: z.enum(['light', 'dark']).optional(),
      }),
    )
    .optional(),
  _meta: table.optional(),
});

const objectSchema = z.object({
  $schema: text,
  type: z.literal('object'),
  properties: z.record(z.string(), table).optional(),
  required: z.array(z.string()).optional(),
});

const resource = named.extend({
  mimeType: text,
  size: z.number().optional(),
  annotations: z
    .object({
      audience: z.array(z.enum(['user', 'assistant'])).optional(),
      priority: z.number().min(0).max(1).optional(),
      lastModified: z.iso.datetime({ offset: true }).optional(),
    })
    .optional(),
});

const SHAPES: Record<ListMethod, z.ZodType> = {
  'tools/list': named.extend({
    inputSchema: objectSchema,
    outputSchema: objectSchema.optional(),
    annotations: z
      .object({ title: text, readOnlyHint: flag, destructiveHint: flag, idempotentHint: flag, openWorldHint: flag })
      .optional(),
    execution: z.object({ taskSupport: z.enum(['required', 'optional', 'forbidden']).optional() }).optional(),
  }),
  'prompts/list': named.extend({
    arguments: z.array(z.object({ name: z.string(), description: text, required: flag })).optional(),
  }),
  'resources/list': resource,
  'resources/templates/list': resource,
};

/** What clients would reject in an item of a listing. */
export function flawIn(method: ListMethod, item: JsonObject): string | undefined {
  const [issue] = SHAPES[method].safeParse(item, { jitless: true }).error?.issues ?? [];
  if (issue) return `${issue.path.join('.')}: ${issue.message}`;
  const keyword = method === 'tools/list' && item.outputSchema && badKeywordIn(item.outputSchema, item.outputSchema);
  return keyword ? `outputSchema: its "${keyword}" is not valid JSON Schema` : undefined;
}

const TYPES: unknown[] = ['string', 'number', 'integer', 'boolean', 'array', 'object', 'null'];
const ONE_SCHEMA = /^(?:not|if|then|else|contains|propertyNames|additional(?:Properties|Items))$/;
const SCHEMA_LIST = /^(?:allOf|anyOf|oneOf|prefixItems)$/;
const SCHEMA_TABLE = /^(?:properties|patternProperties|definitions|\$defs)$/;
const BOUND = /^(?:m(?:in|ax)(?:imum|Length|Items|Properties)|exclusiveM(?:in|ax)imum|multipleOf)$/;

/** Clients compile each output schema as they list. A full compiler would be too slow for the host's thread. */
function badKeywordIn(schema: unknown, root: unknown): string | undefined {
  if (!isObject(schema)) return undefined;
  for (const [keyword, value] of Object.entries(schema)) {
    const inner = subschemasOf(keyword, value);
    const areSchemas = inner?.every((one) => isObject(one) || typeof one === 'boolean');
    if (!areSchemas || !isValid(keyword, value, schema, root)) return keyword;
    const deeper = inner?.map((one) => badKeywordIn(one, root)).find(Boolean);
    if (deeper) return deeper;
  }
  return undefined;
}

/** Nothing if the value has the wrong shape to hold them. */
function subschemasOf(keyword: string, value: unknown): unknown[] | undefined {
  if (keyword === 'items') return [value].flat();
  if (SCHEMA_LIST.test(keyword)) return Array.isArray(value) ? value : undefined;
  if (SCHEMA_TABLE.test(keyword)) return isObject(value) ? Object.values(value) : undefined;
  return ONE_SCHEMA.test(keyword) ? [value] : [];
}

function isValid(keyword: string, value: unknown, schema: JsonObject, root: unknown): boolean {
  switch (keyword) {
    case 'type':
      return [value].flat().every((type) => TYPES.includes(type));
    case 'enum':
      return Array.isArray(value) && value.length > 0;
    case 'required':
      return Array.isArray(value);
    case 'format':
    case '$id':
      return typeof value === 'string';
    case 'uniqueItems':
      return typeof value === 'boolean';
    case 'nullable':
      return typeof value === 'boolean' && schema.type !== undefined;
    case 'id':
      return false;
    case 'pattern':
      return isPattern(value);
    case 'patternProperties':
      return Object.keys(value as JsonObject).every(isPattern);
    case '$ref':
      return typeof value === 'string' && resolves(value, root);
    default:
      return !BOUND.test(keyword) || typeof value === 'number';
  }
}

function isPattern(source: unknown): boolean {
  try {
    return typeof source === 'string' && Boolean(new RegExp(source, 'u'));
  } catch {
    return false;
  }
}

/** No client fetches a schema, so a reference must lead into this one. */
function resolves(reference: string, root: unknown): boolean {
  const [start, ...keys] = reference.split('/');
  if (start !== '#') {
    const names = [
      `"$id":${JSON.stringify(reference.split('#')[0] || reference)}`,
      `"$anchor":"${reference.slice(1)}"`,
    ];
    return names.some((name) => JSON.stringify(root).includes(name));
  }
  const unescaped = keys.map((key) => decodeURIComponent(key).replaceAll('~1', '/').replaceAll('~0', '~'));
  return unescaped.reduce((at, key) => (at as JsonObject | undefined)?.[key], root) !== undefined;
}
