import type { Config } from '../config/load.ts';
import type { Decision } from '../contract/calls.ts';
import type { Mark } from '../contract/handshake.ts';
import { citing, type Profile } from './profile.ts';

/** What the checks remember about one client, across its connections, config edits and hosts. */
export class ClientHistory {
  /** The first tool whose untrusted content reached the client. */
  taintedBy?: string;
  readonly watchers = new Set<(mark: Mark) => void>();
  /** When each rate-limited tool was called, oldest first, by entry and tool. */
  private readonly calls = new Map<string, { times: number[]; windowMs: number }>();

  taint(taintedBy: string): void {
    if (this.taintedBy !== undefined) return;
    this.taintedBy = taintedBy;
    this.tell({ taintedBy });
  }

  /** Counts one call of each profile, unless that would pass a rate limit. Each `scope` has its own counts. */
  spend(config: Config, profiles: Profile[], scope = '', now = performance.now()): Decision | undefined {
    const counted: { key: string; times: number[]; windowMs: number }[] = [];
    for (const { entries, label } of profiles) {
      for (const { rate_limit: limit, keys, guess = '' } of entries) {
        if (!limit) continue;
        const [key, windowMs] = [`${scope} ${keys.at(-1)} ${label}`, limit.per_seconds * 1000];
        const times = this.within(windowMs, key, now);
        if (times.length < limit.calls) {
          times.push(now);
          counted.push({ key, times, windowMs });
          continue;
        }
        for (const undone of counted) undone.times.pop();
        const wait = times[0] === undefined ? undefined : Math.ceil((times[0] + windowMs - now) / 1000);
        const advice = wait === undefined ? 'Send fewer steps' : `Wait ${wait} s`;
        const reason = `${label} is limited to ${limit.calls} calls in ${limit.per_seconds} s. ${advice}.${guess}`;
        return { action: 'deny', code: 'rate_limited', reason, ...citing(config, [...keys, 'rate_limit']) };
      }
    }
    for (const { key, windowMs } of counted) this.tell(markOf(key, now, windowMs));
    return undefined;
  }

  marks(): Mark[] {
    const calls = [...this.calls].flatMap(([key, { times, windowMs }]) => times.map((at) => markOf(key, at, windowMs)));
    return this.taintedBy === undefined ? calls : [{ taintedBy: this.taintedBy }, ...calls];
  }

  /** Takes the marks of an earlier host. Each bridge of one subject brings the same ones, and they count once. */
  restore(marks: Mark[]): void {
    const [wall, now] = [Date.now(), performance.now()];
    const earlier = new ClientHistory();
    for (const mark of marks) {
      if ('taintedBy' in mark) this.taint(mark.taintedBy);
      // Before this host's start, even if the clock has been set back.
      else
        earlier
          .within(mark.until - mark.at, mark.key, Number.NEGATIVE_INFINITY)
          .push(Math.min(now - (wall - mark.at), -1));
    }
    for (const [key, { times, windowMs }] of earlier.calls) {
      const known = this.within(windowMs, key, now);
      const sinceStart = known.filter((at) => at >= 0);
      if (times.length > known.length - sinceStart.length)
        this.calls.set(key, { times: [...times, ...sinceStart], windowMs });
    }
  }

  private within(windowMs: number, key: string, now: number): number[] {
    const times = this.calls.get(key)?.times ?? [];
    this.calls.set(key, { times, windowMs });
    while (times[0] !== undefined && times[0] <= now - windowMs) times.shift();
    return times;
  }

  private tell(mark: Mark): void {
    for (const watcher of this.watchers) watcher(mark);
  }
}

/** The monotonic clock means nothing to another process. */
function markOf(key: string, monotonic: number, windowMs: number): Mark {
  const at = Math.round(Date.now() - (performance.now() - monotonic));
  return { key, at, until: at + windowMs };
}
