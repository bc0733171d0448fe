/** Joints as people give them, in degrees or metres, and as the cell keeps them, in radians or metres. */
import { MathUtils } from 'three';
import type { Joint } from './model.ts';

export const RADIANS_PER_DEGREE = Math.PI / 180;
/** What counts as having moved, above sensor noise: half a degree, or 3 mm. */
export const TOLERANCE = { revolute: 0.5 * RADIANS_PER_DEGREE, prismatic: 0.003 };
const ROUNDING = 0.0005;

const unitOf = (joint?: Joint) => (joint?.kind === 'prismatic' ? 1 : RADIANS_PER_DEGREE);

/** A limit, as rounded for people, stands for the limit itself. */
export const jointsFromUser = (joints: Joint[], values: number[]) =>
  values.map((given, i) => {
    const joint = joints[i];
    const value = given * unitOf(joint);
    const within = joint ? MathUtils.clamp(value, joint.lower, joint.upper) : value;
    return Math.abs(within - value) <= ROUNDING * unitOf(joint) ? within : value;
  });

export const jointsForUser = (joints: Joint[], values: number[]) => values.map((value, i) => value / unitOf(joints[i]));

export function jointAt(joints: Joint[], index: number): Joint {
  const joint = joints[index];
  if (!joint) throw new Error(`The arm has ${joints.length} joints.`);
  return joint;
}

export const isAt = (joints: Joint[], now: number[], wanted: number[]): boolean =>
  joints.every(
    ({ kind, tolerance = TOLERANCE[kind] }, i) => Math.abs((now[i] as number) - (wanted[i] as number)) <= tolerance,
  );

/** What is wrong with `values` as a pose of the arm, if anything. */
export function jointProblem(joints: Joint[], values: number[]): string | undefined {
  if (values.length !== joints.length) return `Give ${joints.length} joint values, not ${values.length}.`;
  const beyond = joints.find(
    ({ lower, upper }, i) => !((values[i] as number) >= lower && (values[i] as number) <= upper),
  );
  if (!beyond) return undefined;
  const [lower, upper] = [beyond.lower, beyond.upper].map((limit) => Number((limit / unitOf(beyond)).toFixed(3)));
  return `Keep ${beyond.name} within ${lower} to ${upper} ${beyond.kind === 'prismatic' ? 'm' : 'degrees'}.`;
}

/** Whether angles that should be degrees are all tiny, and include a right angle in radians, such as 1.57 or 3.14. */
export const lookLikeRadians = (angles: number[]): boolean =>
  angles.every((angle) => Math.abs(angle) < 6.3) &&
  angles.some((angle) => Math.abs(angle) > 1 && Math.abs(Math.sin(2 * angle)) < 0.01);
