import { hash } from 'node:crypto';
import { setImmediate as breathe } from 'node:timers/promises';
import type { AuditRecord, Break, Head, Verification } from '../contract/records.ts';
import { messageOf } from '../contract/rpc.ts';
import type { Witness } from './anchors.ts';
import { GENESIS, HASH_KEY, HASH_LENGTH, HASH_SUFFIX_LENGTH, parseRecord, respelled } from './chain.ts';
import { SEAL_EVERY_RECORDS, type SealKey } from './keys.ts';
import { SealCheck } from './seals.ts';
import { bytesAfter, type Chunk, logExists, readChunks, START } from './segments.ts';
import { SignatureCheck } from './signatures.ts';

export interface TrustAnchors {
  /** The first key, from the seed. */
  key?: SealKey;
  witnesses?: Witness[];
}

/** Further breaks are only counted. */
export const MAX_BREAKS = 100;

// A quote inside a value is escaped, so these match only real keys.
const PREVIOUS = 'prev_hash":"';
const SEQ = ',"seq":';
/**
 * Parts of "seal", "approved", "signature" and "operators", and the escapes that could hide their letters.
 * A short part that starts with a rare character is what `indexOf` finds fastest.
 */
const WORTH_PARSING = ['phase":"seal"', 'ved"', 'gnatur', 'perato', '\\u006', '\\u007'];
const UNKNOWN_HASH = '?'.repeat(HASH_LENGTH);
const CLOSING_BRACE = 125;
const TURN_MS = 10;

/**
 * Checks a log from its first record on, and can go on as the log grows. After a break it takes up the chain at the
 * next sound record, so that one change is one break. Only seals and what concerns signatures are parsed.
 */
export class Verifier {
  private position = START;
  private lines = 0;
  /** The number and hash of the last record. */
  private records = 0;
  private head = GENESIS.hash;
  private anchored = 0;
  private tornBytes = 0;
  private readonly seals: SealCheck;
  private readonly signatures = new SignatureCheck();
  /** Those not reached yet, the nearest last. */
  private readonly witnesses: Witness[];
  private readonly breaks: Break[] = [];
  private unlisted = 0;
  private brokenLine = -1;
  /** Where the chain was left, and at which line. It goes on from there after inserted or swapped lines. */
  private left?: Head & { line: number };
  /** The last line that was no sound record. */
  private damage?: { line: number; readable: boolean };
  /** A rewrite spoils each later witness and signature, so only the first of a run is a break. */
  private offWitness = false;
  private offSignature = false;
  private scratch = Buffer.alloc(0);

  constructor(
    private readonly log: string,
    { key, witnesses = [] }: TrustAnchors = {},
  ) {
    this.seals = new SealCheck(key);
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
        this.tornBytes = chunk.torn ? chunk.bytes.length : 0;
        if (chunk.torn) break;
        this.check(chunk);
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

  private check({ segment, offset, bytes }: Chunk): void {
    const text = bytes.toString('latin1');
    // Each line is hashed where it lies, after the hash before it is moved up against its start.
    if (this.scratch.length < bytes.length + HASH_LENGTH)
      this.scratch = Buffer.allocUnsafeSlow(2 * bytes.length + HASH_LENGTH);
    const { scratch } = this;
    const { buffer } = scratch;
    scratch.write(this.head, 'latin1');
    bytes.copy(scratch, HASH_LENGTH);
    const nextWorthParsing = finderIn(text);
    let nextParsed = nextWorthParsing(0);
    for (let start = 0; start < text.length; ) {
      const end = text.indexOf('\n', start);
      this.lines++;
      if (end < 0) {
        this.skipUnreadable('the line has no end');
        break;
      }
      const suffix = Math.max(start, end - HASH_SUFFIX_LENGTH);
      scratch[HASH_LENGTH + suffix] = CLOSING_BRACE;
      const digest = hash('sha256', new Uint8Array(buffer, start, HASH_LENGTH + suffix + 1 - start));
      const plain = nextParsed > end && this.follows(text, start, end, digest);
      if (nextParsed < end) nextParsed = nextWorthParsing(end);
      if (plain) this.accept(digest);
      else this.checkLine(text.slice(start, end), this.follows(text, start, end, digest));
      start = end + 1;
      if (plain) scratch.copyWithin(start, end - 2, end - 2 + HASH_LENGTH);
      else scratch.write(this.head, start, 'latin1');
    }
    this.position = { segment, offset: offset + bytes.length };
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

  private checkLine(line: string, follows: boolean): void {
    const sound = follows ? parseRecord(line) : line.includes('{') && respelled(line);
    if (sound && Number.isSafeInteger(sound.seq)) {
      if (sound.seq !== this.records + 1 || sound.prev_hash !== this.head) this.jumpTo(sound);
      const problem = sound.phase === 'seal' && this.seals.check(sound);
      if (problem) this.report(problem);
      this.checkSignature(sound);
      this.accept(sound.hash);
      return;
    }
    const edited = parseRecord(line);
    if (!edited) {
      this.skipUnreadable(`the line is not a record${line.trim() ? '' : ': it is blank'}`);
      return;
    }
    this.report('its content does not match its hash: it was edited');
    // It may still say who the operators are.
    this.checkSignature(edited);
    this.skip(true);
  }

  /** Takes up the chain at a sound record that does not follow the one before it. */
  private jumpTo({ seq, prev_hash }: AuditRecord): void {
    const { records, head, lines, left, damage } = this;
    const rejoins = left?.hash === prev_hash && left.seq === seq - 1;
    const returns = rejoins && left.seq > records;
    const afterDamage = damage?.line === lines - 1;
    const explained =
      returns ||
      (rejoins && (afterDamage || left.line === lines - 1)) ||
      (seq === records + 1 && (afterDamage || this.brokenLine === lines - 1)) ||
      (afterDamage && !damage.readable && seq > records);
    if (!explained) this.report(whyOutOfPlace(seq, records + 1), seq);
    if (!afterDamage || !explained) this.left = returns ? undefined : { seq: records, hash: head, line: lines };
    this.seals.unread += Math.max(0, seq - 1 - records);
    this.records = seq - 1;
  }

  /** A run of lines that are no records is one break, and counts as one record. */
  private skipUnreadable(problem: string): void {
    if (this.damage?.line === this.lines - 1 && !this.damage.readable) this.damage.line = this.lines;
    else {
      this.report(problem);
      this.skip(false);
    }
  }

  private skip(readable: boolean): void {
    const { records, head, lines } = this;
    if (head !== UNKNOWN_HASH) this.left = { seq: records, hash: head, line: lines };
    this.damage = { line: lines, readable };
    this.seals.unread++;
    this.accept(UNKNOWN_HASH);
  }

  private checkSignature(record: AuditRecord): void {
    const problem = this.signatures.check(record);
    const signed = record.signature !== undefined;
    if (problem && !(signed && this.offSignature)) this.report(problem);
    if (signed) this.offSignature = problem !== undefined;
  }

  private accept(digest: string): void {
    const seq = this.records + 1;
    while ((this.witnesses.at(-1)?.seq ?? Number.POSITIVE_INFINITY) <= seq) {
      const witness = this.witnesses.pop() as Witness;
      // Its record is missing or damaged, which is a break already.
      if (witness.seq < seq || digest === UNKNOWN_HASH) continue;
      const differs = witness.hash !== digest;
      if (differs && !this.offWitness)
        this.report(`it differs from ${witness.source}: the log was rewritten or replaced`);
      this.offWitness = differs;
      this.anchored = seq;
    }
    this.records = seq;
    this.head = digest;
  }

  /** A line is one break, whatever else is wrong with it. */
  private report(problem: string, found = this.records + 1): void {
    if (this.brokenLine === this.lines) return;
    this.brokenLine = this.lines;
    const record = this.records + 1;
    if (this.breaks.length < MAX_BREAKS) this.breaks.push({ record, problem, ...(found !== record && { found }) });
    else this.unlisted++;
  }

  private verdict(): Verification {
    const { records, head, seals, tornBytes } = this;
    const lack = tornBytes ? 'holds no whole line' : logExists(this.log) ? 'is empty' : 'is missing';
    const state = records ? `ends at record ${records}` : lack;
    const breaks = [...this.breaks];
    const [furthest] = this.witnesses;
    if (furthest) {
      const problem = `the log ${state}, but ${furthest.source} names record ${furthest.seq}: it was cut or deleted`;
      breaks.push({ record: records + 1, problem, found: records });
    }
    if (records && seals.hasKey && seals.count === 0 && (seals.foreign || !breaks.length)) {
      const problem = seals.foreign
        ? 'no seal is from this seed: the log was sealed anew, or this is another log’s seed'
        : 'the log holds no seal: it was stripped of them, or has not been written since the keys were made';
      breaks.push({ record: 1, problem });
    }
    const signatures = this.signatures.summary();
    const [first] = breaks;
    if (first) {
      const { record, problem } = first;
      const unlisted = this.unlisted + breaks.splice(MAX_BREAKS).length;
      return { status: 'broken', record, problem, breaks, unlisted, signatures };
    }
    if (records === 0) return { status: 'unverifiable', problem: `${this.log} ${state}` };
    const unsealed = records - seals.last;
    if (seals.hasKey && unsealed > SEAL_EVERY_RECORDS) {
      const problem = `${unsealed} records follow the last seal, at record ${seals.last}: later seals were stripped, or the host ran without these keys`;
      return { status: 'unverifiable', problem };
    }
    return {
      status: 'intact',
      records,
      head,
      seals: seals.count,
      unsealed,
      sealsChecked: seals.hasKey,
      unanchored: records - this.anchored,
      tornBytes,
      signatures,
    };
  }
}

/** Gives the first place worth parsing from an offset on. Offsets must not go back. */
function finderIn(text: string): (from: number) => number {
  const places = WORTH_PARSING.map(() => -1);
  return (from) => {
    for (const [index, part] of WORTH_PARSING.entries()) {
      if ((places[index] as number) >= from) continue;
      const place = text.indexOf(part, from);
      places[index] = place < 0 ? text.length : place;
    }
    return Math.min(...places);
  };
}

function whyOutOfPlace(seq: number, due: number): string {
  if (seq > due) return `record ${seq} stands in its place: records were deleted or reordered`;
  if (seq < due) return `a second record ${seq} stands in its place: records were inserted`;
  return 'it does not follow the record before it: one of the two was replaced';
}
