import { MathUtils } from 'three';
import type { Trajectory } from '../../contract/console.ts';
import { jointValue } from '../../contract/frames.ts';
import type { GripStep } from '../../contract/goals.ts';
import type { Vec3 } from '../../contract/model.ts';
import { durationOf, jointsAt } from '../../contract/trajectory.ts';
import type { Engine, World } from '../../model/engine.ts';
import { ARM_SERVO, TIMESTEP } from '../../model/mjcf.ts';
import { carriedOver } from '../../model/scene.ts';
import type { Driver, Measurement, Simulation } from '../driver.ts';
import { easedIn, requireStart } from '../path.ts';

const TICK_MS = 10;
/** Few enough to leave the thread free for Stop, and for the cell to see a bump in time. */
const MAX_STEPS_PER_TICK = 10;
/** After a hiccup the simulation falls behind the clock, rather than race to catch up. */
const MAX_LAG_MS = 50;
const FINGER_SPEED = 0.05;
const AT_REST = 0.005;
const STEPS_TO_SETTLE = 25;
/** How long a still arm waits for what it let go of to stop rolling. */
const STEPS_OF_PATIENCE = 1000;
const STEPS_TO_SLEEP = 250;
const TOUCHING = 0.0005;

/** MuJoCo physics as a driver. It sleeps while nothing moves. */
export class SimDriver implements Driver, Simulation {
  onmeasure?: () => void;
  readonly forceControl = 'applied';
  private readonly world: World;
  /** For trying what the simulated world must not feel. */
  private readonly scratch: World;
  private readonly fingers: number[];
  private target: number[];
  private finger: { at: number; goal: number };
  private force = 0;
  private motion?: { trajectory: Trajectory; elapsed: number };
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
    const { geoms, cell } = engine;
    this.world = engine.createWorld();
    this.scratch = engine.createWorld();
    this.fingers = geoms.links.filter((_, link) => cell.robot.links[link]?.joint?.drive === 'finger').flat();
    const carried = before && carriedOver(before.engine.cell, before.measure(), cell);
    if (carried) this.world.arrange(carried);
    const { joints, width } = this.world.read();
    this.target = joints;
    this.finger = { at: width / 2, goal: width / 2 };
    if (before && carried?.holding !== null) {
      this.finger = { ...before.finger };
      this.squeezeWith(before.force);
    }
    // Objects drop onto what is under them before anyone sees them.
    for (let step = 0; step < STEPS_OF_PATIENCE && this.allStillFor < STEPS_TO_SETTLE; step++) this.step();
    this.wake();
  }

  measure(): Measurement {
    const now = this.world.read();
    const holding = this.held();
    return {
      ...now,
      holding,
      force: this.world.contactForce(),
      gripForce: holding === null ? 0 : Math.abs(this.world.data.actuator_force[now.joints.length]),
      trackingError: Math.max(...now.joints.map((angle, joint) => Math.abs(angle - (this.target[joint] as number)))),
      moving: this.armStillFor < STEPS_TO_SETTLE,
    };
  }

  async follow(trajectory: Trajectory): Promise<void> {
    requireStart(this.engine.cell.robot.joints, this.world.read().joints, trajectory);
    this.motion = { trajectory: easedIn(trajectory, this.target), elapsed: 0 };
    return this.untilRest();
  }

  grip({ width, force }: GripStep): Promise<void> {
    this.squeezeWith(force);
    // A grip that is only changing its force must not slacken first.
    const keeps = width === 0 && this.finger.goal === 0;
    this.finger = { at: keeps ? this.finger.at : this.world.read().width / 2, goal: width / 2 };
    return this.untilRest();
  }

  stop(): void {
    this.motion = undefined;
    this.target = this.world.read().joints;
    if (this.held() === null) this.finger.goal = this.finger.at;
    this.wake();
  }

  place(object: number, position: Vec3): void {
    const now = this.world.read();
    const { quaternion } = this.engine.cell.objects[object]?.pose ?? { quaternion: [0, 0, 0, 1] as const };
    this.world.arrange({ ...now, objects: now.objects.with(object, { position, quaternion: [...quaternion] }) });
    const firstSpeed = this.engine.joints.length + 6 * object;
    this.world.data.qvel.fill(0, firstSpeed, firstSpeed + 6);
    this.disturbed();
  }

  /** An arm at rest stays where it is pushed. A moving one is knocked off its path. */
  nudge(joint: number, by: number): void {
    const now = this.world.read();
    const joints = now.joints.with(joint, (now.joints[joint] as number) + by);
    this.world.arrange({ ...now, joints });
    if (!this.motion) this.target = joints;
    this.disturbed();
  }

  close(): void {
    this.clock = 'closed';
    for (const resolve of this.onrest.splice(0)) resolve();
  }

  private squeezeWith(force: number): void {
    this.force = force;
    this.engine.model.actuator_forcerange.set([-force, force, -force, force], 2 * this.target.length);
  }

  private disturbed(): void {
    this.wake();
    this.onmeasure?.();
  }

  /** The object that the closing fingers squeeze between their pads. Only contact holds it. */
  private held(): number | null {
    if (!this.fingers.length || this.finger.goal !== 0) return null;
    const presses = (finger: number, shape: number) =>
      this.world.distance(finger, shape) < TOUCHING && this.scratch.squeezes(this.world.read(), finger, shape);
    const pinched = this.engine.geoms.objects.findIndex((shapes) =>
      this.fingers.every((finger) => shapes.some((shape) => presses(finger, shape))),
    );
    return pinched < 0 ? null : pinched;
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
    const { motion, finger, target: previous } = this;
    if (motion) {
      motion.elapsed += TIMESTEP;
      this.target = jointsAt(motion.trajectory, motion.elapsed);
      if (motion.elapsed >= durationOf(motion.trajectory)) this.motion = undefined;
    }
    const stride = FINGER_SPEED * TIMESTEP;
    finger.at = MathUtils.clamp(finger.goal, finger.at - stride, finger.at + stride);
    // Leading the target by this much cancels the servo's damping at the planned speed.
    const lead = ARM_SERVO.kv / ARM_SERVO.kp / TIMESTEP;
    const commands = this.target.map((angle, joint) => angle + (angle - (previous[joint] as number)) * lead);
    this.world.data.ctrl.set(this.engine.joints.map(({ joint }) => jointValue(joint, commands, 2 * finger.at)));
    this.world.step();

    const speeds: Float64Array = this.world.data.qvel;
    const still = (values: Float64Array) => values.every((speed) => Math.abs(speed) < AT_REST);
    const armStill = !motion && finger.at === finger.goal && still(speeds.subarray(0, this.engine.joints.length));
    this.armStillFor = armStill ? this.armStillFor + 1 : 0;
    this.allStillFor = armStill && still(speeds) ? this.allStillFor + 1 : 0;
  }
}
