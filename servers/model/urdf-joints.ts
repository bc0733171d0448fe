/** A URDF's joints as the model's: the arm's own, and those that mimic them. */
import { MathUtils, Vector3 } from 'three';
import type { Joint } from '../contract/model.ts';
import { MAX_METRES } from '../contract/settings/fields.ts';
import type { UrdfJoint } from './urdf-file.ts';

const FULL_TURN = 2 * Math.PI;
/** Exporters write 1e16 for a joint without limits. */
const MAX_TRAVEL = { revolute: 100 * FULL_TURN, prismatic: MAX_METRES };

function jointFrom({ name, type, axis, limit }: UrdfJoint, drive: number): Joint {
  if (!['revolute', 'continuous', 'prismatic'].includes(type))
    throw new Error(`The joint ${name} must be revolute, continuous, prismatic or fixed.`);
  const kind = type === 'prismatic' ? 'prismatic' : 'revolute';
  const bounded = (value: number) => MathUtils.clamp(value, -MAX_TRAVEL[kind], MAX_TRAVEL[kind]);
  const [lower, upper] = type === 'continuous' ? [-FULL_TURN, FULL_TURN] : [bounded(limit.lower), bounded(limit.upper)];
  const direction = new Vector3(...axis.xyz).normalize();
  if (!(Math.abs(direction.length() - 1) < 1e-9)) throw new Error(`The joint ${name} needs an axis of length 1.`);
  // CAD exporters write 0 for a speed that nobody filled in. The cell's own cap still holds.
  const maxSpeed = limit.velocity > 0 ? limit.velocity : Math.PI;
  return { name, kind, axis: direction.toArray(), lower, upper, maxSpeed, drive };
}

/** The joint that this one follows in the end, however many lie between, and how. */
function leaderOf(joint: UrdfJoint, all: UrdfJoint[]) {
  let [leader, multiplier, offset] = [joint, 1, 0];
  for (let steps = 0; leader.mimic; steps++) {
    const { mimic } = leader;
    const next = all.find(({ name }) => name === mimic.joint);
    if (!next || steps > all.length) return undefined;
    [leader, multiplier, offset] = [next, multiplier * mimic.multiplier, offset + multiplier * mimic.offset];
  }
  return { leader, multiplier, offset };
}

/** Each of `all` that moves with the `driven` ones. */
export function movingJoints(all: UrdfJoint[], driven: UrdfJoint[]): Map<UrdfJoint, Joint> {
  const moving = new Map(driven.map((joint, drive) => [joint, jointFrom(joint, drive)]));
  for (const { name, lower, upper } of moving.values())
    if (lower >= upper) throw new Error(`The joint ${name} needs a <limit> with lower below upper.`);
  for (const joint of all) {
    const found = joint.mimic && joint.type !== 'fixed' ? leaderOf(joint, all) : undefined;
    const leader = found && moving.get(found.leader);
    if (!found || !leader) continue;
    const { multiplier, offset } = found;
    // Its own limits are often left at zero, or rounded.
    const ends = [leader.lower, leader.upper].map((end) => multiplier * end + offset);
    const range = { lower: Math.min(...ends), upper: Math.max(...ends) };
    moving.set(joint, { ...jointFrom(joint, leader.drive as number), ...range, mimic: { multiplier, offset } });
  }
  return moving;
}
