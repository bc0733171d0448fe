/** What differs between real arms. `HardwareDriver` adds all that they have in common. */
import type { Trajectory } from '../contract/console.ts';
import type { GripControl } from '../contract/goals.ts';
import type { Limits } from '../contract/settings/cell.ts';

export type Ranges = Record<string, [number, number]>;

export interface GripperState {
  /** From 0 for closed to 1 for open. */
  opening: number;
  holds: boolean;
  /** Whether `holds` only means closed, because nothing senses a hold. */
  assumed?: boolean;
}

export interface GripCommand extends Pick<GripperState, 'opening'> {
  /** Whether the fingers squeeze what they meet. */
  closes: boolean;
  force: number;
}

export interface Reading {
  joints: number[];
  force?: number;
  grip?: GripperState;
  /** Absent for an arm that cannot go limp. */
  limp?: boolean;
  /** Why the arm must not move now, in words that say what to do. */
  problem?: string;
}

/** One connection's life. The driver ends it, and with it every socket and timer. */
export interface ArmSession {
  signal: AbortSignal;
  /** Whether the robot is only being looked at, so that nothing of it may be claimed. */
  readOnly: boolean;
  /** How the gripper stood on the connection before, for one that cannot be asked. */
  lastGrip?: GripperState;
  heard(reading: Reading): void;
  lost(error: Error): void;
}

/** How long a link that is being given up stays open for a stop that it carries. */
export const LAST_STOP_SECONDS = 1;

/** The robot heard a stop, and answered that it would not. */
export class StopRefused extends Error {}

/** A connected robot. Once a command's `signal` has aborted, the command sends nothing more that moves. */
export interface Controller {
  /** What it is, for people. */
  readonly facts: Record<string, string>;
  /** What a read-only session found to change in the robot's own setup. */
  readonly problems?: string[];
  /** How far each joint can go, by name and in degrees, where the robot knows that better than its URDF. */
  readonly ranges?: Ranges;
  /** Whether a move that was sent may still be on its way, so that a stop sent now could overtake it. */
  readonly inFlight?: boolean;
  /** Rejects unless a stop would work. It moves nothing. */
  proveStop(signal: AbortSignal): Promise<void>;
  /** Resolves when the controller has run all of it. */
  run(trajectory: Trajectory, signal: AbortSignal): Promise<void>;
  /** Absent without a gripper. */
  grip?(command: GripCommand, signal: AbortSignal): Promise<void>;
  /** Also makes a limp arm hold itself again. */
  halt(): Promise<void>;
  goLimp?(): Promise<void>;
}

export interface RealArm {
  /** As in "cannot reach the UR at 10.0.0.2". */
  name: string;
  /** What to check when it cannot be reached. */
  advice: string;
  maxSilence: number;
  estimates?: boolean;
  gripControl: GripControl;
  /** Whether connecting starts a program. One that ends is not started again, since starting may move the arm. */
  spawns?: boolean;
  /** Each name under which it is locked. */
  addresses(): Promise<string[]>;
  /** Takes the limits of an accepted edit, if it watches any itself. */
  adopt?(limits: Limits): void;
  connect(session: ArmSession): Promise<Controller>;
}
