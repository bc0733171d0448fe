/** Makes a calibration from a person's sweep of each joint, as LeRobot does, but writes nothing until it is whole. */
import { MathUtils } from 'three';
import { SERVOS } from '../../contract/settings/feetech.ts';
import type { ArmCalibration } from './calibration.ts';
import { PHASE, STATE, STORED, type Stored, TICKS_PER_TURN } from './registers.ts';
import type { Servos } from './servos.ts';

const HALF_TURN = TICKS_PER_TURN / 2;
const MIDDLE = HALF_TURN - 1;
/** No hand turns a joint this far between two readings, so such a reading is corrupt unless the next agrees. */
const MAX_STEP = 150;

/** The shortest way round the encoder. */
const turnBetween = (from: number, to: number) =>
  MathUtils.euclideanModulo(to - from + HALF_TURN, TICKS_PER_TURN) - HALF_TURN;

export class HandSweep {
  private readonly joints: { start: number; last: number; at: number; low: number; high: number }[];

  /** `positions` are of the zero pose. */
  constructor(
    private readonly stored: Stored[],
    positions: number[],
  ) {
    this.joints = positions.map((start) => ({ start, last: start, at: start, low: start, high: start }));
  }

  note(positions: number[]): void {
    for (const [index, joint] of this.joints.entries()) {
      const position = positions[index] as number;
      if (Math.abs(turnBetween(joint.last, position)) <= MAX_STEP) {
        joint.at += turnBetween(joint.at, position);
        [joint.low, joint.high] = [Math.min(joint.low, joint.at), Math.max(joint.high, joint.at)];
      }
      joint.last = position;
    }
  }

  /** It centres each range on the encoder, so that none crosses the place where the count wraps. */
  get calibration(): ArmCalibration {
    const entries = SERVOS.map((name, index) => {
      const { start, low, high } = this.joints[index] as HandSweep['joints'][number];
      const isSwept = name !== 'wrist_roll';
      const centre = isSwept ? Math.round((low + high) / 2) : start;
      const offset = turnBetween(MIDDLE, centre + (this.stored[index] as Stored).offset);
      const range = isSwept ? [MIDDLE + low - centre, MIDDLE + high - centre] : [0, TICKS_PER_TURN - 1];
      const [range_min, range_max] = range;
      return [name, { id: index + 1, drive_mode: 0, homing_offset: Math.max(offset, -MIDDLE), range_min, range_max }];
    });
    return Object.fromEntries(entries);
  }
}

/** The only code that writes to the EEPROM. The torque must be off, since a new offset changes what a goal means. */
export async function storeCalibration(servos: Servos, stored: Stored[], calibration: ArmCalibration): Promise<void> {
  const entries = SERVOS.map((name) => calibration[name]);
  const all = (value: number) => SERVOS.map(() => value);
  await servos.set(STATE.torque, all(0));
  await servos.set(STATE.lock, all(0));
  await servos.set(STORED.mode, all(0));
  await servos.set(
    STORED.phase,
    stored.map(({ phase }) => phase & ~PHASE.multiTurn),
  );
  await servos.set(
    STORED.offset,
    entries.map((entry) => entry.homing_offset),
  );
  await servos.set(
    STORED.min,
    entries.map((entry) => entry.range_min),
  );
  await servos.set(
    STORED.max,
    entries.map((entry) => entry.range_max),
  );
  await servos.set(STATE.lock, all(1));
}
