import { setTimeout as delay } from 'node:timers/promises';
import { Latch } from '../../common/latch.ts';
import { type Stop, type StopEvents, type StopRequest, stopAlarm } from '../../common/stop.ts';
import { StopControl } from '../../common/stop-control.ts';
import type { Grants } from '../approval/grants.ts';
import type { ApprovalQueue, Voiding } from '../approval/queue.ts';
import type { AuditLog } from '../audit/log.ts';
import type { StatePaths } from '../config/locate.ts';
import type { CellHandle } from '../contract/cell.ts';
import type { Robots } from '../relay/robots.ts';
import type { Feed } from './feed.ts';

const LOG_RETRY_MS = 500;

const VOIDED: Voiding = {
  code: 'stopped',
  reason: 'The arm was stopped, so this move is void. An operator must reset it.',
  why: 'The arm was stopped.',
};

interface Owner {
  readonly paths: StatePaths;
  readonly log: AuditLog;
  readonly feed: Feed;
  readonly grants: Grants;
  readonly approvals: ApprovalQueue;
  readonly robots: Robots;
  requireCell(): CellHandle;
}

/** The host's part in a stop: grants, waiting calls, other servers' robots, the log, and the control if no cell has it. */
export class Stopping implements StopEvents {
  /** As the control last told it. */
  current: Stop | null;
  private problems: string[] = [];
  private own?: StopControl;

  constructor(private readonly host: Owner) {
    this.current = new Latch(host.paths.dir).stop;
  }

  notices(): string[] {
    return this.problems.length ? [stopAlarm(this.problems)] : [];
  }

  /** Runs the control in this thread, for a config with no cell. */
  async takeControl(): Promise<void> {
    const { paths, robots } = this.host;
    this.own = new StopControl(paths.dir, this, {
      moves: () => robots.anyRunning,
      halt() {},
      changed() {},
      confirm: async () => undefined,
    });
    this.own.awaitsHost = true;
    this.own.resume();
    await this.own.listen(paths.stopSocket);
  }

  async giveUpControl(): Promise<void> {
    const { own } = this;
    this.own = undefined;
    await own?.close();
  }

  async stop(request: StopRequest): Promise<void> {
    await (this.own ?? this.host.requireCell()).stop(request);
  }

  async reset(by: string): Promise<void> {
    // The latch holds the record of a stop for as long as the log cannot.
    if (!(await this.host.log.synced())) throw new Error('The audit log cannot be written, so the stop stays.');
    await (this.own ?? this.host.requireCell()).reset(by);
  }

  stopped(stop: Stop | null): Promise<string[]> {
    const { grants, approvals, robots, feed } = this.host;
    this.current = stop;
    feed.changed('stop');
    robots.forget();
    if (!stop) robots.reset();
    const stoppingRobots = this.stopRobots();
    if (stop) {
      grants.endAll('the arm was stopped');
      approvals.voidAll(VOIDED, ({ actuates, server, tool }) => actuates || robots.mayMove(server, tool));
    }
    return stoppingRobots;
  }

  /** Also for a server that comes up during a stop: its robot may have gone on without it. */
  async stopRobots(): Promise<string[]> {
    const stop = this.current;
    const problems = stop ? await this.host.robots.stop(stop.by) : [];
    if (stop === this.current && `${problems}` !== `${this.problems}`) {
      this.problems = problems;
      this.host.feed.changed('notices');
    }
    return problems;
  }

  async happened({ event, by, detail }: Parameters<StopEvents['happened']>[0]): Promise<void> {
    const { log } = this.host;
    log.append({ phase: 'system', event, approver: by, detail });
    if (event !== 'stop') return;
    while (!(await log.synced())) await delay(LOG_RETRY_MS, undefined, { ref: false });
  }
}
