/** What the planner is asked for, in the tools' units: degrees, metres, seconds and newtons. */

import type { PlanStep, SpeedMode } from './console.ts';
import type { Shape, Vec3 } from './model.ts';
import type { Sighting } from './sighting.ts';

export type MoveTarget =
  { kind: 'joints'; joints: number[] } | { kind: 'named'; name: string } | { kind: 'pose'; position: Vec3; rpy?: Vec3 };

export interface Speeds {
  speed?: number;
  jointSpeed?: number;
}

export type Move = MoveTarget &
  Speeds & {
    /** Whether it may go around things, and if so whether it keeps the tool level. */
    route?: boolean;
    upright?: boolean;
  };
export type GripGoal =
  | { kind: 'grasp'; force?: number }
  | { kind: 'release'; width?: number }
  | { kind: 'width'; width: number; force?: number };
/** `object` and `on` are ids of sightings. */
export type PickGoal = { kind: 'pick'; object?: string; position?: Vec3; force?: number } & Speeds;
export type PlaceGoal = { kind: 'place'; on?: string; position?: Vec3; yaw?: number } & Speeds;
/** A straight move that may touch these sightings, and that ends early at this force. */
export type Touch = Omit<Extract<MoveTarget, { kind: 'pose' }>, 'kind'> &
  Speeds & { kind: 'touch'; objects: string[]; force?: number };
export type Goal = Move | GripGoal | PickGoal | PlaceGoal | Touch;

/** What `place` takes for the table itself, in place of an id. */
export const TABLE = 'table';

export const isGrip = (goal: Goal): goal is GripGoal => ['grasp', 'release', 'width'].includes(goal.kind);

export type GripStep = Extract<PlanStep, { kind: 'grip' }>;

/** What a driver can make its gripper do. */
export interface GripControl {
  /** What becomes of a grip's force: the gripper applies it, gets a torque for it, may not heed it, or is never told. */
  force: 'applied' | 'estimated' | 'requested' | 'ignored';
  /** The least force that it can apply, where the model may allow less. */
  minForce?: number;
  /** Whether it can go to a width, and not only open and close. */
  widths: boolean;
}

/** What a plan depends on, besides its scene, its start and its goals. */
export interface Conditions {
  mode?: SpeedMode;
  gripControl?: GripControl;
  /** Whether a real gripper has hold of something, which need not be in the scene. */
  gripping?: boolean;
  /** Whether the arm feels nothing. */
  numb?: boolean;
  /** What the camera has seen, and the id of the one that the gripper holds. */
  sightings?: Sighting[];
  heldId?: string;
  /** Boxes around what is sensed. */
  sensed?: Shape[];
  /** Shared with whoever asked, who sets its one element to cancel. */
  cancelled?: Int32Array;
}

/** In m/s. Any faster, a stiff arm is far past its force before it has stopped. */
export const TOUCH_SPEED = { usual: 0.02, most: 0.05 };
export const touchSpeedIn = ({ max_speed }: { max_speed: number }): number => Math.min(TOUCH_SPEED.usual, max_speed);
