import manifest from '../../package.json' with { type: 'json' };
import { isObject, type JsonObject, type Peer } from '../contract/rpc.ts';

export const IMPLEMENTATION = { name: 'interlock', version: manifest.version };

/** The revisions that open with `initialize`, newest first. */
export const REVISIONS = ['2025-11-25', '2025-06-18', '2025-03-26', '2024-11-05'];

export interface ServerGreeting {
  capabilities?: JsonObject;
  instructions?: string;
}

export interface ClientGreeting {
  protocolVersion?: string;
  capabilities: JsonObject;
  clientInfo: object;
}

/** What a client says of itself, with the fields that SDK servers refuse to start without. */
export function clientInfoOf(given: unknown) {
  const { name, version, ...rest } = isObject(given) ? given : ({} as JsonObject);
  const text = (value: unknown, otherwise: string) => (typeof value === 'string' ? value : otherwise);
  return { ...rest, name: text(name, 'unnamed client'), version: text(version, '0') };
}

/** A server that has been greeted, in whichever revision. */
export type Channel = Pick<Peer, 'request' | 'notify'>;

/** Each listing method, with the key that holds its items, the field that names one, and the capability that offers it. */
export const LISTINGS = {
  'tools/list': { key: 'tools', id: 'name', capability: 'tools' },
  'prompts/list': { key: 'prompts', id: 'name', capability: 'prompts' },
  'resources/list': { key: 'resources', id: 'uri', capability: 'resources' },
  'resources/templates/list': { key: 'resourceTemplates', id: 'uriTemplate', capability: 'resources' },
} as const;
export type ListMethod = keyof typeof LISTINGS;

const MAX_PAGES = 1000;
const MAX_ITEMS = 100_000;

/** Every page of a listing. An item without a name is left out, and does not fail the rest. */
export async function listAll(channel: Channel, method: ListMethod, timeoutMs: number): Promise<JsonObject[]> {
  const { key, id } = LISTINGS[method];
  let items: JsonObject[] = [];
  let cursor: unknown;
  for (let page = 0; page < MAX_PAGES && items.length <= MAX_ITEMS; page++) {
    const result = await channel.request(method, cursor ? { cursor } : {}, { timeoutMs });
    if (!isObject(result)) throw new Error(`its answer to ${method} is not an object`);
    const listed = result[key];
    if (Array.isArray(listed))
      items = items.concat(listed.filter((item) => isObject(item) && typeof item[id] === 'string'));
    cursor = result.nextCursor;
    if (!cursor) return items;
  }
  throw new Error(`${method} goes on past ${MAX_PAGES} pages or ${MAX_ITEMS} items.`);
}
