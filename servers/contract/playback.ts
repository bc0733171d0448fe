import type { Plan, Snapshot } from './console.ts';
import { matrixOf, poseOf, positionOf, tcpFrame } from './frames.ts';
import type { Pose, Robot } from './model.ts';
import { jointsAt } from './trajectory.ts';

/** The cell after the arm has gone to `joints`, taking along what it holds. */
export function movedTo(robot: Robot, from: Snapshot, joints: number[]): Snapshot {
  const { holding, carried } = from;
  if (holding === null && !carried) return { ...from, joints };
  const carry = tcpFrame(robot, joints).multiply(tcpFrame(robot, from.joints).invert());
  const along = (pose: Pose) => poseOf(carry.clone().multiply(matrixOf(pose)));
  const objects = from.objects.map((pose, index) => (index === holding ? along(pose) : pose));
  return { ...from, joints, objects, ...(carried && { carried: { ...carried, pose: along(carried.pose) } }) };
}

/** The cell as a plan expects it, `seconds` after its start. */
export function snapshotAt(robot: Robot, plan: Plan, seconds: number): Snapshot {
  let before = plan.start;
  let left = Math.max(seconds, 0);
  for (const step of plan.steps) {
    if (left < step.duration) {
      return step.kind === 'move'
        ? movedTo(robot, before, jointsAt(step.trajectory, left))
        : { ...before, width: before.width + ((step.end.width - before.width) * left) / step.duration };
    }
    left -= step.duration;
    before = step.end;
  }
  return before;
}

/** The tool's path, as about `count` points evenly spaced in time. */
export const toolPath = (robot: Robot, plan: Plan, count: number) =>
  Array.from({ length: count + 1 }, (_, i) =>
    positionOf(tcpFrame(robot, snapshotAt(robot, plan, (plan.duration * i) / count).joints)),
  );

/** Whether a plan has the arm pick up, carry, set down or push an object. */
export const handles = ({ start, steps }: Plan, object: number): boolean =>
  start.holding === object ||
  steps.some((step) => step.end.holding === object || (step.kind === 'move' && step.touch?.objects.includes(object)));
