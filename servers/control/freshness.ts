import { Quaternion, Vector3 } from 'three';
import { ageOf, type Instant, instant } from '../contract/clock.ts';
import type { Snapshot } from '../contract/console.ts';
import { isAt, RADIANS_PER_DEGREE, TOLERANCE } from '../contract/joints.ts';
import type { Pose, Robot } from '../contract/model.ts';
import { READ_AGAIN, Refusal } from '../contract/refusal.ts';
import type { Scene } from '../model/scene.ts';

const TURN_TOLERANCE = 3 * RADIANS_PER_DEGREE;
const DISTANCE_TOLERANCE = TOLERANCE.prismatic;
const REMEMBERED = 1000;

const hasShifted = (before: Pose, now: Pose) =>
  new Vector3(...before.position).distanceTo(new Vector3(...now.position)) > DISTANCE_TOLERANCE ||
  new Quaternion(...before.quaternion).angleTo(new Quaternion(...now.quaternion)) > TURN_TOLERANCE;

/** What has moved, in words for an operator, if anything has. */
export function whatMoved({ joints }: Robot, before: Snapshot, now: Snapshot): string | undefined {
  if (!isAt(joints, before.joints, now.joints)) return 'The arm moved.';
  if (Math.abs(before.width - now.width) > DISTANCE_TOLERANCE) return 'The gripper moved.';
  if (before.holding !== now.holding) return 'What the gripper holds changed.';
  const shifted = before.objects.some((pose, i) => hasShifted(pose, now.objects[i] as Pose));
  return shifted ? 'Something on the table moved.' : undefined;
}

/** When a frame was taken, and how the scene stood. */
export interface SceneStamp {
  at: Instant;
  /** How much of its age was spent waiting for approvals that were asked for after it was taken. */
  waitedMs: number;
  disturbances: number;
}

/** What clients were shown, so that a move can be checked against what its caller knew. */
export class Freshness {
  /** How often an object has moved other than by the arm's own work. */
  disturbances = 0;
  /** Starts from the clock, so that a number from before a restart names nothing. */
  private seq = Date.now();
  private readonly given = new Map<number, { snapshot: Snapshot; at: Instant }>();
  private resting: Pose[] = [];

  constructor(private scene: Scene) {}

  /** What was seen of the scene before this one is stale. */
  adopt(scene: Scene): void {
    this.scene = scene;
    this.given.clear();
    this.resting = [];
    this.disturbances++;
  }

  private get maxAgeSeconds(): number {
    return this.scene.limits.max_state_age;
  }

  record(snapshot: Snapshot): number {
    this.given.set(++this.seq, { snapshot, at: instant() });
    this.given.delete(this.seq - REMEMBERED);
    return this.seq;
  }

  requireState(seq: number | undefined, now: Snapshot): void {
    const stale = (why: string) => new Refusal('stale_state', why, READ_AGAIN);
    const known = seq === undefined ? undefined : this.given.get(seq);
    if (seq === undefined) throw stale("You have not read the arm's current state.");
    if (!known) throw stale(`No state that is still kept has the seq ${seq}.`);
    if (ageOf(known.at) > this.maxAgeSeconds * 1000)
      throw stale(`The state that you read is over ${this.maxAgeSeconds} s old.`);
    if (whatMoved(this.scene.model.robot, known.snapshot, now))
      throw stale('Something has moved since you read the state.');
  }

  /** `handled` says which objects the arm is at work on. */
  watch({ objects }: Snapshot, handled: (object: number) => boolean): void {
    this.resting = objects.map((pose, index) => {
      const before = this.resting[index];
      if (!before || handled(index)) return pose;
      if (!hasShifted(before, pose)) return before;
      this.disturbances++;
      return pose;
    });
  }

  stamp(): SceneStamp {
    return { at: instant(), waitedMs: 0, disturbances: this.disturbances };
  }

  requireFrame(taken: SceneStamp | undefined): void {
    const stale = (why: string) => new Refusal('stale_state', why, 'Call capture_frame_ref, and aim by the new frame.');
    if (!taken) throw stale('That frame is no longer kept.');
    if (ageOf(taken.at) - taken.waitedMs > this.maxAgeSeconds * 1000)
      throw stale(`That frame is over ${this.maxAgeSeconds} s old.`);
    if (taken.disturbances !== this.disturbances) throw stale('The scene has changed since that frame.');
  }
}
