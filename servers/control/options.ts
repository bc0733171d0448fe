import type { CellDesign, CellEvents, CellPaths } from '../../common/cell.ts';
import type { Latch } from '../../common/latch.ts';
import type { Telemetry } from '../contract/console.ts';
import type { CellSettings } from '../contract/settings/cell.ts';
import type { Planning, Vision } from './workers.ts';

export type Design = CellDesign<CellSettings>;

export interface CellOptions extends Design, CellPaths {
  /** Whether clients reach the servers directly, with no proxy to preview and approve their calls. */
  alone?: boolean;
}

/** What a cell needs of its station. */
export interface CellServices {
  readonly options: CellOptions;
  readonly latch: Latch;
  readonly events: CellEvents<Telemetry>;
  readonly planning: Planning;
  readonly vision: Vision;
  readonly viewing: Vision;
  stop(by: string): void;
  shareStop(addresses: string[]): void;
}
