import type { CellSettings } from '../contract/settings/cell.ts';
import { Chores } from './chores.ts';

/**
 * What would keep a cell from loading or moving; empty if nothing would. A problem starts with its key in the config,
 * as in `cell.scene: …`, where one key is to blame. The model loads on a thread of its own, and no robot is reached.
 */
export async function inspectCell(settings: unknown, configDir: string): Promise<string[]> {
  const chores = new Chores();
  try {
    await chores.ask((them) => them.rehearse(settings as CellSettings, configDir));
    return [];
  } catch (error) {
    return [(error as Error).message];
  } finally {
    chores.close();
  }
}
