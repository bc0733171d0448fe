import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import type { ToolDefinition } from '../../contract/calls.ts';
import { ErrorCode, type JsonObject, type Message } from '../../contract/rpc.ts';

export const said = (text: string) => ({ content: [{ type: 'text', text }] });

/** The one prompt and the one resource of each recorded server. */
export const PROMPT = 'sample';
export const resourceOf = (server: string): string => `proof:${server}`;

/** The last hop of every probe. It stands in for each outside server, notes what arrives, and does nothing. */
export class Recorder {
  /** The arguments of each call that arrived. */
  readonly calls: unknown[] = [];
  /** By server. It may be changed at any time. */
  tools = new Map<string, ToolDefinition[]>();
  reply: JsonObject = {};
  private readonly server = createServer(async (request, response) => {
    const message = request.method === 'POST' ? ((await json(request).catch(() => {})) as Message) : undefined;
    if (message?.id === undefined) return response.writeHead(message ? 202 : 405).end();
    const answer = { jsonrpc: '2.0', id: message.id, ...this.answer(request, message) };
    response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(answer));
  });

  /** Returns the address, which a server's name completes. */
  async listen(): Promise<string> {
    await once(this.server.listen(0, '127.0.0.1'), 'listening');
    return `http://127.0.0.1:${(this.server.address() as AddressInfo).port}/`;
  }

  close(): void {
    this.server.close().closeAllConnections();
  }

  private answer({ url = '' }: IncomingMessage, { method, params = {} }: Message): object {
    const serverInfo = { name: 'recorder', version: '1' };
    const capabilities = { tools: {}, prompts: {}, resources: {} };
    switch (method) {
      case 'initialize':
        return { result: { protocolVersion: params.protocolVersion, capabilities, serverInfo } };
      case 'tools/list':
        return { result: { tools: this.tools.get(url.slice(1)) ?? [] } };
      case 'prompts/list':
        return { result: { prompts: [{ name: PROMPT }] } };
      case 'resources/list':
        return { result: { resources: [{ name: 'sample', uri: resourceOf(url.slice(1)) }] } };
      case 'prompts/get':
      case 'resources/read':
      case 'tools/call':
        this.calls.push(params.arguments);
        return { result: this.reply };
      default:
        return { error: { code: ErrorCode.methodNotFound, message: `The recorder does not take ${method}.` } };
    }
  }
}
