import type { Source } from '../../common/sources.ts';
import { camerasOf } from '../contract/cameras.ts';
import type { CellSettings } from '../contract/settings/cell.ts';
import { realArmOf } from '../drivers/real-arm.ts';
import { unpack } from '../model/scene.ts';
import { planningWorker } from './workers.ts';

interface Inspection {
  /** What would keep it from moving. It starts with its key in the config, as in `cell.scene: …`, if one is to blame. */
  problem?: string;
  /** Whether it would load all the same. */
  loads: boolean;
  sources: Source[];
}

/** Takes each step of a cell's start that needs no robot. */
export async function inspectCell(settings: CellSettings, configDir: string): Promise<Inspection> {
  const planning = planningWorker();
  let sources: Source[] = [];
  try {
    const { packed, ...found } = await planning.ask((them) => them.load(0, settings, configDir));
    sources = found.sources;
    if (!packed) return { ...found, loads: false };
    const { model } = unpack(packed);
    const { robot } = model;
    camerasOf(settings, model);
    if (robot.missing.length)
      return { sources, loads: true, problem: `cell.urdf: nothing can move without ${robot.missing.join(', ')}.` };
    if (settings.driver !== 'sim') await realArmOf(settings, robot, configDir);
    await planning.ask((them) => them.prepare(packed));
    return { sources, loads: true };
  } catch (error) {
    return { sources, loads: false, problem: (error as Error).message };
  } finally {
    planning.close();
  }
}
