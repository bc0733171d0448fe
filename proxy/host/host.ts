import { dirname } from 'node:path';
import { Grants } from '../approval/grants.ts';
import { ApprovalQueue, POLICY_CHANGED } from '../approval/queue.ts';
import type { AuditLog } from '../audit/log.ts';
import { AuditService } from '../audit/service.ts';
import type { Config } from '../config/load.ts';
import type { StatePaths } from '../config/locate.ts';
import { stableJson } from '../contract/canonical.ts';
import type { Cell, CellProvider } from '../contract/cell.ts';
import type { CommandParams } from '../contract/operator.ts';
import type { Link } from '../contract/rpc.ts';
import { Pins } from '../pins/pins.ts';
import { Checks, ClientHistory, KnownSecrets } from '../policy/checks.ts';
import { ServerPool } from '../relay/pool.ts';
import type { Relay } from '../relay/relay.ts';
import { Session } from '../relay/session.ts';
import { type Agent, AgentRunner } from './agent-runner.ts';
import { ConfigWatch } from './config-watch.ts';
import { Feed } from './feed.ts';
import type { HostFlags } from './flags.ts';
import { Outlets } from './outlets.ts';
import { toolViews } from './tool-views.ts';

/** What the proxy may not import, and is handed instead. */
export interface Builtins {
  cell: CellProvider;
  demo: Agent;
  task(wanted: string): Agent;
}

/** The one owner of a config's arm, approval queue, pins and log. */
export class Host implements Relay {
  checks: Checks;
  cell?: Cell;
  readonly log: AuditLog;
  readonly pins: Pins;
  readonly approvals = new ApprovalQueue(
    () => this.feed.changed('approvals'),
    () => this.grants.endAll('no operator was present'),
  );
  readonly grants = new Grants(
    (entry) => this.log.append(entry),
    () => this.feed.changed('grants'),
  );
  readonly servers = new ServerPool(this, () => this.feed.changed('servers'));
  readonly agent = new AgentRunner(
    (link) => this.admit(link),
    () => this.feed.changed('agent'),
  );
  readonly audit: AuditService;
  readonly configWatch: ConfigWatch;
  readonly outlets: Outlets;
  readonly feed: Feed = new Feed({
    config: () => this.configWatch.view(),
    hasCell: () => this.cell !== undefined,
    cellRevision: () => this.cellsOpened,
    clients: () => [...this.sessions].map(({ client: { id, name } }) => ({ id, name })),
    approvals: () => this.approvals.pending(),
    servers: () => this.servers.views(),
    grants: () => this.grants.list(),
    pins: () => this.shownTools(),
    timeline: () => this.audit.timelineStatus,
    verification: () => this.audit.verification,
    notices: () => this.notices(),
    agent: () => this.agent.run,
  });

  /** They outlast an edit of the config, as the servers that were given them do. */
  private readonly secrets = new KnownSecrets();
  private readonly sessions = new Set<Session>();
  private toolsNotice?: string;
  private clientCount = 0;
  private cellsOpened = 0;

  /** The caller holds the config's lock. */
  constructor(
    config: Config,
    readonly paths: StatePaths,
    readonly flags: HostFlags,
    readonly builtins: Builtins,
  ) {
    this.audit = new AuditService(paths, flags, (part) => this.feed.changed(part));
    this.log = this.audit.log;
    this.checks = this.compile(config);
    this.pins = new Pins(
      this.audit.state,
      (entry) => this.log.append(entry),
      () => this.pinsChanged(),
    );
    this.configWatch = new ConfigWatch(config, builtins.cell.settings, this.audit.state, () =>
      this.feed.changed('config'),
    );
    this.outlets = new Outlets(this);
    this.log.append({ phase: 'system', event: 'host_started', policy_digest: config.digest, detail: config.path });
    this.openCell();
  }

  get approvalTimeout(): number {
    return this.flags.approvalTimeout ?? this.checks.config.settings.approval.timeout;
  }

  /** Serves MCP to an agent. Nothing on this link can reach the operator's commands. */
  admit(link: Link, { env = process.env, subject, warn, history = new ClientHistory() }: Admission = {}): Session {
    const session: Session = new Session(this, link, {
      client: { id: `c${++this.clientCount}`, name: 'connecting', history },
      subject,
      warn,
      env,
      onchange: () => {
        if (session.peer.closed) {
          this.sessions.delete(session);
          this.grants.end(({ client }) => client.id === session.client.id, 'its client left');
        }
        this.feed.changed('clients');
      },
    });
    this.sessions.add(session);
    return session;
  }

  /** What whoever joins should be told, such as a broken chain. */
  notices(): string[] {
    return [...this.audit.notices(), ...this.outlets.notices(), ...(this.toolsNotice ? [this.toolsNotice] : [])];
  }

  requireCell(): Cell {
    if (!this.cell) throw new Error('This config has no arm or camera.');
    return this.cell;
  }

  async grant({ client: id, ...terms }: CommandParams<'grant'>, approver: string): Promise<void> {
    const session = [...this.sessions].find(({ client }) => client.id === id);
    if (!session) throw new Error('That client has left.');
    const request = { ...terms, client: { id, name: session.client.name } };
    await this.grants.give(
      this.requireCell(),
      request,
      approver,
      () => !session.peer.closed && this.approvals.attended,
    );
  }

  /** An operator's own move is on disk before it starts, as an agent's is. */
  async recover(digest: string, approver: string): Promise<void> {
    const cell = this.requireCell();
    const detail = await cell.describeRecovery(digest);
    this.log.append({ phase: 'system', event: 'recovery', approver, detail, plan_digest: digest });
    if (!(await this.log.synced())) throw new Error('The audit log cannot be written, so nothing moved.');
    await cell.recover(digest);
  }

  async acceptConfig(digest: string, approver: string): Promise<void> {
    const before = this.checks.config;
    const config = this.configWatch.accept(digest);
    if (!config) return;
    this.checks = this.compile(config);
    this.log.append({ phase: 'system', event: 'policy_loaded', policy_digest: config.digest, approver });
    this.grants.endAll('the policy changed');
    this.approvals.refuseAll(POLICY_CHANGED);
    if (stableJson(cellOf(before) ?? null) !== stableJson(cellOf(config) ?? null)) {
      await this.cell?.close();
      this.feed.forgetTelemetry();
      this.openCell();
    }
    for (const session of this.sessions) session.connectServers();
    this.feed.changed('pins');
    this.feed.changed('servers');
    await this.outlets.follow();
  }

  async close(): Promise<void> {
    this.configWatch.close();
    this.grants.endAll('the host closed');
    for (const session of this.sessions) session.peer.close();
    await this.cell?.close();
    await this.audit.close();
    await this.outlets.close();
  }

  private compile(config: Config): Checks {
    const { audit, sealState, anchor } = this.flags;
    const ownPaths = [
      config.path,
      dirname(this.paths.dir),
      audit,
      sealState ?? this.audit.rememberedKey,
      anchor,
    ].filter((path) => path !== undefined);
    return new Checks(config, { roles: this.builtins.cell.roles, ownPaths, secrets: this.secrets });
  }

  private openCell(): void {
    const { config } = this.checks;
    const settings = cellOf(config);
    const { dir: stateDir, stopSocket } = this.paths;
    this.cell = settings
      ? this.builtins.cell.open(
          { settings, configDir: dirname(config.path), stateDir, stopSocket },
          {
            telemetry: (telemetry) => this.feed.telemetry(telemetry),
            happened: ({ event, by, detail }) => this.log.append({ phase: 'system', event, approver: by, detail }),
            stopped: () => {
              this.grants.endAll('the arm was stopped');
              this.approvals.refuseAll(
                { code: 'stopped', reason: 'The arm was stopped, so this move is void. An operator must reset it.' },
                ({ actuates }) => actuates,
              );
            },
          },
        )
      : undefined;
    this.cellsOpened++;
    this.feed.changed('hasCell');
    this.feed.changed('cellRevision');
  }

  private shownTools() {
    const { shown, notice } = toolViews(this.pins, this.checks, (server) => this.servers.listingOf(server));
    // The feed is being read just now, and would forget a change.
    if (notice !== this.toolsNotice) setImmediate(() => this.feed.changed('notices'));
    this.toolsNotice = notice;
    return shown;
  }

  private pinsChanged(): void {
    this.feed.changed('pins');
    for (const session of this.sessions) session.listsChanged('tools');
  }
}

interface Admission {
  env?: NodeJS.ProcessEnv;
  subject?: string;
  warn?(text: string): void;
  history?: ClientHistory;
}

/** The cell's settings, if any server needs the cell. */
const cellOf = ({ settings }: Config): unknown =>
  Object.values(settings.servers).some(({ builtin }) => builtin) ? settings.cell : undefined;
