/** Where an arm is, compared with a trajectory. */
import { MathUtils } from 'three';
import type { Trajectory } from '../contract/console.ts';
import { isAt } from '../contract/joints.ts';
import type { Joint } from '../contract/model.ts';
import { READ_AGAIN, Refusal } from '../contract/refusal.ts';
import { between, durationOf } from '../contract/trajectory.ts';

const EASE_IN_SECONDS = 0.5;

const difference = (a: number[], b: number[]) => a.map((value, joint) => value - (b[joint] as number));
const dot = (a: number[], b: number[]) => a.reduce((sum, value, joint) => sum + value * (b[joint] as number), 0);

/** How far the worst joint differs. */
export const gap = (a: number[], b: number[]): number => Math.max(...difference(a, b).map(Math.abs));

export function requireStart(joints: Joint[], now: number[], { points }: Trajectory): void {
  if (!isAt(joints, now, points[0] as number[]))
    throw new Refusal('stale_state', 'The arm is not where the move starts, so it did not move.', READ_AGAIN);
}

/** A trajectory may start a little off the arm. This one starts on it, and lets the difference fade. */
export function easedIn(trajectory: Trajectory, from: number[]): Trajectory {
  const { step, points } = trajectory;
  const offset = difference(from, points[0] as number[]);
  const seconds = Math.min(EASE_IN_SECONDS, durationOf(trajectory));
  return {
    step,
    points: points.map((point, index) => {
      const left = 1 - MathUtils.smoothstep(index * step, 0, seconds);
      return point.map((value, joint) => value + left * (offset[joint] as number));
    }),
  };
}

/** The place on the path through `points` that is nearest to `joints`. */
export function nearestOn(points: number[][], joints: number[]): number[] {
  let [nearest, least] = [joints, Number.POSITIVE_INFINITY];
  for (const [index, from] of points.entries()) {
    const to = points[index + 1] ?? from;
    const way = difference(to, from);
    const place = between(from, to, MathUtils.clamp(dot(difference(joints, from), way) / dot(way, way) || 0, 0, 1));
    if (gap(joints, place) < least) [nearest, least] = [place, gap(joints, place)];
  }
  return nearest;
}

/** How far the worst joint is from that place. */
export const strayFrom = (points: number[][], joints: number[]): number => gap(joints, nearestOn(points, joints));
