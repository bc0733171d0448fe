/** What passes between the proxy and the cell. The proxy does not know the cell's settings or its telemetry. */
import type { StopEvents } from './stop.ts';

/** What an operator has accepted. */
export interface CellDesign<Settings = unknown> {
  settings: Settings;
  configDir: string;
  /** The digest of the model's files. Without one, they are trusted as they are found. */
  files?: string;
}

export interface CellPaths {
  stateDir: string;
  stopSocket: string;
  /** Where real robots' stops are kept, for all configs. */
  robotsDir: string;
}

export interface CellEvents<Telemetry = { busy: boolean }> extends StopEvents {
  /** `busy` says whether a plan is running. The rest is for consoles. */
  telemetry(telemetry: Telemetry): void;
  /** Previews that can no longer run, and why, in a sentence for an operator. */
  withdrawn(digests: string[], why: string): void;
}

/** A server's account of what a call would do, asked for with `interlock/preview`. */
export interface Preview {
  summary: string;
  risk: 'low' | 'high';
  /** Why the risk is high, in plain words. */
  warnings?: string[];
  /** Why a person must approve it, even where policy allows it. */
  gate?: string;
  /** Names the plan. The call is forwarded with it, and the server runs that plan or nothing. */
  digest: string;
  /** The call's arguments, with the value that each omitted one will take. */
  arguments?: Record<string, unknown>;
  /** The unit of each argument that has one. */
  units?: Record<string, string>;
  /** For the console; the proxy does not look inside. */
  payload?: unknown;
}
