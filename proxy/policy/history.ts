import type { Config } from '../config/load.ts';
import type { Decision } from '../contract/calls.ts';
import { citing, type Profile } from './profile.ts';

/** What the checks remember about one client, across its connections and across config edits. */
export class ClientHistory {
  /** The first tool whose untrusted content reached the client. */
  taintedBy?: string;
  /** When each rate-limited tool was called, oldest first, by entry and tool. */
  private readonly calls = new Map<string, number[]>();

  /** Counts one call of each profile, unless that would pass a rate limit: then it counts none. */
  spend(config: Config, profiles: Profile[], now = performance.now()): Decision | undefined {
    const counted: number[][] = [];
    for (const { entries, label } of profiles) {
      for (const { rate_limit: limit, keys, guess = '' } of entries) {
        if (!limit) continue;
        const windowMs = limit.per_seconds * 1000;
        const times = this.since(now - windowMs, `${keys.at(-1)} ${label}`);
        if (times.length < limit.calls) {
          times.push(now);
          counted.push(times);
          continue;
        }
        for (const undone of counted) undone.pop();
        const wait = times[0] === undefined ? undefined : Math.ceil((times[0] + windowMs - now) / 1000);
        const advice = wait === undefined ? 'Send fewer steps' : `Wait ${wait} s`;
        const reason = `${label} is limited to ${limit.calls} calls in ${limit.per_seconds} s. ${advice}.${guess}`;
        return { action: 'deny', code: 'rate_limited', reason, ...citing(config, [...keys, 'rate_limit']) };
      }
    }
    return undefined;
  }

  private since(start: number, key: string): number[] {
    const times = this.calls.get(key) ?? [];
    this.calls.set(key, times);
    while (times[0] !== undefined && times[0] <= start) times.shift();
    return times;
  }
}
