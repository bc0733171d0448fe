export const CLIENT_IDS = ['claude-desktop', 'claude-code', 'cursor', 'vscode', 'codex'] as const;
export type ClientId = (typeof CLIENT_IDS)[number];

/** An AI client, and how its own config stands. */
export interface ClientView {
  id: ClientId;
  label: string;
  file: string;
  /** Whether its file starts this Interlock with this config. */
  connected: boolean;
  /** Whether there is a set-up to take back. */
  undoable: boolean;
  /** What to paste into the file. */
  snippet: string;
  /** Servers that it reaches without Interlock. */
  otherServers: string[];
  /** Why its file cannot be read. */
  problem?: string;
}

export interface Connected {
  file: string;
  backup?: string;
  /** Servers that moved from the client's file into the config, gated. */
  imported: string[];
  /** Servers that stayed, and why. */
  skipped: { name: string; reason: string }[];
  /** The config that the client started until now. */
  dropped?: string;
}

/** What an import would change. Nothing has been written. */
export interface ImportPreview {
  file: string;
  /** `as` is its name in the config, which is a new one if its own `clashes`. */
  servers: { name: string; as: string; clashes: boolean; notes: string[] }[];
  skipped: Connected['skipped'];
  /** Which calls will ask, and who else will reach the servers. */
  effects: string[];
  digest: string;
}

export interface Undone {
  file: string;
  backup?: string;
  /** Servers that the client has back. */
  restored: string[];
  configChanged: boolean;
  /** Where an edit that was made since has been spared. */
  notes: string[];
}
