import { z } from 'zod';
import { cameraSettings, isReal } from './camera.ts';
import { mcpSettings, rosSettings, urSettings } from './drivers.ts';
import { feetechSettings } from './feetech.ts';
import { flag, kilograms, MIN_SPEED, number, positive, region, section, solid, triple, zone } from './fields.ts';

export const SCENES = ['table', 'sorting', 'obstacles', 'empty'];
/** How long a real camera's frame lasts, and how long a sleep outdates everything, unless `max_state_age` is set. */
export const UNCHECKED_SECONDS = 60;
const REDUCED_SPEED = 0.25;
const HIGH_SPEED = 0.5;
const toolSpeed = number.pipe(z.number().min(MIN_SPEED).max(5, 'is in m/s: 250 mm/s is 0.25'));

/** How exactly each driver's arm goes where it is told. With a `max_stray` of 0, none is allowed for or watched. */
const STIFF = { max_rest_error: 0.5, max_tracking_error: 2, max_stray: 0 };
const TOLERANCES = {
  sim: STIFF,
  ur: STIFF,
  ros: STIFF,
  mcp: STIFF,
  // Hobby servos have about 1° of backlash, and sag by 2°.
  feetech: { max_rest_error: 2, max_tracking_error: 4, max_stray: 0.02 },
};

const limits = z
  .strictObject({
    max_speed: toolSpeed.default(REDUCED_SPEED),
    max_high_speed: toolSpeed.optional(),
    max_acceleration: positive.default(1),
    max_joint_speed: positive.default(60),
    max_joint_acceleration: positive.default(180),
    /** Narrower than the URDF's, by joint name. */
    joints: section(z.record(z.string(), z.tuple([number, number]))),
    max_force: positive.default(100),
    max_fragile_force: positive.default(25),
    max_contact_force: positive.default(100),
    /** These three default to the driver's own. */
    max_rest_error: positive.optional(),
    max_tracking_error: positive.optional(),
    max_stray: number.pipe(z.number().min(0).max(0.1, 'is in metres: 20 mm is 0.02')).optional(),
    max_payload: positive.default(5),
    /** Without it, age refuses only what the cell cannot check again. */
    max_state_age: positive.optional(),
    workspace: region.optional(),
    keep_out: section(z.array(zone).max(100), []),
  })
  .refine(({ max_speed, max_high_speed = max_speed }) => max_high_speed >= max_speed, {
    error: 'must not be below max_speed',
    path: ['max_high_speed'],
  })
  .transform(({ max_high_speed, ...given }) => ({
    ...given,
    // Whoever chose a cap of their own did not mean a mode to lift it.
    max_high_speed: max_high_speed ?? (given.max_speed === REDUCED_SPEED ? HIGH_SPEED : given.max_speed),
  }));

/** The config's `cell` section. */
export const cellSettings = section(
  z
    .strictObject({
      driver: z
        .string()
        .toLowerCase()
        .pipe(z.enum(['sim', 'ur', 'ros', 'mcp', 'feetech']))
        .default('sim'),
      /** Lets policy allow real motion that nobody has approved. */
      unattended: flag.default(false),
      /** A built-in arm. With neither this nor `urdf`, it is the UR5e, or the SO-101 for `feetech`. */
      robot: z
        .string()
        .toLowerCase()
        .pipe(z.enum(['ur5e', 'so101']))
        .optional(),
      urdf: z.string().optional(),
      /** The folder of each `package://` name that is not beside the URDF. */
      packages: section(z.record(z.string(), z.string())),
      scene: z.string().optional(),
      base_link: z.string().optional(),
      tip_link: z.string().optional(),
      tcp: triple.optional(),
      tool: section(z.strictObject({ gripper: flag.optional(), shapes: section(z.array(solid).max(50), []) })),
      payload: kilograms.default(0),
      poses: section(z.record(z.string(), z.array(number))),
      limits: section(limits),
      sim: section(z.strictObject({ time_scale: positive.pipe(z.number().max(100)).default(1) })),
      ur: urSettings.optional(),
      ros: rosSettings.optional(),
      mcp: mcpSettings.optional(),
      feetech: section(feetechSettings),
      camera: cameraSettings,
    })
    .superRefine((cell, context) => {
      const complain = (key: string, message: string) => context.addIssue({ code: 'custom', path: [key], message });
      if (cell.robot && cell.urdf) complain('robot', 'give robot or urdf, not both');
      if (cell.driver !== 'sim' && !cell[cell.driver])
        complain('driver', `needs cell.${cell.driver}, with the robot's address`);
      for (const camera of cell.camera) {
        if (camera.topic && !camera.bridge && !cell.ros) complain('camera', 'a topic needs bridge, or cell.ros.url');
        if (!isReal(camera) && cell.driver !== 'sim')
          complain('camera', `${camera.name} needs a device, a url or a topic`);
        else if (!isReal(camera) && !camera.pose)
          complain('camera', `${camera.name} needs a device, a url or a topic, or a pose to be simulated at`);
      }
    })
    .transform((cell) => ({
      ...cell,
      robot: cell.robot ?? (cell.driver === 'feetech' && !cell.urdf ? 'so101' : undefined),
      limits: { ...TOLERANCES[cell.driver], ...cell.limits } as typeof cell.limits & typeof STIFF,
    })),
);

export type CellSettings = z.output<typeof cellSettings>;
export type Limits = CellSettings['limits'];

/** Whether the model is made from any file of the user's. */
export const namesFiles = ({ urdf, scene, tool }: CellSettings): boolean =>
  Boolean(urdf || (scene && !SCENES.includes(scene)) || tool.shapes.some(({ mesh }) => mesh));
