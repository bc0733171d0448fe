/**
 * The fastest way along a curve that keeps every limit. The curve is cut into stretches, each with a steady acceleration; a
 * pass forwards and one backwards find the squared speed at their ends.
 */
import { Box3, Vector3 } from 'three';
import type { Trajectory } from '../contract/console.ts';
import type { Joint } from '../contract/model.ts';
import { Refusal } from '../contract/refusal.ts';
import { type ArmPoints, largest } from './arm-points.ts';
import type { Chain } from './chain.ts';
import { type Curve, type Piece, pointOn } from './curve.ts';

const STEP = 0.02;
/** A slow move takes longer steps rather than more of them. */
const MAX_POINTS = 1000;
const MIN_SECONDS = 0.1;
const MAX_SECONDS = 300;
/** In radians: how long a stretch is at most, and how far the curve may turn in one. */
const STRETCH = { length: 0.06, turn: 0.15, fewest: 16 };
/** The first and last stretch are halved this often, since a slow move is up to speed within them. */
const END_HALVINGS = 6;
/** The limits are met only at a stretch's ends, so a little is kept in hand. */
const RESERVE = { speed: 0.997, acceleration: 0.98 };

/** The fastest part's speed and the tool's acceleration in metres, and the joints' in radians. */
export interface Pace {
  speed: number;
  acceleration: number;
  jointSpeed: number;
  jointAcceleration: number;
}

const topSpeedOf = ({ kind, maxSpeed }: Joint, pace: Pace) =>
  Math.min(maxSpeed, kind === 'revolute' ? pace.jointSpeed : pace.speed);
const topAccelerationOf = ({ kind }: Joint, pace: Pace) =>
  kind === 'revolute' ? pace.jointAcceleration : pace.acceleration;

interface Stretch {
  piece: Piece;
  from: number;
  length: number;
  /** The highest squared speed that can be held on it. */
  cap: number;
  /** The tool's first and second derivative along the curve, in its middle. */
  velocity: Vector3;
  curvature: Vector3;
}

function stretchesOf(chain: Chain, arm: ArmPoints, { pieces }: Curve, pace: Pace): Stretch[] {
  const longest = Math.min(STRETCH.length, pieces.reduce((sum, { length }) => sum + length, 0) / STRETCH.fewest);
  const toolAt = (joints: number[]) => new Vector3().setFromMatrixPosition(chain.forward(joints));
  const stretches: Stretch[] = [];
  const first = pieces[0]?.start as number[];
  let [points, next, tool] = [arm.at(first), arm.at(first), toolAt(first)];
  for (const piece of pieces) {
    const count = Math.ceil(piece.length * Math.max(1 / longest, Math.hypot(...piece.bend) / STRETCH.turn));
    const halves = Array.from({ length: END_HALVINGS }, (_, i) => 2 ** (-i - 2));
    const ends = [
      ...(piece === pieces[0] ? halves.toReversed() : []),
      ...Array.from({ length: count - 1 }, (_, i) => i + 1),
      ...(piece === pieces.at(-1) ? halves.map((half) => count - half) : []),
      count,
    ];
    let from = 0;
    for (const end of ends) {
      const to = (piece.length * end) / count;
      const [length, joints] = [to - from, pointOn(piece, to)];
      const [middle, last] = [toolAt(pointOn(piece, from + length / 2)), toolAt(joints)];
      const velocity = last.clone().sub(tool).divideScalar(length);
      const curvature = middle
        .multiplyScalar(-2)
        .add(tool)
        .add(last)
        .multiplyScalar(4 / length ** 2);
      let speed = (pace.speed * length) / arm.shift(points, arm.at(joints, next));
      let turning = pace.acceleration / curvature.length();
      for (const [j, joint] of chain.joints.entries()) {
        const [tangent, bend] = [piece.tangent[j] as number, piece.bend[j] as number];
        speed = Math.min(
          speed,
          topSpeedOf(joint, pace) / Math.max(Math.abs(tangent + bend * from), Math.abs(tangent + bend * to)),
        );
        turning = Math.min(turning, topAccelerationOf(joint, pace) / Math.abs(bend));
      }
      const cap = Math.min((speed * RESERVE.speed) ** 2, turning * RESERVE.acceleration);
      stretches.push({ piece, from, length, cap, velocity, curvature });
      [points, next, tool, from] = [next, points, last, to];
    }
  }
  return stretches;
}

/** The squared speed that a stretch can be left with, if entered with `squared`. `way` is 1 forwards, and -1 backwards. */
function speedAfter(
  { piece, from, length, velocity, curvature }: Stretch,
  squared: number,
  way: number,
  joints: Joint[],
  pace: Pace,
) {
  let most = Number.POSITIVE_INFINITY;
  const tool = new Vector3();
  // At `u` into the stretch the squared speed has grown by twice `u` times the acceleration.
  for (const u of [0, length]) {
    const offset = way * (u - length / 2);
    for (let j = 0; j < joints.length; j++) {
      const bend = piece.bend[j] as number;
      const slope = way * ((piece.tangent[j] as number) + bend * (from + length / 2 + offset)) + 2 * u * bend;
      const limit = topAccelerationOf(joints[j] as Joint, pace) * RESERVE.acceleration;
      if (slope) most = Math.min(most, (limit - Math.sign(slope) * bend * squared) / Math.abs(slope));
    }
    tool
      .copy(velocity)
      .addScaledVector(curvature, offset)
      .multiplyScalar(way)
      .addScaledVector(curvature, 2 * u);
    const [a, b] = [tool.lengthSq(), tool.dot(curvature) * squared];
    const c = curvature.lengthSq() * squared ** 2 - (pace.acceleration * RESERVE.acceleration) ** 2;
    if (a) most = Math.min(most, (Math.sqrt(Math.max(b * b - a * c, 0)) - b) / a);
  }
  return squared + 2 * length * Math.max(most, 0);
}

/** The speed along the curve at each end of each stretch. */
function speedsAlong(stretches: Stretch[], joints: Joint[], pace: Pace): number[] {
  const squared = [0, ...stretches.map(({ cap }, i) => Math.min(cap, stretches[i + 1]?.cap ?? 0))];
  for (const [i, stretch] of stretches.entries())
    squared[i + 1] = Math.min(squared[i + 1] as number, speedAfter(stretch, squared[i] as number, 1, joints, pace));
  for (let i = stretches.length - 1; i >= 0; i--)
    squared[i] = Math.min(
      squared[i] as number,
      speedAfter(stretches[i] as Stretch, squared[i + 1] as number, -1, joints, pace),
    );
  return squared.map(Math.sqrt);
}

/** Times a curve. What is returned has been measured against every limit, and slowed if it was over one. */
export function timeCurve(chain: Chain, arm: ArmPoints, curve: Curve, pace: Pace) {
  const stretches = curve.pieces.length ? stretchesOf(chain, arm, curve, pace) : [];
  const speeds = speedsAlong(stretches, chain.joints, pace);
  const times = stretches.map(({ length }, i) => (2 * length) / ((speeds[i] as number) + (speeds[i + 1] as number)));
  const fastest = times.reduce((sum, time) => sum + time, 0);
  // A limit so small that it rounds to zero gives NaN, which ends the loop too.
  for (let total = Math.max(fastest, MIN_SECONDS); total <= MAX_SECONDS; ) {
    const step = Math.max(STEP, total / MAX_POINTS);
    const count = Math.ceil(total / step);
    const points: number[][] = [];
    let began = 0;
    for (const [i, { piece, from }] of stretches.entries()) {
      const [time, before, after] = [times[i] as number, speeds[i] as number, speeds[i + 1] as number];
      for (let t = (points.length * fastest) / count - began; t < time && points.length < count; t += fastest / count)
        points.push(pointOn(piece, from + t * (before + ((after - before) * t) / (2 * time))));
      began += time;
    }
    while (points.length <= count) points.push(curve.end);
    const trajectory = { step, points };
    const { speeding, jolting, bounds } = assess(chain, trajectory, pace);
    const parts = arm.along(trajectory);
    const excess = Math.max(speeding, largest(parts.speeds).value / pace.speed, Math.sqrt(jolting));
    if (excess <= 1) return { trajectory, bounds, ...parts };
    total = count * step * excess * 1.002;
  }
  throw new Refusal(
    'limit_exceeded',
    `That would take over ${MAX_SECONDS} s.`,
    'Give a higher speed, or a shorter move.',
  );
}

/** The worst joint speed and acceleration, each as a multiple of its limit. The arm is at rest before and after. */
function assess(chain: Chain, { points, step }: Trajectory, pace: Pace) {
  const tool = points.map((joints) => new Vector3().setFromMatrixPosition(chain.forward(joints)));
  const topSpeeds = chain.joints.map((joint) => topSpeedOf(joint, pace) * step);
  const topAccelerations = chain.joints.map((joint) => topAccelerationOf(joint, pace) * step ** 2);
  const bend = new Vector3();
  let speeding = 0;
  let jolting = 0;
  for (let i = 0; i < points.length; i++) {
    const last = Math.max(i - 1, 0);
    const next = Math.min(i + 1, points.length - 1);
    bend.addVectors(tool[last] as Vector3, tool[next] as Vector3).addScaledVector(tool[i] as Vector3, -2);
    jolting = Math.max(jolting, bend.length() / step ** 2 / pace.acceleration);
    for (let j = 0; j < topSpeeds.length; j++) {
      const now = points[i]?.[j] as number;
      const before = now - (points[last]?.[j] as number);
      speeding = Math.max(speeding, Math.abs(before) / (topSpeeds[j] as number));
      jolting = Math.max(
        jolting,
        Math.abs((points[next]?.[j] as number) - now - before) / (topAccelerations[j] as number),
      );
    }
  }
  return { speeding, jolting, bounds: new Box3().setFromPoints(tool) };
}
