import type { Taint } from './calls.ts';

/** One thing that a client's history holds. Its bridge keeps them, and hands them to the next host. */
export type Mark =
  | ({ taintedBy: string } & Pick<Taint, 'callId' | 'at' | 'detail'>)
  | { taintCleared: true }
  | { key: string; at: number; until: number };

/** What `interlock run` may ask of a host beyond its config. Paths are absolute. */
export interface HostFlags {
  audit?: string;
  sealState?: string;
  anchor?: string;
  approvalTimeout?: number;
}

/** The first line that a bridge sends. The host answers with a `Welcome`, and MCP follows. */
export interface BridgeHello {
  env: Record<string, string | undefined>;
  flags: HostFlags;
  /** The subject of an HTTP client's token. */
  subject?: string;
  /** Asks for `during` in each message, the id of the client's request that it belongs to. */
  routed?: boolean;
  /** The digest of a config to put in force. */
  accept?: string;
  /** The client's taint and rate counts under an earlier host. */
  marks?: Mark[];
}

export interface Welcome {
  error?: string;
  version?: string;
  notices?: string[];
}

/** Lets a bridge send its client's stop ahead of the call. */
export interface StopRoute {
  /** The names under which the cell's stop is offered. */
  tools: string[];
  /** The client's name in the log. */
  by: string;
}

/** Notifications for the bridge, which the client is not sent. */
export const TO_BRIDGE = {
  /** `{ text }`, for its stderr. */
  warning: 'interlock/warning',
  stopRoute: 'interlock/stop-route',
  mark: 'interlock/mark',
};
