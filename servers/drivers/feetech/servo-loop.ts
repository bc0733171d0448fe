/** Reads the servos a hundred times a second, and writes whatever differs from what they should have. */
import { EventEmitter, once } from 'node:events';
import { setTimeout as delay } from 'node:timers/promises';
import { MathUtils } from 'three';
import type { Trajectory } from '../../contract/console.ts';
import { SERVOS } from '../../contract/settings/feetech.ts';
import { gap } from '../path.ts';
import { Faults, isOutOfRange } from './faults.ts';
import { Following, Gripping, JAW, JAW_SHORT, MAX_TRIM, type ServoMotion } from './motions.ts';
import { PHASE, SETPOINT, type Setpoint, STATE, type State, type Stored, TICKS_PER_DEGREE } from './registers.ts';
import { type Servos, Silence } from './servos.ts';

const CYCLE_MS = { moving: 10, idle: 25 };
/** How often a servo is asked in one reading, and how many readings in a row may lack some of them. */
const READ_TRIES = 4;
const MAX_PARTIAL = 3;
/** After a stall or a lost reading a move is late, rather than jump. */
const MAX_STEP_MS = 30;
/** In ticks, and ticks a millisecond. An 8-bit checksum lets some corrupt replies through, and no servo jumps further. */
const MAX_JUMP = { at: 3 * TICKS_PER_DEGREE, more: 0.4 * TICKS_PER_DEGREE };
/** A goal this near the position moves nothing as the torque comes on. */
const SAME_PLACE = 4;
/** The most that the register takes, and one less. Changing between them shows that the servos obey. */
const ACCELERATION = 254;
const JAW_DEGREES_PER_SECOND = 90;
/** In thousandths: below the first the jaw may stick, and above the second it heats up while it holds. */
const JAW_TORQUE = { least: 150, most: 350, belowOverload: 30 };
/** The stall torque of the 7.4 V and of the 12 V servo, in N·m a volt. */
const STALL_PER_VOLT = 0.25;
const COARSE_SPEED_UNIT = 50;
const INCIDENT_MS = 1000;

/** In degrees a second, and degrees. */
export interface Bounds {
  maxSpeed: number;
  maxError: number;
}

export interface LoopSettings extends Bounds {
  /** A move ends if nobody has asked for a report for this long. */
  watchdogMs: number;
  /** Whether nothing may be written. */
  readOnly: boolean;
}

export interface ServoReport {
  positions: number[];
  holds: boolean;
  limp: boolean;
  problem?: string;
}

const positionsOf = (states: State[]) => states.map(({ position }) => position);

export class ServoLoop {
  private readonly events = new EventEmitter<{ cycle: []; error: [Error] }>().setMaxListeners(0);
  private readonly faults: Faults;
  private readonly goals: number[];
  private readonly torqueLimits: number[];
  private acceleration = ACCELERATION;
  private limp: boolean;
  private motion?: { of: ServoMotion; halted?: boolean; end(error?: Error): void };
  /** Whether the servos had all that they should at the last reading. */
  private obeyed = false;
  private problem?: string;
  private incident?: { words: string; at: number };
  private askedAt = performance.now();
  private failure?: Error;

  constructor(
    private readonly servos: Servos,
    private readonly stored: Stored[],
    private states: State[],
    private readonly settings: LoopSettings,
  ) {
    this.faults = new Faults(stored);
    this.limp = settings.readOnly;
    // A servo that is holding keeps its goal, and a jaw its grip. One that is still chasing a goal is stopped.
    this.goals = states.map(({ goal, position }, index) =>
      index === JAW || Math.abs(goal - position) <= MAX_TRIM ? goal : position,
    );
    this.torqueLimits = states.map(({ torqueLimit }, index) =>
      index === JAW ? Math.min(torqueLimit, this.maxJawTorque) : torqueLimit,
    );
    this.events.on('error', (error) => {
      this.failure = error;
    });
    this.run().catch((error) => this.events.emit('error', error));
  }

  /** After the next reading. */
  async report(): Promise<ServoReport> {
    await this.cycle();
    this.askedAt = performance.now();
    const limp = this.limp && this.states.every(({ torque }) => !torque);
    return { positions: positionsOf(this.states), holds: this.holds, limp, problem: this.problem };
  }

  follow(trajectory: Trajectory, bounds: Bounds): Promise<void> {
    Object.assign(this.settings, bounds);
    return this.perform(new Following(trajectory, this.settings.maxError * TICKS_PER_DEGREE));
  }

  /** `newtonMetres` is a wish: the jaw gets no more than it can bear for good. */
  grip(goal: number, closes: boolean, newtonMetres: number): Promise<void> {
    const stall = (STALL_PER_VOLT * (this.states[JAW] as State).decivolts) / 10;
    const asked = closes ? Math.max((1000 * newtonMetres) / stall, JAW_TORQUE.least) : JAW_TORQUE.most;
    this.torqueLimits[JAW] = Math.round(Math.min(asked, this.maxJawTorque));
    const isPressing = () => {
      const jaw = this.states[JAW] as State;
      return jaw.goal === Math.round(goal) && Math.abs(jaw.load) >= jaw.torqueLimit / 2;
    };
    return this.perform(new Gripping(goal, closes, closes && this.holds, isPressing));
  }

  /** Resolves once the servos have taken a change that moves nothing. */
  proveObedience(): Promise<void> {
    this.acceleration = this.acceleration === ACCELERATION ? ACCELERATION - 1 : ACCELERATION;
    return this.untilObeyed();
  }

  async hold(): Promise<void> {
    if (this.settings.readOnly) return;
    if (this.motion) this.motion.halted = true;
    this.limp = false;
    return this.untilObeyed();
  }

  goLimp(): Promise<void> {
    if (this.motion) throw new Error('The arm is still moving.');
    this.limp = true;
    return this.untilObeyed();
  }

  private get maxJawTorque(): number {
    return Math.min(JAW_TORQUE.most, 10 * (this.stored[JAW] as Stored).overloadPercent - JAW_TORQUE.belowOverload);
  }

  private get holds(): boolean {
    const { torque, position, goal } = this.states[JAW] as State;
    const motion = this.motion?.of;
    if (motion instanceof Gripping) return motion.keepsHold;
    return Boolean(torque) && Math.abs(position - goal) > JAW_SHORT && goal === this.setpointOf(JAW).goal;
  }

  private async cycle(): Promise<void> {
    if (this.failure) throw this.failure;
    await once(this.events, 'cycle');
  }

  private async untilObeyed(): Promise<void> {
    do await this.cycle();
    while (!this.obeyed);
  }

  private perform(motion: ServoMotion): Promise<void> {
    if (this.limp || this.motion) throw new Error(`The arm is ${this.limp ? 'limp' : 'still moving'}.`);
    this.askedAt = performance.now();
    return new Promise((resolve, reject) => {
      const end = (error?: Error) => {
        this.motion = undefined;
        error ? reject(error) : resolve();
      };
      this.motion = { of: motion, end };
    });
  }

  private async run(): Promise<void> {
    let last = { at: performance.now(), positions: positionsOf(this.states) };
    for (let began = 0, partial = 0; ; ) {
      await delay(Math.max(began + (this.motion ? CYCLE_MS.moving : CYCLE_MS.idle) - performance.now(), 0));
      began = performance.now();
      // The host notices a bus that has gone quiet. Until then the goals stay, and so the arm stops.
      const states = await this.servos.read(STATE, READ_TRIES).catch((error) => {
        if (!(error instanceof Silence) || (!error.isTotal && ++partial === MAX_PARTIAL)) throw error;
      });
      // By now the arm rests at its last goal, and a later one would move it.
      if (!states && this.motion?.halted && began - last.at > this.settings.watchdogMs / 4) this.motion.end();
      if (!states) continue;
      partial = 0;
      const [at, positions] = [performance.now(), positionsOf(states)];
      const elapsed = Math.min(at - last.at, MAX_STEP_MS);
      const jumped = gap(positions, last.positions) > MAX_JUMP.at + MAX_JUMP.more * elapsed;
      last = { at, positions };
      if (jumped) continue;
      this.note(states, at);
      this.advance(positions, elapsed / 1000, at);
      if (!this.settings.readOnly) this.write();
      this.events.emit('cycle');
    }
  }

  private note(states: State[], now: number): void {
    const dropped = SERVOS.find((_, index) => !this.limp && this.states[index]?.torque && !states[index]?.torque);
    const words = `The ${dropped} servo went limp by itself, as it does when its power dips. Check the supply and the cables.`;
    if (dropped) this.incident = { words, at: now };
    if (this.incident && now - this.incident.at > INCIDENT_MS) this.incident = undefined;
    this.states = states;
    this.problem = this.faults.in(states, now) ?? this.incident?.words;
  }

  private advance(positions: number[], seconds: number, now: number): void {
    const { motion, goals } = this;
    if (!motion) return;
    try {
      if (now - this.askedAt > this.settings.watchdogMs) throw new Error('Interlock fell silent, so the arm stopped.');
      if (this.problem) throw new Error(this.problem);
      if (motion.halted) motion.of.halt(positions, goals);
      if (motion.halted || motion.of.advance(positions, goals, seconds)) motion.end();
    } catch (error) {
      motion.of.halt(positions, goals);
      motion.end(error as Error);
    }
  }

  private setpointOf(index: number): Setpoint {
    const { min, max, phase } = this.stored[index] as Stored;
    const ticks = (index === JAW ? JAW_DEGREES_PER_SECOND : this.settings.maxSpeed) * TICKS_PER_DEGREE;
    return {
      acceleration: this.acceleration,
      goal: Math.round(MathUtils.clamp(this.goals[index] as number, min, max)),
      speed: Math.ceil(phase & PHASE.fineSpeed ? ticks : ticks / COARSE_SPEED_UNIT),
      torqueLimit: this.torqueLimits[index] as number,
    };
  }

  /** A servo chases its goal as its torque comes on, and some come on as a goal is written. */
  private write(): void {
    const owed = this.states.map((state, index): { setpoint?: Setpoint; torque?: number } => {
      if (this.limp) return state.torque ? { torque: 0 } : {};
      if (!state.torque) {
        if (state.status || isOutOfRange(state, this.stored[index] as Stored)) return {};
        this.goals[index] = Math.abs(state.goal - state.position) <= SAME_PLACE ? state.goal : state.position;
      }
      const setpoint = this.setpointOf(index);
      if (Object.entries(setpoint).some(([name, value]) => state[name as keyof Setpoint] !== value))
        return { setpoint };
      return state.torque === 1 ? {} : { torque: 1 };
    });
    this.servos.write(
      SETPOINT,
      owed.map(({ setpoint }) => setpoint),
    );
    this.servos.write(
      { torque: STATE.torque },
      owed.map(({ torque }) => (torque === undefined ? undefined : { torque })),
    );
    this.obeyed = owed.every(({ setpoint, torque }) => !setpoint && torque === undefined);
  }
}
