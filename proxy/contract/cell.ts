/** All that the proxy knows about the cell, which is passed in. */

import type { MessagePort } from 'node:worker_threads';
import type { ZodType } from 'zod';
import type { StopEvents, StopRequest } from '../../common/stop.ts';

/** What holds for a built-in tool whatever the config says. */
export type BuiltinRole =
  /** Reads. Allowed by default. */
  | 'read'
  /** Moves something. Gated by default. */
  | 'actuate'
  /** Like `actuate`, and each of its `steps: [{ tool, arguments }]` is judged as its own tool. */
  | 'sequence'
  /** Passes every control. */
  | 'stop';

export interface CellEvents extends StopEvents {
  telemetry(telemetry: object): void;
  /** Previews that can no longer run, and why, in a sentence for an operator. */
  withdrawn(digests: string[], why: string): void;
}

export interface Cell {
  /** Whether its arm is hardware. */
  readonly isReal: boolean;
  /** A new MCP server over the shared cell, for one client. That client's servers all get the same `client`. */
  connect(server: string, client?: string): MessagePort;
  stop(request: StopRequest): Promise<void>;
  /** Whether a stop is confirmed only once the host has stopped other servers' robots too. */
  awaitHost(awaits: boolean): void;
  reset(by: string): Promise<void>;
  command(command: object, by: string): Promise<unknown>;
  /** A grant's scope in words. Rejects if the cell would not honour it. */
  describeScope(scope: object): Promise<string>;
  /** Why the previewed plan with this digest does not lie within the scope. Nothing, if it does. */
  outsideScope(scope: object, digest: string): Promise<string | undefined>;
  /** What an operator's own plan does, in words. Rejects if it cannot run. */
  describeRecovery(digest: string): Promise<string>;
  recover(digest: string): Promise<void>;
  /** `why` is what a move that is running is stopped by. */
  close(why?: string): Promise<void>;
}

export interface CellProvider {
  /** Validates the config's `cell` section. */
  settings: ZodType;
  /** The role of each tool, by built-in server. */
  roles: Record<string, Record<string, BuiltinRole>>;
  open(
    options: { settings: unknown; configDir: string; stateDir: string; stopSocket: string; robotsDir: string },
    events: CellEvents,
  ): Cell;
  /** What would keep a cell with these settings from loading. It touches no robot. */
  inspect(settings: unknown, configDir: string): Promise<string[]>;
}
