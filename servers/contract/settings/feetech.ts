import { z } from 'zod';
import { section, within } from './fields.ts';

/** The servos of an SO-100 or SO-101, by LeRobot's names, from the base out. */
export const ARM_SERVOS = ['shoulder_pan', 'shoulder_lift', 'elbow_flex', 'wrist_flex', 'wrist_roll'] as const;
export const SERVOS = [...ARM_SERVOS, 'gripper'] as const;

export const feetechSettings = z.strictObject({
  port: z.string().min(1).optional(),
  /** LeRobot's file. */
  calibration: z.string().min(1).optional(),
  /** Degrees that are added to a joint's angle, where the calibration's zero is off. */
  offsets: section(z.partialRecord(z.enum(ARM_SERVOS), within(-180, 180))),
  max_silence: within(0.1, 5).default(0.5),
});

export type FeetechSettings = z.output<typeof feetechSettings>;
