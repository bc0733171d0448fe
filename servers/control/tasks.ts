import { randomUUID } from 'node:crypto';
import type { Plan, PlanStep, Snapshot } from '../contract/console.ts';
import { type CellError, factOf } from '../contract/refusal.ts';
import type { Driver, Measurement } from '../drivers/driver.ts';
import { jointDistance } from '../planning/ik-solver.ts';
import type { Escort, Owner } from './plan-store.ts';
import type { Trace } from './trace.ts';

/** In radians. */
const ARRIVED = 0.002;

export type MoveStep = Extract<PlanStep, { kind: 'move' }>;

export interface StepChecks {
  /** Throws if the plan is no longer safe, before anything moves. */
  begin(): Promise<void>;
  /** Throws if a later step is no longer safe. */
  before(step: PlanStep, expected: Snapshot): Promise<void>;
  /** Stops the arm if the rest of a move, from the point that it has `reached`, is no longer safe. Never rejects. */
  watch(step: MoveStep, expected: Snapshot, reached: () => number, signal: AbortSignal): Promise<void>;
  /** Throws if a step did not do what was planned. `began` is how things stood as it started. */
  after(step: PlanStep, began: Measurement): void;
}

/** One run of one plan. */
export class Task {
  readonly id = randomUUID();
  status: 'running' | 'succeeded' | 'failed' | 'stopped' = 'running';
  /** From 0 to 1, by where the arm has got to. */
  progress = 0;
  /** Why it failed or was stopped. */
  reason?: string;
  /** The same, for an operator. */
  fact?: string;
  readonly startedAt = Date.now();
  /** The plan's frame, as a data URL. */
  image?: string;
  private halted = false;
  /** What is worth saying of a run that succeeded. */
  private note?: string;
  private current?: { step: PlanStep; secondsBefore: number; point: number };

  constructor(
    readonly digest: string,
    readonly plan: Plan,
    readonly trace: Trace,
    readonly owner: Owner,
    private readonly escort?: Escort,
  ) {}

  /** Never rejects: how it ended is in `status`. */
  async run(driver: Driver, checks: StepChecks): Promise<void> {
    try {
      let secondsBefore = 0;
      this.escort?.began();
      await checks.begin();
      for (const step of this.plan.steps) {
        if (this.current && !this.halted) await checks.before(step, this.current.step.end);
        if (this.halted) break;
        const expected = this.current?.step.end ?? this.plan.start;
        const current = { step, secondsBefore, point: 0 };
        this.current = current;
        const began = driver.measure();
        if (step.kind === 'move') {
          const ended = new AbortController();
          void checks.watch(step, expected, () => current.point, ended.signal);
          await driver.follow(step.trajectory, step.touch?.force).finally(() => ended.abort());
        } else await driver.grip(step);
        if (!this.halted) checks.after(step, began);
        const isShort =
          step.kind === 'move' &&
          step.touch?.force &&
          jointDistance(driver.measure().joints, step.end.joints) > ARRIVED;
        if (isShort && !this.halted) this.note = `It met ${step.touch?.force} N, and ended short of its target.`;
        secondsBefore += step.duration;
        if (this.escort && !this.halted) await this.escort.rested();
      }
    } catch (error) {
      this.blame(error as Error);
    }
    this.status = this.halted ? 'stopped' : this.reason ? 'failed' : 'succeeded';
    this.reason ??= this.note;
    this.fact ??= this.note;
    if (this.status === 'succeeded') this.progress = 1;
    void this.escort?.ended(this.status === 'succeeded' ? undefined : this.fact);
  }

  observe(measured: Snapshot): void {
    this.trace.note(measured);
    const { joints } = measured;
    const { current } = this;
    if (current?.step.kind !== 'move') return;
    const { points, step } = current.step.trajectory;
    const distanceTo = (index: number) => jointDistance(points[index] as number[], joints);
    while (current.point + 1 < points.length && distanceTo(current.point + 1) <= distanceTo(current.point))
      current.point++;
    this.progress = Math.min((current.secondsBefore + current.point * step) / this.plan.duration, 0.99);
  }

  halt(why: CellError): void {
    this.halted = true;
    this.blame(why);
  }

  private blame(error: Error): void {
    this.reason ??= error.message;
    this.fact ??= factOf(error);
  }
}
