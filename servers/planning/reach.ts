/** Which joints put the tool at a pose, and why none do. */
import { type Matrix4, Quaternion } from 'three';
import { boxOf, positionOf, turnOf } from '../contract/frames.ts';
import { jointsForUser } from '../contract/joints.ts';
import type { CellModel } from '../contract/model.ts';
import { rounded } from '../contract/numbers.ts';
import { Refusal } from '../contract/refusal.ts';
import { poseForUser } from '../contract/rotation.ts';
import { between } from '../contract/trajectory.ts';
import type { Chain } from './chain.ts';
import type { IkSolver } from './ik-solver.ts';

const AT_LIMIT = 1e-4;
/** A pose on the very edge of the arm's reach is out of it once it is rounded, so the one given is this far back. */
const BACK_OFF = 0.01;

export const turnBetween = (a: Matrix4, b: Matrix4): number =>
  new Quaternion().setFromRotationMatrix(a).angleTo(new Quaternion().setFromRotationMatrix(b));

export function requireMetres(chain: Chain, position: number[]): void {
  const distance = Math.hypot(...position);
  if (!(distance <= 10 * chain.reach))
    throw new Refusal(
      'unreachable',
      `That is ${distance.toFixed(2)} m from the base, out of the arm's reach.`,
      'Positions are in metres, not millimetres.',
    );
}

/** Names the joint that runs out of range, and the nearest pose that the arm can take and that `isFree`. */
export function unreachable(
  chain: Chain,
  inverse: IkSolver,
  target: Matrix4,
  from: number[],
  isFree: (joints: number[]) => boolean,
): Refusal {
  const approaches = inverse.approaches(target, from);
  const closest = approaches[0] as number[];
  const limited = chain.joints.findIndex(
    ({ lower, upper }, j) => Math.min((closest[j] as number) - lower, upper - (closest[j] as number)) < AT_LIMIT,
  );
  const joint = chain.joints[limited];
  const limit = rounded(
    Number(jointsForUser(chain.joints, closest)[limited]?.toFixed(joint?.kind === 'revolute' ? 1 : 3)),
  );
  const isShort = positionOf(chain.forward(closest)).distanceTo(positionOf(target)) > 0.001 || chain.joints.length > 5;
  const why = joint
    ? `the joint ${joint.name} ends at ${limit}${joint.kind === 'revolute' ? '°' : ' m'}`
    : isShort
      ? "it is out of the arm's reach"
      : 'five joints cannot turn the tool that way there';
  const works = approaches.map((joints) => between(joints, from, BACK_OFF)).find(isFree);
  const nearest = works && poseForUser(chain.forward(works));
  return new Refusal(
    'unreachable',
    `The arm cannot take that pose: ${why}.`,
    nearest
      ? `The nearest that it can is position [${nearest.position.join(', ')}], rpy [${nearest.rpy.map((angle) => rounded(Number(angle.toFixed(2)))).join(', ')}].`
      : 'Try a nearer position or another rpy.',
  );
}

/** A tool that is already outside may come back, and may go no further out. */
export function requireInWorkspace({ workspace }: CellModel, chain: Chain, path: number[][]): void {
  if (!workspace) return;
  const inward = turnOf(workspace).invert();
  const toolAt = (joints: number[]) => positionOf(chain.forward(joints)).applyMatrix4(inward);
  const allowed = boxOf(workspace)
    .expandByPoint(toolAt(path[0] as number[]))
    .expandByScalar(1e-5);
  if (path.every((joints) => allowed.containsPoint(toolAt(joints)))) return;
  const turned = workspace.yaw ? `, turned by ${workspace.yaw}° about its middle` : '';
  throw new Refusal(
    'limit_exceeded',
    'The tool would leave the workspace.',
    `Keep it between [${workspace.min}] and [${workspace.max}] m${turned}.`,
  );
}
