/** How to reach each kind of real arm. */
import { z } from 'zod';
import { flag, number, positive, section, within } from './fields.ts';

const whole = (least: number, most: number) => number.pipe(z.int().min(least).max(most));
const port = (usual: number) => whole(1, 65_535).default(usual);
const silence = (usual: number) => within(0.1, 5).default(usual);
const name = z.string().min(1);

/** Faults name the address, so it may hold no secret. */
export const address = (protocol: RegExp, example: string) =>
  z
    .url({ protocol, error: `give an address such as ${example}`, abort: true })
    .refine((url) => !new URL(url).password, 'must not hold a password');
export const bridgeAddress = address(/^wss?$/, 'ws://robot:9090');
/** Headers, or an environment. */
export const texts = section(z.record(z.string(), z.union([z.string(), z.number(), z.boolean()]).transform(String)));

export const urSettings = z.strictObject({
  host: z.string().regex(/^([\w.-]+|[\da-f]*:[\da-f]*:[\da-f:.]*)$/i, 'give a name or an IP address, with no port'),
  ports: section(
    z.strictObject({ dashboard: port(29_999), script: port(30_002), rtde: port(30_004), robotiq: port(63_352) }),
  ),
  /** The pair of RTDE integer registers that Interlock uses. Those below 24 belong to fieldbuses. */
  register: whole(24, 47).default(24),
  max_pose_error: positive.pipe(z.number().max(0.05, 'is in metres: 5 mm is 0.005')).default(0.005),
  max_silence: silence(0.5),
  gripper: z
    .discriminatedUnion('kind', [
      z.strictObject({ kind: z.literal('robotiq') }),
      z.strictObject({
        kind: z.literal('digital'),
        output: whole(0, 7),
        /** Whether the output is the tool flange's, and not the control box's. */
        tool: flag.default(false),
        closed_when: z.enum(['high', 'low']).default('high'),
        /** An input of the same bank that is high while something is held. */
        sensor: whole(0, 7).optional(),
        seconds: within(0.05, 10).default(1),
      }),
    ])
    .refine(
      (gripper) => gripper.kind !== 'digital' || !gripper.tool || Math.max(gripper.output, gripper.sensor ?? 0) < 2,
      {
        error: "the tool's outputs and inputs are 0 and 1",
      },
    )
    .optional(),
});

export const rosSettings = z.strictObject({
  url: bridgeAddress,
  action: name.default('/joint_trajectory_controller/follow_joint_trajectory'),
  joint_states: name.default('/joint_states'),
  /** ROS's name for each joint that the URDF calls otherwise. */
  joints: section(z.record(z.string(), name)),
  max_silence: silence(0.5),
  gripper: z
    .strictObject({
      action: name,
      open: number.optional(),
      closed: number.optional(),
      joint: name.optional(),
      /** For a controller whose parameters cannot be read. */
      type: z.enum(['GripperCommand', 'ParallelGripperCommand']).optional(),
    })
    .optional(),
});

export const mcpSettings = z
  .strictObject({
    cmd: z.array(name).min(1).optional(),
    env: texts,
    url: address(/^https?$/, 'http://robot:8000/mcp').optional(),
    headers: texts,
    /** It has no default, since a wrong guess would send the arm far from its path. */
    units: z.enum(['degrees', 'radians'], "say whether the server's joints are in degrees or radians"),
    /** Vouches for `degrees` on an arm that starts so near zero that they look like radians. */
    units_checked: flag.default(false),
    tools: section(
      z.strictObject({
        move: name.default('move_to_joint_pose'),
        pose: name.default('get_current_pose'),
        stop: name.default('stop'),
        grasp: name.default('grasp'),
        release: name.default('release'),
      }),
    ),
    arguments: section(
      z.strictObject({ joints: name.default('joints'), speed: name.optional(), force: name.optional() }),
    ),
    /** Dotted paths into the pose tool's result. */
    fields: section(
      z.strictObject({
        joints: name.default('joints'),
        holding: name.default('gripper.holding'),
        fault: name.default('fault'),
      }),
    ),
    hop_seconds: within(0.1, 5).default(0.5),
    max_silence: silence(1),
  })
  .refine(({ cmd, url }) => Boolean(cmd) !== Boolean(url), 'give exactly one of cmd and url');

export type UrSettings = z.output<typeof urSettings>;
export type RosSettings = z.output<typeof rosSettings>;
export type McpSettings = z.output<typeof mcpSettings>;
