/** A closed socket cancels no goal. So a trajectory goes out in pieces, each of which ends at rest on the path. */
import type { Trajectory } from '../../contract/console.ts';
import { durationOf, jointsAt } from '../../contract/trajectory.ts';

/** In seconds: how often a piece is replaced, how long it keeps the planned pace, and how long it then brakes. */
export const PIECE = { every: 0.1, pace: 0.4, braking: 0.32 };
const STEP = 0.04;

export interface Waypoint {
  seconds: number;
  positions: number[];
  velocities: number[];
}

/** The piece that begins `from` seconds into the trajectory, which may be before its start. */
export function pieceOf(trajectory: Trajectory, from: number): { waypoints: Waypoint[]; last: boolean } {
  const left = durationOf(trajectory) - from;
  const last = left <= PIECE.pace;
  const count = Math.max(Math.ceil((last ? left : PIECE.pace + PIECE.braking) / STEP - 1e-6), 1);
  const at = (seconds: number) => {
    const braked = last ? 0 : Math.max(seconds - PIECE.pace, 0);
    return jointsAt(trajectory, from + seconds - braked ** 2 / (2 * PIECE.braking));
  };
  const waypoints = Array.from({ length: count }, (_, index) => {
    const seconds = (index + 1) * STEP;
    const [before, after] = [at(seconds - STEP / 2), at(seconds + STEP / 2)];
    const velocities = after.map((value, joint) =>
      index === count - 1 ? 0 : (value - (before[joint] as number)) / STEP,
    );
    return { seconds, positions: at(seconds), velocities };
  });
  return { waypoints, last };
}
