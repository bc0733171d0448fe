import { randomUUID } from 'node:crypto';
import { dirname } from 'node:path';
import type { Cell } from '../contract/cell.ts';
import type { ServerView } from '../contract/tools.ts';
import { portLink } from '../links/port-link.ts';
import type { Pins } from '../pins/pins.ts';
import type { Checks } from '../policy/checks.ts';
import { nameProblems } from '../policy/config-names.ts';
import type { Listing } from '../policy/unmatched.ts';
import { openLink } from './open-link.ts';
import { type ClientGreeting, IMPLEMENTATION } from './protocol.ts';
import { type ConnectionSettings, connectionShape } from './settings.ts';
import { type Downstream, Upstream } from './upstream.ts';

const STDERR_KEPT = 8000;
const MAX_NOTICES = 20;

interface PoolOwner {
  readonly checks: Checks;
  readonly pins: Pins;
  readonly cell?: Cell;
}

const connectionKeys = Object.keys(connectionShape) as (keyof ConnectionSettings)[];
const reachedAlike = (a: ConnectionSettings, b: ConnectionSettings) =>
  connectionKeys.every((key) => JSON.stringify(a[key]) === JSON.stringify(b[key]));

/** Every running server. Each lives for as long as a session holds it. */
export class ServerPool {
  private readonly running = new Set<Upstream>();
  private readonly stderr = new Map<string, string>();
  /** Kept after a failed server's last client has left, for the operator to find. */
  private readonly lastProblem = new Map<string, string | undefined>();

  /** Each server's newest listing, kept after its last client has left. */
  private readonly listings = new Map<string, Listing>();
  private readonly pinned = new Map<string, Listing>();
  private found?: { checks: Checks; notices: string[] };
  private announced: string[] = [];

  /** Lets the cell tell which of its servers belong to one client. */
  private readonly keys = new WeakMap<Downstream, string>();

  constructor(
    private readonly owner: PoolOwner,
    private readonly onchange: () => void,
  ) {}

  /** The session's servers under today's config: those that it holds and that still fit, and new ones. */
  serversFor(session: Downstream, client: ClientGreeting, env: NodeJS.ProcessEnv): Upstream[] {
    const key = this.keyOf(session);
    const servers = Object.entries(this.owner.checks.config.settings.servers).map(([name, settings]) => {
      const usable = (copy: Upstream) =>
        (settings.shared || copy.sessions.has(session)) && reachedAlike(copy.settings, settings);
      return this.copiesOf(name).find(usable) ?? this.start(name, settings, client, env, key);
    });
    for (const server of servers) server.sessions.add(session);
    this.release(session, servers);
    // After an edit of the config, every session is brought here in one turn.
    queueMicrotask(() => this.announce());
    return servers;
  }

  /** What the cell knows a session by. */
  keyOf(session: Downstream): string {
    const key = this.keys.get(session) ?? randomUUID();
    this.keys.set(session, key);
    return key;
  }

  release(session: Downstream, except: Upstream[] = []): void {
    for (const server of this.running) {
      if (except.includes(server) || !server.sessions.delete(session) || server.sessions.size) continue;
      server.close();
      this.running.delete(server);
    }
    this.onchange();
  }

  views(): ServerView[] {
    const { checks } = this.owner;
    return Object.keys(checks.config.settings.servers).map((name) => {
      const problem = this.lastProblem.get(name);
      const status = problem ? 'failed' : this.copiesOf(name).length ? 'running' : 'idle';
      return checks.scrub({ name, status, problem, stderr: this.stderr.get(name) ?? '' });
    });
  }

  /** A server's tools as it last listed them, or else as they are pinned. */
  listingOf(name: string): Listing {
    const { pins } = this.owner;
    const listing =
      this.listings.get(name) ??
      this.pinned.get(name) ??
      pins.pinnedTools(name).flatMap((tool) => pins.pinnedDefinition(name, tool) ?? []);
    if (!this.listings.has(name)) this.pinned.set(name, listing);
    return listing;
  }

  /** The names in the config that match nothing their server has listed. */
  notices(): string[] {
    const { checks } = this.owner;
    if (this.found?.checks !== checks) {
      const problems = nameProblems(checks, this.listings);
      const notices = problems
        .slice(0, MAX_NOTICES)
        .map(({ line, key, message }) => `${checks.config.path}:${line}: ${key}: ${message}`);
      if (problems.length > MAX_NOTICES)
        notices.push(
          `${problems.length - MAX_NOTICES} more names match nothing. \`interlock prove --live\` lists them.`,
        );
      this.found = { checks, notices };
    }
    return this.found.notices;
  }

  /** Tells connected clients of new notices. One that joins later is told by the host. */
  private announce(): void {
    const news = this.notices().filter((notice) => !this.announced.includes(notice));
    this.announced = this.notices();
    for (const session of new Set([...this.running].flatMap(({ sessions }) => [...sessions])))
      for (const notice of news) session.warn(notice);
  }

  private noteListing(name: string, listing: Listing): void {
    if (this.listings.get(name) === listing) return;
    this.listings.set(name, listing);
    this.found = undefined;
    this.announce();
    this.onchange();
  }

  copiesOf(name: string): Upstream[] {
    return [...this.running].filter((server) => server.name === name);
  }

  private start(
    name: string,
    settings: ConnectionSettings,
    client: ClientGreeting,
    env: NodeJS.ProcessEnv,
    key: string,
  ) {
    const { owner } = this;
    const output = (text: string) => {
      const all = (this.stderr.get(name) ?? '') + text;
      // Cut between lines: half a secret would no longer be recognised.
      this.stderr.set(name, all.length > STDERR_KEPT ? all.slice(-STDERR_KEPT).replace(/^.*/, '…') : all);
      this.onchange();
    };
    const greeting = settings.shared ? { capabilities: {}, clientInfo: IMPLEMENTATION } : client;
    const server: Upstream = new Upstream(name, settings, greeting, {
      open: async () =>
        settings.builtin && owner.cell
          ? portLink(owner.cell.connect(settings.builtin, settings.shared ? undefined : key))
          : openLink(
              settings,
              { configDir: dirname(owner.checks.config.path), env: owner.checks.environmentFor(name, env) },
              output,
            ),
      output,
      listed: (tools, listing) => {
        owner.pins.observe({
          server: name,
          tools,
          builtin: settings.builtin !== undefined,
          findingIn: (definition) => owner.checks.findingIn(definition),
          conceal: owner.checks.conceal,
          offeredElsewhere: (fingerprint) =>
            this.copiesOf(name).some((copy) =>
              [...copy.tools.values()].some((tool) => tool.fingerprint === fingerprint),
            ),
        });
        this.noteListing(name, listing);
      },
      statusChanged: () => {
        this.lastProblem.set(name, server.problem);
        this.onchange();
      },
    });
    this.running.add(server);
    return server;
  }
}
