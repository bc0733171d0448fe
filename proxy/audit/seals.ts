import type { AuditRecord } from '../contract/records.ts';
import { macOf, nextKey, type SealKey } from './keys.ts';

/** A forged epoch must not keep a verifier deriving keys for ever. */
const MAX_SKIPPED_EPOCHS = 1_000_000;

/** Counts a log's seals in order, and checks them if it has the first key. */
export class SealCheck {
  count = 0;
  /** The record of the last seal. */
  last = 0;
  /** How many seals are from another seed. */
  foreign = 0;
  /** How many records since the last seal are missing or unreadable. Each may have been a seal. */
  unread = 0;
  private failing = false;
  private furthest?: SealKey;
  private skipped = 0;

  /** `due` is the key of the next seal. */
  constructor(private due?: SealKey) {}

  get hasKey(): boolean {
    return this.due !== undefined;
  }

  /** What is wrong with a seal. A rewrite spoils all that follow it, so only the first of a run is reported. */
  check(seal: AuditRecord): string | undefined {
    if (this.due && seal.key_id !== this.due.key_id) return void this.foreign++;
    const wasFailing = this.failing;
    const problem = this.due && this.problemWith(seal, this.due);
    this.count++;
    this.last = seal.seq;
    this.unread = 0;
    return wasFailing ? undefined : problem;
  }

  private problemWith({ epoch = -1, mac, seq, prev_hash }: AuditRecord, due: SealKey): string | undefined {
    const key = this.keyOf(epoch, due);
    const holds = key !== undefined && mac === macOf(key, { seq: seq - 1, hash: prev_hash });
    this.failing = !holds;
    if (key && (holds || epoch === due.epoch)) this.due = nextKey(key);
    if (epoch < due.epoch || epoch > due.epoch + this.unread)
      return `it is seal ${epoch} where seal ${due.epoch} is due: seals were removed or replaced`;
    return holds ? undefined : `its seal does not hold: something from record ${this.last + 1} on was rewritten`;
  }

  private keyOf(epoch: number, due: SealKey): SealKey | undefined {
    const { furthest = due } = this;
    let key = furthest.epoch > due.epoch && furthest.epoch <= epoch ? furthest : due;
    if (epoch < key.epoch || this.skipped + epoch - key.epoch > MAX_SKIPPED_EPOCHS) return undefined;
    for (; key.epoch < epoch; this.skipped++) key = nextKey(key);
    this.furthest = key;
    return key;
  }
}
