import type { Snapshot, Trajectory } from '../contract/console.ts';
import { openingAt, widthAt } from '../contract/frames.ts';
import type { GripControl, GripStep } from '../contract/goals.ts';
import { isAt } from '../contract/joints.ts';
import type { CellModel } from '../contract/model.ts';
import { movedTo } from '../contract/playback.ts';
import { Refusal } from '../contract/refusal.ts';
import type { Limits } from '../contract/settings/cell.ts';
import { carriedOver } from '../model/scene.ts';
import { unfolded } from '../model/seen.ts';
import { ArmPoints } from '../planning/arm-points.ts';
import type { ArmConnection } from './connection.ts';
import { type Controller, LAST_STOP_SECONDS, type Ranges, StopRefused } from './controller.ts';
import type { Driver, Measurement } from './driver.ts';
import { easedIn, gap, nearestOn, requireStart } from './path.ts';
import { unlessAborted, until } from './waiting.ts';

/** An arm is at rest once no joint has gone this far, or this share of its tolerance, for this long and this many readings. */
const REST = { within: 0.002, ofTolerance: 1 / 6, ms: 200, readings: 3 };
const SETTLE_SECONDS = 2;
const TWITCH_SECONDS = 1;
const ON_PATH = { trackingError: 0, stray: 0 };
/** A stop is repeated sooner while a move may still arrive behind it. */
const HALT_AGAIN_MS = { usual: 250, early: 50 };

const stillMoving = () =>
  new Refusal('busy', 'The arm is still moving.', 'Call get_current_pose until it is at rest, then ask again.');

/** A stop is owed until the arm is seen at rest after one that overtook no move, however many links that takes. */
interface OwedStop {
  sentTo?: Controller;
  sentAt: number;
  early?: boolean;
  /** For how long the arm has moved in spite of it. */
  ignoredMs: number;
}

/**
 * Any real arm. It senses no objects: the scene's stay where its file puts them, except for one that the gripper
 * has hold of, which goes along until it is let go.
 */
export class HardwareDriver implements Driver {
  onmeasure?: () => void;
  readonly estimates: boolean;
  readonly gripControl: GripControl;
  private scene: Snapshot;
  private rest: { joints: number[]; since: number; readings: number; isCentred?: boolean };
  private command?: AbortController;
  private path?: number[][];
  private maxForce?: number;
  private body?: ArmPoints;
  private off = ON_PATH;
  private gripForce: number | null = null;
  /** The scene that the last grasp should leave, if it catches anything. */
  private expected?: Snapshot;
  private stopping?: OwedStop;
  /** How many stops the robot has yet to answer. */
  private unanswered = 0;
  /** Set for good once a stop has failed. */
  private unstoppable?: string;
  /** Why the command that has just ended failed. */
  private incident?: string;

  constructor(
    readonly connection: ArmConnection,
    private model: CellModel,
  ) {
    const { joints } = connection.reading;
    this.estimates = Boolean(connection.arm.estimates);
    this.gripControl = connection.arm.gripControl;
    this.scene = { joints, width: 0, objects: model.objects.map(({ pose }) => pose), holding: null };
    this.rest = { joints, since: Number.NEGATIVE_INFINITY, readings: REST.readings };
    connection.onreading = () => this.hear();
    connection.onchange = () => this.report();
    this.hear();
  }

  measure(): Measurement {
    const { reading, readingAge } = this.connection;
    const gripping = Boolean(reading.grip?.holds);
    return {
      ...this.scene,
      gripping,
      gripAssumed: reading.grip?.assumed,
      gripForce: gripping ? this.gripForce : 0,
      force: reading.force ?? 0,
      moving: this.moving,
      ...this.off,
      limp: reading.limp,
      fault: this.fault,
      measuredAt: Math.round(Date.now() - readingAge),
    };
  }

  get numb(): boolean {
    return this.connection.reading.force === undefined;
  }

  follow(trajectory: Trajectory, maxForce?: number): Promise<void> {
    const { robot, stray } = this.model;
    const { joints } = robot;
    return this.perform(async (controller, signal) => {
      requireStart(joints, this.scene.joints, trajectory);
      await controller.proveStop(signal);
      signal.throwIfAborted();
      requireStart(joints, this.scene.joints, trajectory);
      [this.path, this.maxForce] = [trajectory.points, maxForce];
      const { model, state } = unfolded(this.model, this.scene);
      this.body = stray ? new ArmPoints(robot, state, model.objects) : undefined;
      await controller.run(easedIn(trajectory, this.scene.joints), signal);
      const arrived = () => !this.moving && isAt(joints, this.scene.joints, trajectory.points.at(-1) as number[]);
      if (!(await until(arrived, SETTLE_SECONDS, signal)))
        throw new Error('The arm did not come to rest where the move ends. See what holds it back.');
    });
  }

  grip({ width, force, closes = false, end }: GripStep): Promise<void> {
    return this.perform(async (controller, signal) => {
      if (!controller.grip) throw new Refusal('limit_exceeded', 'No gripper is set up for this arm.', 'Tell the user.');
      this.expected =
        closes && this.scene.holding === null && !this.scene.carried ? { ...end, seen: undefined } : undefined;
      this.gripForce = this.gripControl.force === 'applied' ? force : null;
      await controller.grip({ opening: openingAt(this.widths, width), closes, force }, signal);
      const { heardAt } = this.connection;
      await until(() => this.connection.heardAt > heardAt, SETTLE_SECONDS, signal);
    });
  }

  async goLimp(): Promise<void> {
    const { controller } = this.connection;
    if (!controller?.goLimp) throw new Error(this.connection.fault ?? 'This arm cannot go limp.');
    // A stop that is still owed would stiffen it again.
    if (!(await until(() => !this.command && !this.stopping, SETTLE_SECONDS)))
      throw new Error('The arm is still moving.');
    await controller.goLimp();
  }

  get ranges(): Ranges | undefined {
    return this.connection.controller?.ranges;
  }

  /** Takes a new model of the same robot. */
  adopt(model: CellModel, limits: Limits): void {
    this.connection.arm.adopt?.(limits);
    [this.scene, this.model] = [carriedOver(this.model, this.scene, model), model];
  }

  stop(): void {
    this.command?.abort();
    this.stopping ??= { sentAt: 0, ignoredMs: 0 };
    this.halt();
  }

  async close(): Promise<void> {
    if (this.command) this.stop();
    this.onmeasure = undefined;
    // Closing the link would take back a stop that is still on its way.
    if (this.unanswered) await until(() => !this.unanswered, LAST_STOP_SECONDS);
    this.stopping = undefined;
    this.connection.close();
  }

  private get widths(): number[] {
    return this.model.robot.gripper?.widths ?? [0, 0];
  }

  private get moving(): boolean {
    return this.rest.readings < REST.readings || this.connection.heardAt - this.rest.since < REST.ms;
  }

  private get fault(): string | undefined {
    return this.unstoppable ?? this.connection.fault ?? this.incident;
  }

  private async perform(work: (controller: Controller, signal: AbortSignal) => Promise<void>): Promise<void> {
    const { controller } = this.connection;
    if (this.fault || !controller) throw new Refusal('stopped', `${this.fault}`, 'Tell the user.');
    if (this.command || this.stopping) throw stillMoving();
    this.command = new AbortController();
    const { signal } = this.command;
    try {
      // A servo that creeps or twitches between two steps must not fail the rest of them.
      if (this.moving && !(await until(() => !this.moving, TWITCH_SECONDS, signal))) throw stillMoving();
      signal.throwIfAborted();
      await unlessAborted(work(controller, signal), signal);
    } catch (error) {
      if (error instanceof Refusal) throw error;
      if (!signal.aborted) this.fail((error as Error).message);
      await until(() => !this.stopping || this.connection.fault, SETTLE_SECONDS);
    } finally {
      [this.command, this.path, this.off] = [undefined, undefined, ON_PATH];
    }
  }

  /** The cell latches the fault as it hears of it, so it need not outlast this call. */
  private fail(why: string): void {
    this.incident = why;
    this.report();
    this.incident = undefined;
  }

  private hear(): void {
    const { reading, heardAt, controller } = this.connection;
    const { joints, grip } = reading;
    const { robot } = this.model;
    const noise = Math.max(REST.within, ...robot.joints.map(({ tolerance = 0 }) => tolerance * REST.ofTolerance));
    if (gap(joints, this.rest.joints) > noise) this.rest = { joints, since: heardAt, readings: 0 };
    else this.rest.readings++;
    // It may have crept to the edge of what counts as rest, where any noise would count as a move.
    if (!this.moving && !this.rest.isCentred) this.rest = { ...this.rest, joints, isCentred: true };
    if (this.path) this.off = this.offFrom(nearestOn(this.path, joints), joints);
    if (this.path && !this.stopping && Number(reading.force) > Number(this.maxForce)) this.stop();

    if (grip?.holds && this.expected) [this.scene, this.expected] = [this.expected, undefined];
    if (!this.command) this.expected = undefined;
    const width = widthAt(this.widths, grip?.opening ?? 1);
    this.scene = {
      ...movedTo(robot, this.scene, joints),
      width,
      ...(!grip?.holds && { holding: null, carried: undefined }),
    };

    const { stopping } = this;
    if (stopping && stopping.sentTo !== controller) this.halt();
    else if (stopping) this.checkStop(stopping);
    this.report();
  }

  private offFrom(planned: number[], joints: number[]): typeof ON_PATH {
    const { body } = this;
    return { trackingError: gap(joints, planned), stray: body?.shift(body.at(planned), body.at(joints)) ?? 0 };
  }

  private checkStop(stopping: OwedStop): void {
    const pause = stopping.early ? HALT_AGAIN_MS.early : HALT_AGAIN_MS.usual;
    if (this.connection.heardAt - stopping.sentAt <= pause) return;
    if (!this.moving && !stopping.early) {
      this.stopping = undefined;
      return;
    }
    if (this.moving) stopping.ignoredMs += pause;
    if (stopping.ignoredMs >= SETTLE_SECONDS * 1000) this.distrust('the arm kept moving');
    this.halt();
  }

  private halt(): void {
    const { controller } = this.connection;
    if (!controller || !this.stopping) return;
    Object.assign(this.stopping, { sentTo: controller, sentAt: performance.now(), early: controller.inFlight });
    // A stop that a broken link swallowed is sent again on the next one.
    this.unanswered++;
    controller
      .halt()
      .catch((error) => error instanceof StopRefused && this.distrust(error.message))
      .finally(() => this.unanswered--);
  }

  private distrust(why: string): void {
    this.unstoppable ??= `The stop did not work (${why}). Press the emergency stop, mend the cause, and restart Interlock.`;
  }

  private report(): void {
    if (this.fault && this.command && !this.command.signal.aborted) this.stop();
    this.onmeasure?.();
  }
}
