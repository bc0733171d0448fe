/** What the planner is asked for, in the tools' units: degrees, metres, seconds and newtons. */
import type { PlanStep, SpeedMode } from './console.ts';
import type { Vec3 } from './model.ts';

export type Move = { speed?: number; jointSpeed?: number } & (
  | { kind: 'joints'; joints: number[] }
  | { kind: 'named'; name: string }
  | { kind: 'pose'; position: Vec3; rpy?: Vec3 }
);
export type Grip =
  | { kind: 'grasp'; force?: number }
  | { kind: 'release'; width?: number }
  | { kind: 'width'; width: number; force?: number };
export type Goal = Move | Grip;

export const isGrip = (goal: Goal): goal is Grip => ['grasp', 'release', 'width'].includes(goal.kind);

export type GripStep = Extract<PlanStep, { kind: 'grip' }>;

/** What a driver can make its gripper do. */
export interface GripControl {
  /** What becomes of a grip's force: the gripper applies it, is sent it and may not heed it, or is never told. */
  force: 'applied' | 'requested' | 'ignored';
  /** Whether it can go to a width, and not only open and close. */
  widths: boolean;
}

/** What a plan depends on, besides its scene, its start and its goals. */
export interface Conditions {
  mode?: SpeedMode;
  gripControl?: GripControl;
  /** Shared with whoever asked, who sets its one element to cancel. */
  cancelled?: Int32Array;
}
