/** What the log is told as a move ends. */
import { protective } from '../../common/stop.ts';
import type { Plan, Snapshot } from '../contract/console.ts';
import { isAt } from '../contract/joints.ts';
import type { CellModel } from '../contract/model.ts';
import type { Check } from '../contract/setup.ts';
import type { Driver } from '../drivers/driver.ts';
import type { CellServices } from './options.ts';
import type { Replays } from './replays.ts';
import type { Task } from './tasks.ts';

interface Cell {
  driver: Driver;
  model: CellModel;
  simulation?: object;
  station: CellServices;
  replays: Replays;
  measure(): Snapshot;
}

export function logEnding(cell: Cell, task: Task, status: string): void {
  const { id, digest, plan, reason, trace, image, startedAt } = task;
  const [measured, simulated] = [trace.end(cell.measure()), cell.simulation !== undefined];
  const replay = cell.replays.keep({ digest, plan, startedAt, measured, status, reason, simulated, image });
  const detail = JSON.stringify({ task_id: id, plan_digest: digest, reason, replay });
  cell.station.events.happened({ event: `motion_${status}`, detail, ...checkPassedBy(cell, plan, status) });
}

/** The commissioning check that a real arm has passed by the way that a plan ended. */
function checkPassedBy(cell: Cell, { start, steps }: Plan, status: string): { passes: Check } | undefined {
  const { joints, moving, fault } = cell.driver.measure();
  const isThere = (pose: { joints: number[] }) => isAt(cell.model.robot.joints, joints, pose.joints);
  if (cell.simulation || moving || fault || isThere(start)) return undefined;
  if (status === 'succeeded') return { passes: 'move' };
  // Only an arm that came to rest short of its target shows that the stop did it.
  const wasAsked = cell.station.latch.stop?.by.startsWith(protective('')) === false;
  return status === 'stopped' && wasAsked && !steps.some(({ end }) => isThere(end)) ? { passes: 'stop' } : undefined;
}
