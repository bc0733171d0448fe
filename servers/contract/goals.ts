/** What the planner is asked for, in the tools' units: degrees, metres, seconds and newtons. */
import type { PlanStep, SpeedMode } from './console.ts';
import type { Vec3 } from './model.ts';

export type Move = { speed?: number; jointSpeed?: number } & (
  | { kind: 'joints'; joints: number[] }
  | { kind: 'named'; name: string }
  | { kind: 'pose'; position: Vec3; rpy?: Vec3 }
);
export type Grip = { kind: 'grasp'; force?: number } | { kind: 'release' };
export type Goal = Move | Grip;

export type GripStep = Extract<PlanStep, { kind: 'grip' }>;

/** What becomes of a grip's force: the gripper applies it, is sent it and may not heed it, or is never told. */
export type ForceControl = 'applied' | 'requested' | 'ignored';

/** What a plan depends on, besides its scene, its start and its goals. */
export interface Conditions {
  mode?: SpeedMode;
  forceControl?: ForceControl;
  /** Shared with whoever asked, who sets its one element to cancel. */
  cancelled?: Int32Array;
}
