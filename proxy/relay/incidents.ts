import type { LogEntry } from '../contract/records.ts';
import type { ServerView } from '../contract/tools.ts';

/** A server in a crash loop gets this many `server_failed` records in a period, and then one that counts the rest. */
const RECORDS_A_PERIOD = 3;
const PERIOD_MINUTES = 10;

/** One running copy of a server. */
interface Copy {
  readonly name: string;
}

/** Logs servers' failures and recoveries, and keeps their crashes until an operator has seen them. */
export class Incidents {
  private readonly crashes = new Map<string, NonNullable<ServerView['crashes']>>();
  private readonly failuresInPeriod = new Map<string, number>();
  /** The copies that are down, and whether the log says so. */
  private readonly down = new WeakMap<Copy, boolean>();

  constructor(private readonly record: (entry: LogEntry) => void) {}

  crashed(server: string): void {
    this.crashes.set(server, { count: (this.crashes.get(server)?.count ?? 0) + 1, lastAt: Date.now() });
  }

  crashesOf(server: string): ServerView['crashes'] {
    return this.crashes.get(server);
  }

  dismiss(server: string): void {
    this.crashes.delete(server);
  }

  /** Attempts to restart a copy belong to the failure that brought it down. */
  failed(copy: Copy, client: string | undefined, reason: string): void {
    if (this.down.has(copy)) return;
    const server = copy.name;
    const count = (this.failuresInPeriod.get(server) ?? 0) + 1;
    this.failuresInPeriod.set(server, count);
    if (count === 1) setTimeout(() => this.endPeriod(server), PERIOD_MINUTES * 60_000).unref();
    this.down.set(copy, count <= RECORDS_A_PERIOD);
    if (count > RECORDS_A_PERIOD) return;
    const detail =
      count === RECORDS_A_PERIOD
        ? `For up to ${PERIOD_MINUTES} minutes, further failures are only counted.`
        : undefined;
    this.record({ phase: 'system', event: 'server_failed', server, client, reason, detail });
  }

  recovered(copy: Copy, client: string | undefined): void {
    if (this.down.get(copy)) this.record({ phase: 'system', event: 'server_recovered', server: copy.name, client });
    this.down.delete(copy);
  }

  /** One notice for all, since each takes a line of the console. */
  notices(configured: string[]): string[] {
    const names = configured.filter((name) => this.crashes.has(name)).map((name) => `"${name}"`);
    if (names.length === 0) return [];
    return [`The server${names.length > 1 ? 's' : ''} ${names.join(', ')} crashed. See Tools in the console.`];
  }

  private endPeriod(server: string): void {
    const unlogged = (this.failuresInPeriod.get(server) ?? 0) - RECORDS_A_PERIOD;
    this.failuresInPeriod.delete(server);
    if (unlogged <= 0) return;
    const reason = `Further failures in the last ${PERIOD_MINUTES} minutes: ${unlogged}.`;
    this.record({ phase: 'system', event: 'server_failed', server, reason });
  }
}
