/** Setting up an arm, as the cell and the console's guide both know it. */
import { z } from 'zod';
import type { CellSettings } from './settings/cell.ts';

export type DriverName = CellSettings['driver'];

/** The advice for each problem that a new calibration of the SO-101 would mend. */
export const CALIBRATE_ARM = 'Calibrate the arm under Guide in the console, or with `interlock calibrate-arm`';

/** The problem without its advice, if it is one of those. */
export const lackOfCalibration = (problem = ''): string | undefined =>
  problem.includes(CALIBRATE_ARM) ? problem.slice(0, problem.indexOf(CALIBRATE_ARM)) : undefined;

/** What the guide shows of the settings, and needs to know to change them. */
export interface Setup {
  driver: DriverName;
  robot: 'ur5e' | 'so101' | 'urdf';
  urdf?: string;
  /** By path under `cell`, such as `ur.host`. */
  fields: Record<string, string | undefined>;
  /** Whether the `mcp` driver starts a program, and so has no address. */
  startsProgram: boolean;
  scene: 'default' | 'built-in' | 'file';
  maxSpeed: number;
  /** A simulated one has no source. */
  cameras: { name: string; source?: string }[];
}

export interface Survey {
  facts: Record<string, string>;
  problems: string[];
}

export interface UsbCamera {
  name: string;
  /** What tells it from the others in `cell.camera.device`. */
  device: string;
}

export const sweepStep = z.enum(['begin', 'zero', 'store', 'cancel']);

/** An SO-101's calibration by hand, from the moment that its motors are off. */
export interface SweepView {
  /** The file that it will be stored in. */
  path: string;
  /** In degrees. There are none until the zero pose has been taken. */
  joints?: { name: string; swept: number; travel: number; isEnough: boolean }[];
  /** Why it cannot be stored yet. */
  flaw?: string;
  /** Why it cannot go on. */
  failure?: string;
}

/** The commissioning checks. The cell sees for itself when `survey`, `move` and `stop` pass. */
export const CHECKS = ['layout', 'own_limits', 'survey', 'joints', 'move', 'stop', 'cable', 'kill', 'estop'] as const;
export type Check = (typeof CHECKS)[number];

/** An SO-101 has no safety settings and no emergency stop. */
export const checksFor = (driver: DriverName): Check[] =>
  CHECKS.filter((check) => driver !== 'sim' && (driver !== 'feetech' || !['own_limits', 'estop'].includes(check)));

/** Why the cell is not loaded meanwhile. */
export const BEING_CALIBRATED = 'The arm is being calibrated under Guide.';
