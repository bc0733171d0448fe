import { randomUUID } from 'node:crypto';
import {
  type Caller,
  ErrorCode,
  isObject,
  type JsonObject,
  type Message,
  Peer,
  type RequestId,
  RpcError,
  type Transport,
} from '../contract/rpc.ts';
import { IMPLEMENTATION, REVISIONS } from './protocol.ts';
import { LIST_CHANGES, Meta, metaOf, STATELESS_REVISION, StatelessError, withoutEnvelope } from './stateless.ts';

/** A client that was asked for input has this long to come back with it. */
const PARKED_MS = 10 * 60_000;
const MAY_ASK = new Set(['tools/call', 'prompts/get', 'resources/read']);
const CACHEABLE = /\/(list|read|discover)$/;
const LEVELS: unknown[] = ['debug', 'info', 'notice', 'warning', 'error', 'critical', 'alert', 'emergency'];

/** One request to the session. It outlives the client's own requests while the server waits for input. */
interface Turn {
  id: number;
  /** What it is for. Its state cannot resume anything else. */
  subject: string;
  questions: Map<string, Message>;
  answer?: Message;
  /** Set while a request of the client's is waiting on it. */
  wake?(): void;
  notify?(message: Message): void;
}

/** A client of the stateless revision, made to look like one that initializes. */
export class StatelessClient {
  /** The transport to give to a session. */
  readonly transport: Transport = { send: (message, during) => this.hear(message, during), close: () => this.close() };
  private readonly peers = new Set<Peer>();
  private readonly turns = new Map<RequestId, Turn>();
  private readonly parked = new Map<unknown, { turn: Turn; timer: NodeJS.Timeout }>();
  private readonly listeners = new Set<{ filter: JsonObject; tell(method: string, params?: JsonObject): void }>();
  /** Questions that belong to no request, such as for the roots. They are put before the next call starts. */
  private readonly loose: Turn = { id: 0, subject: '', questions: new Map() };
  private greeting?: Promise<JsonObject>;
  private lastId = 0;

  /** Serves the requests on a transport: all of a stdio client's, or a single HTTP request. */
  attach(transport: Transport): void {
    const peer: Peer = new Peer(transport, {
      request: (method, params, caller) => this.answer(method, params, caller, peer),
      closed: () => this.peers.delete(peer),
    });
    this.peers.add(peer);
  }

  close(): void {
    for (const { timer } of this.parked.values()) clearTimeout(timer);
    for (const peer of this.peers) peer.close();
    this.transport.onclose?.();
  }

  private async answer(method: string, params: JsonObject, caller: Caller, peer: Peer): Promise<JsonObject> {
    const meta = metaOf(params);
    const requested = meta[Meta.version];
    if (requested !== STATELESS_REVISION) {
      const supported = [STATELESS_REVISION, ...REVISIONS];
      throw new RpcError(StatelessError.unsupportedVersion, 'Unsupported protocol version', { supported, requested });
    }
    this.greeting ??= this.greet(meta);
    const { capabilities, instructions } = await this.greeting;
    if (caller.cancelled) return {};
    if (method === 'subscriptions/listen') return this.listen(params.notifications, caller, peer);
    const result =
      method === 'server/discover'
        ? { resultType: 'complete', supportedVersions: [STATELESS_REVISION], capabilities, instructions }
        : await this.relay(method, params, caller, peer);
    // Nothing may be cached past a quarantine.
    const caching = CACHEABLE.test(method) ? { ttlMs: 0, cacheScope: 'private' } : {};
    return { ...result, ...caching, _meta: { ...metaOf(result), [Meta.serverInfo]: IMPLEMENTATION } };
  }

  private async greet(meta: JsonObject): Promise<JsonObject> {
    const params = {
      protocolVersion: REVISIONS[0],
      capabilities: meta[Meta.capabilities] ?? {},
      clientInfo: meta[Meta.clientInfo],
    };
    const greeting = await this.request('initialize', params);
    this.transport.onmessage?.({ jsonrpc: '2.0', method: 'notifications/initialized' });
    // Each request names its own level, so all are asked for and filtered here.
    await this.request('logging/setLevel', { level: 'debug' }).catch(() => {});
    return greeting;
  }

  private async relay(method: string, given: JsonObject, caller: Caller, peer: Peer): Promise<JsonObject> {
    const { requestState, inputResponses, ...params } = withoutEnvelope(given);
    const subject = JSON.stringify([method, params.name ?? params.uri]);
    const responses = isObject(inputResponses) ? inputResponses : {};
    if (requestState === undefined) this.reply(this.loose, responses);
    if (requestState === undefined && !inputResponses && MAY_ASK.has(method) && this.loose.questions.size)
      return asking(this.loose);

    const turn = requestState === undefined ? this.begin(subject) : this.resume(requestState, subject);
    const meta = metaOf(given);
    turn.notify = ({ method = '', params = {} }) => {
      if (method === 'notifications/progress') {
        if (meta.progressToken !== undefined)
          peer.notify(method, { ...params, progressToken: meta.progressToken }, caller.id);
      } else if (meta[Meta.logLevel] && LEVELS.indexOf(params.level) >= LEVELS.indexOf(meta[Meta.logLevel])) {
        peer.notify(method, params, caller.id);
      }
    };
    caller.oncancel = () => this.abandon(turn);
    // The client's token may be in use by another of its HTTP requests.
    const tokened = {
      ...params,
      _meta: { ...metaOf(params), progressToken: meta.progressToken === undefined ? undefined : turn.id },
    };
    if (requestState === undefined)
      this.transport.onmessage?.({ jsonrpc: '2.0', id: turn.id, method, params: tokened });
    else this.reply(turn, responses);

    await until(turn);
    turn.notify = undefined;
    if (turn.answer) return { ...resultOf(turn.answer), resultType: 'complete' };
    const state = randomUUID();
    const timer = setTimeout(() => this.parked.delete(state) && this.abandon(turn), PARKED_MS).unref();
    this.parked.set(state, { turn, timer });
    return { ...asking(turn), requestState: state };
  }

  private async listen(notifications: unknown, caller: Caller, peer: Peer): Promise<JsonObject> {
    const asked = isObject(notifications) ? notifications : {};
    const uris: unknown[] = Array.isArray(asked.resourceSubscriptions) ? asked.resourceSubscriptions : [];
    const outcomes = await Promise.allSettled(uris.map((uri) => this.request('resources/subscribe', { uri })));
    const resourceSubscriptions = uris.filter((_, i) => outcomes[i]?.status === 'fulfilled');
    const lists = Object.values(LIST_CHANGES).filter((flag) => asked[flag] === true);
    const listener = {
      filter: {
        ...Object.fromEntries(lists.map((flag) => [flag, true])),
        ...(uris.length ? { resourceSubscriptions } : {}),
      },
      tell: (method: string, params: JsonObject = {}) =>
        peer.notify(method, { ...params, _meta: { ...metaOf(params), [Meta.subscription]: caller.id } }, caller.id),
    };
    listener.tell('notifications/subscriptions/acknowledged', { notifications: listener.filter });
    this.listeners.add(listener);
    if (!caller.cancelled) await new Promise<void>((cancelled) => Object.assign(caller, { oncancel: cancelled }));
    this.listeners.delete(listener);
    const unwatched = resourceSubscriptions.filter(
      (uri) => ![...this.listeners].some(({ filter }) => watches(filter, uri)),
    );
    await Promise.allSettled(unwatched.map((uri) => this.request('resources/unsubscribe', { uri })));
    return {};
  }

  private hear(message: Message, during?: RequestId): void {
    const { id, method, params = {} } = message;
    const turn = this.turns.get((method ? during : id) as RequestId);
    if (!method) {
      this.finish(turn, message);
    } else if (id !== undefined) {
      (turn ?? this.loose).questions.set(`q${id}`, message);
      turn?.wake?.();
    } else if (method === 'notifications/cancelled') {
      for (const { questions } of [this.loose, ...this.turns.values()]) questions.delete(`q${params.requestId}`);
    } else if (turn) {
      turn.notify?.(message);
    } else {
      const wanted = (filter: JsonObject) =>
        method === 'notifications/resources/updated' ? watches(filter, params.uri) : filter[LIST_CHANGES[method] ?? ''];
      for (const { filter, tell } of this.listeners) if (wanted(filter)) tell(method, params);
    }
  }

  private async request(method: string, params: JsonObject): Promise<JsonObject> {
    const turn = this.begin(method);
    this.transport.onmessage?.({ jsonrpc: '2.0', id: turn.id, method, params });
    while (!turn.answer) await new Promise<void>((wake) => Object.assign(turn, { wake }));
    return resultOf(turn.answer);
  }

  private begin(subject: string): Turn {
    const turn: Turn = { id: ++this.lastId, subject, questions: new Map() };
    this.turns.set(turn.id, turn);
    return turn;
  }

  /** A state works once, so a repeated request cannot run a call again. */
  private resume(state: unknown, subject: string): Turn {
    const { turn, timer } = this.parked.get(state) ?? {};
    if (turn?.subject !== subject)
      throw new RpcError(ErrorCode.invalidParams, 'This requestState is unknown, used or expired.');
    this.parked.delete(state);
    clearTimeout(timer);
    return turn;
  }

  private reply({ questions }: Turn, responses: JsonObject): void {
    for (const [key, { id }] of questions) {
      if (Object.hasOwn(responses, key) && questions.delete(key))
        this.transport.onmessage?.({ jsonrpc: '2.0', id, result: responses[key] });
    }
  }

  private abandon(turn: Turn): void {
    const error = { code: ErrorCode.internal, message: 'The client left.' };
    for (const { id } of turn.questions.values()) this.transport.onmessage?.({ jsonrpc: '2.0', id, error });
    this.transport.onmessage?.({ jsonrpc: '2.0', method: 'notifications/cancelled', params: { requestId: turn.id } });
    this.finish(turn, { jsonrpc: '2.0', error });
  }

  private finish(turn: Turn | undefined, answer: Message): void {
    if (!turn) return;
    this.turns.delete(turn.id);
    turn.answer = answer;
    turn.wake?.();
  }
}

const watches = ({ resourceSubscriptions: uris }: JsonObject, uri: unknown) =>
  Array.isArray(uris) && uris.includes(uri);

async function until(turn: Turn): Promise<void> {
  while (!turn.answer && turn.questions.size === 0) await new Promise<void>((wake) => Object.assign(turn, { wake }));
}

const asking = ({ questions }: Turn): JsonObject => ({
  resultType: 'input_required',
  inputRequests: Object.fromEntries([...questions].map(([key, { method, params }]) => [key, { method, params }])),
});

function resultOf({ result, error }: Message): JsonObject {
  if (error) throw new RpcError(error.code, error.message, error.data);
  return result as JsonObject;
}
