import { MathUtils, Vector3 } from 'three';
import type { Joint } from '../contract/model.ts';
import type { Chain } from './chain.ts';

/** How far the tool may tip and still be level, in radians. */
export const MAX_TILT = MathUtils.degToRad(5);
const CORRECTIONS = 12;
const DAMPING = 0.01;

/** Keeps the tool level: what points up at the start of a move points up throughout. */
export class Level {
  /** In the tool's frame. */
  private readonly up: Vector3;
  private readonly now = new Vector3();

  constructor(
    private readonly chain: Chain,
    start: number[],
  ) {
    this.up = new Vector3(0, 0, 1).transformDirection(chain.forward(start).clone().transpose().setPosition(0, 0, 0));
  }

  tiltAt(joints: number[]): number {
    return Math.acos(Math.min(this.now.copy(this.up).transformDirection(this.chain.forward(joints)).z, 1));
  }

  /** The nearest level pose, by Newton's method on the two ways to tip. */
  corrected(from: number[]): number[] | undefined {
    const { chain, now } = this;
    const { jacobian } = chain;
    const joints = [...from];
    for (let round = 0; round < CORRECTIONS; round++) {
      const tilt = this.tiltAt(joints);
      if (tilt < MAX_TILT / 20) return joints;
      const scale = Math.min(tilt, 1) / Math.hypot(now.x, now.y);
      const [x, y] = [scale * now.y, -scale * now.x];
      chain.differentiate(1);
      const sum = (a: number, b: number) =>
        joints.reduce((total, _, j) => total + (jacobian[6 * j + a] as number) * (jacobian[6 * j + b] as number), 0);
      const [xx, xy, yy] = [sum(3, 3) + DAMPING, sum(3, 4), sum(4, 4) + DAMPING];
      const [a, b] = [(yy * x - xy * y) / (xx * yy - xy * xy), (xx * y - xy * x) / (xx * yy - xy * xy)];
      for (const [j, value] of joints.entries()) {
        const { lower, upper } = chain.joints[j] as Joint;
        joints[j] = MathUtils.clamp(
          value + a * (jacobian[6 * j + 3] as number) + b * (jacobian[6 * j + 4] as number),
          lower,
          upper,
        );
      }
    }
    return undefined;
  }
}
