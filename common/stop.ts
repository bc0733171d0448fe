/** What is said about a stop. The page imports this too. */

/** The one message of a stop. A stop that arrives by two routes has one `id`, and counts once. */
export interface StopRequest {
  id?: string;
  by: string;
}

export interface Stop {
  by: string;
  at: number;
}

/** What came of a stop, for whoever asked. */
export interface StopOutcome {
  /** Whether a running arm or robot took it. If not, it is only latched. */
  halted: boolean;
  /** What was not seen to stop. */
  problems: string[];
}

/** What the stop's control tells the host. */
export interface StopEvents {
  /** Hears each stop, and `null` at a reset. It stops the robots behind other servers, and names any that did not. */
  stopped(stop: Stop | null): Promise<string[]>;
  /** Something for the log, and the commissioning check that it `passes`. For a stop, it settles once it is on the disk. */
  happened(event: { event: string; by?: string; detail?: string; passes?: string }): Promise<void>;
}

/** The key of `_meta` under which a bridge names the stop that it has sent ahead of its client's call. */
export const STOP_ID = 'interlock/stop';

export const protective = (why: string) => `protective stop: ${why}`;

export const stopAlarm = (problems: string[]): string => `${problems.join(' ')} Use the hardware emergency stop.`;
