import type { ServerResponse } from 'node:http';
import { ErrorCode, type Message } from '../contract/rpc.ts';
import { BULKY_BYTES } from '../transports/bulk.ts';
import { stringify } from '../transports/json.ts';
import { MAX_BACKLOG_BYTES } from '../transports/lines.ts';

const KEEP_ALIVE_MS = 15_000;

/** A request that is refused before it reaches MCP. */
export class HttpError extends Error {
  constructor(
    readonly status: number,
    message: string,
    readonly headers: Record<string, string> = {},
    readonly code: number = ErrorCode.invalidRequest,
  ) {
    super(message);
  }
}

const jsonOf = (body: object) => (Buffer.isBuffer(body) ? body : stringify(body));

/** Takes a value, or the bytes of its JSON. */
export function sendJson(
  response: ServerResponse,
  status: number,
  body: object,
  headers?: Record<string, string>,
): void {
  const json = jsonOf(body);
  response
    .writeHead(status, { ...headers, 'Content-Type': 'application/json', 'Content-Length': Buffer.byteLength(json) })
    .end(json);
}

/** One client's open responses. When too much waits in them, those that are behind are broken off. */
export class Backlog {
  private readonly responses = new Set<ServerResponse>();
  private uncounted = 0;

  watch(response: ServerResponse): void {
    this.responses.add(response);
    response.on('close', () => this.responses.delete(response));
  }

  grew(bytes: number): void {
    this.uncounted += bytes;
    if (this.uncounted < BULKY_BYTES) return;
    this.uncounted = 0;
    const behind = [...this.responses].filter(({ writableLength }) => writableLength > 0);
    if (behind.reduce((sum, { writableLength }) => sum + writableLength, 0) <= MAX_BACKLOG_BYTES) return;
    for (const response of behind) response.destroy();
  }
}

/** The answer to one HTTP request: plain JSON, unless other messages come first and make it an event stream. */
export class Reply {
  constructor(
    private readonly response: ServerResponse,
    private readonly backlog: Backlog,
  ) {
    backlog.watch(response);
  }

  send(message: Message, status?: number): void {
    if (message.method === undefined) this.answer(message, status);
    else this.event(message);
  }

  answer(body: Message | Buffer, status = 200): void {
    if (this.response.headersSent) {
      this.event(body);
      this.end();
    } else {
      sendJson(this.response, status, body);
      this.backlog.grew(this.response.writableLength);
    }
  }

  stream(): void {
    const { response } = this;
    if (response.headersSent) return;
    response
      .writeHead(200, { 'Content-Type': 'text/event-stream', 'Cache-Control': 'no-cache', 'X-Accel-Buffering': 'no' })
      .flushHeaders();
    const timer = setInterval(() => response.writableEnded || response.write(':\n\n'), KEEP_ALIVE_MS);
    response.on('close', () => clearInterval(timer));
  }

  end(): void {
    this.stream();
    this.response.end();
  }

  private event(body: Message | Buffer): void {
    this.stream();
    const event = Buffer.from(`event: message\ndata: ${jsonOf(body)}\n\n`);
    this.response.write(event);
    this.backlog.grew(event.length);
  }
}
