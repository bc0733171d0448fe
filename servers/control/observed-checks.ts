import type { Latch } from '../../common/latch.ts';
import { protective } from '../../common/stop.ts';
import type { Plan } from '../contract/console.ts';
import { isAt } from '../contract/joints.ts';
import type { CellModel } from '../contract/model.ts';
import type { Check } from '../contract/setup.ts';
import type { Driver } from '../drivers/driver.ts';

interface Cell {
  driver: Driver;
  model: CellModel;
  simulation?: object;
  station: { latch: Latch };
}

/** The commissioning check that a real arm has passed by the way that a plan ended. */
export function checkPassedBy(cell: Cell, { start, steps }: Plan, status: string): { passes: Check } | undefined {
  const { joints, moving, fault } = cell.driver.measure();
  const isThere = (pose: { joints: number[] }) => isAt(cell.model.robot.joints, joints, pose.joints);
  if (cell.simulation || moving || fault || isThere(start)) return undefined;
  if (status === 'succeeded') return { passes: 'move' };
  // Only an arm that came to rest short of its target shows that the stop did it.
  const wasAsked = cell.station.latch.stop?.by.startsWith(protective('')) === false;
  return status === 'stopped' && wasAsked && !steps.some(({ end }) => isThere(end)) ? { passes: 'stop' } : undefined;
}
