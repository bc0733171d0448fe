/** Pairs a port with a calibration file. It only reads. */

import { CALIBRATE_ARM } from '../../contract/setup.ts';
import { adviceIn, advised } from '../cause.ts';
import { Bus, findBoards } from './bus.ts';
import { type CalibrationFile, flawOf, lerobotFolders, mismatchOf, OR_CALIBRATE } from './calibration.ts';
import type { Stored } from './registers.ts';
import { Servos } from './servos.ts';

export interface ArmSearch {
  /** Without one, each controller board is tried. */
  port?: string;
  files: CalibrationFile[];
}

export interface FoundArm extends CalibrationFile {
  port: string;
  stored: Stored[];
}

export const NO_BOARD = 'no controller board was found on USB. Plug it in, or set cell.feetech.port';

async function match(port: string, files: CalibrationFile[]): Promise<FoundArm> {
  const bus = await Bus.open(port);
  const stored = await new Servos(bus).identify().finally(() => bus.close());
  const [first] = files;
  if (!first) throw advised(`there is no calibration file in ${lerobotFolders()[0]}`, `${CALIBRATE_ARM}.`);
  const file = files.find(({ calibration }) => !mismatchOf(calibration, stored));
  if (!file) {
    const others = files.length > 1 ? `, nor are the ${files.length - 1} others that were found` : '';
    throw advised(
      `${first.path} is not this arm's calibration${others}: ${mismatchOf(first.calibration, stored)}`,
      OR_CALIBRATE,
    );
  }
  const flaw = flawOf(file.calibration, stored);
  if (flaw) throw advised(flaw, `${CALIBRATE_ARM}.`);
  return { ...file, port, stored };
}

/** A leader arm on another port matches no follower's file, and so is passed over. */
export async function findArm({ port, files }: ArmSearch): Promise<FoundArm> {
  const outcomes = await Promise.allSettled((port ? [port] : await findBoards()).map((one) => match(one, files)));
  const [arm, another] = outcomes.flatMap((outcome) => (outcome.status === 'fulfilled' ? outcome.value : []));
  if (arm && another) throw new Error(`there are arms on ${arm.port} and ${another.port}. Set cell.feetech.port`);
  if (arm) return arm;
  const errors = outcomes.map((outcome): Error => (outcome as PromiseRejectedResult).reason);
  const [cause, advice] = [errors.map(({ message }) => message).join('; '), errors.map(adviceIn).find(Boolean)];
  throw advice ? advised(cause, advice) : new Error(cause || NO_BOARD);
}
