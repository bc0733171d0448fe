import { setMaxListeners } from 'node:events';
import { LRUCache } from 'lru-cache';
import { protective } from '../../common/stop.ts';
import type { Offered, Plan, Snapshot, SpeedMode } from '../contract/console.ts';
import { positionOf } from '../contract/frames.ts';
import type { Goal } from '../contract/goals.ts';
import type { CellModel } from '../contract/model.ts';
import { handles } from '../contract/playback.ts';
import { CANCELLED, CellError, READ_AGAIN, Refusal } from '../contract/refusal.ts';
import type { Limits } from '../contract/settings/cell.ts';
import type { Driver, Simulation } from '../drivers/driver.ts';
import { SimDriver } from '../drivers/sim/sim.ts';
import { visualsOf } from '../model/visual-meshes.ts';
import { Cameras } from './cameras.ts';
import { ContactGuard, isPressing } from './contact.ts';
import { logEnding } from './endings.ts';
import { type Basis, FrameCheck } from './frame-check.ts';
import { FrameStore } from './frame-store.ts';
import { Freshness, snapshotOf, whatMoved } from './freshness.ts';
import { LivePictures } from './live-pictures.ts';
import type { LoadedScene } from './loaded-scene.ts';
import type { CellServices } from './options.ts';
import { type Offer, OPERATOR, type OpenOffer, type Owner, PlanStore } from './plan-store.ts';
import { Replays } from './replays.ts';
import { Sensing } from './sensing.ts';
import { Sightings } from './sightings.ts';
import { stepChecks } from './step-checks.ts';
import { Task } from './tasks.ts';
import { Trace } from './trace.ts';

const TELEMETRY_MS = 30;
const HEARTBEAT_MS = 500;
const TASKS_KEPT = 100;
const GUESSED = 'Their heights are guessed from their outlines.';
const ASK_FOR_RESET = 'Only an operator can reset it; tell the user.';

function newEpoch(): AbortController {
  const epoch = new AbortController();
  setMaxListeners(0, epoch.signal);
  return epoch;
}

/** The one arm that all clients share. It enforces its own limits, and runs only plans that it made. */
export class Cell {
  readonly cameras: Cameras;
  readonly live: LivePictures;
  readonly freshness: Freshness;
  readonly frames: FrameStore;
  readonly sightings: Sightings;
  readonly sensing: Sensing;
  private readonly frameCheck: FrameCheck;
  readonly replays: Replays;
  readonly plans = new PlanStore((digests, why) => this.station.events.withdrawn(digests, why));
  /** One that has ended is kept without its plan and its trace. */
  readonly tasks = new LRUCache<string, Pick<Task, 'status' | 'progress' | 'reason' | 'fact'>>({ max: TASKS_KEPT });
  /** Each is called when there is new telemetry. */
  readonly watchers = new Set<() => void>();
  /** Who asked for high speed, while it is on. */
  private highSpeedFor?: Owner;
  private running?: Task;
  private guard?: ContactGuard;
  /** Settles when the move that is running has ended. */
  private ending?: Promise<void>;
  /** Aborted by each stop, move and change of mode or scene, which ends whatever was being planned. */
  private epoch = newEpoch();
  /** On the monotonic clock. */
  private publishedAt = Number.NEGATIVE_INFINITY;
  private readonly heartbeat = setInterval(() => this.publish(), HEARTBEAT_MS);

  constructor(
    public stage: LoadedScene,
    public driver: Driver,
    readonly station: CellServices,
  ) {
    this.cameras = new Cameras(this, station.vision);
    this.live = new LivePictures(this, station);
    this.freshness = new Freshness(stage.scene, this.simulation !== undefined);
    this.sightings = new Sightings({
      freshness: this.freshness,
      model: () => this.model,
      measure: () => this.driver.measure(),
      toolAt: (joints) => this.stage.chain.forward(joints).clone(),
    });
    this.sensing = new Sensing(this, station.vision);
    this.frameCheck = new FrameCheck(this, station.vision);
    this.frames = new FrameStore(station.options.stateDir, station.vision);
    this.replays = new Replays(station.options.stateDir, visualsOf(this.model));
    driver.onmeasure = () => this.supervise();
    this.supervise();
  }

  get model(): CellModel {
    return this.stage.scene.model;
  }

  get limits(): Limits {
    return this.stage.scene.limits;
  }

  get simulation(): Simulation | undefined {
    return this.driver instanceof SimDriver ? this.driver : undefined;
  }

  get speedMode(): SpeedMode {
    return this.highSpeedFor ? 'high' : 'normal';
  }

  measure(): Snapshot {
    return snapshotOf(this.driver.measure());
  }

  /** Plans from the measured state, which must be the one that the caller knows. */
  async preview(goals: Goal[], { stateSeq, frameId, seenFrameId }: Basis, owner: Owner): Promise<Offered> {
    this.requireIdle();
    this.freshness.requireState(stateSeq, this.measure());
    // Leaving the frame out is no way around its check. A named pose aims at nothing, and is how to get out of the view.
    const aimedBy = frameId ?? (goals.every(({ kind }) => kind === 'named') ? undefined : seenFrameId);
    const confirm = aimedBy === undefined ? undefined : await this.frameCheck.require(aimedBy, frameId !== undefined);
    // Looking takes time, in which the arm may have been moved.
    if (confirm) this.freshness.requireState(stateSeq, this.measure());
    const planned = await this.plan(goals);
    const { frame, image } = this.frameCheck.pictureFor({ frameId, seenFrameId });
    const plan = { ...planned, frame };
    return { plan, digest: this.offer({ plan, image, confirm }, owner) };
  }

  /** An operator's own move goes ahead without a camera that has failed, so that the arm can always be freed. */
  async plan(goals: Goal[], owner?: Owner): Promise<Plan> {
    this.requireIdle();
    const { signal } = this.epoch;
    const plan = await this.dryRun(goals, signal, owner).finally(() => this.requireIdle());
    if (signal.aborted) throw CANCELLED;
    return this.driver.estimates ? { ...plan, estimate: true } : plan;
  }

  /** A plan that is not offered, from wherever the arm is. */
  async dryRun(goals: Goal[], signal?: AbortSignal, owner?: Owner): Promise<Plan> {
    this.stage.requireAccepted();
    const { sensed, unsensed } = await this.sensing.forPlan(owner === OPERATOR);
    const measured = this.driver.measure();
    const { gripControl, numb } = this.driver;
    const conditions = {
      mode: this.speedMode,
      gripControl,
      numb,
      sensed: sensed?.boxes,
      gripping: measured.gripping && !measured.gripAssumed,
      ...this.sightings.neededFor(goals),
    };
    const seen = this.sensing.seenIn(measured);
    const start = { ...snapshotOf(measured), ...(seen.length > 0 && { seen }) };
    const guess = conditions.sightings?.some(({ guessed }) => guessed) ? ` ${GUESSED}` : '';
    return {
      ...(await this.stage.plan(start, goals, conditions, signal)),
      sensed,
      unsensed: unsensed && unsensed + guess,
    };
  }

  previewMode(mode: SpeedMode, owner: Owner): string {
    this.requireRunnable();
    return this.offer({ mode }, owner);
  }

  /** Consoles hear of the digest at once, since they take one that they do not know for stale. */
  offer(offer: Offer, owner: Owner): string {
    const digest = this.plans.add(offer, owner);
    this.publish();
    return digest;
  }

  /** Does what was previewed, once, and only from the state that it was planned from. */
  execute(digest: string): Task | undefined {
    const taken = this.plans.take(digest);
    this.requireRunnable();
    if (taken && 'mode' in taken.offer) return void this.setMode(taken.offer.mode === 'high' ? taken.owner : undefined);
    this.requireAtRest();
    this.stage.requireAccepted();
    if (!taken || !('plan' in taken.offer) || this.whyStale(taken, this.measure()))
      throw new Refusal('stale_state', 'Something changed after the preview, so this did not run.', READ_AGAIN);
    this.frames.creditWait(taken.since);
    const trace = new Trace(this.simulation ? this.station.options.settings.sim.time_scale : 1);
    const task = new Task(digest, taken.offer.plan, trace, taken.owner, taken.offer.escort);
    void taken.offer.image?.then((image) => Object.assign(task, { image }));
    return this.start(task, taken.offer.confirm);
  }

  halt(by: string): void {
    this.driver.stop();
    this.running?.halt(new CellError(`Stopped (${by}).`, ASK_FOR_RESET));
    this.highSpeedFor = undefined;
    // Its offers go as the stop is published, after the host has voided their cards in the stop's name.
    this.cancelPlanning();
  }

  /** A move that has started runs on. */
  endHighSpeed(by: string): void {
    if (this.highSpeedFor) this.setMode(undefined, by);
  }

  /** Gives up what a client that has left still has. */
  release(owner: Owner): void {
    this.plans.withdraw((entry) => (entry.owner === owner ? 'The client left.' : undefined));
    if (this.highSpeedFor === owner) this.setMode(undefined, undefined, 'normal, because its client left');
  }

  /** Makes sure that a client moves the arm no further. The arm is stopped only if that client's move is running. */
  stopClient(client: string, by: string): void {
    this.plans.withdraw(({ owner }) => (owner.client === client ? 'The client was ended.' : undefined));
    const mover = this.running?.owner;
    // A move through a shared server may be anyone's.
    if (mover && mover !== OPERATOR && (mover.client ?? client) === client) this.station.stop(by);
  }

  /** Stops a move that is running, since it was planned in a scene that is about to end. */
  async comeToRest(why: string): Promise<void> {
    if (this.running && !this.station.latch.stop) this.station.stop(why);
    await this.ending;
  }

  adopt(stage: LoadedScene, driver: Driver): void {
    [this.stage, this.driver] = [stage, driver];
    this.freshness.adopt(stage.scene);
    this.sightings.outdate();
    this.sensing.forget();
    this.replays.adopt(visualsOf(this.model));
    this.cancelPlanning();
    if (this.highSpeedFor) this.setMode(undefined, undefined, 'normal, because the cell was edited');
    driver.onmeasure = () => this.supervise();
    this.publish();
  }

  async close(why: string): Promise<void> {
    const task = this.running;
    if (task) {
      if (!this.station.latch.stop) this.station.stop(why);
      logEnding(this, task, 'stopped');
    }
    this.running = undefined;
    clearInterval(this.heartbeat);
    await this.driver.close();
    await this.replays.written;
  }

  requireAtRest(): void {
    if (this.running)
      throw new Refusal(
        'busy',
        'The arm is still moving.',
        `Task ${this.running.id} is running. Call get_task_status with wait.`,
      );
  }

  publish(measured = this.driver.measure()): void {
    this.plans.withdraw((entry) =>
      this.station.latch.stop && !('limp' in entry.offer) ? 'The arm was stopped.' : this.whyStale(entry, measured),
    );
    this.publishedAt = performance.now();
    const { force, moving, gripping, gripAssumed, limp, fault, measuredAt: at = Date.now() } = measured;
    this.station.events.telemetry({
      ...snapshotOf(measured),
      ...{ force, moving, gripping, gripAssumed, limp, fault, at },
      pressing: isPressing(this.model, this.limits, measured),
      busy: this.running !== undefined,
      tcp: positionOf(this.stage.chain.forward(measured.joints)).toArray(),
      stop: this.station.latch.stop,
      speedMode: this.speedMode,
      simulated: this.simulation !== undefined,
      livePlans: this.plans.digests,
    });
    for (const watcher of this.watchers) watcher();
  }

  private start(task: Task, confirm?: () => Promise<void>): Task {
    this.station.latch.beginMove();
    this.tasks.set(task.id, task);
    this.running = task;
    // Only an operator may move an arm that presses on something, to free it.
    this.guard = new ContactGuard(this.limits, task.owner === OPERATOR ? this.driver.measure() : undefined);
    this.invalidate((offer) => 'plan' in offer, 'Another move started.');
    this.ending = task.run(this.driver, stepChecks(this, task.plan, confirm)).then(() => {
      if (this.running !== task) return;
      this.running = undefined;
      this.frameCheck.noteWork(task.plan);
      this.tasks.set(task.id, { status: task.status, progress: task.progress, reason: task.reason, fact: task.fact });
      this.station.latch.endMove();
      logEnding(this, task, task.status);
      this.publish();
    });
    this.publish();
    return task;
  }

  private supervise(): void {
    const measured = this.driver.measure();
    const danger = measured.fault || (this.running && this.guard?.dangerIn(measured));
    if (danger && !this.station.latch.stop) this.station.stop(protective(danger));
    this.freshness.watch(
      measured,
      (object) => object === measured.holding || Boolean(this.running && handles(this.running.plan, object)),
    );
    this.sightings.watch(measured);
    this.running?.observe(measured);
    if (performance.now() - this.publishedAt >= TELEMETRY_MS) this.publish(measured);
  }

  private setMode(highSpeedFor: Owner | undefined, by?: string, detail?: string): void {
    this.highSpeedFor = highSpeedFor;
    this.invalidate(
      (offer) => 'plan' in offer && offer.plan.peakSpeed > this.limits.max_speed,
      'The speed mode changed.',
    );
    this.station.events.happened({ event: 'speed_mode', by, detail: detail ?? this.speedMode });
    this.publish();
  }

  private whyStale({ offer, since }: OpenOffer, now: Snapshot): string | undefined {
    if (!('plan' in offer)) return undefined;
    if (offer.plan.scene !== this.stage.scene.version) return 'The scene was edited.';
    if (this.freshness.hasSleptSince(since)) return 'The computer slept, or its clock jumped.';
    return whatMoved(this.model.robot, offer.plan.start, now);
  }

  private invalidate(which: (offer: Offer) => boolean, why: string): void {
    this.cancelPlanning();
    this.plans.withdraw(({ offer }) => (which(offer) ? why : undefined));
  }

  private cancelPlanning(): void {
    this.epoch.abort();
    this.epoch = newEpoch();
  }

  requireRunnable(): void {
    const { stop } = this.station.latch;
    if (stop) throw new Refusal('stopped', `The arm is stopped (${stop.by}).`, ASK_FOR_RESET);
    if (this.driver.measure().limp)
      throw new Refusal(
        'stopped',
        'The arm is limp, to be posed by hand.',
        'Only an operator can make it hold again; tell the user.',
      );
  }

  requireIdle(): void {
    this.requireRunnable();
    this.requireAtRest();
  }
}
