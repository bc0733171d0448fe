import { MathUtils, type Matrix4, Quaternion } from 'three';
import type { Joint } from '../contract/model.ts';
import { type Chain, elementsOf } from './chain.ts';
import { Gram } from './gram.ts';

const FULL_TURN = 2 * Math.PI;
const TOLERANCE = 1e-6;
/** A radian of error counts as this many reaches. */
const TURN_WEIGHT = 0.25;
/** How nearly an arm of five joints must meet an orientation, in radians. */
export const ORIENTATION_TOLERANCE = Math.PI / 180;
const MAX_ITERATIONS = 60;
const MAX_ATTEMPTS = 150;
/** A solution this near the seed, in radians, is taken at once. Otherwise the nearest of a few is. */
const NEAR = 1;
const CANDIDATES = 3;
/** Solutions nearer each other than this, in radians, are one posture. */
const DISTINCT = 0.4;
/** For a target out of reach: how many starts are tried, what a radian of error counts as, and the damping. */
const APPROACHES = 24;
const STIFF_TURN = 1;
const CREEP = 0.5;
/** Square roots of primes: their multiples spread restarts evenly, and the same way each time. */
const SPREAD = [2, 3, 5, 7, 11, 13, 17, 19].map(Math.sqrt);

export function jointDistance(a: number[], b: number[]): number {
  let squared = 0;
  for (let i = 0; i < a.length; i++) squared += ((a[i] as number) - (b[i] as number)) ** 2;
  return Math.sqrt(squared);
}

const goesRound = ({ kind, lower, upper }: Joint) => kind === 'revolute' && upper - lower >= FULL_TURN - 1e-9;

/** Inverse kinematics within the joints' limits, by Levenberg-Marquardt. */
export class IkSolver {
  private readonly gram = new Gram();
  private readonly error = new Float64Array(6);
  private readonly wanted = new Quaternion();
  private readonly turn = new Quaternion();

  constructor(private readonly chain: Chain) {}

  /** Any solution, preferring the one nearest `seed`. */
  solve(target: Matrix4, seed: number[]): number[] | undefined {
    let best: number[] | undefined;
    let almost: number[] | undefined;
    const nearer = (joints: number[], other?: number[]) =>
      other && jointDistance(other, seed) <= jointDistance(joints, seed) ? other : joints;
    for (let attempt = 0, found = 0; attempt < MAX_ATTEMPTS && found < CANDIDATES; attempt++) {
      const joints = attempt ? this.restart(attempt) : [...seed];
      if (!this.descend(target, joints, TURN_WEIGHT)) {
        if (seed.length < 6 && this.settle(target, joints)) almost = nearer(this.unwind(joints, seed), almost);
        continue;
      }
      found++;
      best = nearer(this.unwind(joints, seed), best);
      if (jointDistance(best, seed) < NEAR) break;
    }
    return best ?? almost;
  }

  /** The distinct solutions that a few attempts find, nearest `seed` first. While it has none, it makes up to `patience`. */
  solutions(target: Matrix4, seed: number[], attempts: number, patience = MAX_ATTEMPTS): number[][] {
    const found: number[][] = [];
    for (let attempt = 0; attempt < (found.length ? attempts : patience); attempt++) {
      const joints = attempt ? this.restart(attempt) : [...seed];
      if (!this.descend(target, joints, TURN_WEIGHT) && !(seed.length < 6 && this.settle(target, joints))) continue;
      this.unwind(joints, seed);
      if (found.every((other) => jointDistance(other, joints) > DISTINCT)) found.push(joints);
    }
    return found.sort((a, b) => jointDistance(a, seed) - jointDistance(b, seed));
  }

  /** Poses that come as near a target out of reach as they can, the nearest first. They keep its orientation if they can. */
  approaches(target: Matrix4, seed: number[]): number[][] {
    const scored = Array.from({ length: APPROACHES }, (_, attempt) => {
      const joints = attempt ? this.restart(attempt) : [...seed];
      for (let round = 0; round < MAX_ITERATIONS; round++) this.step(target, joints, STIFF_TURN, CREEP);
      return { joints: this.unwind(joints, seed), error: this.measure(this.chain.forward(joints), target, STIFF_TURN) };
    });
    return scored.sort((a, b) => a.error - b.error).map(({ joints }) => joints);
  }

  /** The solution that `seed` leads to. An arm of five joints meets the position, and the orientation as it can. */
  follow(target: Matrix4, seed: number[]): number[] | undefined {
    const joints = [...seed];
    const met = this.descend(target, joints, TURN_WEIGHT) || (seed.length < 6 && this.descend(target, joints, 0));
    return met ? this.unwind(joints, seed) : undefined;
  }

  /** The `attempt`th of a fixed series of poses that covers the joints' ranges. */
  restart(attempt: number): number[] {
    return this.chain.joints.map(({ lower, upper }, i) =>
      MathUtils.lerp(lower, upper, (attempt * (SPREAD[i] as number)) % 1),
    );
  }

  /** About the Jacobian's least singular value: 0 where the arm loses a direction of motion. */
  dexterity(joints: number[]): number {
    const damping = 1e-6;
    this.chain.forward(joints);
    this.chain.differentiate(1);
    this.gram.factor(this.chain.jacobian, damping);
    // A direction that five joints never have adds exactly 1 / damping.
    let trace = -Math.max(6 - joints.length, 0) / damping;
    for (let row = 0; row < 6; row++) {
      this.error.fill(0)[row] = 1;
      this.gram.solve(this.error);
      trace += this.error[row] as number;
    }
    return 1 / Math.sqrt(trace);
  }

  /** Five joints cannot meet a pose exactly once it has been rounded, so they meet its position and nearly its turn. */
  private settle(target: Matrix4, joints: number[]): boolean {
    const isClose = () => this.measure(this.chain.forward(joints), target, 1) < ORIENTATION_TOLERANCE ** 2;
    return isClose() && this.descend(target, joints, 0) && isClose();
  }

  /** Moves `joints` towards the target, and says whether they got there. */
  private descend(target: Matrix4, joints: number[], turnWeight: number): boolean {
    let earlier = Number.POSITIVE_INFINITY;
    for (let iteration = 0; iteration < MAX_ITERATIONS; iteration++) {
      const size = this.step(target, joints, turnWeight, 0.1);
      if (size < TOLERANCE ** 2) return true;
      if (iteration % 4 === 0) {
        if (size > earlier * 0.7) return false;
        earlier = size;
      }
    }
    return false;
  }

  /** Takes one step towards the target, unless `joints` are there. Returns the squared error before it. */
  private step(target: Matrix4, joints: number[], turnWeight: number, damping: number): number {
    const { chain, gram, error } = this;
    const { jacobian } = chain;
    const size = this.measure(chain.forward(joints), target, turnWeight);
    if (size < TOLERANCE ** 2) return size;
    chain.differentiate(turnWeight);
    gram.factor(jacobian, size * damping + 1e-12);
    gram.solve(error);
    for (let i = 0; i < joints.length; i++) {
      const joint = chain.joints[i] as Joint;
      let value = joints[i] as number;
      for (let row = 0; row < 6; row++) value += (jacobian[6 * i + row] as number) * (error[row] as number);
      joints[i] = goesRound(joint) ? value : MathUtils.clamp(value, joint.lower, joint.upper);
    }
    return size;
  }

  /** Fills `error` with the twist from `tool` to `target`, and returns its squared length. */
  private measure(tool: Matrix4, target: Matrix4, turnWeight: number): number {
    const { error, chain } = this;
    const from = elementsOf(tool);
    const to = elementsOf(target);
    this.wanted.setFromRotationMatrix(target);
    const { x, y, z, w } = this.turn.setFromRotationMatrix(tool).conjugate().premultiply(this.wanted);
    const sine = Math.sqrt(x * x + y * y + z * z);
    const scale = sine && ((w < 0 ? -2 : 2) * turnWeight * Math.atan2(sine, Math.abs(w))) / sine;
    error[0] = (to[12] - from[12]) / chain.reach;
    error[1] = (to[13] - from[13]) / chain.reach;
    error[2] = (to[14] - from[14]) / chain.reach;
    error[3] = x * scale;
    error[4] = y * scale;
    error[5] = z * scale;
    return error[0] ** 2 + error[1] ** 2 + error[2] ** 2 + (sine * scale) ** 2;
  }

  /** Adds whole turns to bring each joint within its limits, and nearest the seed. */
  private unwind(joints: number[], seed: number[]): number[] {
    for (const [i, joint] of this.chain.joints.entries()) {
      if (!goesRound(joint)) continue;
      const value = joints[i] as number;
      const turnsTo = (angle: number) => (angle - value) / FULL_TURN;
      const turns = MathUtils.clamp(
        Math.round(turnsTo(seed[i] as number)),
        Math.ceil(turnsTo(joint.lower)),
        Math.floor(turnsTo(joint.upper)),
      );
      joints[i] = value + turns * FULL_TURN;
    }
    return joints;
  }
}
