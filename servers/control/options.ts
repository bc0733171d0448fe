import type { CellDesign, CellPaths } from '../../common/cell.ts';
import type { CellSettings } from '../contract/settings/cell.ts';

export type Design = CellDesign<CellSettings>;

export interface CellOptions extends Design, CellPaths {
  /** Whether clients reach the servers directly, with no proxy to preview and approve their calls. */
  alone?: boolean;
}
