/** A plan was made for a world that was only expected. Its steps run as they are, or not at all. */
import { setTimeout as delay } from 'node:timers/promises';
import type { Vector3 } from 'three';
import { protective } from '../../common/stop.ts';
import type { Plan, Snapshot } from '../contract/console.ts';
import type { SceneBody, Shape } from '../contract/model.ts';
import { movedTo } from '../contract/playback.ts';
import { CellError, factOf, Refusal } from '../contract/refusal.ts';
import type { Driver } from '../drivers/driver.ts';
import type { Leg } from '../planning/sensing-planner.ts';
import { withRoom } from './calibration-marker.ts';
import { type Freshness, snapshotOf, whatMoved } from './freshness.ts';
import type { LoadedScene } from './loaded-scene.ts';
import type { Sensing } from './sensing.ts';
import type { Sightings } from './sightings.ts';
import type { MoveStep, StepChecks } from './tasks.ts';
import { pushedBy, touchable } from './touchable.ts';

const WATCH_MS = 100;
/** A camera that has given nothing for this long no longer watches the move. */
const BLIND_MS = 1500;

interface Checked {
  stage: LoadedScene;
  driver: Driver;
  freshness: Freshness;
  sightings: Sightings;
  sensing: Sensing;
  station: { stop(by: string): void };
}

const stale = (why: string) =>
  new Refusal('stale_state', `${why}, so the rest of the sequence did not run.`, 'Look again, then ask again.');

const holdOf = ({ holding, carried }: Snapshot) => holding ?? carried?.id;

/** For a task that starts now. */
export function stepChecks(
  { stage, driver, freshness, sightings, sensing, station }: Checked,
  plan: Plan,
  confirm?: () => Promise<void>,
): StepChecks {
  const { model } = stage.scene;
  const { robot, objects } = model;
  const { disturbances } = freshness;
  let sensed: Shape[] = [];
  const look = async (seen: SceneBody[] = [], isPassing?: (point: Vector3) => boolean) => {
    if (plan.sensed)
      sensed = (await sensing.look({ seen, cameras: plan.sensed.cameras, room: plan.room, isPassing })).boxes;
  };
  const legOf = (step: MoveStep, from: Snapshot): Leg => ({
    from: withRoom(model, from, plan.room),
    step: touchable(model, plan, step, from, sensed),
  });
  return {
    async begin() {
      await confirm?.();
      if (!plan.sensed) return;
      await look(plan.start.seen);
      const legs = plan.steps.flatMap((step, i) =>
        step.kind === 'move' ? legOf(step, plan.steps[i - 1]?.end ?? plan.start) : [],
      );
      await stage.recheck(legs, sensed).catch((error) => {
        if (error.code !== 'collision') throw error;
        throw new Refusal(
          'stale_state',
          `Something came into the way after the preview, so nothing moved. ${error.fact}`,
          'Ask again.',
        );
      });
    },
    async before(step, expected) {
      const now = snapshotOf(driver.measure());
      if (holdOf(now) !== holdOf(expected)) throw stale('The gripper does not hold what was planned');
      if (disturbances !== freshness.disturbances) throw stale('The scene changed');
      if (whatMoved(robot, { ...now, joints: expected.joints }, now)) throw stale('The arm is not where it should be');
      // What was pushed has been sensed on its way, and is now expected where it was pushed to.
      if (plan.steps.some((other) => other.end === expected && other.kind === 'move' && other.touch))
        await look(expected.seen);
      if (step.kind === 'move') await stage.recheck([legOf(step, { ...now, seen: expected.seen })], sensed);
    },
    async watch(step, expected, reached, signal) {
      for (let began = performance.now(); ; began = performance.now()) {
        if (!plan.sensed) await delay(WATCH_MS);
        if (signal.aborted) return;
        const blind =
          plan.sensed &&
          setTimeout(() => signal.aborted || station.stop(protective('the camera stopped giving pictures')), BLIND_MS);
        try {
          await look(expected.seen, step.touch && pushedBy(model, plan, step, expected));
          const points = step.trajectory.points.slice(Math.min(reached(), step.trajectory.points.length - 2));
          const from = movedTo(
            robot,
            { ...expected, objects: placesIn(driver.measure(), expected) },
            points[0] as number[],
          );
          const rest = legOf({ ...step, trajectory: { ...step.trajectory, points } }, from);
          if (!signal.aborted && (sensed.length || disturbances !== freshness.disturbances))
            await stage.recheck([{ ...rest, underWay: true }], sensed);
        } catch (error) {
          const why = (error as Refusal).code === 'collision' ? 'something came into the way. ' : '';
          if (!signal.aborted) station.stop(protective(`${why}${factOf(error).replace(/\.$/, '')}`));
          return;
        } finally {
          clearTimeout(blind);
        }
        if (plan.sensed) await delay(Math.max(began + WATCH_MS - performance.now(), 0));
      }
    },
    after({ kind, end, moved }, began) {
      const now = driver.measure();
      const missing = holdOf(end) !== undefined && holdOf(now) !== holdOf(end);
      const name = (objects[end.holding ?? -1] ?? end.carried)?.name ?? 'object that it held';
      // A real gripper may hold something that nobody has seen, which only `gripping` shows.
      if (kind === 'move' && (missing || (began.gripping && !now.gripping)))
        throw new CellError(`The gripper lost the ${name} during the move.`, 'Look again to find it.');
      if (missing) throw new CellError(`The gripper did not get hold of the ${name}.`, 'Open it, and look again.');
      if (moved) sightings.moved(moved.id, moved.position, moved.yaw);
    },
  };
}

/** Where the objects are now, but for the one that is held, which is where it was as the step began. */
const placesIn = (now: Snapshot, expected: Snapshot) =>
  now.objects.map((pose, i) => (i === expected.holding ? (expected.objects[i] ?? pose) : pose));
