import { Caller, isObject, type JsonObject, NoAnswer, type Peer, type RequestOptions } from '../contract/rpc.ts';
import type { ClientGreeting, ServerGreeting } from './protocol.ts';
import { LIST_CHANGES, Meta, STATELESS_REVISION, withoutEnvelope } from './stateless.ts';

const MAX_ROUNDS = 16;

/** Puts a server's question to the client. */
export type Ask = (method: string, params: JsonObject, caller: Caller) => unknown;

/** A server of the stateless revision, made to look like one that was initialized. */
export class StatelessServer {
  private readonly envelope: JsonObject;
  private readonly subscribed = new Set<unknown>();
  private listening?: Caller;
  private announces = false;

  constructor(
    private readonly peer: Peer,
    { capabilities, clientInfo }: ClientGreeting,
    private readonly ask: Ask,
  ) {
    this.envelope = {
      [Meta.version]: STATELESS_REVISION,
      [Meta.capabilities]: capabilities,
      [Meta.clientInfo]: clientInfo,
    };
  }

  async discover(timeoutMs: number): Promise<ServerGreeting> {
    const greeting = await this.request<ServerGreeting & { supportedVersions?: unknown }>(
      'server/discover',
      {},
      { timeoutMs },
    );
    if (![greeting.supportedVersions].flat().includes(STATELESS_REVISION))
      throw new Error('it speaks no revision of MCP that we do');
    this.announces = Object.values(greeting.capabilities ?? {}).some((offer) => isObject(offer) && offer.listChanged);
    this.listen();
    return greeting;
  }

  async request<Result = JsonObject>(
    method: string,
    given: object = {},
    options: RequestOptions = {},
  ): Promise<Result> {
    const params = given as JsonObject;
    if (method === 'logging/setLevel') {
      this.envelope[Meta.logLevel] = params.level;
    } else if (method === 'resources/subscribe' || method === 'resources/unsubscribe') {
      this.subscribed[method === 'resources/subscribe' ? 'add' : 'delete'](params.uri);
      this.listen();
    } else {
      return (await this.converse(method, params, options)) as Result;
    }
    return {} as Result;
  }

  /** This revision has no notifications to a server, but for a cancellation, which the peer sends. */
  notify(): void {}

  /** The rounds are one call: the server asked to be sent it again, with the answers. */
  private async converse(method: string, params: JsonObject, options: RequestOptions): Promise<JsonObject> {
    let reply: JsonObject = {};
    for (let round = 0; round < MAX_ROUNDS && !options.caller?.cancelled; round++) {
      const {
        resultType,
        inputRequests,
        requestState,
        ttlMs: _ttl,
        cacheScope: _scope,
        ...result
      } = await this.send(method, { ...params, ...reply }, options);
      if (resultType !== 'input_required') return forEarlierClients(withoutEnvelope(result));
      reply = {
        requestState,
        inputResponses: await this.collect(isObject(inputRequests) ? inputRequests : {}, options.caller),
      };
    }
    throw new NoAnswer('the server was still asking for input');
  }

  private async collect(questions: JsonObject, caller: Caller | undefined): Promise<JsonObject> {
    const answers: [string, unknown][] = [];
    for (const [key, question] of Object.entries(questions)) {
      const { method, params = {} } = question as { method: string; params?: JsonObject };
      const asker = new Caller(key);
      if (caller) caller.oncancel = () => asker.cancel();
      answers.push([key, await this.ask(method, params, asker)]);
    }
    return Object.fromEntries(answers);
  }

  private async send(method: string, params: JsonObject, options: RequestOptions): Promise<JsonObject> {
    const _meta = { ...(params._meta as object), ...this.envelope };
    const result = await this.peer.request<unknown>(method, { ...params, _meta }, options);
    // A stream of changes may end with any answer.
    if (!isObject(result) && method !== 'subscriptions/listen') throw new NoAnswer('the answer was not an object');
    return result as JsonObject;
  }

  private listen(): void {
    const previous = this.listening;
    if (this.announces || this.subscribed.size) {
      const caller = new Caller('listen');
      this.listening = caller;
      const lists = Object.fromEntries(Object.values(LIST_CHANGES).map((flag) => [flag, true]));
      const notifications = { ...lists, resourceSubscriptions: [...this.subscribed] };
      // A stream that broke may have lost changes, so the connection starts over.
      this.send('subscriptions/listen', { notifications }, { caller }).catch((error) => {
        if (error instanceof NoAnswer && !caller.cancelled) this.peer.close();
      });
    }
    previous?.cancel();
  }
}

/** Earlier clients reject structured output that is not an object. The same value is in the result's text. */
function forEarlierClients(result: JsonObject): JsonObject {
  if (!isObject(result.structuredContent)) delete result.structuredContent;
  for (const tool of Array.isArray(result.tools) ? result.tools : []) {
    if (tool?.outputSchema && tool.outputSchema.type !== 'object') delete tool.outputSchema;
  }
  return result;
}
