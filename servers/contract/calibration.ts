/** Calibrating a camera by a printed marker, as the cell and the console both know it. Metres, and poses as people give them. */
import type { Pose, Vec3 } from './model.ts';
import type { Intrinsics } from './settings/camera.ts';

/** A ChArUco board has this many squares a side, each of this many cells, within a white margin. */
export const BOARD = { squares: 5, cells: 8, margin: 2 };

/** Its frame lies in its middle: x to the right, y down, and z into the paper. */
export interface Marker {
  square: number;
  /** A row of cells each, with the margin. A black cell is `#`. */
  rows: string[];
}

export const sideOf = (square: number): number => square * (BOARD.squares + (2 * BOARD.margin) / BOARD.cells);

/** The ball that the moves keep clear of everything. Its middle is `ahead` of the tool's point. */
export interface Room {
  ahead: number;
  radius: number;
}

/** What suits an arm of this reach. A marker on the table needs only that the hand keeps off it. */
export function sizesFor(reach: number, isCarried: boolean): { square: number; room: Room } {
  const [square, ahead, radius] = reach < 0.85 ? [0.02, 0.035, 0.1] : [0.035, 0.06, 0.17];
  return { square, room: isCarried ? { ahead: 0, radius: ahead } : { ahead, radius } };
}

/** A marker in a simulation. Its pose is in the frame of `link`, or else of the base. */
export interface PlacedMarker extends Marker {
  pose: Pose;
  link?: number;
}

/** What goes into a camera's entry in the config. */
export interface Calibrated {
  pose: { position: Vec3; rpy: Vec3 };
  /** Absent if the lens was known. `distortion` is OpenCV's k1, k2, p1, p2 and k3. */
  intrinsics?: Intrinsics & { distortion: number[] };
}

export interface CalibrationResult {
  /** The pictures that were taken, and those that showed the marker. */
  taken: number;
  used: number;
  /** How far the marker's corners lie from where a calibration without their picture looks for them. */
  error?: { rms: number; worst: number };
  /** The standard deviation that the pictures leave, over the middle of the view and around the marker's distance. */
  uncertainty?: number;
  /** Absent if the result is not to be used. `problem` then says what to do. */
  found?: Calibrated;
  problem?: string;
}

/** A picture that was taken, as a data URL, with the pixels of the corners that were found in it. */
export interface Glimpse {
  image: string;
  width: number;
  height: number;
  corners: [number, number][];
}

/** The calibration that was started last. */
export interface CalibrationRun {
  camera: string;
  status: 'moving' | 'solving' | 'ended';
  planned: number;
  latest?: Glimpse;
  result: CalibrationResult;
}
