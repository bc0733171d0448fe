import { randomUUID } from 'node:crypto';
import { dirname } from 'node:path';
import { loginFor } from '../config/logins.ts';
import { type ConnectionSettings, connectionShape } from '../config/settings/connection.ts';
import { fillerFor, serverEnvironment } from '../config/variables.ts';
import type { CellHandle } from '../contract/cell.ts';
import type { Approver, LogEntry } from '../contract/records.ts';
import type { CopyView, Health, ServerView } from '../contract/tools.ts';
import { abilitiesOf } from '../pins/audience.ts';
import { meanTheSame } from '../pins/meaning.ts';
import type { Pins } from '../pins/pins.ts';
import type { Checks } from '../policy/checks.ts';
import { nameProblems } from '../policy/config-names.ts';
import type { Listing } from '../policy/unmatched.ts';
import { type ClientGreeting, IMPLEMENTATION } from '../revisions/protocol.ts';
import { portTransport } from '../transports/port.ts';
import { Incidents } from './incidents.ts';
import { folderOf, openTransport } from './open-transport.ts';
import { type Downstream, stderrTail, Upstream } from './upstream.ts';

/** A server may add tools just after it starts, so a tool must be missing for this long to count as removed. */
const ABSENCE_MS = 1000;
const HEALTHIEST_FIRST: Health[] = ['running', 'starting', 'unresponsive', 'failed'];
const MAX_NOTICES = 20;

interface PoolOwner {
  readonly checks: Checks;
  readonly pins: Pins;
  readonly cell?: CellHandle;
  readonly log: { append(entry: LogEntry): unknown };
  readonly robots: { beforeEnding(copy: Upstream): Promise<unknown> | undefined };
}

/** What a copy is started with. */
interface Launch {
  client: ClientGreeting;
  env: NodeJS.ProcessEnv;
  key: string;
}

const viewOf = ({ sessions, health, problem }: Upstream): CopyView => ({
  clients: [...sessions].map(({ client }) => client.id),
  status: health,
  problem:
    problem ??
    (health === 'unresponsive' ? 'It has been asked for its greeting or its tools, and has not answered.' : undefined),
});

const clientOf = ({ sessions, settings }: Upstream) => (settings.shared ? undefined : [...sessions][0]?.client.name);

const connectionKeys = Object.keys(connectionShape) as (keyof ConnectionSettings)[];
const reachedAlike = (a: ConnectionSettings, b: ConnectionSettings) =>
  connectionKeys.every((key) => JSON.stringify(a[key]) === JSON.stringify(b[key]));

/** Every running server. Each lives for as long as a session holds it. */
export class ServerPool {
  private readonly running = new Map<Upstream, Launch>();
  private readonly stderr = new Map<string, string>();
  /** Kept after a failed server's last client has left, for the operator to find. */
  private readonly lastFailure = new Map<string, { view: CopyView; launch: Launch }>();
  private readonly needLogin = new Set<string>();
  private readonly incidents = new Incidents((entry) => this.owner.log.append(this.owner.checks.scrub(entry)));
  private readonly absenceChecks = new Map<Upstream, NodeJS.Timeout>();

  /** Resolves once the copies that were released have been closed. */
  ending?: Promise<unknown>;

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
      return this.copiesOf(name).find(usable) ?? this.start(name, settings, { client, env, key });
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
    for (const server of this.running.keys()) {
      if (!except.includes(server) && server.sessions.delete(session) && server.sessions.size === 0) this.end(server);
    }
    this.onchange();
  }

  views(): ServerView[] {
    const { checks } = this.owner;
    return Object.keys(checks.config.settings.servers).map((name) => {
      const copies = this.copiesOf(name).map(viewOf);
      const known = copies.length ? copies : [this.lastFailure.get(name)?.view ?? []].flat();
      return checks.scrub({
        name,
        status: HEALTHIEST_FIRST.find((health) => known.some(({ status }) => status === health)) ?? 'idle',
        problem: known.find(({ problem }) => problem)?.problem,
        copies,
        crashes: this.incidents.crashesOf(name),
        stderr: this.stderr.get(name) ?? '',
        login: this.needLogin.has(name) ? 'needed' : this.hasLogin(name) ? 'stored' : undefined,
      });
    });
  }

  /** Restarts each copy that is in trouble. If the last one's client has left, one is started as it was, for a trial. */
  retry(name: string, by: Approver): void {
    const settings = this.owner.checks.config.settings.servers[name];
    const troubled = this.copiesOf(name).filter((copy) => viewOf(copy).problem);
    const last = this.lastFailure.get(name);
    if (!settings || (troubled.length === 0 && !last)) throw new Error(`No copy of "${name}" needs a retry.`);
    this.owner.log.append({ phase: 'system', event: 'server_retried', server: name, ...by });
    for (const copy of troubled) copy.retry();
    if (last) void this.tryOut(this.start(name, settings, last.launch));
    this.onchange();
  }

  /** Connects each copy anew, since a session belongs to the login that opened it. */
  loginChanged(name: string): void {
    this.needLogin.delete(name);
    this.lastFailure.delete(name);
    for (const copy of this.copiesOf(name)) copy.retry();
    this.onchange();
  }

  /** What the server was last started with, or else the host's own. */
  environmentOf(name: string): NodeJS.ProcessEnv {
    return this.owner.checks.environmentFor(name, this.clientEnvironment(name));
  }

  private clientEnvironment(name: string): NodeJS.ProcessEnv {
    const copy = this.copiesOf(name).at(-1);
    return (copy ? this.running.get(copy) : this.lastFailure.get(name)?.launch)?.env ?? process.env;
  }

  private hasLogin(name: string): boolean {
    const { settings } = this.owner.checks.config;
    const server = settings.servers[name];
    if (!server?.url) return false;
    try {
      const filled = fillerFor(server, serverEnvironment(settings, name, this.clientEnvironment(name)));
      return loginFor(filled(server.url)) !== undefined;
    } catch {
      // Its address lacks a variable, which starting it reports.
      return false;
    }
  }

  dismissCrashes(name: string): void {
    this.incidents.dismiss(name);
    this.onchange();
  }

  /** A server's tools as it last listed them, or else as they are pinned. */
  listingOf(name: string): Listing {
    const { pins } = this.owner;
    const listing = this.listings.get(name) ?? this.pinned.get(name) ?? pins.presentDefinitions(name);
    if (!this.listings.has(name)) this.pinned.set(name, listing);
    return listing;
  }

  notices(): string[] {
    return [
      ...this.incidents.notices(Object.keys(this.owner.checks.config.settings.servers)),
      ...this.unmatchedNames(),
    ];
  }

  /** The names in the config that match nothing their server has listed. */
  private unmatchedNames(): string[] {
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
    const news = this.unmatchedNames().filter((notice) => !this.announced.includes(notice));
    this.announced = this.unmatchedNames();
    for (const session of new Set([...this.running.keys()].flatMap(({ sessions }) => [...sessions])))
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
    return [...this.running.keys()].filter((server) => server.name === name);
  }

  /** Ends a copy that no client holds, once it has started or failed. */
  private async tryOut(copy: Upstream): Promise<void> {
    while (copy.starting) await copy.starting;
    if (copy.sessions.size === 0) this.end(copy);
    this.onchange();
  }

  private end(copy: Upstream): void {
    const [view, launch] = [viewOf(copy), this.running.get(copy)];
    if (this.absenceChecks.has(copy)) this.checkAbsences(copy);
    this.running.delete(copy);
    const stopping = this.owner.robots.beforeEnding(copy);
    if (stopping) this.ending = Promise.all([this.ending, stopping.then(() => copy.close())]);
    else copy.close();
    const others = this.copiesOf(copy.name);
    if (view.problem && launch && others.length === 0) this.lastFailure.set(copy.name, { view, launch });
    // It may have been the last to offer a tool.
    for (const other of others) this.checkAbsencesSoon(other);
  }

  private checkAbsencesSoon(copy: Upstream): void {
    if (this.absenceChecks.has(copy)) return;
    this.absenceChecks.set(copy, setTimeout(() => this.checkAbsences(copy), ABSENCE_MS).unref());
  }

  private checkAbsences(copy: Upstream): void {
    clearTimeout(this.absenceChecks.get(copy));
    this.absenceChecks.delete(copy);
    if (copy.health !== 'running') return;
    const tools = this.copiesOf(copy.name).flatMap(({ tools }) => [...tools.values()]);
    const offered = new Set(tools.map(({ definition }) => definition.name));
    try {
      this.owner.pins.observeAbsences(copy.name, abilitiesOf(copy.client.capabilities), offered);
    } catch {
      // The store cannot be written. A missing tool cannot be called anyway, and the next listing tries again.
    }
  }

  private start(name: string, settings: ConnectionSettings, launch: Launch): Upstream {
    const { owner } = this;
    const { client, env, key } = launch;
    const greeting = settings.shared ? { capabilities: {}, clientInfo: IMPLEMENTATION } : client;
    const abilities = abilitiesOf(greeting.capabilities);
    const surroundings = () => ({
      name,
      configDir: dirname(owner.checks.config.path),
      env: owner.checks.environmentFor(name, env),
      needsLogin: () => this.needLogin.add(name),
    });
    const server: Upstream = new Upstream(name, settings, greeting, {
      open: async (output) =>
        settings.builtin && owner.cell
          ? portTransport(owner.cell.connect(settings.builtin, settings.shared ? undefined : key))
          : openTransport(settings, surroundings(), output),
      folder: () => (!settings.url && settings.cwd?.includes('${') ? folderOf(settings, surroundings()) : undefined),
      output: (text) => {
        this.stderr.set(name, stderrTail((this.stderr.get(name) ?? '') + text));
        this.onchange();
      },
      listed: (tools, listing) => {
        owner.pins.observe({
          server: name,
          tools,
          abilities,
          builtin: settings.builtin !== undefined,
          findingIn: (definition) => owner.checks.findingIn(definition),
          conceal: owner.checks.conceal,
          offeredElsewhere: (version) =>
            this.copiesOf(name).some((copy) => [...copy.tools.values()].some((tool) => meanTheSame(tool, version))),
        });
        this.noteListing(name, listing);
        this.checkAbsencesSoon(server);
      },
      failed: (problem, crashed) => {
        if (crashed) this.incidents.crashed(name);
        this.incidents.failed(server, clientOf(server), problem);
      },
      statusChanged: () => {
        if (server.health === 'running') {
          // Some servers list their tools to anyone, and ask for a login only at a call.
          if (this.needLogin.has(name) && this.hasLogin(name)) this.needLogin.delete(name);
          this.incidents.recovered(server, clientOf(server));
        }
        this.onchange();
      },
    });
    this.running.set(server, launch);
    this.lastFailure.delete(name);
    return server;
  }
}
