/** What turns each reading of the servos into their next goals. Angles are in ticks. */
import { MathUtils } from 'three';
import type { Trajectory } from '../../contract/console.ts';
import { ARM_SERVOS } from '../../contract/settings/feetech.ts';
import { durationOf, jointsAt } from '../../contract/trajectory.ts';
import { gap, nearestOn } from '../path.ts';
import { TICKS_PER_DEGREE } from './registers.ts';

export const JAW = ARM_SERVOS.length;
/** The most that a goal may lead its joint at rest. More would press hard on whatever is in the way. */
export const MAX_TRIM = 4 * TICKS_PER_DEGREE;
/** Per second. It stays stable on a servo that lags by up to 0.2 s. */
const TRIM_GAIN = 5;
/** How late a servo may be on its path, in seconds. */
const MAX_LAG = 0.25;
/** The encoder's noise and the servo's dead band. */
const NOISE = 2.5;
/** In seconds: how long nothing must move to count as still, and how long the last of the error is worked on. */
const STILL = { arm: 0.08, jaw: 0.15, stuckJaw: 1 };
const MAX_SETTLING = 1.2;
/** A jaw that stops this far short of its goal has met something. */
export const JAW_SHORT = 3 * TICKS_PER_DEGREE;

export interface ServoMotion {
  /** Sets the goals for `seconds` later, and says whether it has ended. It throws if it cannot go on. */
  advance(positions: number[], goals: number[], seconds: number): boolean;
  /** Sets the goals that keep the servos where they are. */
  halt(positions: number[], goals: number[]): void;
}

class Stillness {
  seconds = 0;
  private at?: number[];

  note(positions: number[], seconds: number): void {
    if (this.at && gap(positions, this.at) <= NOISE) this.seconds += seconds;
    else [this.at, this.seconds] = [positions, 0];
  }
}

/**
 * A servo pulls in proportion to its error, so under load it rests short of its goal. Each goal is therefore trimmed by
 * the integral of the joint's distance from the path. Being late on the path is no error, so lag winds nothing up.
 */
export class Following implements ServoMotion {
  private time = 0;
  private trim?: number[];
  /** The trim before anything held the arm back. */
  private freeTrim?: number[];
  private readonly still = new Stillness();

  constructor(
    private readonly trajectory: Trajectory,
    private readonly maxError: number,
  ) {}

  advance(all: number[], goals: number[], seconds: number): boolean {
    const { trajectory } = this;
    const positions = all.slice(0, JAW);
    const before = this.trim ?? jointsAt(trajectory, 0).map((start, joint) => (goals[joint] as number) - start);
    this.still.note(positions, seconds);
    const overtime = this.time - durationOf(trajectory);
    const isSettling = overtime > STILL.arm && this.still.seconds >= STILL.arm;
    const errors = nearestOn(this.lately(isSettling ? 0 : MAX_LAG), positions).map(
      (wanted, joint) => wanted - (positions[joint] as number),
    );
    const worst = Math.max(...errors.map(Math.abs));
    if (worst < TICKS_PER_DEGREE || !this.freeTrim) this.freeTrim = before;
    if (worst > this.maxError) {
      const name = ARM_SERVOS[errors.map(Math.abs).indexOf(worst)];
      throw new Error(
        `The ${name} joint fell ${(worst / TICKS_PER_DEGREE).toFixed(1)}° behind. See what holds it back.`,
      );
    }
    if ((isSettling && worst <= NOISE) || overtime > MAX_SETTLING) return true;

    const trim = errors.map((error, joint) => {
      const change = Math.abs(error) > NOISE ? TRIM_GAIN * seconds * error : 0;
      return MathUtils.clamp((before[joint] as number) + change, -MAX_TRIM, MAX_TRIM);
    });
    this.trim = trim;
    this.time += seconds;
    for (const [joint, planned] of jointsAt(trajectory, this.time).entries())
      goals[joint] = planned + (trim[joint] as number);
    return false;
  }

  /** A goal that is just the position would let the arm sag again. */
  halt(positions: number[], goals: number[]): void {
    for (const [joint, trim] of this.freeTrim?.entries() ?? []) goals[joint] = (positions[joint] as number) + trim;
  }

  /** The path of the last `seconds`. */
  private lately(seconds: number): number[][] {
    const { trajectory, time } = this;
    const count = Math.ceil(seconds / trajectory.step);
    return Array.from({ length: count + 1 }, (_, back) => jointsAt(trajectory, time - back * trajectory.step));
  }
}

/** The jaw goes to its goal, or as far as its torque limit takes it. */
export class Gripping implements ServoMotion {
  private readonly still = new Stillness();

  constructor(
    private readonly goal: number,
    private readonly closes: boolean,
    /** Whether it holds something as it starts, which a halt must not let go of. */
    readonly keepsHold: boolean,
    private readonly isPressing: () => boolean,
  ) {}

  advance(positions: number[], goals: number[], seconds: number): boolean {
    goals[JAW] = this.goal;
    this.still.note(positions.slice(JAW), seconds);
    const isShort = Math.abs(this.goal - (positions[JAW] as number)) > JAW_SHORT;
    // A jaw that stands still without pressing may not have heard its goal yet.
    if (this.still.seconds < (isShort && !this.isPressing() ? STILL.stuckJaw : STILL.jaw)) return false;
    if (isShort && !this.closes) throw new Error('The jaw did not open as far as it was told. See what holds it back.');
    return true;
  }

  halt(positions: number[], goals: number[]): void {
    if (!this.keepsHold) goals[JAW] = positions[JAW] as number;
  }
}
