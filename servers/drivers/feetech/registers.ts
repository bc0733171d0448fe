/** The STS3215's memory table. Words are little-endian, and a negative number is its magnitude with a sign bit. */

export const TICKS_PER_TURN = 4096;
export const TICKS_PER_DEGREE = TICKS_PER_TURN / 360;
export const STS3215 = 777;
/** Bits of `phase`. */
export const PHASE = { fineSpeed: 4, multiTurn: 16 };

interface Register {
  address: number;
  word?: boolean;
  signBit?: number;
}

/** In EEPROM. */
export const STORED = {
  model: { address: 3, word: true },
  min: { address: 9, word: true },
  max: { address: 11, word: true },
  maxCelsius: { address: 13 },
  maxDecivolts: { address: 14 },
  minDecivolts: { address: 15 },
  phase: { address: 18 },
  offset: { address: 31, word: true, signBit: 11 },
  mode: { address: 33 },
  /** Above this load for two seconds, the servo gives up. */
  overloadPercent: { address: 36 },
} satisfies Record<string, Register>;

/** Written together, in one packet. */
export const SETPOINT = {
  acceleration: { address: 41 },
  goal: { address: 42, word: true, signBit: 15 },
  speed: { address: 46, word: true },
  /** In thousandths, as `load` is. */
  torqueLimit: { address: 48, word: true },
} satisfies Record<string, Register>;

export const STATE = {
  torque: { address: 40 },
  ...SETPOINT,
  /** While it is 1, what is written to the EEPROM is lost with the power. */
  lock: { address: 55 },
  position: { address: 56, word: true, signBit: 15 },
  load: { address: 60, word: true, signBit: 10 },
  decivolts: { address: 62 },
  celsius: { address: 63 },
  status: { address: 65 },
} satisfies Record<string, Register>;

export type Table = Record<string, Register>;
export type Values<Of extends Table> = Record<keyof Of, number>;
export type Stored = Values<typeof STORED>;
export type Setpoint = Values<typeof SETPOINT>;
export type State = Values<typeof STATE>;

/** The stretch of memory that holds all of a table. */
export function spanOf(table: Table): { address: number; length: number } {
  const registers = Object.values(table);
  const address = Math.min(...registers.map((one) => one.address));
  return { address, length: Math.max(...registers.map((one) => one.address + (one.word ? 2 : 1))) - address };
}

export function decode<Of extends Table>(table: Of, bytes: Buffer): Values<Of> {
  const start = spanOf(table).address;
  const entries = Object.entries(table).map(([name, { address, word, signBit }]) => {
    const raw = bytes.readUIntLE(address - start, word ? 2 : 1);
    return [name, signBit && raw & (1 << signBit) ? (1 << signBit) - raw : raw];
  });
  return Object.fromEntries(entries);
}

export function encode<Of extends Table>(table: Of, values: Values<Of>): Buffer {
  const span = spanOf(table);
  const bytes = Buffer.alloc(span.length);
  for (const [name, { address, word, signBit = 0 }] of Object.entries(table)) {
    const value = values[name] as number;
    bytes.writeUIntLE(value < 0 ? (1 << signBit) - value : value, address - span.address, word ? 2 : 1);
  }
  return bytes;
}
