import type { Server } from '@modelcontextprotocol/sdk/server/index.js';
import {
  ErrorCode,
  ListResourcesRequestSchema,
  ListResourceTemplatesRequestSchema,
  McpError,
  ReadResourceRequestSchema,
  SubscribeRequestSchema,
  UnsubscribeRequestSchema,
} from '@modelcontextprotocol/sdk/types.js';
import { Refusal } from '../contract/refusal.ts';
import type { Device } from './device.ts';

const RESOURCE_NOT_FOUND = -32002;
const mimeType = 'application/json';

/** Returns a function that ends every subscription. */
export function serveResources(server: Server, resources: Device['resources']): () => void {
  const listed = Object.entries(resources).map(([uri, { name, description }]) => ({
    uri,
    name,
    description,
    mimeType,
  }));
  const templates = listed.filter(({ uri }) => uri.includes('{'));
  const find = (uri: string) => {
    const stemOf = (template: string) => template.slice(0, template.indexOf('{'));
    const key = Object.hasOwn(resources, uri) ? uri : templates.find((each) => uri.startsWith(stemOf(each.uri)))?.uri;
    const resource = key && resources[key];
    if (!resource) throw new McpError(RESOURCE_NOT_FOUND, `There is no ${uri} here.`);
    return { resource, id: uri.slice(stemOf(key).length) };
  };

  server.setRequestHandler(ListResourcesRequestSchema, () => ({
    resources: listed.filter((each) => !templates.includes(each)),
  }));
  server.setRequestHandler(ListResourceTemplatesRequestSchema, () => ({
    resourceTemplates: templates.map(({ uri, ...rest }) => ({ uriTemplate: uri, ...rest })),
  }));
  server.setRequestHandler(ReadResourceRequestSchema, async ({ params: { uri } }) => {
    const { resource, id } = find(uri);
    const value = await resource.read(id).catch((error) => {
      throw error instanceof Refusal && error.code === 'not_found'
        ? new McpError(RESOURCE_NOT_FOUND, error.message)
        : error;
    });
    return { contents: [{ uri, mimeType, text: JSON.stringify(value) }] };
  });

  const subscriptions = new Map<string, Promise<() => void>>();
  const unsubscribe = (uri: string) => {
    subscriptions.get(uri)?.then(
      (end) => end(),
      () => {},
    );
    subscriptions.delete(uri);
    return {};
  };
  server.setRequestHandler(SubscribeRequestSchema, async ({ params: { uri } }) => {
    const { watch } = find(uri).resource;
    if (!watch) throw new McpError(ErrorCode.InvalidParams, `${uri} cannot be subscribed to.`);
    unsubscribe(uri);
    subscriptions.set(
      uri,
      watch(() => void server.sendResourceUpdated({ uri }).catch(() => {})),
    );
    await subscriptions.get(uri);
    return {};
  });
  server.setRequestHandler(UnsubscribeRequestSchema, ({ params: { uri } }) => unsubscribe(uri));
  return () => [...subscriptions.keys()].map(unsubscribe);
}
