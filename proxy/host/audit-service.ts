import { DiskWatch } from '../audit/disk.ts';
import { breakFact, defaultKeyPath, KEY_FACT, keyFileOf, LOG_FACT } from '../audit/files.ts';
import { refuseSecondKey, type SealKey, writeKey } from '../audit/keys.ts';
import { type Handover, Ledger } from '../audit/ledger.ts';
import { bytesAfter } from '../audit/segments.ts';
import { storedWitness } from '../audit/stored-head.ts';
import { Verifier } from '../audit/verify.ts';
import type { StatePaths } from '../config/locate.ts';
import type { Archived } from '../contract/audit.ts';
import type { HostFlags } from '../contract/handshake.ts';
import type { Approver, Broken, TimelineStatus, Verification } from '../contract/records.ts';
import type { Database } from '../store/sqlite.ts';
import { readFact, recoverState, writeFact } from '../store/state.ts';
import { Timeline } from '../timeline/timeline.ts';

/** A log up to this size is verified before the host serves anyone; a longer one in a thread, soon after. */
const VERIFY_AT_ONCE_BYTES = 1 << 20;
const VERIFY_LATER_MS = 1000;

/** How many of the breaks after the first a notice names. */
const LATER_BREAKS_NAMED = 5;

type Part = 'timeline' | 'verification' | 'notices' | 'sealing';

/** It differs whenever a break is added, so that a known break hides no new one. */
function noticeOf({ record, problem, breaks, unlisted }: Broken): string {
  const first = `The audit chain is broken at record ${record}: ${problem}.`;
  if (breaks.length === 1) return first;
  const later = breaks.slice(1, 1 + LATER_BREAKS_NAMED).map((each) => each.record);
  const more = breaks.length + unlisted - 1 - later.length;
  return `${first} It is also broken at record ${later.join(', ')}${more ? `, and in ${more} more places` : ''}.`;
}

/** A host's evidence: its state, its log, the timeline over it, and what operators are told about them. */
export class AuditService {
  readonly state: Database;
  readonly log: Ledger;
  timelineStatus: TimelineStatus = { revision: 0 };
  verification: Verification | null = null;
  private writeProblem?: string;
  private readonly stateLoss?: string;
  private knownBreak: string;
  private announced = '';
  private wasSealing: boolean;
  private readonly disk: DiskWatch;
  private timeline?: Timeline;
  private viewers = 0;
  private leaving: Promise<unknown> = Promise.resolve();
  private readonly firstCheck?: NodeJS.Timeout;

  constructor(
    private readonly paths: StatePaths,
    private readonly flags: HostFlags,
    private readonly changed: (part: Part) => void,
  ) {
    const { state, loss } = recoverState(paths);
    this.state = state;
    this.stateLoss = loss;
    const path = flags.audit ?? paths.log;
    const size = bytesAfter(path);
    const key = () => keyFileOf(paths, flags.sealState ?? readFact(state, KEY_FACT));
    this.log = new Ledger(path, { state, key, anchor: flags.anchor });
    this.remember(LOG_FACT, path);
    this.disk = new DiskWatch(path, () => this.announce());
    this.wasSealing = this.log.sealing;
    this.log.onwrite = () => this.logWritten();
    this.log.oncheckpoint = () => this.announce();
    if (loss) this.log.append({ phase: 'system', event: 'pins_lost', reason: loss });
    this.knownBreak = readFact(state, breakFact(this.log.path)) ?? '';
    if (size > VERIFY_AT_ONCE_BYTES) this.firstCheck = setTimeout(() => void this.checkUnwatched(), VERIFY_LATER_MS);
    else if (size > 0) this.verified(new Verifier(path, { witnesses: this.witnesses() }).runNow());
  }

  /** A sealing key outside the state folder, which agents must be kept from too. */
  get rememberedKey(): string | undefined {
    return readFact(this.state, KEY_FACT);
  }

  notices(): string[] {
    const problem = this.log.problem && `The log cannot be written, so every call is refused: ${this.log.problem}`;
    return [this.knownBreak, ...this.log.notices(), this.stateLoss, problem, this.disk.notice].filter(
      (notice): notice is string => !!notice,
    );
  }

  /** The timeline's thread runs only while someone has not left. */
  view(): { timeline(): Promise<Timeline>; leave(): void } {
    let joined = false;
    let left = false;
    return {
      timeline: async () => {
        await Promise.all([this.leaving, this.log.written()]);
        if (left) throw new Error('The timeline was closed.');
        if (!joined) this.viewers++;
        joined = true;
        this.timeline ??= new Timeline(
          { log: this.log.path, index: this.paths.index },
          { status: (status) => this.timelineChanged(status), verified: (verification) => this.verified(verification) },
        );
        return this.timeline;
      },
      leave: () => {
        left = true;
        if (joined && --this.viewers === 0) this.endTimeline();
      },
    };
  }

  /** Checks the whole log, which must reach the head that this host holds in memory. */
  async verify(timeline: Timeline): Promise<Verification> {
    clearTimeout(this.firstCheck);
    const { head } = this.log;
    const own = (await this.log.written()) ? [{ ...head, source: 'the host’s own head' }] : [];
    return timeline.verify([...this.witnesses(), ...own]);
  }

  requireNoKey(): void {
    if (this.log.sealing) throw new Error('The log is sealed already.');
    refuseSecondKey(this.keyPath);
  }

  async startSealing(key: SealKey, by: Approver): Promise<void> {
    this.requireNoKey();
    writeKey(this.keyPath, key);
    this.log.append({ phase: 'system', event: 'seals_set_up', ...by, detail: `With the seed ${key.key_id}` });
    await this.log.seal();
  }

  async archive(handover: () => Handover): Promise<Archived> {
    const view = this.view();
    try {
      const { status } = await this.verify(await view.timeline());
      // The timeline's thread holds places in the old files, so none runs until they have gone.
      this.endTimeline();
      const archiving = this.leaving.then(() => this.log.archive(status, handover));
      this.leaving = archiving.catch(() => {});
      return await archiving;
    } finally {
      await this.checkUnwatched();
      view.leave();
    }
  }

  async close(): Promise<void> {
    this.disk.close();
    clearTimeout(this.firstCheck);
    this.endTimeline();
    // Lets the calls that were cut off write their endings.
    await this.log.synced();
    await new Promise(setImmediate);
    await this.log.finish({ phase: 'system', event: 'host_stopped' });
    await this.leaving;
    this.state.close();
  }

  private get keyPath(): string {
    return this.flags.sealState ?? this.rememberedKey ?? defaultKeyPath(this.paths);
  }

  private witnesses() {
    return this.log.stored ? [storedWitness(this.log.stored)] : [];
  }

  private async checkUnwatched(): Promise<void> {
    const view = this.view();
    // It fails only if the host closes first, and the next start checks again.
    await view
      .timeline()
      .then((timeline) => this.verify(timeline))
      .catch(() => {});
    view.leave();
  }

  private endTimeline(): void {
    this.leaving = this.timeline?.close() ?? this.leaving;
    this.timeline = undefined;
    this.timelineChanged({ revision: 0 });
  }

  private timelineChanged(status: TimelineStatus): void {
    this.timelineStatus = status;
    this.changed('timeline');
  }

  private verified(verification: Verification): void {
    this.verification = verification;
    this.changed('verification');
    if (verification.status === 'unverifiable') return;
    const reason = verification.status === 'broken' ? noticeOf(verification) : '';
    if (reason === this.knownBreak) return;
    this.knownBreak = reason;
    this.remember(breakFact(this.log.path), reason);
    if (reason) this.log.append({ phase: 'system', event: 'chain_broken', reason });
    this.announce();
  }

  private logWritten(): void {
    this.timeline?.follow();
    if (this.log.problem !== this.writeProblem) this.announce();
    this.writeProblem = this.log.problem;
  }

  private announce(): void {
    const notices = this.notices().join('\n');
    if (notices !== this.announced) this.changed('notices');
    this.announced = notices;
    if (this.log.sealing !== this.wasSealing) this.changed('sealing');
    this.wasSealing = this.log.sealing;
  }

  private remember(name: string, value: string): void {
    try {
      if (readFact(this.state, name) !== value) writeFact(this.state, name, value);
    } catch {
      // A full disk must not end the host and its Stop. The ledger reports that the state cannot be written.
    }
  }
}
