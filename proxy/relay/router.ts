import { STOP_ID } from '../../common/stop.ts';
import { type Caller, ErrorCode, isObject, type JsonObject, NoAnswer, RpcError } from '../contract/rpc.ts';
import type { Target } from '../policy/checks.ts';
import { noSuch, whyToolUnavailable, whyUnavailable } from './availability.ts';
import { Directory } from './directory.ts';
import type { Exchange } from './exchange.ts';
import { pass, passStop } from './pipeline.ts';
import type { Call, Client, Relay } from './relay.ts';
import type { Upstream } from './upstream.ts';

/** Fewer than may be open at once, since a new host is asked for them all together. */
const MAX_SUBSCRIPTIONS = 4000;
const MAX_SUBSCRIBED_URI = 4096;

/** Finds the server for each of one client's requests, and sends it there through the pipeline. */
export class Router {
  directory: Directory;
  readonly subscriptions = new Map<string, Upstream>();
  private subscribing = 0;

  constructor(
    private readonly relay: Relay,
    private readonly client: Client,
  ) {
    this.directory = new Directory(relay, []);
  }

  /** Answers a call to the cell's stop, whatever else is wrong with it. Returns nothing for any other call. */
  callStop({ name, _meta }: JsonObject, caller: Caller): Promise<JsonObject> | undefined {
    const { relay, client } = this;
    const isStop = (server: Upstream) => server.settings.builtin === 'arm' && name === `${server.prefix}stop`;
    const server = this.directory.servers.find(isStop);
    if (!server) return undefined;
    const sentAhead = isObject(_meta) ? _meta[STOP_ID] : undefined;
    return passStop(relay, {
      client,
      caller,
      target: { kind: 'tool', server: server.name, name: 'stop' },
      arguments: {},
      async forward() {
        await relay.requestStop({ id: typeof sentAhead === 'string' ? sentAhead : undefined, by: client.name });
        await server.starting;
        if (!server.channel) throw new NoAnswer('the server is not running');
        return server.channel.request('tools/call', { name: 'stop', arguments: {} });
      },
    });
  }

  async callTool(params: JsonObject, exchange: Exchange): Promise<JsonObject> {
    const { relay, directory } = this;
    const [name, args] = [text(params, 'name'), argumentsOf(params)];
    if (!directory.toolOwner(name)) await directory.tools();
    const server = directory.toolOwner(name);
    if (!server) return this.unroutable('tool', name, args, exchange);
    const named: Target = { kind: 'tool', server: server.name, name: name.slice(server.prefix.length) };
    const updating = server.upToDate();
    if (updating) await updating;

    const tool = server.tools.get(name);
    const target = tool?.target ?? named;
    const meta = tool?.definition._meta;
    const offersPreview = isObject(meta) && Boolean(meta['interlock/preview']);
    const { builtin, preview: trusted } = server.settings;
    return pass(relay, {
      client: this.client,
      caller: exchange.caller,
      target,
      arguments: args,
      pin: tool && (relay.pins.pinOf(server.name, tool) ?? tool.fingerprint),
      unavailable: () => whyToolUnavailable(relay, server, name, tool),
      refresh: () => server.relist(),
      preview:
        offersPreview && (builtin || trusted) ? (checked) => exchange.preview(server, target.name, checked) : undefined,
      withholdsPreview: offersPreview && !builtin && trusted === undefined,
      hold: () => exchange.hold(),
      forward: (checked, preview) =>
        exchange.forward(server, 'tools/call', { name: target.name, arguments: checked }, preview),
    });
  }

  async getPrompt(params: JsonObject, exchange: Exchange): Promise<JsonObject> {
    const [exposed, args] = [text(params, 'name'), argumentsOf(params)];
    const { server, name } = (await this.directory.prompt(exposed)) ?? {};
    if (!server || name === undefined) return this.unroutable('prompt', exposed, args, exchange);
    return this.passTo(server, { kind: 'prompt', server: server.name, name }, args, exchange, (checked) =>
      exchange.forward(server, 'prompts/get', { name, arguments: checked }),
    );
  }

  async useResource(method: string, params: JsonObject, exchange: Exchange): Promise<JsonObject> {
    const uri = text(params, 'uri');
    const server = await this.directory.resourceOwner(uri);
    if (!server) return this.unroutable('resource', uri, { uri }, exchange);
    const use = () =>
      this.passTo(server, { kind: 'resource', server: server.name, name: uri }, { uri }, exchange, (checked) =>
        exchange.forward(server, method, checked),
      );
    if (method !== 'resources/subscribe' || this.subscriptions.has(uri)) return use();
    if (uri.length > MAX_SUBSCRIBED_URI)
      throw new RpcError(ErrorCode.invalidParams, `A URI to subscribe to may have ${MAX_SUBSCRIBED_URI} characters.`);
    if (this.subscriptions.size + this.subscribing >= MAX_SUBSCRIPTIONS)
      throw new RpcError(ErrorCode.invalidRequest, `busy: you have ${MAX_SUBSCRIPTIONS} subscriptions. End one first.`);
    this.subscribing++;
    try {
      const result = await use();
      this.subscriptions.set(uri, server);
      return result;
    } finally {
      this.subscribing--;
    }
  }

  unsubscribe(params: JsonObject, exchange: Exchange): unknown {
    const uri = text(params, 'uri');
    const server = this.subscriptions.get(uri);
    this.subscriptions.delete(uri);
    // Other clients of a shared server may still be listening.
    return server?.channel && !server.settings.shared ? exchange.forward(server, 'resources/unsubscribe', {}) : {};
  }

  /** What is typed reaches the server, so a completion is judged as the prompt or resource that it is for. */
  async complete(params: JsonObject, exchange: Exchange): Promise<JsonObject> {
    const ref = isObject(params.ref) ? params.ref : {};
    const kind = ref.type === 'ref/prompt' ? 'prompt' : 'resource';
    const asked = text(ref, kind === 'prompt' ? 'name' : 'uri');
    const found =
      kind === 'prompt'
        ? await this.directory.prompt(asked)
        : { server: await this.directory.resourceOwner(asked), name: asked };
    const typed = { argument: params.argument, context: params.context };
    if (!found?.server) return this.unroutable(kind, asked, typed, exchange);
    const { server, name } = found;
    if (!server.offers('completions')) return { completion: { values: [] } };
    return this.passTo(server, { kind, server: server.name, name }, typed, exchange, (checked) =>
      exchange.forward(server, 'completion/complete', { ...checked, ref: kind === 'prompt' ? { ...ref, name } : ref }),
    );
  }

  private passTo(server: Upstream, target: Target, args: JsonObject, exchange: Exchange, forward: Call['forward']) {
    return pass(this.relay, {
      client: this.client,
      caller: exchange.caller,
      target: { ...target, folder: server.folder },
      arguments: args,
      unavailable: () => whyUnavailable(this.relay, server),
      refresh: async () => server.upToDate(),
      hold: () => exchange.hold(),
      forward,
    });
  }

  /** Refused like any other call, so that it is logged like any other. */
  private unroutable(kind: Target['kind'], name: string, args: JsonObject, { caller }: Exchange) {
    return pass(this.relay, {
      client: this.client,
      caller,
      target: { kind, server: '', name },
      arguments: args,
      unavailable: () => noSuch(kind),
      forward: () => Promise.reject(new Error('There is no server to forward to.')),
    });
  }
}

function text(params: JsonObject, key: string): string {
  const value = params[key];
  if (typeof value !== 'string') throw new RpcError(ErrorCode.invalidParams, `"${key}" must be a string.`);
  return value;
}

function argumentsOf(params: JsonObject): JsonObject {
  const args = params.arguments ?? {};
  if (!isObject(args)) throw new RpcError(ErrorCode.invalidParams, '"arguments" must be an object.');
  return args;
}
