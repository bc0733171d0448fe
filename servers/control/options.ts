import type { StopEvents } from '../../common/stop.ts';
import type { Telemetry } from '../contract/console.ts';
import type { CellSettings } from '../contract/settings/cell.ts';

/** What an operator has accepted. */
export interface Design {
  settings: CellSettings;
  configDir: string;
  /** The digest of the model's files. Without one, they are trusted as they are found. */
  files?: string;
}

export interface CellOptions extends Design {
  stateDir: string;
  stopSocket: string;
  /** Where real robots' stops are kept, for all configs. */
  robotsDir: string;
  /** Whether clients reach the servers directly, with no proxy to preview and approve their calls. */
  alone?: boolean;
}

export interface CellEvents extends StopEvents {
  telemetry(telemetry: Telemetry): void;
  /** Previews that can no longer run, and why, in a sentence for an operator. */
  withdrawn(digests: string[], why: string): void;
}
