import pLimit from 'p-limit';
import type { Archived } from '../contract/audit.ts';
import type { OpenTable } from '../contract/open-table.ts';
import type { Approver, LogEntry } from '../contract/records.ts';
import { messageOf } from '../contract/rpc.ts';
import type { Database } from '../store/sqlite.ts';
import { forgetFact, readFact, writeFact } from '../store/state.ts';
import type { Head } from './chain.ts';
import { breakFact, checkpointFact, KEY_FACT } from './files.ts';
import { SEAL_EVERY_RECORDS } from './keys.ts';
import { AuditLog } from './log.ts';
import { recover, track } from './recovery.ts';
import { Sealer, type SealFiles } from './sealer.ts';
import { type Checkpoint, type OpenCall, parseCheckpoint } from './stored-head.ts';

const CHECKPOINT_MS = 250;
const SEAL_AFTER_MS = 10_000;

export interface LedgerOptions extends SealFiles {
  /** Holds the stored head. */
  state?: Database;
  segmentBytes?: number;
  sealAfterMs?: number;
}

/** Who archives a log, and the operators' public keys, which the new chain begins with. */
export interface Handover {
  by: Approver;
  operators?: string;
}

const NOT_RUN = {
  outcome: 'refused',
  reason: 'The host ended before this call was let through. It did not run.',
} as const;
const UNKNOWN = {
  outcome: 'unknown',
  reason: 'The host ended while this call was open. It may or may not have run.',
} as const;

function storedHeadIn(state: Database | undefined, log: string): { stored?: Checkpoint; damage?: string } {
  const fact = state && readFact(state, checkpointFact(log));
  try {
    return fact === undefined ? {} : { stored: parseCheckpoint(fact, log) };
  } catch (error) {
    return { damage: messageOf(error) };
  }
}

/** A log that looks after itself: it recovers from a crash, seals, anchors, and stores its head. The caller holds its lock. */
export class Ledger extends AuditLog {
  /** Hears that `notices` may have changed. */
  oncheckpoint?: () => void;
  /** The head that was stored when the log was opened. */
  stored?: Checkpoint;
  private readonly sealer: Sealer;
  private readonly openCalls: OpenTable<string, OpenCall>;
  private sealed: number;
  private tampering?: string;
  private storeProblem?: string;
  private checkpointTimer?: NodeJS.Timeout;
  private sealTimer?: NodeJS.Timeout;
  private readonly inTurn = pLimit(1);
  private finished = false;

  constructor(
    path: string,
    private readonly options: LedgerOptions,
  ) {
    const { stored, damage } = storedHeadIn(options.state, path);
    const found = recover(path, stored);
    super(path, found.head, options.segmentBytes);
    this.stored = stored;
    this.openCalls = found.openCalls;
    this.sealed = found.sealed;
    this.sealer = new Sealer(path, options);
    this.sealer.load(found.seals);
    for (const seal of found.seals) this.sealer.anchor(seal);
    if (found.lost) {
      const reason = `${path} no longer holds record ${found.lost.seq}: it was cut, deleted or replaced.`;
      this.tampering = `The audit chain is broken. ${reason}`;
      this.append({ phase: 'system', event: 'chain_broken', reason });
    }
    if (damage) {
      this.tampering = `${damage} A tail that was cut before this start would not show.`;
      this.append({ phase: 'system', event: 'head_lost', reason: this.tampering });
    }
    if (found.torn) this.append(found.torn);
    this.endOpenCalls(!found.lost && !found.gaps && !damage);
  }

  get sealing(): boolean {
    return this.sealer.epoch !== undefined;
  }

  notices(): string[] {
    const { keyProblem, saveProblem } = this.sealer;
    return [this.tampering, this.disturbance, keyProblem, saveProblem, this.storeProblem].filter(
      (notice) => notice !== undefined,
    );
  }

  /** Seals now, with keys that may have been made since the log was opened. */
  async seal(): Promise<Head> {
    this.sealer.load();
    if (this.sealer.epoch === undefined) {
      throw new Error(this.sealer.keyProblem ?? 'There are no keys. Make them with `interlock audit setup-keys`.');
    }
    const record = this.sealHead() as Head;
    await this.secure();
    return record;
  }

  /** Appends an entry, seals it if there are keys, and resolves once it is on the disk. */
  async attest(entry: LogEntry): Promise<Head> {
    const record = this.append(entry);
    if (this.head.seq > this.sealed) this.sealHead();
    await this.secure();
    return record;
  }

  /**
   * Closes the chain for good, moves it into a folder beside it, and begins a new one that names it.
   * `handover` is asked at the last moment, and may still append to the old chain.
   */
  async archive(status: Archived['status'], handover: () => Handover): Promise<Archived> {
    // In turn with the checkpoints, so that none stores the old chain's head or key afterwards.
    const archived = await this.inTurn(() => this.beginAnew(status, handover));
    await this.secure();
    return archived;
  }

  /** Ends what is still open, seals, and closes. */
  async finish(last?: LogEntry): Promise<void> {
    this.endOpenCalls();
    if (last) this.append(last);
    if (this.head.seq > this.sealed) this.sealHead();
    this.finished = true;
    clearTimeout(this.checkpointTimer);
    clearTimeout(this.sealTimer);
    await this.checkpoint();
    this.close();
  }

  protected override afterAppend(entry: LogEntry): void {
    track(this.openCalls, entry);
    this.checkpointSoon();
    if (entry.phase === 'seal' || !this.sealer.active) return;
    // New keys seal at once: until they have, the log looks stripped of its seals.
    if (this.head.seq - this.sealed >= SEAL_EVERY_RECORDS || this.sealer.epoch === 0) this.sealHead();
    else this.sealTimer ??= setTimeout(() => this.sealHead(), this.options.sealAfterMs ?? SEAL_AFTER_MS).unref();
  }

  private beginAnew(status: Archived['status'], handover: () => Handover): Archived {
    const { state, anchor } = this.options;
    if (anchor)
      throw new Error(
        `${anchor} anchors this chain. End the host, run \`interlock audit archive\`, and name a new file.`,
      );
    if (this.openCalls.values().length)
      throw new Error('A call is still open or waiting. Archive the log once it has ended.');
    if (this.finished || !this.flush()) throw new Error(`${this.path} cannot be written: ${this.problem ?? 'closed'}`);
    const { by, operators } = handover();
    this.append({ phase: 'system', event: 'log_closed', ...by });
    if (this.head.seq > this.sealed) this.sealHead();
    const last = this.head;
    if (state) forgetFact(state, checkpointFact(this.path));
    const path = this.moveAside(`${this.path}.archive-${new Date().toISOString().replaceAll(':', '')}`);
    this.stored = undefined;
    this.tampering = undefined;
    this.sealed = 0;
    const wasSealed = this.sealer.destroyKey();
    const reason = `The log before this one ended at record ${last.seq} with ${last.hash}, and was ${status}.`;
    // Unsigned, since this chain names no operator before it. The signature is on the old chain's last record.
    this.append({ phase: 'system', event: 'log_archived', approver: by.approver, reason, detail: path, operators });
    if (state) for (const fact of [breakFact(this.path), ...(wasSealed ? [KEY_FACT] : [])]) forgetFact(state, fact);
    return { path, status, wasSealed };
  }

  private sealHead(): Head | undefined {
    clearTimeout(this.sealTimer);
    this.sealTimer = undefined;
    if (!this.sealer.active || this.finished) return undefined;
    const seal = this.sealer.seal(this.head);
    const record = seal && this.append(seal);
    this.sealed = this.head.seq;
    this.sealer.anchor(this.head);
    this.checkpointSoon();
    return record;
  }

  /**
   * An approval is on the disk before its call leaves, so a call that is still held did not run. That can be said
   * only if the log is `complete`: a record that is missing may be its approval.
   */
  private endOpenCalls(complete = true): void {
    for (const { held, ...call } of this.openCalls.values()) {
      this.append({ phase: 'response', ...(held && complete ? NOT_RUN : UNKNOWN), ...call });
    }
  }

  private async secure(): Promise<void> {
    if (!(await this.checkpoint())) throw new Error(`${this.path} cannot be written: ${this.problem ?? 'sync failed'}`);
    if (this.sealer.saveProblem) throw new Error(this.sealer.saveProblem);
  }

  private checkpointSoon(): void {
    if (this.checkpointTimer || this.finished) return;
    this.checkpointTimer = setTimeout(async () => {
      const before = this.head;
      const saved = await this.checkpoint();
      this.checkpointTimer = undefined;
      if (!saved || this.head !== before || this.sealer.saveProblem) this.checkpointSoon();
    }, CHECKPOINT_MS).unref();
  }

  private checkpoint(): Promise<boolean> {
    return this.inTurn(async () => {
      try {
        const saved = await this.save();
        this.storeProblem = undefined;
        return saved;
      } catch (error) {
        this.storeProblem = `The log's head cannot be stored: ${messageOf(error)}`;
        return false;
      } finally {
        this.oncheckpoint?.();
      }
    });
  }

  /** The log reaches the disk first, so that after a power cut neither key, anchor nor stored head is ahead of it. */
  private async save(): Promise<boolean> {
    if (!this.flush()) return false;
    const { head, position, sealed } = this;
    const openCalls = this.openCalls.values();
    const saveSeals = this.sealer.snapshot();
    if (!(await this.synced())) return false;
    const checkpoint: Checkpoint = { v: 1, head, position, openCalls, sealed };
    // The stored head waits for the key, since a start looks only after it for seals whose keys are left.
    if ((await saveSeals()) && this.options.state && head.seq > 0) {
      writeFact(this.options.state, checkpointFact(this.path), JSON.stringify(checkpoint));
    }
    return true;
  }
}
