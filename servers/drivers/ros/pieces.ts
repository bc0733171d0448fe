/** A closed socket cancels no goal. So a trajectory goes out in pieces, each of which ends at rest on the path. */
import type { Trajectory } from '../../contract/console.ts';
import { durationOf, jointsAt } from '../../contract/trajectory.ts';

/** In seconds: how often a piece is replaced, how long it keeps the planned pace, and how long it then brakes. */
export const PIECE = { every: 0.1, pace: 0.4, braking: 0.32 };
const STEP = 0.04;

export interface Waypoint {
  /** Since the trajectory's start. */
  seconds: number;
  positions: number[];
  velocities: number[];
}

/**
 * The piece to send `now` seconds into the trajectory, which may be before its start. Its first waypoint is at most
 * `ahead` seconds later. All pieces take their waypoints from one grid, so they are the same curve until they brake.
 */
export function pieceOf(trajectory: Trajectory, now: number, ahead: number): { waypoints: Waypoint[]; last: boolean } {
  const brakesAt = now + PIECE.pace;
  const last = durationOf(trajectory) <= brakesAt;
  const first = Math.floor((now + ahead) / STEP) * STEP;
  const end = last ? Math.max(durationOf(trajectory), first + STEP) : brakesAt + PIECE.braking;
  const at = (seconds: number) => {
    const braked = last ? 0 : Math.max(seconds - brakesAt, 0);
    return jointsAt(trajectory, seconds - braked ** 2 / (2 * PIECE.braking));
  };
  const waypoints = Array.from({ length: Math.round((end - first) / STEP) }, (_, index) => {
    const seconds = first + index * STEP;
    const [before, after] = [at(seconds - STEP / 2), at(seconds + STEP / 2)];
    const velocities = after.map((value, joint) => (value - (before[joint] as number)) / STEP);
    return { seconds, positions: at(seconds), velocities };
  });
  return { waypoints: [...waypoints, restingAt(at(end), end)], last };
}

export const restingAt = (positions: number[], seconds: number): Waypoint => ({
  seconds,
  positions,
  velocities: positions.map(() => 0),
});
