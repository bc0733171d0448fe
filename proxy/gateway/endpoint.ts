import { randomUUID } from 'node:crypto';
import type { IncomingMessage, ServerResponse } from 'node:http';
import readBody from 'raw-body';
import { ErrorCode, isObject, isRequestId, type JsonObject, type Message } from '../contract/rpc.ts';
import { mapStrings, TooDeep } from '../guard/strings.ts';
import { REVISIONS } from '../revisions/protocol.ts';
import { isStateless, Meta, metaOf, StatelessError } from '../revisions/stateless.ts';
import { parseMessage } from '../transports/json.ts';
import { MAX_MESSAGE_BYTES } from '../transports/lines.ts';
import { decodedHeader } from '../transports/mirrored-headers.ts';
import { type GatewayConnection, type HttpClient, SessionConnection, StatelessConnection } from './connections.ts';
import { HttpError, sendJson } from './reply.ts';

/** Each connection runs its own servers, and many clients leave without saying so. */
const MAX_CONNECTIONS = 128;
const IDLE_MS = 30 * 60_000;
const NAMED = new Set(['tools/call', 'prompts/get', 'resources/read']);

export type Accept = (client: HttpClient, subject: string | undefined) => void;

interface Held {
  connection: GatewayConnection;
  subject?: string;
  openRequests: number;
  idle: NodeJS.Timeout;
}

/** `/mcp`, in both revisions. A connection belongs to the subject that opened it. */
export class GatewayEndpoint {
  /** The least recently used first. */
  private readonly held = new Map<string, Held>();

  constructor(private readonly accept: Accept) {}

  async serve(request: IncomingMessage, response: ServerResponse, subject: string | undefined): Promise<void> {
    if (request.method === 'POST') return this.post(request, response, await messageIn(request), subject);
    if (!request.headers['mcp-session-id'] || (request.method !== 'GET' && request.method !== 'DELETE')) {
      throw new HttpError(405, 'Send a POST.', { Allow: 'GET, POST, DELETE' });
    }
    const [id, session] = this.sessionOf(request, subject);
    this.use(id, response);
    if (request.method === 'GET') return session.listen(response);
    this.drop(id);
    response.writeHead(200).end();
  }

  close(): void {
    for (const key of this.held.keys()) this.drop(key);
  }

  private post(
    request: IncomingMessage,
    response: ServerResponse,
    message: Message,
    subject: string | undefined,
  ): void {
    let key: string;
    if (isStateless(message)) {
      const mismatch = headerMismatch(request, message);
      if (mismatch) {
        sendJson(response, 400, {
          jsonrpc: '2.0',
          id: message.id,
          error: { code: StatelessError.headerMismatch, message: mismatch },
        });
        return;
      }
      const meta = metaOf(message.params);
      key = JSON.stringify([subject, meta[Meta.clientInfo], meta[Meta.capabilities]]);
      if (!this.held.has(key)) this.open(key, new StatelessConnection(), subject);
    } else if (message.method === 'initialize') {
      key = randomUUID();
      this.open(key, new SessionConnection(), subject);
      response.setHeader('Mcp-Session-Id', key);
    } else {
      [key] = this.sessionOf(request, subject);
    }
    this.use(key, response).post(message, response);
  }

  private sessionOf({ headers }: IncomingMessage, subject: string | undefined): [string, SessionConnection] {
    const id = headers['mcp-session-id'];
    const revision = headers['mcp-protocol-version'];
    if (typeof id !== 'string') throw new HttpError(400, 'Send initialize first, and then its Mcp-Session-Id.');
    if (revision && !REVISIONS.includes(`${revision}`)) throw new HttpError(400, 'Unsupported MCP-Protocol-Version.');
    const held = this.held.get(id);
    // Another subject learns nothing about the session.
    if (!(held?.connection instanceof SessionConnection) || held.subject !== subject)
      throw new HttpError(404, 'There is no such session.');
    return [id, held.connection];
  }

  private open(key: string, connection: GatewayConnection, subject: string | undefined): void {
    if (this.held.size >= MAX_CONNECTIONS) {
      // Only a subject's own connections make room for it.
      const [oldest] = [...this.held].find(([, held]) => held.openRequests === 0 && held.subject === subject) ?? [];
      if (oldest === undefined)
        throw new HttpError(503, `${MAX_CONNECTIONS} clients are connected already.`, { 'Retry-After': '30' });
      this.drop(oldest);
    }
    const idle = setTimeout(() => held.openRequests === 0 && this.drop(key), IDLE_MS).unref();
    const held: Held = { connection, subject, openRequests: 0, idle };
    this.held.set(key, held);
    connection.transport.close = () => this.held.get(key) === held && this.drop(key);
    this.accept(connection.transport, subject);
  }

  private use(key: string, response: ServerResponse): GatewayConnection {
    const held = this.held.get(key) as Held;
    this.held.delete(key);
    this.held.set(key, held);
    held.openRequests++;
    response.on('close', () => {
      held.openRequests--;
      if (this.held.get(key) === held) held.idle.refresh();
    });
    return held.connection;
  }

  private drop(key: string): void {
    const held = this.held.get(key);
    this.held.delete(key);
    clearTimeout(held?.idle);
    held?.connection.close();
  }
}

async function messageIn(request: IncomingMessage): Promise<Message> {
  // A web page can send other types without asking first.
  if (!/^application\/json\s*(;|$)/i.test(request.headers['content-type'] ?? ''))
    throw new HttpError(415, 'Send application/json.');
  const body = await readBody(request, { limit: MAX_MESSAGE_BYTES, length: request.headers['content-length'] }).catch(
    (error) => {
      throw new HttpError(error.status ?? 400, error.message, { Connection: 'close' });
    },
  );
  let message: unknown;
  try {
    message = parseMessage(body.toString());
    // Nesting is counted within each parameter, as the guards count it.
    const { params, ...rest }: JsonObject = isObject(message) ? message : {};
    for (const part of Object.values(rest).concat(Object.values(isObject(params) ? params : [params])))
      mapStrings(part, { text: (text) => text });
  } catch (error) {
    if (error instanceof TooDeep) throw new HttpError(400, `The message cannot be checked: ${error.message}.`);
    throw new HttpError(400, 'The body is not JSON.', {}, ErrorCode.parse);
  }
  if (!isMessage(message)) throw new HttpError(400, 'Send one JSON-RPC 2.0 message.');
  return message;
}

const isMessage = (value: unknown): value is Message =>
  isObject(value) &&
  value.jsonrpc === '2.0' &&
  (value.method === undefined || typeof value.method === 'string') &&
  (value.id === undefined || isRequestId(value.id) || (value.id === null && value.method === undefined));

/** We decide from the body. Whatever stands in front of us may go by the headers, so they must agree. */
function headerMismatch({ headers }: IncomingMessage, { method = '', params }: Message): string | undefined {
  const expected = {
    'mcp-protocol-version': metaOf(params)[Meta.version],
    'mcp-method': method,
    ...(NAMED.has(method) && { 'mcp-name': params?.name ?? params?.uri }),
  };
  const [name] = Object.entries(expected).find(([name, value]) => decodedHeader(`${headers[name]}`) !== value) ?? [];
  return name && `The ${name} header is missing, or does not match the body.`;
}
