/** An arm's six servos on their bus. */
import { SERVOS } from '../../contract/settings/feetech.ts';
import type { Bus } from './bus.ts';
import { decode, encode, STORED, STS3215, type Stored, spanOf, type Table, type Values } from './registers.ts';

const TRIES = { read: 60, write: 10 };
/** LeRobot numbers them from 1, from the base out. */
const IDS = SERVOS.map((_, index) => index + 1);

/** Servos that did not answer. */
export class Silence extends Error {
  readonly isTotal: boolean;

  constructor(names: string[]) {
    const isTotal = names.length === SERVOS.length;
    super(
      isTotal
        ? 'no servo answers, so their power supply may be off'
        : `there is no answer from ${names.join(', ')}, whose cable may be loose or whose id may not be set`,
    );
    this.isTotal = isTotal;
  }
}

export class Servos {
  constructor(readonly bus: Bus) {}

  async read<Of extends Table>(table: Of, tries = TRIES.read): Promise<Values<Of>[]> {
    const { address, length } = spanOf(table);
    const replies = await this.bus.read(IDS, address, length, tries);
    const silent = SERVOS.filter((_, index) => !replies.has(index + 1));
    if (silent.length) throw new Silence(silent);
    return IDS.map((id) => decode(table, replies.get(id) as Buffer));
  }

  /** A servo with no values is left alone. */
  write<Of extends Table>(table: Of, values: (Values<Of> | undefined)[]): void {
    const entries = values.flatMap((own, index) => (own ? [[index + 1, encode(table, own)] as const] : []));
    this.bus.write(spanOf(table).address, new Map(entries));
  }

  /** Writes one register of each servo until it reads back. One that has the value already is not written. */
  async set(register: Table[string], values: number[]): Promise<void> {
    for (let tries = 0; ; tries++) {
      const now = await this.read({ register });
      const owed = values.map((value, index) => (now[index]?.register === value ? undefined : { register: value }));
      const first = owed.findIndex(Boolean);
      if (first < 0) return;
      if (tries === TRIES.write) throw new Error(`The ${SERVOS[first]} servo does not take what is written to it.`);
      this.write({ register }, owed);
    }
  }

  /** Rejects for another kind of servo, whose registers mean other things. */
  async identify(): Promise<Stored[]> {
    const stored = await this.read(STORED);
    const other = stored.findIndex(({ model }) => model !== STS3215);
    if (other >= 0) throw new Error(`its ${SERVOS[other]} servo is model ${stored[other]?.model}, and no STS3215`);
    return stored;
  }
}
