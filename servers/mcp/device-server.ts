import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import {
  CallToolRequestSchema,
  type CallToolResult,
  ErrorCode,
  GetPromptRequestSchema,
  ListPromptsRequestSchema,
  ListToolsRequestSchema,
  McpError,
} from '@modelcontextprotocol/sdk/types.js';
import { z } from 'zod';
import manifest from '../../package.json' with { type: 'json' };
import { CellError } from '../contract/refusal.ts';
import { confirm } from './confirm.ts';
import type { Device, DeviceTool } from './device.ts';
import { serveResources } from './resources.ts';
import { listedSchema, validated } from './schema.ts';

const PreviewRequest = z.object({
  method: z.literal('interlock/preview'),
  params: z.object({ name: z.string(), arguments: z.looseObject({}) }),
});

/** What went wrong without the advice to a model, for a client to show to a person. */
const withFact = (fact?: string) => fact && { _meta: { 'interlock/fact': fact } };

const refused = (error: unknown): CallToolResult => ({
  content: [{ type: 'text', text: (error as Error).message }],
  isError: true,
  ...withFact(error instanceof CellError && error.advice ? error.fact : undefined),
});

function lookUp<Value>(table: Record<string, Value>, key: string): Value {
  if (!Object.hasOwn(table, key)) throw new McpError(ErrorCode.InvalidParams, `There is no ${key} here.`);
  return table[key] as Value;
}

/** Given `structuredContent`, Codex and Claude Code show the model nothing else, so a result with an image has none. */
function answered({ image, fact, ...result }: Awaited<ReturnType<DeviceTool['run']>>): CallToolResult {
  const text = JSON.stringify(result);
  if (image)
    return {
      content: [
        { type: 'text', text },
        { type: 'image', mimeType: 'image/jpeg', data: image },
      ],
    };
  return { content: [{ type: 'text', text }], structuredContent: JSON.parse(text), ...withFact(fact) };
}

/**
 * An MCP server for one client. Behind the proxy it runs only what the proxy had it preview.
 * `alone`, it previews for itself and heeds no `interlock/*` key.
 */
export function deviceServer(
  { name, instructions, tools, resources, prompts = {}, closed }: Device,
  alone = false,
): Server {
  const server = new Server(
    { name, version: manifest.version },
    { capabilities: { tools: { listChanged: true }, resources: { subscribe: true }, prompts: {} }, instructions },
  );

  server.setRequestHandler(ListToolsRequestSchema, () => ({
    tools: Object.entries(tools()).map(([name, tool]) => ({
      name,
      description: tool.description,
      inputSchema: listedSchema(tool),
      annotations: { readOnlyHint: Boolean(tool.reads), openWorldHint: false },
      ...(tool.preview && !alone && { _meta: { 'interlock/preview': true } }),
    })),
  }));
  server.setRequestHandler(CallToolRequestSchema, async ({ params }, call) => {
    const called = lookUp(tools(), params.name);
    try {
      const input = validated(called, params.arguments);
      const preview = alone ? await called.preview?.(input) : undefined;
      if (preview?.risk === 'high' || preview?.gate) await confirm(server, preview, call);
      if (called.preview) call.signal.throwIfAborted();
      const digest = String(alone ? preview?.digest : params._meta?.['interlock/digest']);
      const client = server.getClientVersion()?.name ?? 'a client';
      return answered(await called.run(input, { digest, client, signal: call.signal }));
    } catch (error) {
      return refused(error);
    }
  });
  if (!alone) {
    server.setRequestHandler(PreviewRequest, async ({ params }) => {
      const called = lookUp(tools(), params.name);
      try {
        return { ...(await called.preview?.(validated(called, params.arguments))) };
      } catch (error) {
        return { refusal: refused(error) };
      }
    });
  }

  const unsubscribeAll = serveResources(server, resources);
  server.onclose = () => {
    unsubscribeAll();
    closed?.();
  };

  server.setRequestHandler(ListPromptsRequestSchema, () => ({
    prompts: Object.entries(prompts).map(([name, { text: _text, ...prompt }]) => ({ name, ...prompt })),
  }));
  server.setRequestHandler(GetPromptRequestSchema, ({ params }) => ({
    messages: [
      { role: 'user', content: { type: 'text', text: lookUp(prompts, params.name).text(params.arguments ?? {}) } },
    ],
  }));
  return server;
}
