/** The tools that move something: what each takes, and the goal that it stands for. */
import { z } from 'zod';
import type { Goal, MoveTarget } from '../../contract/goals.ts';
import type { Vec3 } from '../../contract/model.ts';
import { Refusal } from '../../contract/refusal.ts';
import type { CellSettings } from '../../contract/settings/cell.ts';

const triple = z
  .array(z.number())
  .length(3)
  .transform((values) => values as Vec3);

export const joints = z.array(z.number()).max(20).describe('From the base out: degrees, or metres for a slide.');
export const position = triple.describe('x, y, z in metres from base_link.');
export const rpy = triple.optional().describe('Degrees; [180, 0, yaw] points down. Default: unchanged.');

const width = z.number().describe('Between the fingers, in metres.');

const id = z.string().describe('An id from look.');

function withOneOf<Input extends { position?: Vec3 }>(input: Input, other: keyof Input & string): Input {
  if ((input[other] === undefined) !== (input.position === undefined)) return input;
  throw new Refusal('limit_exceeded', `Give either ${other} or position.`);
}

/** The one target among a tool's arguments. */
export function targetOf({
  position,
  rpy,
  joints,
  name,
}: {
  position?: Vec3;
  rpy?: Vec3;
  joints?: number[];
  name?: string;
}): MoveTarget {
  const given = [position, joints, name].filter((one) => one !== undefined).length;
  if (given === 1 && position) return { kind: 'pose', position, rpy };
  if (given === 1 && !rpy) return joints ? { kind: 'joints', joints } : { kind: 'named', name: name as string };
  throw new Refusal('limit_exceeded', 'Give exactly one target. Only a position takes an rpy.');
}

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
  const names = Object.keys({ home: [], ...poses }).join(', ');
  return {
    move_to: motion(
      `Goes to a position, to joints or to a named pose (${names}), around whatever is in the way. Give exactly one.`,
      {
        position: position.optional(),
        rpy,
        joints: joints.optional(),
        name: z.string().optional(),
        speed,
        upright: z.boolean().optional().describe('Keeps the tool level. Default: while it holds a cup.'),
      },
      ({ speed, upright, ...target }) => ({ ...targetOf(target), speed, upright, route: true }),
    ),
    pick: motion(
      'Chooses a grasp, goes to an object, grips it and lifts it. Give object, or the position of its middle.',
      { object: id.optional(), position: position.optional(), force, speed },
      (input) => ({ kind: 'pick', ...withOneOf(input, 'object') }),
    ),
    place: motion(
      'Carries what is held to a clear spot, sets it down and lets go. Give on, or a position.',
      {
        on: z.string().optional().describe('An id from look, "table", or a fixture\'s name.'),
        position: position.optional(),
        yaw: z.number().optional().describe("The object's, in degrees."),
        speed,
      },
      (input) => ({ kind: 'place', ...withOneOf(input, 'on') }),
    ),
    move_to_joint_pose: motion(
      'Turns each joint to a value. The tool swings along a curve, so leave it room.',
      { joints, speed },
      (input) => ({ kind: 'joints', ...input }),
    ),
    move_to_cartesian_pose: motion(
      'Moves the tool (the point between the fingertips) in a straight line. It does not go around things.',
      {
        position,
        rpy,
        speed,
        touch: z
          .array(z.string())
          .min(1)
          .max(8)
          .optional()
          .describe('Ids of objects to push or press. It then goes slowly.'),
        force: z.number().optional().describe('With touch: the newtons at which it ends early. Default: 20.'),
      },
      ({ touch, force, ...input }) => {
        if (touch) return { kind: 'touch', objects: touch, force, ...input };
        if (force === undefined) return { kind: 'pose', ...input };
        throw new Refusal('limit_exceeded', 'Only a move with touch takes a force.');
      },
    ),
    move_to_named_pose: motion(`Turns the joints to a named pose: ${names}.`, { name: z.string(), speed }, (input) => ({
      kind: 'named',
      ...input,
    })),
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
