import { Quaternion, Vector3 } from 'three';
import { ageOf, awakeSince, type Instant, instant } from '../contract/clock.ts';
import type { Snapshot } from '../contract/console.ts';
import { isAt, RADIANS_PER_DEGREE, TOLERANCE } from '../contract/joints.ts';
import type { Pose, Robot } from '../contract/model.ts';
import { READ_AGAIN, Refusal } from '../contract/refusal.ts';
import { UNCHECKED_SECONDS } from '../contract/settings/cell.ts';
import type { Scene } from '../model/scene.ts';

const TURN_TOLERANCE = 3 * RADIANS_PER_DEGREE;
const DISTANCE_TOLERANCE = TOLERANCE.prismatic;
const REMEMBERED = 1000;

export const LOOK_AGAIN = 'Call look, and aim by the new frame.';

export const hasShifted = (before: Pose, now: Pose) =>
  new Vector3(...before.position).distanceTo(new Vector3(...now.position)) > DISTANCE_TOLERANCE ||
  new Quaternion(...before.quaternion).angleTo(new Quaternion(...now.quaternion)) > TURN_TOLERANCE;

export const snapshotOf = ({ joints, width, objects, holding, carried }: Snapshot): Snapshot => ({
  joints,
  width,
  objects,
  holding,
  ...(carried && { carried }),
});

/** What has moved, in words for an operator, if anything has. */
export function whatMoved({ joints }: Robot, before: Snapshot, now: Snapshot): string | undefined {
  if (!isAt(joints, before.joints, now.joints)) return 'The arm moved.';
  if (Math.abs(before.width - now.width) > DISTANCE_TOLERANCE) return 'The gripper moved.';
  if (before.holding !== now.holding || before.carried?.id !== now.carried?.id)
    return 'What the gripper holds changed.';
  const shifted = before.objects.some((pose, i) => hasShifted(pose, now.objects[i] as Pose));
  return shifted ? 'Something on the table moved.' : undefined;
}

/** When a frame was taken, and how the scene stood. */
export interface SceneStamp {
  at: Instant;
  /** How much of its age does not count: it was spent waiting for approvals, or the table has been seen unchanged since. */
  waitedMs: number;
  disturbances: number;
  scene: Snapshot;
  /** The name of the camera. */
  camera?: string;
}

/** What clients were shown, so that a move can be checked against what its caller knew. */
export class Freshness {
  /** How often an object has moved other than by the arm's own work. */
  disturbances = 0;
  /** Starts from the clock, so that a number from before a restart names nothing. */
  private seq = Date.now();
  private readonly given = new Map<number, { snapshot: Snapshot; at: Instant }>();
  private resting: Pose[] = [];

  constructor(
    private scene: Scene,
    /** Whether the cell knows when an object moves, as only a simulation does. */
    private readonly sensesObjects: boolean,
  ) {}

  /** What was seen of the scene before this one is stale. */
  adopt(scene: Scene): void {
    this.scene = scene;
    this.given.clear();
    this.resting = [];
    this.disturbances++;
  }

  private get maxAgeSeconds(): number {
    return this.scene.limits.max_state_age ?? UNCHECKED_SECONDS;
  }

  /** Nothing was watched during a sleep, so nothing from before one is trusted. */
  hasSleptSince(then: Instant): boolean {
    return ageOf(then) - awakeSince(then) > this.maxAgeSeconds * 1000;
  }

  /** What can be checked again does not age, unless the user has set a limit. */
  private whyOld(at: Instant, waitedMs: number, isCheckable: boolean): string | undefined {
    const old = `is over ${this.maxAgeSeconds} s old`;
    if (this.hasSleptSince(at)) return `${old}: the computer slept, or its clock jumped.`;
    const ages = !isCheckable || this.scene.limits.max_state_age !== undefined;
    return ages && ageOf(at) - waitedMs > this.maxAgeSeconds * 1000 ? `${old}.` : undefined;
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
    const old = this.whyOld(known.at, 0, true);
    if (old) throw stale(`The state that you read ${old}`);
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

  stamp(scene: Snapshot): SceneStamp {
    return { at: instant(), waitedMs: 0, disturbances: this.disturbances, scene };
  }

  /** `frame` is what the refusal calls it. */
  requireYoung({ at, waitedMs }: SceneStamp, frame: string): void {
    const old = this.whyOld(at, waitedMs, this.sensesObjects);
    if (old) throw new Refusal('stale_state', `${frame} ${old}`, LOOK_AGAIN);
  }

  /** `isNamed` says whether the caller named the frame, or it is the last that the caller was given. */
  requireFrame(taken: SceneStamp | undefined, isNamed: boolean): void {
    const frame = isNamed ? 'That frame' : 'The last frame that you saw';
    const stale = (why: string) => new Refusal('stale_state', why, LOOK_AGAIN);
    if (!taken) throw stale(`${frame} is no longer kept.`);
    this.requireYoung(taken, frame);
    if (taken.disturbances !== this.disturbances) throw stale(`The scene has changed since ${frame.toLowerCase()}.`);
  }
}
