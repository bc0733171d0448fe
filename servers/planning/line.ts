import { Matrix4, Quaternion, Vector3 } from 'three';
import { positionOf } from '../contract/frames.ts';
import { between } from '../contract/trajectory.ts';
import type { Chain } from './chain.ts';
import { type IkSolver, jointDistance } from './ik-solver.ts';

const WAYPOINT_METRES = 0.004;
const WAYPOINT_RADIANS = 0.02;
/** A larger turn between two waypoints means that the solver has jumped to another posture. */
const MAX_JOINT_JUMP = 0.3;
/** How far the tool may bow from the line between two waypoints. */
const MAX_BOW = 0.0003;
const UNIT = new Vector3(1, 1, 1);
/** Far enough, in all, for fingers to clear what they were around. */
const RETREAT = { steps: 6, metres: 0.02 };

export const backedOff = (frame: Matrix4, metres: number): Matrix4 =>
  frame.clone().multiply(new Matrix4().makeTranslation(0, 0, -metres));

/** Poses that back the hand out along its own axis, as far as the arm can follow. */
export function* retreat(chain: Chain, inverse: IkSolver, start: number[]): Generator<number[]> {
  let joints = start;
  for (let step = 0; step < RETREAT.steps; step++) {
    const next = inverse.follow(backedOff(chain.forward(joints), RETREAT.metres), joints);
    if (!next || jointDistance(next, joints) > MAX_JOINT_JUMP) return;
    joints = next;
    yield joints;
  }
}

/** Evenly spaced waypoints that take the tool straight to `target`, if the arm can follow them. */
export function straightPath(chain: Chain, inverse: IkSolver, start: number[], target: Matrix4) {
  const [from, to] = [positionOf(chain.forward(start)), positionOf(target)];
  const fromTurn = new Quaternion().setFromRotationMatrix(chain.tool);
  const toTurn = new Quaternion().setFromRotationMatrix(target);
  const count = Math.ceil(
    Math.max(from.distanceTo(to) / WAYPOINT_METRES, fromTurn.angleTo(toTurn) / WAYPOINT_RADIANS, 1),
  );
  const [point, turn, frame] = [new Vector3(), new Quaternion(), new Matrix4()];
  const path = [start];
  for (let i = 1; i <= count; i++) {
    const previous = path[i - 1] as number[];
    frame.compose(point.lerpVectors(from, to, i / count), turn.slerpQuaternions(fromTurn, toTurn, i / count), UNIT);
    const next = inverse.follow(frame, previous);
    if (!next || jointDistance(next, previous) > MAX_JOINT_JUMP) return undefined;
    const halfway = positionOf(chain.forward(between(previous, next, 0.5)));
    if (halfway.distanceTo(point.lerpVectors(from, to, (i - 0.5) / count)) > MAX_BOW) return undefined;
    path.push(next);
  }
  return path;
}
