/** LeRobot's calibration file: where it is, whether it is this arm's, and what its ticks mean. */
import { existsSync, readdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { z } from 'zod';
import { ARM_SERVOS, SERVOS } from '../../contract/settings/feetech.ts';
import { number } from '../../contract/settings/fields.ts';
import { CALIBRATE_ARM } from '../../contract/setup.ts';
import { readText } from '../../model/files.ts';
import { advised } from '../cause.ts';
import { PHASE, type Stored, TICKS_PER_DEGREE, TICKS_PER_TURN } from './registers.ts';

export const OR_CALIBRATE = `${CALIBRATE_ARM}, or name the arm's file in cell.feetech.calibration.`;
/** LeRobot has kept its followers' files under each of these names. */
const FOLDERS = ['so_follower', 'so101_follower', 'so100_follower'];
const MAX_MEGABYTES = 1;
/** In degrees, from stop to stop. The wrist's roll is not swept. */
const TRAVEL = { shoulder_pan: 220, shoulder_lift: 200, elbow_flex: 194, wrist_flex: 190, gripper: 110 };
/** A joint's zero is the middle of its sweep, and so is off by up to half of what was left out. */
const MAX_UNSWEPT = 20;

const whole = (least: number, most: number) => number.pipe(z.int().min(least).max(most));
const tick = whole(0, TICKS_PER_TURN - 1);
const entry = z.object({
  id: whole(1, SERVOS.length),
  drive_mode: whole(0, 1),
  homing_offset: whole(-2047, 2047),
  range_min: tick,
  range_max: tick,
});
const schema = z.record(z.enum(SERVOS), entry);

export type ServoCalibration = z.output<typeof entry>;
export type ArmCalibration = z.output<typeof schema>;
export interface CalibrationFile {
  path: string;
  calibration: ArmCalibration;
}

export const pathFrom = (configDir: string, given: string): string =>
  resolve(configDir, given.replace(/^~(?=[/\\])/, homedir()));

/** The first is where LeRobot keeps them today. */
export function lerobotFolders({ env } = process): string[] {
  const huggingface = env.HF_HOME ?? join(env.XDG_CACHE_HOME ?? join(homedir(), '.cache'), 'huggingface');
  const root = env.HF_LEROBOT_CALIBRATION ?? join(env.HF_LEROBOT_HOME ?? join(huggingface, 'lerobot'), 'calibration');
  return FOLDERS.map((name) => join(pathFrom('.', root), 'robots', name));
}

export function readCalibration(path: string): CalibrationFile {
  try {
    const json = JSON.parse(readText(path, MAX_MEGABYTES));
    if (json?.motor_names) throw new Error("it is in LeRobot's format of before June 2025");
    const { data: calibration, error } = schema.safeParse(json);
    if (error)
      throw new Error(
        error.issues
          .map((issue) => `${issue.path.join('.')}: ${issue.message}`)
          .slice(0, 3)
          .join('; '),
      );
    const misnumbered = SERVOS.find((name, index) => calibration[name].id !== index + 1);
    if (misnumbered) throw new Error(`${misnumbered} must have the id ${SERVOS.indexOf(misnumbered) + 1}`);
    // LeRobot heeds it in one of its units and not in the other, so the joint's direction would be a guess.
    const reversed = ARM_SERVOS.find((name) => calibration[name].drive_mode);
    if (reversed) throw new Error(`${reversed} has drive_mode 1, which only the gripper may have`);
    return { path, calibration };
  } catch (error) {
    throw advised(
      `${path}: ${error instanceof SyntaxError ? 'this is not JSON' : (error as Error).message}`,
      OR_CALIBRATE,
    );
  }
}

/** Each of LeRobot's that can be read. */
export function findCalibrations(): CalibrationFile[] {
  const paths = lerobotFolders()
    .filter((folder) => existsSync(folder))
    .flatMap((folder) => readdirSync(folder).flatMap((name) => (/\.json$/i.test(name) ? join(folder, name) : [])));
  return paths.flatMap((path) => {
    try {
      return readCalibration(path);
    } catch {
      return [];
    }
  });
}

/** The servos keep their own copy of the calibration, which tells one arm's file from another's. */
export function mismatchOf(calibration: ArmCalibration, stored: Stored[]): string | undefined {
  for (const [index, name] of SERVOS.entries()) {
    const { offset, min, max } = stored[index] as Stored;
    for (const [key, value] of Object.entries({ homing_offset: offset, range_min: min, range_max: max })) {
      const filed = calibration[name][key as keyof ServoCalibration];
      if (filed !== value) return `${name} has ${key} ${filed} in the file, and ${value} in the servo`;
    }
  }
  return undefined;
}

/** Why the servos' angles cannot be trusted, even with a file that matches. */
export function flawOf(calibration: ArmCalibration, stored: Pick<Stored, 'mode' | 'phase'>[] = []): string | undefined {
  const unset = SERVOS.find((_, index) => stored[index]?.mode || (stored[index]?.phase ?? 0) & PHASE.multiTurn);
  if (unset) return `${unset} is not set to hold an angle within one turn`;
  const odd = sweepsOf(calibration).find(
    ({ swept, travel, isEnough }) => !isEnough || swept > travel + 3 * MAX_UNSWEPT,
  );
  return (
    odd &&
    `${odd.name} was swept through ${odd.swept}°, and has about ${odd.travel}° from stop to stop, so its zero is not known`
  );
}

export const sweepsOf = (calibration: ArmCalibration) =>
  Object.entries(TRAVEL).map(([name, travel]) => {
    const { range_min, range_max } = calibration[name as keyof typeof TRAVEL];
    const swept = Math.round((range_max - range_min) / TICKS_PER_DEGREE);
    return { name, swept, travel, isEnough: swept >= travel - MAX_UNSWEPT };
  });
