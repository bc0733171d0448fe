/** What the gripper holds, as it would stand once it is set down. */
import { MathUtils, Matrix4, Quaternion, Vector3 } from 'three';
import { matrixOf } from '../contract/frames.ts';
import type { SceneBody, Vec3 } from '../contract/model.ts';
import { Refusal } from '../contract/refusal.ts';
import { boundsOf } from '../model/bounds.ts';
import type { Handling } from './handling.ts';
import { MAX_TILT } from './level.ts';
import type { Situation } from './planned.ts';
import type { Footprint } from './spots.ts';

const UP = new Vector3(0, 0, 1);
/** A block that is within this of lying on another side was turned over on purpose. */
const TURNED_OVER = Math.cos(MathUtils.degToRad(10));
/** In metres: how far a size as seen may be from the scene's. */
const SAME_SIZE = 0.004;

export interface Cargo extends Footprint {
  body: SceneBody;
  name: string;
  /** Its own frame and the tool's, once it has been turned level about its middle. */
  frame: Matrix4;
  tool: Matrix4;
  /** Whether it is about level as it is. */
  isLevel: boolean;
  middle: Vector3;
  bottom: number;
}

export function cargoOf(handling: Handling, { state, sightings, heldId }: Situation): Cargo {
  const [body, pose] = [handling.scene.model.objects[state.holding ?? -1], state.objects[state.holding ?? -1]];
  if (!body || !pose)
    throw handling.occasion.gripping
      ? new Refusal('limit_exceeded', 'What the gripper holds is not in the scene.', 'Use move_to and release.')
      : new Refusal('limit_exceeded', 'The gripper holds nothing.', 'Pick something up first.');
  const seen = sightings.find(({ id }) => id === heldId);
  const [own, now] = [boundsOf(body.collisions), matrixOf(pose)];
  const middle = own.getCenter(new Vector3()).applyMatrix4(now);
  const axes = own
    .getSize(new Vector3())
    .toArray()
    .map((length, i) => ({ length, way: new Vector3().setFromMatrixColumn(now, i) }));
  type Axis = (typeof axes)[number];

  // A move may have tipped it. A cup or a tray goes down open side up, and a block as it stood.
  const isOpen = body.spills || seen?.hollow;
  const standsAsSeen = ({ length }: Axis) => !seen || Math.abs(length - seen.size[2]) < SAME_SIZE;
  const steepest = axes.toSorted((a, b) => Math.abs(b.way.z) - Math.abs(a.way.z));
  const upright = (
    isOpen
      ? axes[2]
      : (steepest.find((axis) => Math.abs(axis.way.z) > TURNED_OVER || standsAsSeen(axis)) ?? steepest[0])
  ) as Axis;
  const up = upright.way.clone().multiplyScalar(isOpen || upright.way.z > 0 ? 1 : -1);
  const level = new Matrix4()
    .makeTranslation(middle)
    .multiply(new Matrix4().makeRotationFromQuaternion(new Quaternion().setFromUnitVectors(up, UP)))
    .multiply(new Matrix4().makeTranslation(middle.clone().negate()));

  const [first, second] = axes.filter((axis) => axis !== upright) as [Axis, Axis];
  const { x, y } = first.way.clone().transformDirection(level);
  const yaw = MathUtils.radToDeg(Math.atan2(y, x));
  // A box's yaw as seen may be a quarter turn from the scene's, with its sides swapped.
  const misfit = (a: Axis, b: Axis) => (seen ? Math.hypot(a.length - seen.size[0], b.length - seen.size[1]) : 0);
  const isSwapped = misfit(second, first) < misfit(first, second);
  const size = [...(isSwapped ? [second, first] : [first, second]), upright].map(({ length }) => length) as Vec3;
  return {
    body,
    name: seen?.label ?? body.name,
    frame: level.clone().multiply(now),
    tool: level.clone().multiply(handling.toolAt(state.joints)),
    size,
    round: seen?.round ?? Boolean(body.spills),
    yaw: yaw + (isSwapped ? 90 : 0),
    isLevel: up.angleTo(UP) < 0.8 * MAX_TILT,
    middle,
    bottom: middle.z - upright.length / 2,
  };
}
