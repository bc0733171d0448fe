/** JSON-RPC 2.0 on raw JSON. Nothing is parsed into types here, so unknown fields survive a relay. */
import { OpenTable } from './open-table.ts';

export type JsonObject = Record<string, unknown>;
export type RequestId = string | number;

export interface Message {
  jsonrpc: '2.0';
  id?: RequestId | null;
  method?: string;
  params?: JsonObject;
  result?: unknown;
  error?: { code: number; message: string; data?: unknown };
}

export interface Transport {
  /** `during` names the incoming request that a message belongs to, for transports with a stream per request. */
  send(message: Message, during?: RequestId): void;
  close(): void;
  /** `bytes` is its size, on a transport that knows it. */
  onmessage?: (message: Message, bytes?: number) => void;
  onclose?: () => void;
}

export const ErrorCode = {
  parse: -32700,
  invalidRequest: -32600,
  methodNotFound: -32601,
  invalidParams: -32602,
  internal: -32603,
  /** A transport's own word that a request's answer will never come. */
  lost: -32098,
} as const;

/** The `data` of a lost request that the server turned away unread. No JSON can hold it, so no server can have a call sent twice. */
export const UNDELIVERED = Symbol('undelivered');

/** An error that the other side answered with, or that we answer with. */
export class RpcError extends Error {
  constructor(
    readonly code: number,
    message: string,
    readonly data?: unknown,
  ) {
    super(message);
  }
}

export const unknownMethod = (method: string) => new RpcError(ErrorCode.methodNotFound, `Unknown method ${method}`);

/** A request left and no answer came, so it may or may not have taken effect. */
export class NoAnswer extends Error {}
export class Timeout extends NoAnswer {}
/** The server had forgotten the session, so the request did not run. */
export class Undelivered extends NoAnswer {}

export const isObject = (value: unknown): value is JsonObject =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

export const isRequestId = (id: unknown): id is RequestId => typeof id === 'string' || typeof id === 'number';

/** Tells a message from other JSON, such as a log line that happens to have an `id`. */
export function isMessage(value: unknown): value is Message {
  if (!isObject(value) || value.jsonrpc !== '2.0') return false;
  // JSON.stringify drops an undefined result, which leaves a bare id.
  return typeof value.method === 'string' || 'result' in value || 'error' in value || Object.keys(value).length === 2;
}

export const refusalResult = (text: string) => ({ content: [{ type: 'text', text }], isError: true });

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

/**
 * Whoever waits for an incoming request. A request is in one stage at a time, so one callback serves,
 * at a fraction of what an AbortSignal costs on every call.
 */
export class Caller {
  cancelled = false;
  oncancel?: () => void;
  /** Whoever the request was passed on to. */
  handedTo?: object;

  constructor(readonly id: RequestId) {}

  cancel(): void {
    this.cancelled = true;
    this.oncancel?.();
  }
}

export interface Handlers {
  request?(method: string, params: JsonObject, caller: Caller): unknown;
  notification?(method: string, params: JsonObject): void;
  closed?(): void;
}

export interface RequestOptions {
  /** The request is cancelled when this caller gives up. */
  caller?: Caller;
  timeoutMs?: number;
  during?: RequestId;
}

const MAX_OPEN_REQUESTS = 4096;
const MAX_OPEN_MEGABYTES = 128;

interface Outgoing {
  id: RequestId;
  resolve(result: unknown): void;
  reject(error: Error): void;
  timer?: ReturnType<typeof setTimeout>;
}

export class Peer {
  closed = false;
  private nextId = 1;
  private openBytes = 0;
  private readonly outgoing = new OpenTable<RequestId, Outgoing>();
  private readonly incoming = new OpenTable<RequestId, Caller>();

  constructor(
    private readonly transport: Transport,
    private readonly handlers: Handlers = {},
  ) {
    transport.onmessage = (message, bytes = 0) => this.receive(message, bytes);
    transport.onclose = () => this.end();
  }

  request<Result = JsonObject>(method: string, params?: object, options: RequestOptions = {}): Promise<Result> {
    if (this.closed) return Promise.reject(new NoAnswer('the connection is closed'));
    const id = this.nextId++;
    const { caller, timeoutMs, during } = options;
    return new Promise((resolve, reject) => {
      const timer = timeoutMs
        ? setTimeout(() => this.abandon(id, `no answer came within ${timeoutMs / 1000} s`, Timeout), timeoutMs)
        : undefined;
      if (caller) caller.oncancel = () => this.abandon(id, 'the caller cancelled');
      this.outgoing.set(id, { id, resolve: resolve as Outgoing['resolve'], reject, timer });
      this.transport.send({ jsonrpc: '2.0', id, method, params: params as JsonObject }, during);
    });
  }

  notify(method: string, params?: object, during?: RequestId): void {
    if (!this.closed) this.transport.send({ jsonrpc: '2.0', method, params: params as JsonObject }, during);
  }

  /** The newest open request that `worker` was handed, which its own messages travel with. */
  requestAt(worker: object): RequestId | undefined {
    return this.incoming.values().findLast(({ handedTo }) => handedTo === worker)?.id;
  }

  close(): void {
    this.transport.close();
    this.end();
  }

  private receive(message: Message, bytes: number): void {
    if (this.closed || !isObject(message)) return;
    const { id, method } = message;
    const params = isObject(message.params) ? message.params : {};
    if (typeof method !== 'string') this.settle(message);
    else if (isRequestId(id)) void this.answer(id, method, params, bytes);
    else if (id !== undefined) this.decline(null, 'A request id must be a string or a number.');
    else if (method === 'notifications/cancelled') this.incoming.get(params.requestId as RequestId)?.cancel();
    else this.hear(method, params);
  }

  private hear(method: string, params: JsonObject): void {
    try {
      this.handlers.notification?.(method, params);
    } catch {
      // One that cannot be handled, as when it is nested too deeply, has nobody to be refused to.
    }
  }

  private decline(id: RequestId | null, message: string): void {
    this.transport.send({ jsonrpc: '2.0', id, error: { code: ErrorCode.invalidRequest, message } });
  }

  private settle({ id, result, error }: Message): void {
    const request = this.take(id as RequestId);
    if (error?.code === ErrorCode.lost)
      request?.reject(new (error.data === UNDELIVERED ? Undelivered : NoAnswer)(error.message));
    else if (error)
      request?.reject(
        new RpcError(
          Number.isInteger(error.code) ? error.code : ErrorCode.internal,
          typeof error.message === 'string' ? error.message : 'The request failed.',
          error.data,
        ),
      );
    else request?.resolve(result);
  }

  private async answer(id: RequestId, method: string, params: JsonObject, bytes: number): Promise<void> {
    // Two requests under one id could not both be cancelled.
    if (this.incoming.get(id)) return this.decline(id, 'This request id is still in use.');
    if (this.incoming.size >= MAX_OPEN_REQUESTS)
      return this.decline(id, `busy: ${MAX_OPEN_REQUESTS} requests are open already.`);
    if (this.openBytes + bytes > MAX_OPEN_MEGABYTES * 2 ** 20)
      return this.decline(id, `busy: open requests may hold ${MAX_OPEN_MEGABYTES} MiB together. Wait for one to end.`);
    const caller = new Caller(id);
    this.openBytes += bytes;
    this.incoming.set(id, caller);
    try {
      if (!this.handlers.request) throw unknownMethod(method);
      const result = (await this.handlers.request(method, params, caller)) ?? null;
      if (!caller.cancelled) this.transport.send({ jsonrpc: '2.0', id, result });
    } catch (error) {
      const { code, data } = error instanceof RpcError ? error : { code: ErrorCode.internal, data: undefined };
      if (!caller.cancelled)
        this.transport.send({ jsonrpc: '2.0', id, error: { code, message: messageOf(error), data } });
    } finally {
      this.incoming.delete(id);
      this.openBytes -= bytes;
    }
  }

  private take(id: RequestId): Outgoing | undefined {
    const request = this.outgoing.get(id);
    this.outgoing.delete(id);
    clearTimeout(request?.timer);
    return request;
  }

  private abandon(id: RequestId, reason: string, Failure = NoAnswer): void {
    const request = this.take(id);
    if (!request) return;
    this.notify('notifications/cancelled', { requestId: id, reason });
    request.reject(new Failure(reason));
  }

  private end(): void {
    if (this.closed) return;
    this.closed = true;
    for (const { id } of this.outgoing.values()) this.take(id)?.reject(new NoAnswer('the connection closed'));
    for (const caller of this.incoming.values()) caller.cancel();
    this.handlers.closed?.();
  }
}
