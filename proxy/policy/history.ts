import type { Config } from '../config/load.ts';
import type { Decision, Taint } from '../contract/calls.ts';
import type { Mark } from '../contract/handshake.ts';
import { citing, type Profile } from './profile.ts';

/** What the checks remember about one client, across its connections, config edits and hosts. */
export class ClientHistory {
  /** Set once untrusted content has reached the client. */
  taint?: Taint;
  /** By server: whether its browser was last sent to a trusted page, and has not been seen to leave such pages. */
  readonly onTrustedPage = new Map<string, boolean>();
  readonly watchers = new Set<(mark: Mark) => void>();
  readonly taintWatchers = new Set<() => void>();
  private lastTainting?: string;
  /** When each rate-limited tool was called, oldest first, by entry and tool. */
  private readonly calls = new Map<string, { times: number[]; windowMs: number }>();

  /** A result is judged twice while an edit awaits review, and its `call` counts once. */
  addTaint(cause: () => Omit<Taint, 'later'>, call?: string): void {
    const earlier = this.taint;
    if (earlier && call !== undefined && call === this.lastTainting) return;
    this.lastTainting = call;
    this.taint = earlier ? { ...earlier, later: earlier.later + 1 } : { ...cause(), later: 0 };
    if (!earlier) this.tell(taintMark(this.taint));
    for (const watcher of this.taintWatchers) watcher();
  }

  /** Only an operator's command may call this. */
  clearTaint(): void {
    this.taint = undefined;
    this.tell({ taintCleared: true });
    for (const watcher of this.taintWatchers) watcher();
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
    return this.taint ? [taintMark(this.taint), ...calls] : calls;
  }

  /** Takes the marks of an earlier host. Each bridge of one subject brings the same ones, and they count once. */
  restore(marks: Mark[]): void {
    const [wall, now] = [Date.now(), performance.now()];
    const earlier = new ClientHistory();
    // A bridge's marks can cancel each other, and never a taint that this host knows of.
    const last = marks.findLast((mark) => 'taintedBy' in mark || 'taintCleared' in mark);
    if (last && 'taintedBy' in last && !this.taint) {
      const { taintedBy: source, callId, at, detail } = last;
      this.addTaint(() => ({ source, callId, at, detail }));
    }
    for (const mark of marks) {
      // Before this host's start, even if the clock has been set back.
      if ('key' in mark)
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

const taintMark = ({ source, callId, at, detail }: Taint): Mark => ({ taintedBy: source, callId, at, detail });

/** The monotonic clock means nothing to another process. */
function markOf(key: string, monotonic: number, windowMs: number): Mark {
  const at = Math.round(Date.now() - (performance.now() - monotonic));
  return { key, at, until: at + windowMs };
}
