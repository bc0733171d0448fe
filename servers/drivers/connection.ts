import { setTimeout as delay } from 'node:timers/promises';
import { ageOf, instant } from '../contract/clock.ts';
import { adviceIn, causeOf } from './cause.ts';
import type { Controller, Reading, RealArm } from './controller.ts';
import { lockArm } from './lock.ts';
import { unlessAborted, until } from './waiting.ts';

const TICK_MS = 50;
const CONNECT_SECONDS = { socket: 5, program: 30 };
const RETRY_MS = { first: 200, most: 3000 };
/** Beyond any joint's radians or metres, and any force's newtons. */
const MAX_READING = 1e6;

/** NaN passes every test of the form "too far" or "too hard", so it must not get in. */
const isSound = ({ joints, force = 0, grip }: Reading) =>
  [...joints, force, grip?.opening ?? 0].every((value) => Math.abs(value) < MAX_READING);

/** Keeps a real arm connected, and says when it is not. Reconnecting moves nothing. */
export class ArmConnection {
  controller?: Controller;
  /** The newest, however old. There is one from the moment that `open` resolves. */
  reading!: Reading;
  onreading?: () => void;
  /** Called as the link comes and goes, and regularly while it is silent. */
  onchange?: () => void;
  private heard = instant();
  private outage?: string;
  private silentMs = 0;
  private session = new AbortController();
  private readonly life = new AbortController();

  private constructor(
    readonly arm: RealArm,
    private readonly readOnly: boolean,
  ) {}

  static async open(arm: RealArm, readOnly = false): Promise<ArmConnection> {
    const connection = new ArmConnection(arm, readOnly);
    try {
      if (!readOnly || arm.spawns) await lockArm(arm, connection.life.signal);
      await connection.connect();
    } catch (error) {
      connection.close();
      throw error;
    }
    const timer = setInterval(() => connection.tick(), TICK_MS);
    connection.life.signal.addEventListener('abort', () => clearInterval(timer));
    return connection;
  }

  /** When `reading` came, on the clock of `performance.now`. */
  get heardAt(): number {
    return this.heard.monotonic;
  }

  /** In milliseconds, a sleep included. */
  get readingAge(): number {
    return ageOf(this.heard);
  }

  /** Why the arm must not move now. */
  get fault(): string | undefined {
    const { name, advice, maxSilence } = this.arm;
    const silent = this.silentMs > maxSilence * 1000;
    return (
      this.outage ??
      (silent ? `Nothing has been heard from ${name} for ${maxSilence} s. ${advice}` : this.reading.problem)
    );
  }

  close(): void {
    this.life.abort();
    this.session.abort();
  }

  private async connect(): Promise<void> {
    const { arm, readOnly } = this;
    const session = new AbortController();
    const { signal } = session;
    this.session = session;
    let first: Reading | undefined;
    let live = false;
    const seconds = arm.spawns ? CONNECT_SECONDS.program : CONNECT_SECONDS.socket;
    void until(() => live || signal.aborted, seconds).then(
      (settled) => settled || session.abort(new Error(`no answer in ${seconds} s`)),
    );
    const lost = (error: Error) => {
      if (!live) session.abort(error);
      else if (!signal.aborted) void this.recover(`Lost the link to ${arm.name} (${causeOf(error)}). ${arm.advice}`);
    };
    try {
      const connecting = arm.connect({
        signal,
        readOnly,
        lastGrip: this.reading?.grip,
        heard: (reading) => {
          if (!isSound(reading)) return lost(new Error('it reports a value that no arm can have'));
          first = reading;
          if (live && !signal.aborted) this.hear(reading);
        },
        lost,
      });
      const controller = await unlessAborted(connecting, signal);
      await until(() => first, Number.POSITIVE_INFINITY, signal);
      [live, this.controller, this.outage] = [true, controller, undefined];
      this.hear(first as Reading);
    } catch (error) {
      session.abort();
      throw new Error(`Cannot use ${arm.name} (${causeOf(error as Error)}). ${adviceIn(error) ?? arm.advice}`);
    }
  }

  private hear(reading: Reading): void {
    [this.reading, this.heard, this.silentMs] = [reading, instant(), 0];
    this.onreading?.();
  }

  /** Silence is counted in ticks, so that a stall of our own thread is not blamed on the robot. */
  private tick(): void {
    this.silentMs += TICK_MS;
    if (this.silentMs <= this.arm.maxSilence * 1000) return;
    this.onchange?.();
    // The stop that silence causes gets as long again to go out on the old link.
    if (this.controller && !this.arm.spawns && this.silentMs > this.arm.maxSilence * 2000)
      void this.recover(this.fault as string);
  }

  private async recover(why: string): Promise<void> {
    this.outage = this.arm.spawns ? `${why} Then restart Interlock.` : why;
    // Whatever is left of the link still carries the stop that this causes.
    this.onchange?.();
    this.controller = undefined;
    this.session.abort();
    if (this.arm.spawns) return;
    for (let pause = RETRY_MS.first; !this.controller; pause = Math.min(pause * 2, RETRY_MS.most)) {
      await delay(pause, undefined, { signal: this.life.signal }).catch(() => {});
      if (this.life.signal.aborted) return;
      await this.connect().catch(() => {});
    }
  }
}
