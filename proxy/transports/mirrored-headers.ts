import { isObject, type JsonObject } from '../contract/rpc.ts';
import { isExactNumber } from '../guard/numbers.ts';

const SENTINEL = /^=\?base64\?(.*)\?=$/;
const PLAIN = /^[!-~]([ -~]*[!-~])?$/;
const TOKEN = /^[\w!#$%&'*+.^`|~-]+$/;

const encoded = (value: string) =>
  PLAIN.test(value) && !SENTINEL.test(value) ? value : `=?base64?${Buffer.from(value).toString('base64')}?=`;

export const decodedHeader = (value: string): string =>
  value.replace(SENTINEL, (_, base64) => Buffer.from(base64, 'base64').toString());

/** A stateless HTTP server can mark arguments with `x-mcp-header`, and then expects them as headers too. */
export class MirroredHeaders {
  private readonly schemas = new Map<unknown, unknown>();

  learn(tools: unknown[]): void {
    for (const tool of tools.filter(isObject)) this.schemas.set(tool.name, tool.inputSchema);
  }

  for(call: JsonObject = {}): Record<string, string> {
    return Object.fromEntries(marked(this.schemas.get(call.name), call.arguments));
  }
}

function marked(schema: unknown, value: unknown): [string, string][] {
  if (!isObject(schema) || value === undefined || value === null) return [];
  if (isExactNumber(value)) return marked(schema, value.digits);
  const name = schema['x-mcp-header'];
  if (!isObject(value))
    return typeof name === 'string' && TOKEN.test(name) ? [[`Mcp-Param-${name}`, encoded(String(value))]] : [];
  return Object.entries(isObject(schema.properties) ? schema.properties : {}).flatMap(([key, inner]) =>
    marked(inner, value[key]),
  );
}
