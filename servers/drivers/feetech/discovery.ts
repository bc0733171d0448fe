/** Pairs a port with a calibration file. It only reads. */
import { Bus, findBoards } from './bus.ts';
import { CALIBRATE, type CalibrationFile, flawOf, lerobotFolders, mismatchOf } from './calibration.ts';
import type { Stored } from './registers.ts';
import { Servos } from './servos.ts';

export interface Search {
  /** Without one, each controller board is tried. */
  port?: string;
  files: CalibrationFile[];
}

export interface Found extends CalibrationFile {
  port: string;
  stored: Stored[];
}

export const NO_BOARD = 'no controller board was found on USB. Plug it in, or set cell.feetech.port';

async function match(port: string, files: CalibrationFile[]): Promise<Found> {
  const bus = await Bus.open(port);
  const stored = await new Servos(bus).identify().finally(() => bus.close());
  const [first] = files;
  if (!first) throw new Error(`there is no calibration file in ${lerobotFolders()[0]}. ${CALIBRATE}`);
  const file = files.find(({ calibration }) => !mismatchOf(calibration, stored));
  if (!file) {
    const others = files.length > 1 ? `, nor are the ${files.length - 1} others that were found` : '';
    throw new Error(
      `${first.path} is not this arm's calibration${others}: ${mismatchOf(first.calibration, stored)}. ${CALIBRATE}, or name the arm's file in cell.feetech.calibration`,
    );
  }
  const flaw = flawOf(file.calibration, stored);
  if (flaw) throw new Error(`${flaw}. ${CALIBRATE}`);
  return { ...file, port, stored };
}

/** A leader arm on another port matches no follower's file, and so is passed over. */
export async function findArm({ port, files }: Search): Promise<Found> {
  const outcomes = await Promise.allSettled((port ? [port] : await findBoards()).map((one) => match(one, files)));
  const [arm, another] = outcomes.flatMap((outcome) => (outcome.status === 'fulfilled' ? outcome.value : []));
  if (arm && another) throw new Error(`there are arms on ${arm.port} and ${another.port}. Set cell.feetech.port`);
  if (arm) return arm;
  throw new Error(outcomes.map((outcome) => (outcome as PromiseRejectedResult).reason.message).join('; ') || NO_BOARD);
}
