import { Box3, Vector3 } from 'three';
import type { Trajectory } from '../contract/console.ts';
import { Refusal } from '../contract/refusal.ts';
import { along } from '../contract/trajectory.ts';
import { type ArmPoints, largest } from './arm-points.ts';
import type { Chain } from './chain.ts';

const STEP = 0.02;
/** A slow move takes longer steps rather than more of them. */
const MAX_POINTS = 1000;
const MAX_SECONDS = 300;
const RAMP_SECONDS = 0.5;

/** The fastest part's speed and the tool's acceleration in metres, and the joints' in radians. */
export interface Pace {
  speed: number;
  acceleration: number;
  jointSpeed: number;
  jointAcceleration: number;
}

/** The fraction of the way at time `t` of `total`: speed rises as a half cosine, holds, and falls likewise. */
function progress(t: number, total: number, ramp: number): number {
  const covered = (time: number) =>
    time < ramp ? (time - (ramp / Math.PI) * Math.sin((Math.PI * time) / ramp)) / 2 : time - ramp / 2;
  return t <= total / 2 ? covered(t) / (total - ramp) : 1 - covered(total - t) / (total - ramp);
}

/** Times a path of evenly spaced waypoints, slowing it until every part and every joint keep their limits. */
export function timePath(chain: Chain, arm: ArmPoints, path: number[][], pace: Pace) {
  for (let ramp = RAMP_SECONDS, total = 2 * ramp; total <= MAX_SECONDS; ) {
    const step = Math.max(STEP, total / MAX_POINTS);
    const count = Math.ceil(total / step);
    total = count * step;
    const points = Array.from({ length: count + 1 }, (_, i) =>
      along(path, progress(i * step, total, ramp) * (path.length - 1)),
    );
    const trajectory = { step, points };
    const { jointSpeeding, jolting, bounds } = assess(chain, trajectory, pace);
    const { speeds, distances } = arm.along(trajectory);
    const speeding = Math.max(jointSpeeding, largest(speeds).value / pace.speed);
    if (speeding <= 1 && jolting <= 1) return { trajectory, speeds, distances, bounds };
    // A limit so small that it rounds to zero gives NaN, which ends the loop too.
    if (!(speeding <= 1)) total = (total - ramp) * speeding * 1.002 + ramp;
    else [ramp, total] = [ramp * Math.sqrt(jolting) * 1.02, total * Math.sqrt(jolting) * 1.02];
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
  const bend = new Vector3();
  let [speeding, jolting] = [0, 0];
  for (let i = 0; i < points.length; i++) {
    const here = tool[i] as Vector3;
    const last = tool[i - 1] ?? here;
    bend.addVectors(last, tool[i + 1] ?? here).addScaledVector(here, -2);
    jolting = Math.max(jolting, bend.length() / step ** 2 / pace.acceleration);
    for (let j = 0; j < chain.joints.length; j++) {
      const { kind, maxSpeed } = chain.joints[j] as Chain['joints'][number];
      const now = points[i]?.[j] as number;
      const before = now - (points[i - 1]?.[j] ?? now);
      const after = (points[i + 1]?.[j] ?? now) - now;
      const turns = kind === 'revolute';
      speeding = Math.max(speeding, Math.abs(before) / step / Math.min(maxSpeed, turns ? pace.jointSpeed : pace.speed));
      jolting = Math.max(
        jolting,
        Math.abs(after - before) / step ** 2 / (turns ? pace.jointAcceleration : pace.acceleration),
      );
    }
  }
  return { jointSpeeding: speeding, jolting, bounds: new Box3().setFromPoints(tool) };
}
