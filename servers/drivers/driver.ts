/** All that the cell knows about hardware. Radians, metres, seconds and newtons. */
import type { Snapshot, Trajectory } from '../contract/console.ts';
import type { GripControl, GripStep } from '../contract/goals.ts';
import type { Vec3 } from '../contract/model.ts';

export interface Measurement extends Snapshot {
  /** From measured velocity. */
  moving: boolean;
  /** From outside, on the arm. */
  force: number;
  /** Null if the gripper holds something with a force that is not known. */
  gripForce: number | null;
  /** Whether a real gripper has hold of something. `holding` names it only if it is in the scene. */
  gripping?: boolean;
  /** Whether `gripping` only means closed, because nothing senses a hold. */
  gripAssumed?: boolean;
  /** How far the worst joint is from where it was told to be. */
  trackingError: number;
  /** How far the part that is furthest from its path is, if the model allows for straying. */
  stray?: number;
  /** Whether its motors are off, so that it can be posed by hand. Absent for an arm that cannot go limp. */
  limp?: boolean;
  /** Why the arm cannot be trusted to move, in words that say what to do. It causes a protective stop. */
  fault?: string;
  /** When the hardware last reported, in milliseconds since the epoch. Without it, now. */
  measuredAt?: number;
}

/** An arm and its gripper. A driver runs what it is given; the cell decides what that may be. */
export interface Driver {
  /** Whether the controller picks the path, so that a plan is only an estimate of it. */
  readonly estimates?: boolean;
  readonly gripControl: GripControl;
  /** Whether it measures no force. */
  readonly numb?: boolean;
  measure(): Measurement;
  /** Called whenever `measure` has something new. */
  onmeasure?: () => void;
  /** Resolves once the arm is at rest, at the end, after a `stop`, or where it meets `maxForce`. */
  follow(trajectory: Trajectory, maxForce?: number): Promise<void>;
  /** Resolves once the fingers are at rest. */
  grip(step: GripStep): Promise<void>;
  /** Halts at once, and keeps the grip. */
  stop(): void;
  /** Switches the motors off, until the next `stop`. */
  goLimp?(): Promise<void>;
  close(): Promise<void> | void;
}

/** What only a simulation can do. */
export interface Simulation {
  place(object: number, position: Vec3): void;
  nudge(joint: number, by: number): void;
  /** Puts the arm at home, and everything where the scene has it. */
  restart(): void;
}
