import type { ConnectionSettings } from '../config/settings/connection.ts';
import type { ToolDefinition } from '../contract/calls.ts';
import {
  type Caller,
  type JsonObject,
  messageOf,
  Peer,
  Timeout,
  type Transport,
  unknownMethod,
} from '../contract/rpc.ts';
import type { Health } from '../contract/tools.ts';
import { type Version, versionOf } from '../pins/fingerprint.ts';
import type { Target } from '../policy/checks.ts';
import type { Listing } from '../policy/unmatched.ts';
import { greetServer } from '../revisions/any-server.ts';
import {
  type Channel,
  type ClientGreeting,
  LISTINGS,
  type ListMethod,
  listAll,
  type ServerGreeting,
} from '../revisions/protocol.ts';
import { withoutEnvelope } from '../revisions/stateless.ts';
import { exposedName } from './names.ts';

/** A server may change a tool and not say so. An older listing is fetched again before a call. */
const LISTING_LIFETIME_MS = 1000;
const FIRST_BACKOFF_MS = 250;
const MAX_BACKOFF_MS = 30_000;
/** A run this long clears the count of failures. */
const HEALTHY_AFTER_MS = 10_000;
const MAX_FLAWS_TOLD = 20;
/** A server that leaves its greeting or a listing unanswered for this long is shown as not answering. */
const SILENCE_MS = 5000;
const STDERR_KEPT = 8000;

/** Cuts between lines: half a secret would no longer be recognised. */
export const stderrTail = (all: string): string =>
  all.length > STDERR_KEPT ? all.slice(-STDERR_KEPT).replace(/^.*/, '…') : all;

export interface ListedTool extends Version {
  target: Target;
  /** As it was listed. Comparing this is much cheaper than a new fingerprint. */
  json: string;
}

/** A client's session, as a server sees it. */
export interface Downstream {
  readonly client: { id: string; name: string };
  notified(from: Upstream, method: string, params: JsonObject): void;
  asked(from: Upstream, method: string, params: JsonObject, caller: Caller): unknown;
  /** The server came up or went down. */
  changed(from: Upstream): void;
  /** The server stopped or could not start, and not as it did last time. */
  failed(from: Upstream): void;
  /** Tells the person who started the client. */
  warn(text: string): void;
}

export interface UpstreamOwner {
  open(output: (text: string) => void): Promise<Transport>;
  /** Where it runs, if that depends on its client. */
  folder(): string | undefined;
  listed(tools: ListedTool[], listing: Listing): void;
  /** Adds to the server's stderr view. */
  output(text: string): void;
  statusChanged(): void;
  failed(problem: string, crashed: boolean): void;
}

/** One running copy of a server, restarted with back-off until it is closed. */
export class Upstream {
  /** Set while the server is up. */
  channel?: Channel;
  greeting: ServerGreeting = {};
  folder?: string;
  problem?: string;
  stderr = '';
  /** By exposed name. */
  tools = new Map<string, ListedTool>();
  readonly prefix: string;
  readonly sessions = new Set<Downstream>();
  /** Where to send progress, by the token that we gave the server. */
  readonly progress = new Map<unknown, (params: JsonObject) => void>();
  /** Set during an attempt to start. Never rejects. */
  starting?: Promise<void>;

  private connection?: Peer;
  private listing?: Promise<void>;
  private definitions: Listing = [];
  private readonly flawsTold = new Set<string>();
  private listedAt = 0;
  private announcedChanges = 0;
  private failures = 0;
  private restart?: NodeJS.Timeout;
  private closed = false;
  private retrying = false;
  /** Its HTTP session has ended, and the next one waits out a back-off. */
  private lapsed = false;
  /** An answer is overdue, or never came. */
  private silent = false;

  constructor(
    readonly name: string,
    readonly settings: ConnectionSettings,
    readonly client: ClientGreeting,
    private readonly owner: UpstreamOwner,
  ) {
    this.prefix = settings.prefix ? `${name}__` : '';
    this.start();
  }

  get health(): Health {
    if (this.silent) return 'unresponsive';
    if (this.problem) return 'failed';
    return this.channel ? 'running' : 'starting';
  }

  offers(capability: string): boolean {
    return Boolean(this.channel && this.greeting.capabilities?.[capability]);
  }

  /** Nothing if `tools` can be relied on now; otherwise resolves when it can, or the server is down. */
  upToDate(): Promise<void> | undefined {
    if (!this.channel) return this.reconnected();
    const fresh = this.settings.builtin || performance.now() - this.listedAt < LISTING_LIFETIME_MS;
    return fresh ? undefined : this.relist();
  }

  /** Never rejects. A server that cannot list its tools has none. */
  relist(): Promise<void> {
    const { channel } = this;
    if (!channel) return this.reconnected() ?? Promise.resolve();
    this.listing ??= this.watched(this.fetchTools(channel))
      .then(() => {
        if (this.problem && this.channel === channel) this.report(undefined);
      })
      .catch((error) => {
        // If the connection closed, that has been reported.
        if (this.channel === channel && !this.closed) {
          this.tools = new Map();
          this.fail(`It did not list its tools (${messageOf(error)}).`);
        }
        return this.reconnected();
      })
      .finally(() => {
        this.listing = undefined;
      });
    return this.listing;
  }

  /** Never rejects, so that one server cannot fail another's listing. */
  async list(method: ListMethod): Promise<JsonObject[]> {
    if (!this.channel || !this.offers(LISTINGS[method].capability)) return [];
    return listAll(this.channel, method, this.connectTimeoutMs).catch(() => []);
  }

  /** Says once why an item is missing from what clients see. */
  leftOut(why: string): void {
    if (this.flawsTold.has(why) || this.flawsTold.size >= MAX_FLAWS_TOLD) return;
    this.flawsTold.add(why);
    this.output(`Interlock: ${why}\n`);
  }

  /** Starts it again now, ending what is left of it. */
  retry(): void {
    clearTimeout(this.restart);
    this.failures = 0;
    this.silent = false;
    this.retrying = Boolean(this.starting ?? this.channel);
    if (this.retrying) this.connection?.close();
    else this.start();
    this.report(undefined);
  }

  close(): void {
    this.closed = true;
    clearTimeout(this.restart);
    this.connection?.close();
  }

  private get connectTimeoutMs(): number {
    return this.settings.connect_timeout_seconds * 1000;
  }

  private output(text: string): void {
    this.stderr = stderrTail(this.stderr + text);
    this.owner.output(text);
  }

  /** Keeps `silent` true to how the server answers `work`. */
  private async watched<Result>(work: Promise<Result>): Promise<Result> {
    const setSilent = (silent: boolean) => {
      if (silent === this.silent) return;
      this.silent = silent;
      this.owner.statusChanged();
    };
    const overdue = setTimeout(setSilent, SILENCE_MS, true).unref();
    try {
      const result = await work;
      setSilent(false);
      return result;
    } catch (error) {
      setSilent(error instanceof Timeout);
      throw error;
    } finally {
      clearTimeout(overdue);
    }
  }

  /** A client's request need not wait out the back-off after a lost session, which only keeps an idle loop slow. */
  private reconnected(): Promise<void> | undefined {
    if (this.lapsed && !this.closed) this.start();
    return this.starting;
  }

  private start(): void {
    clearTimeout(this.restart);
    this.lapsed = false;
    const attempt = this.watched(this.connect()).then(
      (channel) => this.cameUp(channel),
      (error) => {
        this.starting = undefined;
        this.connection?.close();
        this.wentDown(`It could not start (${messageOf(error)}).`);
      },
    );
    this.starting = attempt;
  }

  private async connect(): Promise<Channel> {
    const transport = await this.owner.open((text) => this.output(text));
    this.folder = this.owner.folder();
    const since = performance.now();
    const peer = new Peer(transport, {
      request: (method, params, caller) => this.asked(method, params, caller),
      notification: (method, params) => this.notified(method, params),
      closed: () => {
        if (this.connection !== peer || !this.channel) return;
        if (performance.now() - since > HEALTHY_AFTER_MS) this.failures = 0;
        this.wentDown('It stopped.');
      },
    });
    this.connection = peer;
    if (this.closed) peer.close();
    const { channel, greeting } = await greetServer(peer, this.client, {
      overHttp: this.settings.url !== undefined,
      timeoutMs: this.connectTimeoutMs,
      ask: (method, params, caller) => this.asked(method, params, caller),
    });
    this.greeting = greeting;
    await this.fetchTools(channel);
    if (peer.closed) throw new Error('the connection closed');
    return channel;
  }

  private cameUp(channel: Channel): void {
    this.channel = channel;
    this.retrying = false;
    this.starting = undefined;
    this.report(undefined);
    for (const session of this.sessions) session.changed(this);
  }

  private wentDown(problem: string): void {
    const wasUp = this.channel !== undefined;
    this.channel = undefined;
    this.tools = new Map();
    if (this.closed) return;
    const { retrying } = this;
    this.retrying = false;
    const isNews = !retrying && problem !== this.problem;
    // An HTTP session expires, and the cell is replaced, in the normal course of things.
    const routine = wasUp && Boolean(this.settings.url ?? this.settings.builtin);
    if (routine && !retrying) this.report(problem);
    else if (!retrying) this.fail(problem, wasUp);
    if (isNews) for (const session of this.sessions) session.failed(this);
    if (wasUp) for (const session of this.sessions) session.changed(this);
    this.lapsed = wasUp && this.settings.url !== undefined;
    // The first restart is immediate, so that an expired HTTP session costs a caller nothing.
    if (retrying || (this.failures++ === 0 && wasUp)) this.start();
    else this.restart = setTimeout(() => this.start(), Math.min(FIRST_BACKOFF_MS * 2 ** this.failures, MAX_BACKOFF_MS));
  }

  private fail(problem: string, crashed = false): void {
    this.owner.failed(problem, crashed);
    this.report(problem);
  }

  private report(problem: string | undefined): void {
    this.problem = problem;
    this.owner.statusChanged();
  }

  private async fetchTools(channel: Channel): Promise<void> {
    let listed: JsonObject[] = [];
    // A change announced while the listing was on its way may be missing from it.
    for (let seen = -1, tries = 0; seen !== this.announcedChanges && tries < 5; tries++) {
      seen = this.announcedChanges;
      if (this.greeting.capabilities?.tools) listed = await listAll(channel, 'tools/list', this.connectTimeoutMs);
    }
    const texts = new Map(
      (listed as ToolDefinition[]).map((definition) => [
        exposedName(this.prefix, definition.name),
        { definition, json: JSON.stringify(definition) },
      ]),
    );
    const isSame =
      texts.size === this.tools.size && [...texts].every(([name, { json }]) => this.tools.get(name)?.json === json);
    if (!isSame || texts.size !== this.definitions.length) {
      // Every target is made anew, since what the policy says of one tool depends on which others exist.
      const listing = [...texts.values()].map(({ definition }) => definition);
      const tools = new Map<string, ListedTool>();
      for (const [name, { definition, json }] of texts) {
        const known = this.tools.get(name);
        const { name: server, folder } = this;
        const target: Target = { kind: 'tool', server, folder, name: definition.name, definition, listing };
        tools.set(name, { ...(known?.json === json ? known : versionOf(definition)), target, json });
      }
      [this.tools, this.definitions] = [tools, listing];
    }
    this.listedAt = performance.now();
    this.owner.listed([...this.tools.values()], this.definitions);
  }

  private asked(method: string, params: JsonObject, caller: Caller): unknown {
    if (method === 'ping') return {};
    const [session] = this.sessions;
    // A shared server has no one client to ask.
    if (!session || this.settings.shared) throw unknownMethod(method);
    return session.asked(this, method, params, caller);
  }

  private notified(method: string, params: JsonObject): void {
    if (method === 'notifications/progress') {
      this.progress.get(params.progressToken)?.(params);
      return;
    }
    if (method === 'notifications/tools/list_changed') {
      this.announcedChanges++;
      this.listedAt = Number.NEGATIVE_INFINITY;
      void this.relist();
    }
    if (method === 'notifications/subscriptions/acknowledged' || !method.startsWith('notifications/')) return;
    for (const session of this.sessions) session.notified(this, method, withoutEnvelope(params));
  }
}
