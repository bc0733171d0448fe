/** What is wrong with a servo, in words that say what to do. */
import { SERVOS } from '../../contract/settings/feetech.ts';
import { type State, type Stored, TICKS_PER_DEGREE } from './registers.ts';

/** Bits of `status`. */
const STATUS = { voltage: 1, encoder: 2, heat: 4, current: 8, overload: 32 };
/** Below the servo's own limit, at which it lets go. */
const SPARE_CELSIUS = 5;
/** One reading may be noise, and a servo pulls hard as it starts. Its own overload protection waits two seconds. */
const LASTING_MS = 200;
const RANGE_SLACK = TICKS_PER_DEGREE;

/** As its torque came on, such a servo would go to the end of its range. */
export const isOutOfRange = ({ position }: State, { min, max }: Stored): boolean =>
  position < min - RANGE_SLACK || position > max + RANGE_SLACK;

function faultOf(name: string, state: State, stored: Stored): string | undefined {
  const { status, decivolts, celsius, load, torque } = state;
  const { minDecivolts, maxDecivolts, maxCelsius, overloadPercent } = stored;
  const servo = `The ${name} servo`;
  if (status & STATUS.voltage || decivolts < minDecivolts || decivolts > maxDecivolts)
    return `${servo} has ${decivolts / 10} V, and takes ${minDecivolts / 10} to ${maxDecivolts / 10} V. Check that the power supply is this arm's.`;
  if (status & STATUS.heat || celsius >= maxCelsius - SPARE_CELSIUS)
    return `${servo} is at ${celsius} °C, and lets go at ${maxCelsius} °C. Support the arm, let it go limp, and let it cool.`;
  if (status & (STATUS.overload | STATUS.current))
    return `${servo} was overloaded, and has cut its own torque. Support the arm, free it, and switch its power off and on.`;
  if (status & STATUS.encoder) return `${servo} cannot read its angle. Switch the arm's power off and on.`;
  if (Math.abs(load) > 10 * overloadPercent)
    return `${servo} is straining, at ${Math.round(Math.abs(load) / 10)}% of its torque. Take away its load, or what is in its way.`;
  if (!torque && isOutOfRange(state, stored))
    return `${servo} is beyond its calibrated range, and stays limp. Turn it by hand towards the middle.`;
  return undefined;
}

export class Faults {
  /** By servo, on the clock of `performance.now`. A fault that is there from the start counts at once. */
  private readonly soundAt = SERVOS.map(() => Number.NEGATIVE_INFINITY);

  constructor(private readonly stored: Stored[]) {}

  /** The first fault that has lasted. */
  in(states: State[], now: number): string | undefined {
    const faults = SERVOS.map((name, index) => {
      const fault = faultOf(name, states[index] as State, this.stored[index] as Stored);
      if (!fault) this.soundAt[index] = now;
      return now - (this.soundAt[index] as number) >= LASTING_MS ? fault : undefined;
    });
    return faults.find(Boolean);
  }
}
