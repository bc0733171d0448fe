import { LRUCache } from 'lru-cache';
import { protective } from '../../common/stop.ts';
import { FrameStore } from '../camera/frame-store.ts';
import { viewOf } from '../camera/images.ts';
import type { Offered, Plan, PlanStep, Snapshot, SpeedMode } from '../contract/console.ts';
import { positionOf } from '../contract/frames.ts';
import type { CellModel } from '../contract/model.ts';
import type { Devices, Driver, Measurement } from '../drivers/driver.ts';
import { looksOf } from '../model/looks.ts';
import { Breath } from '../motion/breath.ts';
import type { CollisionChecker } from '../motion/collision.ts';
import { RADIANS_PER_DEGREE } from '../motion/joints.ts';
import { type Goal, Planner } from '../motion/planner.ts';
import { Refusal } from '../motion/refusal.ts';
import { Freshness, hasMoved } from './freshness.ts';
import { type Offer, Offers } from './offers.ts';
import { Replays } from './replays.ts';
import type { Limits } from './settings.ts';
import type { Station } from './station.ts';
import { Task } from './tasks.ts';
import { Trace } from './trace.ts';

const TELEMETRY_MS = 30;
const HEARTBEAT_MS = 500;
const TASKS_KEPT = 100;
const IMAGE_PIXELS = 640;

/** What a caller says that it knew when it asked. */
export interface Basis {
  stateSeq?: number;
  frameId?: string;
  /** The last frame that it was given. */
  seenFrameId?: string;
}

export type Surroundings = Pick<Station, 'options' | 'latch' | 'events' | 'stop' | 'shareStop'>;

const snapshotOf = ({ joints, width, objects, holding }: Snapshot): Snapshot => ({ joints, width, objects, holding });

/** The one arm that all clients share. It enforces its own limits, and runs only plans that it made. */
export class Cell {
  readonly driver: Driver;
  readonly limits: Limits;
  readonly planner: Planner;
  readonly freshness: Freshness;
  readonly frames: FrameStore;
  readonly replays: Replays;
  readonly offers = new Offers();
  /** One that has ended is kept without its plan and its trace. */
  readonly tasks = new LRUCache<string, Pick<Task, 'status' | 'progress' | 'reason'>>({ max: TASKS_KEPT });
  /** Each is called when there is new telemetry. */
  readonly watchers = new Set<() => void>();
  speedMode: SpeedMode = 'normal';
  private running?: Task;
  /** Counts the stops, moves and changes of mode that end whatever was being planned. */
  private epoch = 0;
  private publishedAt = 0;
  private readonly heartbeat = setInterval(() => this.publish(), HEARTBEAT_MS);

  constructor(
    readonly model: CellModel,
    readonly devices: Devices,
    private readonly collisions: CollisionChecker,
    readonly station: Surroundings,
    /** The URDF or scene, if it has been edited since the model was made of it. */
    private readonly edited: () => string | undefined,
  ) {
    this.driver = devices.driver;
    this.limits = station.options.settings.limits;
    this.planner = new Planner(model, this.limits, collisions);
    this.freshness = new Freshness(model.robot, this.limits.max_state_age);
    this.frames = new FrameStore(station.options.stateDir);
    this.replays = new Replays(station.options.stateDir, looksOf(model));
    this.driver.onmeasure = () => this.supervise();
    this.supervise();
  }

  measure(): Snapshot {
    return snapshotOf(this.driver.measure());
  }

  /** Plans from the measured state, which must be the one that the caller knows. */
  async preview(goals: Goal[], { stateSeq, frameId, seenFrameId }: Basis): Promise<Offered> {
    this.requireIdle();
    this.freshness.requireState(stateSeq, this.measure());
    if (frameId !== undefined) this.freshness.requireFrame(this.frames.stampOf(frameId));
    const plan = await this.plan(goals);
    const shown = frameId ?? seenFrameId ?? '';
    const takenAt = this.frames.takenAt(shown);
    if (takenAt === undefined) return { plan, digest: this.offers.add({ plan }) };
    plan.frame = { takenAt, aimedBy: frameId !== undefined };
    const image = viewOf(this.frames.get(shown), IMAGE_PIXELS).then(
      (view) => `data:image/jpeg;base64,${view.image.toString('base64')}`,
      () => undefined,
    );
    return { plan, digest: this.offers.add({ plan, image }) };
  }

  async plan(goals: Goal[]): Promise<Plan> {
    this.requireIdle();
    this.requireCurrentModel();
    const [start, epoch] = [this.measure(), this.epoch];
    const plan = await this.planner.plan(start, goals, this.speedMode);
    this.requireIdle();
    if (epoch !== this.epoch)
      throw new Refusal('stale_state', 'The cell changed meanwhile. Call get_current_pose, then ask again.');
    return this.driver.estimates ? { ...plan, estimate: true } : plan;
  }

  previewMode(mode: SpeedMode): string {
    this.requireRunnable();
    return this.offers.add({ mode });
  }

  /** Does what was previewed, once, and only from the state that it was planned from. */
  execute(digest: string): Task | undefined {
    const taken = this.offers.take(digest);
    this.requireRunnable();
    if (taken && 'mode' in taken.offer) return void this.setMode(taken.offer.mode);
    this.requireAtRest();
    this.requireCurrentModel();
    if (!taken || !('plan' in taken.offer) || this.isStale(taken.offer, this.measure()))
      throw new Refusal(
        'stale_state',
        'Something changed after the preview, so nothing ran. Call get_current_pose, then ask again.',
      );
    this.freshness.discount(taken.waitedMs);
    const trace = new Trace(this.devices.simulation ? this.station.options.settings.sim.time_scale : 1);
    const task = new Task(digest, taken.offer.plan, trace);
    void taken.offer.image?.then((image) => Object.assign(task, { image }));
    return this.start(task);
  }

  halt(by: string): void {
    this.driver.stop();
    this.running?.halt(`Stopped (${by}). Only an operator can reset it; tell the user.`);
    this.speedMode = 'normal';
    this.invalidate(() => true);
  }

  async close(why: string): Promise<void> {
    const task = this.running;
    if (task) {
      if (!this.station.latch.stop) this.station.stop(why);
      this.logEnding(task, 'stopped');
    }
    this.running = undefined;
    clearInterval(this.heartbeat);
    this.devices.camera.close?.();
    await this.driver.close();
    await this.replays.written;
  }

  requireAtRest(): void {
    if (this.running)
      throw new Refusal('busy', `Task ${this.running.id} is running. Poll get_task_status until it ends.`);
  }

  publish(measured = this.driver.measure()): void {
    this.offers.withdraw((offer) => this.isStale(offer, measured));
    this.publishedAt = Date.now();
    this.station.events.telemetry({
      ...snapshotOf(measured),
      force: measured.force,
      moving: measured.moving,
      at: measured.measuredAt ?? this.publishedAt,
      fault: measured.fault,
      tcp: positionOf(this.planner.chain.forward(measured.joints)).toArray(),
      stop: this.station.latch.stop,
      speedMode: this.speedMode,
      simulated: this.devices.simulation !== undefined,
      stalePlans: this.offers.stale,
    });
    for (const watcher of this.watchers) watcher();
  }

  private start(task: Task): Task {
    this.station.latch.beginMove();
    this.tasks.set(task.id, task);
    this.running = task;
    this.invalidate((offer) => 'plan' in offer);
    const { disturbances } = this.freshness;
    void task
      .run(this.driver, (step, expected) => this.recheck(step, expected, disturbances))
      .then(() => {
        if (this.running !== task) return;
        this.running = undefined;
        this.tasks.set(task.id, { status: task.status, progress: task.progress, reason: task.reason });
        this.station.latch.endMove();
        this.logEnding(task, task.status);
        this.publish();
      });
    return task;
  }

  /** The later steps of a sequence were planned for a world that was only expected. They run as they are, or not at all. */
  private async recheck(step: PlanStep, expected: Snapshot, disturbances: number): Promise<void> {
    const now = this.measure();
    const stale = (why: string) =>
      new Refusal('stale_state', `${why}, so the rest of the sequence did not run. Look again, then ask again.`);
    if (now.holding !== expected.holding) throw stale('The gripper does not hold what was planned');
    if (disturbances !== this.freshness.disturbances) throw stale('The scene changed');
    if (hasMoved(this.model.robot, { ...now, joints: expected.joints }, now))
      throw stale('The arm is not where it should be');
    if (step.kind === 'move') await this.collisions.move(now, step.trajectory.points, new Breath());
  }

  private supervise(): void {
    const measured = this.driver.measure();
    const danger = this.dangerIn(measured);
    if (danger && !this.station.latch.stop) this.station.stop(protective(danger));
    this.freshness.watch(measured, (object) => object === measured.holding || Boolean(this.running?.handles(object)));
    this.running?.observe(measured);
    if (Date.now() - this.publishedAt >= TELEMETRY_MS) this.publish(measured);
  }

  private dangerIn({ fault, force, trackingError }: Measurement): string | undefined {
    if (fault) return fault;
    if (!this.running) return undefined;
    if (force > this.limits.max_contact_force) return `the arm met a force of ${Math.round(force)} N`;
    const degrees = trackingError / RADIANS_PER_DEGREE;
    return degrees > this.limits.max_tracking_error
      ? `the arm strayed ${degrees.toFixed(1)}° from its path`
      : undefined;
  }

  private setMode(mode: SpeedMode): void {
    this.speedMode = mode;
    this.invalidate((offer) => 'plan' in offer && offer.plan.peakSpeed > this.limits.max_speed);
    this.station.events.happened({ event: 'speed_mode', detail: mode });
    this.publish();
  }

  private logEnding({ id, digest, plan, reason, trace, image, startedAt }: Task, status: string): void {
    const [measured, simulated] = [trace.end(this.measure()), this.devices.simulation !== undefined];
    const replay = this.replays.keep({ digest, plan, startedAt, measured, status, reason, simulated, image });
    const detail = JSON.stringify({ task_id: id, plan_digest: digest, reason, replay });
    this.station.events.happened({ event: `motion_${status}`, detail });
  }

  private isStale(offer: Offer, now: Snapshot): boolean {
    return 'plan' in offer && hasMoved(this.model.robot, offer.plan.start, now);
  }

  private invalidate(which: (offer: Offer) => boolean): void {
    this.epoch++;
    this.offers.withdraw(which);
  }

  requireRunnable(): void {
    const { stop } = this.station.latch;
    if (stop)
      throw new Refusal('stopped', `The arm is stopped (${stop.by}). Only an operator can reset it; tell the user.`);
  }

  /** Whoever adds a zone to the scene takes it to hold. */
  private requireCurrentModel(): void {
    const path = this.edited();
    if (path)
      throw new Refusal(
        'collision',
        `Nothing can move, because ${path} has changed. Ask the user to restart Interlock.`,
      );
  }

  private requireIdle(): void {
    this.requireRunnable();
    this.requireAtRest();
  }
}
