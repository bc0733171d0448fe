import { dirname } from 'node:path';
import pLimit from 'p-limit';
import type { CellDesign } from '../../common/cell.ts';
import { digestOf } from '../../common/sources.ts';
import { protective, type Stop, type StopRequest } from '../../common/stop.ts';
import { Grants } from '../approval/grants.ts';
import { ApprovalQueue, POLICY_CHANGED } from '../approval/queue.ts';
import type { AuditLog } from '../audit/log.ts';
import type { AcceptedConfig } from '../config/accepted.ts';
import type { Config } from '../config/load.ts';
import type { StatePaths } from '../config/locate.ts';
import type { CellHandle, CellProvider } from '../contract/cell.ts';
import type { HostFlags } from '../contract/handshake.ts';
import type { CommandParams, PendingApproval } from '../contract/operator.ts';
import type { Approver } from '../contract/records.ts';
import { Operators } from '../operators/operators.ts';
import { Pins } from '../pins/pins.ts';
import { Checks, KnownSecrets } from '../policy/checks.ts';
import { ServerPool } from '../relay/pool.ts';
import { type ConfigEdit, type Relay, refOf } from '../relay/relay.ts';
import { Robots } from '../relay/robots.ts';
import { Commanded } from '../store/commanded.ts';
import { type Agent, type AgentFactory, AgentRunner } from './agent-runner.ts';
import { AuditService } from './audit-service.ts';
import { observeCheck } from './checklist.ts';
import { Clients } from './clients.ts';
import { cellOf, cellsDiffer } from './config-edit.ts';
import { ConfigWatch } from './config-watch.ts';
import { Exporters } from './exporters.ts';
import { Feed } from './feed.ts';
import { hideModelKey } from './model-choice.ts';
import { Stopping } from './stopping.ts';
import { toolViews } from './tool-views.ts';

/** What the proxy may not import, and is handed instead. */
export interface Builtins {
  cell: CellProvider;
  demo: Agent;
  converse(): AgentFactory;
}

/** The one owner of a config's arm, approval queue, pins and log. */
export class Host implements Relay {
  checks: Checks;
  cell?: CellHandle;
  readonly log: AuditLog;
  readonly pins: Pins;
  readonly operators: Operators;
  readonly approvals = new ApprovalQueue(
    () => {
      this.feed.changed('ended');
      this.feed.changed('approvals');
    },
    () => this.grants.endAll('no operator was present'),
  );
  readonly grants = new Grants(
    (entry) => this.log.append(entry),
    () => this.feed.changed('grants'),
  );
  readonly servers = new ServerPool(this, () => {
    this.feed.changed('servers');
    this.feed.changed('notices');
    if (this.stop) void this.stopping.stopRobots();
  });
  readonly clients: Clients = new Clients(this, () => this.feed.changed('clients'));
  readonly robots: Robots;
  readonly stopping: Stopping;
  readonly ready: Promise<unknown>;
  readonly agent: AgentRunner = new AgentRunner({
    admit: (transport, history) => {
      const session = this.clients.admit(transport, { history });
      return { client: session.client, key: this.servers.keyOf(session) };
    },
    conceal: (value) => this.checks.conceal(value),
    onchange: () => this.feed.changed('agent'),
  });
  readonly audit: AuditService;
  readonly configWatch: ConfigWatch;
  readonly exporters: Exporters;
  readonly feed: Feed = new Feed({
    config: () => this.configWatch.view(),
    hasCell: () => this.cell !== undefined,
    hasRealArm: () => this.cell?.isReal ?? false,
    operators: () => this.operators.view(),
    robots: () => this.robots.names(),
    stop: () => this.stop,
    cellRevision: () => this.cellRevision,
    clients: () => this.clients.list(),
    ended: () => this.approvals.ended(),
    approvals: () => this.approvals.pending(),
    servers: () => this.servers.views(),
    grants: () => this.grants.list(),
    pins: () => this.shownTools(),
    timeline: () => this.audit.timelineStatus,
    verification: () => this.audit.verification,
    sealing: () => this.audit.log.sealing,
    notices: () => this.notices(),
    agent: () => this.agent.run,
  });

  /** They outlast an edit of the config, as the servers that were given them do. */
  readonly secrets = new KnownSecrets();
  private toolsNotice?: string;
  private cellRevision = 0;
  private grantingKeys?: string;
  private readonly inTurn = pLimit(1);

  /** The caller holds the config's lock. `config` is the accepted one, which `file` may differ from. */
  constructor(
    config: AcceptedConfig,
    readonly paths: StatePaths,
    readonly flags: HostFlags,
    readonly builtins: Builtins,
    file = config.path,
  ) {
    this.audit = new AuditService(paths, flags, (part) => this.feed.changed(part));
    this.log = this.audit.log;
    this.log.listeners.add((entry) => this.agent.logged(entry));
    this.checks = this.compile(config);
    hideModelKey(this.secrets);
    this.pins = new Pins(
      this.audit.state,
      (entry) => this.log.append(entry),
      () => this.pinsChanged(),
    );
    this.operators = new Operators(paths, this.audit.state, this.log, () => this.operatorsChanged());
    this.grantingKeys = this.operators.publicKeys;
    this.configWatch = new ConfigWatch(config, file, {
      paths,
      state: this.audit.state,
      cell: builtins.cell,
      compile: (edited) => this.compile(edited, 'edit'),
      onchange: () => setImmediate(() => this.feed.changed('config')),
    });
    this.exporters = new Exporters(this);
    this.robots = new Robots(this, new Commanded(paths.dir));
    this.stopping = new Stopping(this);
    this.log.append({
      phase: 'system',
      event: 'host_started',
      policy_digest: config.digest,
      detail: config.path,
      operators: this.operators.publicKeys,
    });
    this.ready = Promise.all([this.openCell(), this.exporters.follow()]);
  }

  get edit(): ConfigEdit | undefined {
    return this.configWatch.edit;
  }

  get stop(): Stop | null {
    return this.stopping.current;
  }

  async requestStop(request: StopRequest): Promise<void> {
    await this.stopping.stop(request);
  }

  get approvalTimeout(): number {
    return this.flags.approvalTimeout ?? this.checks.config.settings.approval.timeout;
  }

  /** What whoever joins should be told, such as a broken chain. */
  notices(): string[] {
    const sources = [this.stopping, this.audit, this.operators, this.servers, this.exporters];
    return [...sources.flatMap((source) => source.notices()), this.toolsNotice ?? []].flat();
  }

  requireCell(): CellHandle {
    if (!this.cell) throw new Error('This config has no arm or camera.');
    return this.cell;
  }

  movesRealArm({ builtin, actuates }: PendingApproval): boolean {
    return builtin && actuates && this.cell?.isReal === true;
  }

  async grant({ client: id, ...terms }: CommandParams<'grant'>, by: Approver): Promise<void> {
    const session = [...this.clients.sessions].find(({ client }) => client.id === id);
    if (!session) throw new Error('That client has left.');
    const request = { ...terms, client: refOf(session.client) };
    await this.grants.give(this.requireCell(), request, by, () => !session.peer.closed && this.approvals.attended);
  }

  /** An operator's own move is on disk before it starts, as an agent's is. */
  async recover(digest: string, by: Approver): Promise<void> {
    const cell = this.requireCell();
    const detail = await cell.describeRecovery(digest);
    this.log.append({ phase: 'system', event: 'recovery', ...by, detail, plan_digest: digest });
    if (!(await this.log.synced())) throw new Error('The audit log cannot be written, so nothing moved.');
    if (this.edit?.holdsMotion)
      throw new Error('The config has an edit that may concern the cell. Accept or undo it first.');
    await cell.recover(digest);
  }

  /** Edits take turns, so that no two cells are ever open. */
  acceptConfig(digest: string, by?: Approver): Promise<void> {
    return this.inTurn(() => this.putInForce(digest, by));
  }

  /** Follows a config that was moved while this host ran. The move alone needs no operator. */
  async followConfig(): Promise<void> {
    this.configWatch.followMove();
    const digest = await this.configWatch.moved();
    if (!digest) return;
    const { path } = this.checks.config;
    await this.acceptConfig(digest);
    if (path !== this.checks.config.path) this.logMove(path);
  }

  logMove(from: string): void {
    this.log.append({ phase: 'system', event: 'config_moved', detail: `From ${from} to ${this.checks.config.path}` });
  }

  async close(): Promise<void> {
    this.configWatch.close();
    this.grants.endAll('the host closed');
    for (const session of this.clients.sessions) session.peer.close();
    await Promise.all([this.closeCell(), this.servers.ending]);
    await this.audit.close();
    await this.exporters.close();
  }

  private async putInForce(digest: string, by?: Approver): Promise<void> {
    const before = this.configWatch.accepted;
    const config = await this.configWatch.accept(digest);
    if (!config) return;
    this.checks = this.compile(config);
    const files = digestOf(config.sources ?? []);
    const detail = files ? `The model's files have the digest ${files}.` : undefined;
    this.log.append({ phase: 'system', event: 'policy_loaded', policy_digest: config.digest, detail, ...by });
    this.grants.endAll('the policy changed');
    this.approvals.voidAll(POLICY_CHANGED);
    const changesCell = cellsDiffer(before, config) || before.sources !== config.sources;
    const opening = changesCell && !(await this.reviseCell()) && this.openCell();
    this.cell?.awaitHost(hasOutsideServers(config));
    for (const session of this.clients.sessions) session.connectServers();
    for (const part of ['pins', 'servers', 'robots', 'notices'] as const) this.feed.changed(part);
    await Promise.all([opening, this.exporters.follow()]);
  }

  /** An edit knows only its own secrets: one that it makes up must hide nothing from a card or the log. */
  private compile(config: Config, scope?: 'edit'): Checks {
    const { audit, sealState, anchor } = this.flags;
    const ownPaths = [
      config.path,
      dirname(this.paths.dir),
      this.paths.robots,
      audit,
      sealState ?? this.audit.rememberedKey,
      anchor,
    ].filter((path) => path !== undefined);
    const secrets = scope ? undefined : this.secrets;
    return new Checks(config, { roles: this.builtins.cell.roles, ownPaths, secrets, scope });
  }

  private get cellDesign(): CellDesign {
    const { accepted } = this.configWatch;
    return {
      settings: cellOf(accepted),
      configDir: dirname(accepted.path),
      files: accepted.sources && digestOf(accepted.sources),
    };
  }

  /** False if that cannot be done in place, and the cell has been closed. */
  private async reviseCell(): Promise<boolean> {
    const [design, why] = [this.cellDesign, protective('an edit to the cell was accepted during a move')];
    if (design.settings && (await this.cell?.revise(design, why))) {
      this.cellRevision++;
      this.feed.changed('cellRevision');
      return true;
    }
    await this.closeCell(why);
    this.feed.forgetTelemetry();
    return false;
  }

  private openCell(): Promise<void> {
    const { config } = this.checks;
    const design = this.cellDesign;
    const { dir: stateDir, stopSocket, robots: robotsDir } = this.paths;
    this.cell = design.settings
      ? this.builtins.cell.open(
          { ...design, stateDir, stopSocket, robotsDir },
          {
            telemetry: (telemetry) => this.feed.telemetry(telemetry),
            happened: (event) => {
              // A log that cannot be written is a notice already.
              if (event.passes) setImmediate(() => observeCheck(this, event.passes as string).catch(() => {}));
              return this.stopping.happened(event);
            },
            stopped: (stop) => this.stopping.stopped(stop),
            withdrawn: (digests, why) => this.approvals.voidStale(digests, why),
          },
        )
      : undefined;
    this.cell?.awaitHost(hasOutsideServers(config));
    this.cellRevision++;
    this.feed.changed('hasCell');
    this.feed.changed('hasRealArm');
    this.feed.changed('cellRevision');
    // A stop that comes before the cell listens is latched on the disk, where the cell finds it.
    return this.cell ? Promise.resolve() : this.stopping.takeControl();
  }

  private async closeCell(why?: string): Promise<void> {
    await this.cell?.close(why);
    await this.stopping.giveUpControl();
  }

  private shownTools() {
    const { shown, notice } = toolViews(this.pins, this.checks, (server) => this.servers.listingOf(server));
    // The feed is being read just now, and would forget a change.
    if (notice !== this.toolsNotice) setImmediate(() => this.feed.changed('notices'));
    this.toolsNotice = notice;
    return shown;
  }

  /** A grant must not go on signing with a key that is no longer an operator's, or approving without one. */
  private operatorsChanged(): void {
    const { publicKeys } = this.operators;
    if (publicKeys !== this.grantingKeys) this.grants.endAll('the operators changed');
    this.grantingKeys = publicKeys;
    this.feed.changed('operators');
    this.feed.changed('notices');
  }

  private pinsChanged(): void {
    this.grants.end(({ tool }) => tool !== undefined && !this.pins.stands(tool), "its tool's definition changed");
    // By then the server's new list is in place.
    setImmediate(() => this.approvals.voidUnpinned());
    this.feed.changed('pins');
    this.feed.changed('robots');
    for (const session of this.clients.sessions) session.listsChanged('tools');
  }
}

const hasOutsideServers = ({ settings }: Config) => Object.values(settings.servers).some(({ builtin }) => !builtin);
