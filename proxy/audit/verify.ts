import { hash } from 'node:crypto';
import { setImmediate as breathe } from 'node:timers/promises';
import type { AuditRecord, Verification } from '../contract/records.ts';
import { messageOf } from '../contract/rpc.ts';
import type { Witness } from './anchors.ts';
import { GENESIS, HASH_KEY, HASH_LENGTH, HASH_SUFFIX_LENGTH, parseRecord, respelled } from './chain.ts';
import { macOf, nextKey, SEAL_EVERY_RECORDS, type SealKey } from './keys.ts';
import { bytesAfter, type Chunk, logExists, readChunks, START } from './segments.ts';

export interface Trust {
  /** The first key, from the seed. */
  key?: SealKey;
  witnesses?: Witness[];
}

// A quote inside a value is escaped, so these match only real keys.
const SEAL = 'phase":"seal"';
const PREVIOUS = 'prev_hash":"';
const SEQ = ',"seq":';
const CLOSING_BRACE = 125;
const TURN_MS = 10;

/** Checks a log from its first record on, and can go on as the log grows. Only seals are parsed. */
export class Verifier {
  private position = START;
  private records = 0;
  private head = GENESIS.hash;
  private seals = 0;
  private lastSeal = 0;
  private foreignSeals = 0;
  private anchored = 0;
  private tornBytes = 0;
  private key?: SealKey;
  /** Those not reached yet, the nearest last. */
  private readonly witnesses: Witness[];
  private failure?: Verification;
  private scratch = Buffer.alloc(0);

  constructor(
    private readonly log: string,
    { key, witnesses = [] }: Trust = {},
  ) {
    this.key = key;
    this.witnesses = witnesses.filter(({ seq }) => seq > 0).sort((a, b) => b.seq - a.seq);
  }

  /** Reads to the end without holding the thread. */
  async run(onprogress?: (fraction: number) => void): Promise<Verification> {
    const turns = this.turns();
    for (let turn = turns.next(); ; turn = turns.next()) {
      if (turn.done) return turn.value;
      onprogress?.(turn.value);
      await breathe();
    }
  }

  runNow(): Verification {
    const turns = this.turns();
    for (let turn = turns.next(); ; turn = turns.next()) if (turn.done) return turn.value;
  }

  /** Yields how far it has come, every few milliseconds. */
  private *turns(): Generator<number, Verification> {
    try {
      const total = bytesAfter(this.log, this.position);
      let done = 0;
      let turnEnds = performance.now() + TURN_MS;
      for (const chunk of readChunks(this.log, this.position)) {
        if (!this.check(chunk)) break;
        done += chunk.bytes.length;
        if (performance.now() < turnEnds) continue;
        yield Math.min(1, done / total);
        turnEnds = performance.now() + TURN_MS;
      }
    } catch (error) {
      return { status: 'unverifiable', problem: messageOf(error) };
    }
    return this.verdict();
  }

  private check({ segment, offset, bytes, torn }: Chunk): boolean {
    this.tornBytes = torn ? bytes.length : 0;
    if (this.failure || torn) return false;
    const text = bytes.toString('latin1');
    // Each line is hashed where it lies, after the hash before it is moved up against its start.
    if (this.scratch.length < bytes.length + HASH_LENGTH)
      this.scratch = Buffer.allocUnsafeSlow(2 * bytes.length + HASH_LENGTH);
    const { scratch } = this;
    const { buffer } = scratch;
    scratch.write(this.head, 'latin1');
    bytes.copy(scratch, HASH_LENGTH);
    let nextSeal = text.indexOf(SEAL);
    for (let start = 0; start < text.length; ) {
      const end = text.indexOf('\n', start);
      if (end < 0) return this.fail('the line has no end');
      const suffix = Math.max(start, end - HASH_SUFFIX_LENGTH);
      scratch[HASH_LENGTH + suffix] = CLOSING_BRACE;
      const digest = hash('sha256', new Uint8Array(buffer, start, HASH_LENGTH + suffix + 1 - start));
      const isSeal = nextSeal >= 0 && nextSeal < end;
      if (isSeal) nextSeal = text.indexOf(SEAL, end);
      const sound = this.follows(text, start, end, digest);
      if (!sound && !this.checkRespelled(text.slice(start, end))) return false;
      if (sound && isSeal && !this.checkSeal(parseRecord(text.slice(start, end)))) return false;
      if (sound && !this.accept(digest)) return false;
      start = end + 1;
      if (sound) scratch.copyWithin(start, end - 2, end - 2 + HASH_LENGTH);
      else scratch.write(this.head, start, 'latin1');
    }
    this.position = { segment, offset: offset + bytes.length };
    return true;
  }

  /** Whether a line is spelled as we write it, carries this digest, and is the next in the chain. */
  private follows(text: string, start: number, end: number, digest: string): boolean {
    const suffix = end - HASH_SUFFIX_LENGTH;
    if (suffix <= start || text.slice(end - 2 - HASH_LENGTH, end - 2) !== digest) return false;
    const previous = text.indexOf(PREVIOUS, start) + PREVIOUS.length;
    const seq = text.lastIndexOf(SEQ, suffix) + SEQ.length;
    return (
      text.slice(previous, previous + HASH_LENGTH) === this.head &&
      Number(text.slice(seq, text.indexOf(',', seq))) === this.records + 1 &&
      text.startsWith(HASH_KEY, suffix) &&
      text.startsWith('"}', end - 2)
    );
  }

  private checkRespelled(line: string): boolean {
    const record = respelled(line);
    if (!record) {
      if (parseRecord(line)) return this.fail('its content does not match its hash: it was edited');
      return this.fail(`the line is not a record${line.trim() ? '' : ': it is blank'}`);
    }
    const { seq, prev_hash } = record;
    if (seq > this.records + 1)
      return this.fail(`record ${seq} stands in its place: records were deleted or reordered`);
    if (seq !== this.records + 1) return this.fail(`a second record ${seq} stands in its place: records were inserted`);
    if (prev_hash !== this.head)
      return this.fail('it does not follow the record before it: one of the two was replaced');
    return (record.phase !== 'seal' || this.checkSeal(record)) && this.accept(record.hash);
  }

  private accept(digest: string): boolean {
    while (this.witnesses.at(-1)?.seq === this.records + 1) {
      const { hash, seq, source } = this.witnesses.pop() as Witness;
      if (hash !== digest) return this.fail(`it differs from ${source}: the log was rewritten or replaced`);
      this.anchored = seq;
    }
    this.records++;
    this.head = digest;
    return true;
  }

  private checkSeal(seal: AuditRecord | undefined): boolean {
    if (this.key) {
      if (seal?.key_id !== this.key.key_id) {
        this.foreignSeals++;
        return true;
      }
      if (seal.epoch !== this.key.epoch) {
        return this.fail(
          `it is seal ${seal.epoch} where seal ${this.key.epoch} is due: seals were removed or replaced`,
        );
      }
      if (seal.mac !== macOf(this.key, { seq: this.records, hash: this.head })) {
        return this.fail(`its seal does not hold: something from record ${this.lastSeal + 1} on was rewritten`);
      }
      this.key = nextKey(this.key);
    }
    this.seals++;
    this.lastSeal = this.records + 1;
    return true;
  }

  private fail(problem: string): false {
    this.failure = { status: 'broken', record: this.records + 1, problem };
    return false;
  }

  private verdict(): Verification {
    if (this.failure) return this.failure;
    const { records, head, seals, tornBytes } = this;
    const [furthest] = this.witnesses;
    const lack = tornBytes ? 'holds no whole line' : logExists(this.log) ? 'is empty' : 'is missing';
    const state = records ? `ends at record ${records}` : lack;
    if (furthest) {
      const problem = `the log ${state}, but ${furthest.source} names record ${furthest.seq}: it was cut or deleted`;
      return { status: 'broken', record: records + 1, problem };
    }
    if (records === 0) return { status: 'unverifiable', problem: `${this.log} ${state}` };
    const unsealed = records - this.lastSeal;
    if (this.key && seals === 0) {
      const problem = this.foreignSeals
        ? 'no seal is from this seed: the log was sealed anew, or this is another log’s seed'
        : 'the log holds no seal: it was stripped of them, or has not been written since the keys were made';
      return { status: 'broken', record: 1, problem };
    }
    if (this.key && unsealed > SEAL_EVERY_RECORDS) {
      const problem = `${unsealed} records follow the last seal, at record ${this.lastSeal}: later seals were stripped, or the host ran without these keys`;
      return { status: 'unverifiable', problem };
    }
    const unanchored = records - this.anchored;
    return { status: 'intact', records, head, seals, unsealed, sealsChecked: Boolean(this.key), unanchored, tornBytes };
  }
}
