/** The tools that move something: what each takes, and the goal that it stands for. */
import { z } from 'zod';
import type { Goal } from '../../contract/goals.ts';
import type { Vec3 } from '../../contract/model.ts';
import type { CellSettings } from '../../contract/settings/cell.ts';

const triple = z
  .array(z.number())
  .length(3)
  .transform((values) => values as Vec3);

export const joints = z.array(z.number()).max(20).describe('From the base out: degrees, or metres for a slide.');
export const position = triple.describe('x, y, z in metres from base_link.');
export const rpy = triple.optional().describe('Degrees; [180, 0, yaw] points down. Default: unchanged.');

const width = z.number().describe('Between the fingers, in metres.');

export function motionsOf({ limits, poses }: CellSettings) {
  const speed = z.number().optional().describe(`In m/s. The default and normal limit is ${limits.max_speed}.`);
  const force = z
    .number()
    .optional()
    .describe(
      `In N: at most ${limits.max_force}, or ${limits.max_fragile_force} on something fragile. The default is 40 or less.`,
    );
  const motion = <Shape extends z.ZodRawShape>(
    description: string,
    shape: Shape,
    goalOf: (input: z.output<z.ZodObject<Shape>>) => Goal,
  ) => ({
    description,
    shape: shape as z.ZodRawShape,
    goalOf: goalOf as (input: object) => Goal,
  });
  return {
    move_to_joint_pose: motion(
      'Turns each joint to a value. The tool swings along a curve, so leave it room.',
      { joints, speed },
      (input) => ({ kind: 'joints', ...input }),
    ),
    move_to_cartesian_pose: motion(
      'Moves the tool (the point between the fingertips) in a straight line. It does not go around things: rise, cross, then descend.',
      { position, rpy, speed },
      (input) => ({ kind: 'pose', ...input }),
    ),
    move_to_named_pose: motion(
      `Turns the joints to a named pose: ${Object.keys({ home: [], ...poses }).join(', ')}.`,
      { name: z.string(), speed },
      (input) => ({ kind: 'named', ...input }),
    ),
    grasp: motion(
      "Closes the fingers, along the tool's x axis. Afterwards state.gripper.holding says whether it holds (null: cannot tell).",
      { force },
      (input) => ({ kind: 'grasp', ...input }),
    ),
    release: motion(
      'Opens the gripper to width, or else as far as there is room. What it holds falls, so set it down first.',
      { width: width.optional() },
      (input) => ({ kind: 'release', ...input }),
    ),
    set_gripper: motion(
      'Opens or closes the gripper to a width. It grips what it meets on the way.',
      { width, force },
      (input) => ({
        kind: 'width',
        ...input,
      }),
    ),
  };
}
