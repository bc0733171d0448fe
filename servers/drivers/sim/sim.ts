import { MathUtils } from 'three';
import type { Trajectory } from '../../contract/console.ts';
import { jointValue } from '../../contract/frames.ts';
import type { GripStep } from '../../contract/goals.ts';
import type { Vec3 } from '../../contract/model.ts';
import { durationOf, jointsAt } from '../../contract/trajectory.ts';
import { carriedOver } from '../../model/scene.ts';
import { Jaws } from '../../planning/jaws.ts';
import { Space } from '../../planning/space.ts';
import type { Driver, Measurement, Simulation } from '../driver.ts';
import { easedIn, requireStart } from '../path.ts';
import type { Engine } from './engine.ts';
import { ARM_SERVO, TIMESTEP } from './mjcf.ts';

const TICK_MS = 10;
/** Few enough to leave the thread free for Stop, and for the cell to see a bump in time. */
const MAX_STEPS_PER_TICK = 10;
/** After a hiccup the simulation falls behind the clock, rather than race to catch up. */
const MAX_LAG_MS = 50;
/** How fast the gripper's width changes, in m/s. */
const GRIP_SPEED = 0.1;
const AT_REST = 0.005;
const STEPS_TO_SETTLE = 25;
/** How long a still arm waits for what it let go of to stop rolling. */
const STEPS_OF_PATIENCE = 1000;
const STEPS_TO_SLEEP = 250;

/** MuJoCo physics as a driver. It sleeps while nothing moves. */
export class SimDriver implements Driver, Simulation {
  onmeasure?: () => void;
  readonly gripControl = { force: 'applied', widths: true } as const;
  private readonly jaws: Jaws;
  private target: number[];
  /** The width that the fingers are told, the one that they are going to, and whether they squeeze what they meet. */
  private fingers: { at: number; goal: number; closing: boolean };
  private force = 0;
  private motion?: { trajectory: Trajectory; elapsed: number; maxForce?: number };
  private readonly onrest: (() => void)[] = [];
  private armStillFor = STEPS_TO_SETTLE;
  private allStillFor = 0;
  private clock: 'asleep' | 'ticking' | 'closed' = 'asleep';

  constructor(
    private readonly engine: Engine,
    private readonly timeScale: number,
    /** The simulation of an earlier scene, which this one carries on from. */
    before?: SimDriver,
  ) {
    const { cell } = engine;
    // Only the arm and the objects are asked about.
    this.jaws = new Jaws(new Space({ ...cell, fixtures: [], zones: [] }));
    const carried = before && carriedOver(before.engine.cell, before.measure(), cell);
    if (carried) this.engine.arrange(carried);
    const { joints, width } = this.engine.read();
    this.target = joints;
    this.fingers = { at: width, goal: width, closing: false };
    if (before && carried?.holding !== null) {
      this.fingers = { ...before.fingers };
      this.squeezeWith(before.force);
    }
    // Objects drop onto what is under them before anyone sees them.
    for (let step = 0; step < STEPS_OF_PATIENCE && this.allStillFor < STEPS_TO_SETTLE; step++) this.step();
    this.wake();
  }

  measure(): Measurement {
    const now = this.engine.read();
    const holding = this.held();
    return {
      ...now,
      holding,
      force: this.engine.contactForce(),
      gripForce: holding === null ? 0 : this.engine.gripForce(),
      trackingError: Math.max(...now.joints.map((angle, joint) => Math.abs(angle - (this.target[joint] as number)))),
      moving: this.armStillFor < STEPS_TO_SETTLE,
    };
  }

  async follow(trajectory: Trajectory, maxForce?: number): Promise<void> {
    requireStart(this.engine.cell.robot.joints, this.engine.read().joints, trajectory);
    this.motion = { trajectory: easedIn(trajectory, this.target), elapsed: 0, maxForce };
    return this.untilRest();
  }

  grip({ width, force, closes = false }: GripStep): Promise<void> {
    this.squeezeWith(force);
    // A grip that is only changing its force must not slacken first.
    const keeps = closes && this.fingers.closing;
    this.fingers = { at: keeps ? this.fingers.at : this.engine.read().width, goal: width, closing: closes };
    return this.untilRest();
  }

  stop(): void {
    this.motion = undefined;
    this.target = this.engine.read().joints;
    if (this.held() === null) Object.assign(this.fingers, { goal: this.fingers.at, closing: false });
    this.wake();
  }

  place(object: number, position: Vec3): void {
    const now = this.engine.read();
    const { quaternion } = this.engine.cell.objects[object]?.pose ?? { quaternion: [0, 0, 0, 1] as const };
    this.engine.arrange({ ...now, objects: now.objects.with(object, { position, quaternion: [...quaternion] }) });
    const firstSpeed = this.engine.joints.length + 6 * object;
    this.engine.data.qvel.fill(0, firstSpeed, firstSpeed + 6);
    this.disturbed();
  }

  /** An arm at rest stays where it is pushed. A moving one is knocked off its path. */
  nudge(joint: number, by: number): void {
    const now = this.engine.read();
    const joints = now.joints.with(joint, (now.joints[joint] as number) + by);
    this.engine.arrange({ ...now, joints });
    if (!this.motion) this.target = joints;
    this.disturbed();
  }

  restart(): void {
    this.engine.restart();
    const { joints, width } = this.engine.read();
    [this.target, this.fingers] = [joints, { at: width, goal: width, closing: false }];
    this.disturbed();
  }

  close(): void {
    this.clock = 'closed';
    for (const resolve of this.onrest.splice(0)) resolve();
  }

  private squeezeWith(force: number): void {
    this.force = force;
    this.engine.limitGrip(force);
  }

  private disturbed(): void {
    this.wake();
    this.onmeasure?.();
  }

  /** The object that the closing fingers squeeze between their pads. Only contact holds it. */
  private held(): number | null {
    return this.fingers.closing ? this.jaws.held({ ...this.engine.read(), holding: null }) : null;
  }

  private untilRest(): Promise<void> {
    this.armStillFor = 0;
    this.wake();
    return new Promise((resolve) => this.onrest.push(resolve));
  }

  private wake(): void {
    this.allStillFor = 0;
    if (this.clock !== 'asleep') return;
    this.clock = 'ticking';
    setTimeout(() => this.tick(performance.now() - TICK_MS), TICK_MS);
  }

  /** `simulatedUntil` is on the clock of `performance.now`. */
  private tick(simulatedUntil: number): void {
    if (this.clock === 'closed') return;
    const stepMs = (TIMESTEP * 1000) / this.timeScale;
    const from = Math.max(simulatedUntil, performance.now() - MAX_LAG_MS - stepMs);
    const owed = Math.floor((performance.now() - from) / stepMs);
    const steps = Math.min(owed, MAX_STEPS_PER_TICK);
    for (let step = 0; step < steps; step++) this.step();

    const next = () => this.tick(from + steps * stepMs);
    if (this.allStillFor >= STEPS_TO_SLEEP) this.clock = 'asleep';
    else if (owed > steps) setImmediate(next);
    else setTimeout(next, TICK_MS);
    this.onmeasure?.();
    if (this.allStillFor >= STEPS_TO_SETTLE || this.armStillFor >= STEPS_OF_PATIENCE)
      for (const resolve of this.onrest.splice(0)) resolve();
  }

  private step(): void {
    const { motion, fingers, target: previous } = this;
    if (motion) {
      motion.elapsed += TIMESTEP;
      this.target = jointsAt(motion.trajectory, motion.elapsed);
      if (motion.elapsed >= durationOf(motion.trajectory)) this.motion = undefined;
    }
    const stride = GRIP_SPEED * TIMESTEP;
    fingers.at = MathUtils.clamp(fingers.goal, fingers.at - stride, fingers.at + stride);
    // Leading the target by this much cancels the servo's damping at the planned speed.
    const lead = ARM_SERVO.kv / ARM_SERVO.kp / TIMESTEP;
    const commands = this.target.map((angle, joint) => angle + (angle - (previous[joint] as number)) * lead);
    this.engine.data.ctrl.set(this.engine.joints.map(({ joint }) => jointValue(joint, commands, fingers.at)));
    this.engine.step();
    if (motion?.maxForce && this.engine.contactForce() > motion.maxForce) this.motion = undefined;

    const speeds: Float64Array = this.engine.data.qvel;
    const still = (values: Float64Array) => values.every((speed) => Math.abs(speed) < AT_REST);
    const armStill = !motion && fingers.at === fingers.goal && still(speeds.subarray(0, this.engine.joints.length));
    this.armStillFor = armStill ? this.armStillFor + 1 : 0;
    this.allStillFor = armStill && still(speeds) ? this.allStillFor + 1 : 0;
  }
}
