import type { PlanStep, Snapshot } from '../contract/console.ts';
import type { ForceControl, Grip } from '../contract/goals.ts';
import type { CellModel } from '../contract/model.ts';
import { Refusal } from '../contract/refusal.ts';
import type { Limits } from '../contract/settings/cell.ts';
import type { CollisionChecker } from './collision.ts';
import { requireClear } from './collision-words.ts';
import { type Fall, SET_DOWN_GAP } from './support.ts';

const DEFAULT_FORCE = 40;
/** How fast the gripper's opening changes, in m/s. */
const GRIP_SPEED = 0.1;

const UNSTATED_FORCE = {
  requested: 'with a force that its controller decides',
  ignored: 'with its own force, which cannot be set',
};

function describeFall({ height, edge }: Fall): string {
  if (!Number.isFinite(height)) return edge ? `off the edge of the ${edge}` : 'off the table';
  const millimetres = Math.round(height * 1000);
  return edge ? `up to ${millimetres} mm, off the edge of the ${edge}` : `${millimetres} mm or more`;
}

/** Closing or opening the gripper, within the limits on force and payload. */
export function planGrip(
  { robot, objects }: CellModel,
  { max_force, max_fragile_force, max_payload }: Limits,
  collisions: CollisionChecker,
  forceControl: ForceControl,
  start: Snapshot,
  goal: Grip,
) {
  if (!robot.gripper) throw new Refusal('limit_exceeded', 'This arm has no gripper.', 'It can only move.');
  const { stroke, minForce, maxForce } = robot.gripper;
  const closing = goal.kind === 'grasp';
  const { touched, end } = closing
    ? collisions.pinch(start)
    : { touched: [], end: { ...start, width: stroke, holding: null } };

  const fragile = touched.map((index) => objects[index]).find((object) => object?.fragile);
  const most = Math.min(maxForce, max_force, fragile ? max_fragile_force : maxForce);
  const force = closing ? (goal.force ?? Math.min(DEFAULT_FORCE, most)) : minForce;
  if (closing && !(force >= minForce && force <= most)) {
    const why = fragile ? `The ${fragile.name} is fragile. ` : '';
    throw most < minForce
      ? new Refusal('limit_exceeded', `${why}The gripper cannot close with ${most} N or less.`, 'Tell the user.')
      : new Refusal('limit_exceeded', `${why}Give a force from ${minForce} to ${most} N.`);
  }
  const object = objects[(closing ? end : start).holding ?? -1];
  if (closing && (object?.mass ?? 0) > max_payload)
    throw new Refusal(
      'limit_exceeded',
      `The ${object?.name} is over the payload limit of ${max_payload} kg.`,
      'Leave it.',
    );

  const findings = requireClear(collisions.grip(start, end.width, [...touched, start.holding]));
  const fall = closing ? undefined : collisions.fall(start);
  const drops = fall && fall.height > SET_DOWN_GAP ? object?.name : undefined;
  const warnings: string[] = [];
  let label = `Open the gripper${object ? ` and let go of the ${object.name}` : ''}`;
  if (fall && drops) {
    label = `Open the gripper and drop the ${drops} ${Number.isFinite(fall.height) ? 'by ' : ''}${describeFall(fall)}`;
    if (object?.fragile) warnings.push(`The ${drops} is fragile, and would fall ${describeFall(fall)}.`);
  } else if (closing) {
    const brushed = objects[touched[0] ?? -1];
    const on = object ? ` on the ${object.name}` : brushed ? ` against the ${brushed.name}, without gripping it,` : '';
    label = `Close the gripper${on} ${forceControl === 'applied' ? `with ${force} N` : UNSTATED_FORCE[forceControl]}`;
    if (fragile && forceControl !== 'applied')
      warnings.push(`The ${fragile.name} is fragile, and Interlock cannot limit this gripper's force.`);
  }
  const duration = Math.max(Math.abs(end.width - start.width) / GRIP_SPEED, 0.2);
  const step: PlanStep = { kind: 'grip', label, duration, width: closing ? 0 : stroke, force, end };
  return { ...findings, step, warnings, drops };
}
