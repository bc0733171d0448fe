import {
  type Caller,
  ErrorCode,
  isObject,
  type JsonObject,
  Peer,
  RpcError,
  type Transport,
  unknownMethod,
} from '../contract/rpc.ts';
import { type ClientGreeting, clientInfoOf, IMPLEMENTATION, REVISIONS } from '../revisions/protocol.ts';
import { troubleWith } from './availability.ts';
import { Directory } from './directory.ts';
import { Exchange } from './exchange.ts';
import { pass } from './pipeline.ts';
import type { Client, Relay } from './relay.ts';
import { Router } from './router.ts';
import type { Downstream, Upstream } from './upstream.ts';

/** The greeting carries the servers' instructions, and waits this long for them. */
const GREETING_PATIENCE_MS = 2000;
const MAX_CLIENT_NAME = 80;

const CAPABILITIES = {
  tools: { listChanged: true },
  prompts: { listChanged: true },
  resources: { listChanged: true, subscribe: true },
  logging: {},
  completions: {},
};

/** What a server may ask of a client. */
const CLIENT_METHODS = new Set(['sampling/createMessage', 'elicitation/create', 'roots/list']);

export interface SessionOptions {
  client: Client;
  /** The subject of the client's token. */
  subject?: string;
  /** What the client's own servers would have been started with. */
  env: NodeJS.ProcessEnv;
  onchange(): void;
  /** Called once the client has its name and its servers, and when a new config changes them. */
  onservers?(): void;
  /** Tells the person who started the client. */
  warn?(text: string): void;
}

/** One client's connection: the MCP server that it sees. */
export class Session implements Downstream {
  readonly peer: Peer;
  readonly client: Client;
  private greeting?: ClientGreeting;
  private readonly router: Router;
  private listed = false;
  /** Asked for again when a server restarts, as subscriptions are. */
  private logLevel?: JsonObject;

  constructor(
    private readonly relay: Relay,
    transport: Transport,
    private readonly options: SessionOptions,
  ) {
    this.client = options.client;
    this.router = new Router(relay, this.client);
    this.peer = new Peer(transport, {
      request: (method, params, caller) => this.answer(method, params, caller),
      notification: (method) => this.announce(method),
      closed: () => {
        relay.servers.release(this);
        options.onchange();
      },
    });
  }

  /** Brings the session in line with the config in force. */
  connectServers(): void {
    if (!this.greeting) return;
    this.router.directory = new Directory(
      this.relay,
      this.relay.servers.serversFor(this, this.greeting, this.options.env),
    );
    this.options.onservers?.();
    this.listsChanged('tools', 'prompts', 'resources');
  }

  listsChanged(...kinds: string[]): void {
    if (this.listed) for (const kind of kinds) this.peer.notify(`notifications/${kind}/list_changed`);
  }

  changed(server: Upstream): void {
    this.listsChanged('tools', ...['prompts', 'resources'].filter((kind) => server.greeting.capabilities?.[kind]));
    const restore = (method: string, params: object) => server.channel?.request(method, params).catch(() => {});
    if (this.logLevel && server.offers('logging')) restore('logging/setLevel', this.logLevel);
    for (const [uri, owner] of this.router.subscriptions) if (owner === server) restore('resources/subscribe', { uri });
  }

  failed(server: Upstream): void {
    this.options.warn?.(troubleWith(this.relay, server));
  }

  warn(text: string): void {
    this.options.warn?.(text);
  }

  notified(server: Upstream, method: string, params: JsonObject): void {
    const notOurs = server.settings.shared && !this.router.subscriptions.has(String(params.uri));
    if (method === 'notifications/resources/updated' && notOurs) return;
    const during = method === 'notifications/message' ? this.peer.requestAt(server) : undefined;
    this.peer.notify(method, this.relay.checks.scrub(params), during);
  }

  asked(server: Upstream, method: string, params: JsonObject, caller: Caller): unknown {
    if (!CLIENT_METHODS.has(method)) throw unknownMethod(method);
    return pass(this.relay, {
      client: this.client,
      caller,
      target: { kind: 'client', server: server.name, name: method },
      arguments: params,
      unavailable: () => undefined,
      forward: (checked) => this.peer.request(method, checked, { caller, during: this.peer.requestAt(server) }),
    });
  }

  private answer(method: string, params: JsonObject, caller: Caller): unknown {
    if (method === 'ping') return {};
    if (method === 'initialize') return this.greet(params);
    if (!this.greeting) throw new RpcError(ErrorCode.invalidRequest, 'Send initialize first.');
    const stopping = method === 'tools/call' && this.router.callStop(params, caller);
    if (stopping) return stopping;
    const exchange = new Exchange(this.relay, this.peer, params, caller);
    const { router } = this;
    const { directory } = router;
    switch (method) {
      case 'tools/call':
        return router.callTool(params, exchange);
      case 'tools/list':
        return this.listing('tools', directory.tools());
      case 'prompts/list':
        return this.listing('prompts', directory.prompts());
      case 'resources/list':
        return this.listing('resources', directory.resources(method));
      case 'resources/templates/list':
        return this.listing('resourceTemplates', directory.resources(method));
      case 'prompts/get':
        return router.getPrompt(params, exchange);
      case 'resources/read':
      case 'resources/subscribe':
        return router.useResource(method, params, exchange);
      case 'resources/unsubscribe':
        return router.unsubscribe(params, exchange);
      case 'completion/complete':
        return router.complete(params, exchange);
      case 'logging/setLevel':
        this.logLevel = { level: params.level };
        for (const server of directory.servers) {
          if (server.offers('logging')) exchange.forward(server, method, {}).catch(() => {});
        }
        return {};
      default:
        throw unknownMethod(method);
    }
  }

  private async greet(params: JsonObject): Promise<JsonObject> {
    if (this.greeting) throw new RpcError(ErrorCode.invalidRequest, 'This connection is already initialized.');
    const { checks } = this.relay;
    const clientInfo = clientInfoOf(params.clientInfo);
    const { tasks: _notRelayed, ...capabilities } = isObject(params.capabilities) ? params.capabilities : {};
    const protocolVersion = REVISIONS.find((revision) => revision === params.protocolVersion) ?? REVISIONS[0];
    const name = checks.scrub(clientInfo.name).slice(0, MAX_CLIENT_NAME);
    this.client.name = this.options.subject ? `${this.options.subject} (${name})` : name;
    this.greeting = { protocolVersion, capabilities, clientInfo };
    this.options.onchange();
    this.connectServers();
    await this.router.directory.started(GREETING_PATIENCE_MS);
    const instructions = this.router.directory.servers
      .filter(({ greeting }) => typeof greeting.instructions === 'string')
      .map(({ prefix, greeting }) => `${prefix && `About the tools named ${prefix}*:\n`}${greeting.instructions}`);
    return {
      protocolVersion,
      capabilities: CAPABILITIES,
      serverInfo: IMPLEMENTATION,
      instructions: checks.scrub(instructions.join('\n\n')) || undefined,
    };
  }

  private announce(method: string): void {
    if (method !== 'notifications/roots/list_changed') return;
    for (const { channel, settings } of this.router.directory.servers) if (!settings.shared) channel?.notify(method);
  }

  private async listing(key: string, gathering: Promise<JsonObject[]>): Promise<JsonObject> {
    const items = await gathering;
    this.listed = true;
    return { [key]: items };
  }
}
