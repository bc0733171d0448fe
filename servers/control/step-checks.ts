/** The later steps of a plan were made for a world that was only expected. They run as they are, or not at all. */
import { CellError, Refusal } from '../contract/refusal.ts';
import type { Driver } from '../drivers/driver.ts';
import { type Freshness, whatMoved } from './freshness.ts';
import type { Sightings } from './sightings.ts';
import type { Stage } from './stage.ts';
import type { StepChecks } from './tasks.ts';

const stale = (why: string) =>
  new Refusal('stale_state', `${why}, so the rest of the sequence did not run.`, 'Look again, then ask again.');

/** For a task that starts now. */
export function stepChecks(cell: {
  stage: Stage;
  driver: Driver;
  freshness: Freshness;
  sightings: Sightings;
}): StepChecks {
  const { stage, driver, freshness, sightings } = cell;
  const { robot, objects } = stage.scene.model;
  const { disturbances } = freshness;
  return {
    async before(step, expected) {
      const now = driver.measure();
      if (now.holding !== expected.holding) throw stale('The gripper does not hold what was planned');
      if (disturbances !== freshness.disturbances) throw stale('The scene changed');
      if (whatMoved(robot, { ...now, joints: expected.joints }, now)) throw stale('The arm is not where it should be');
      if (step.kind === 'move') await stage.recheck(now, step.trajectory.points, step.touch);
    },
    after({ kind, end, moved }, began) {
      const now = driver.measure();
      const missing = end.holding !== null && now.holding !== end.holding;
      const name = objects[end.holding ?? -1]?.name ?? 'object that it held';
      // A real gripper may hold something that is not in the scene, which only `gripping` shows.
      if (kind === 'move' && (missing || (began.gripping && !now.gripping)))
        throw new CellError(`The gripper lost the ${name} during the move.`, 'Look again to find it.');
      if (missing) throw new CellError(`The gripper did not get hold of the ${name}.`, 'Open it, and look again.');
      if (moved) sightings.moved(moved.id, moved.position, moved.yaw);
    },
  };
}
