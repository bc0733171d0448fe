import { existsSync, rmSync } from 'node:fs';
import type { AuditRecord, LogEntry } from '../contract/records.ts';
import { messageOf } from '../contract/rpc.ts';
import { appendAnchors } from './anchors.ts';
import type { Head } from './chain.ts';
import { macOf, nextKey, overwriteKey, readKey, type SealKey } from './keys.ts';

export interface SealFiles {
  /** Where the key lies, and whether it has to be there. Asked again until there is a key. */
  key(): { path: string; required: boolean } | undefined;
  anchor?: string;
}

/** A log's sealing key and anchor file. Both move on in memory first, and on the disk once the log is there. */
export class Sealer {
  keyProblem?: string;
  saveProblem?: string;
  private key?: SealKey;
  private savedKey?: SealKey;
  private keyPath = '';
  private readonly anchors: Head[] = [];

  constructor(
    private readonly log: string,
    private readonly files: SealFiles,
  ) {}

  get active(): boolean {
    return this.key !== undefined || this.files.anchor !== undefined;
  }

  get epoch(): number | undefined {
    return this.key?.epoch;
  }

  /** `seals` are in the log already: a crash may have come between one and the end of its key. */
  load(seals: AuditRecord[] = []): void {
    const file = this.files.key();
    if (this.key || !file || !(file.required || existsSync(file.path))) return;
    try {
      const saved = readKey(file.path);
      if (saved.log && saved.log !== this.log) throw new Error(`The key at ${file.path} belongs to ${saved.log}.`);
      let key = saved;
      for (const seal of seals) if (seal.key_id === key.key_id && seal.epoch === key.epoch) key = nextKey(key);
      this.savedKey = saved;
      this.key = key;
      this.keyPath = file.path;
      this.keyProblem = undefined;
    } catch (error) {
      this.keyProblem = `The log is not being sealed. ${messageOf(error)}`;
    }
  }

  /** The seal over a head, if there is a key. The key is used up. */
  seal(head: Head): LogEntry | undefined {
    const { key } = this;
    if (!key) return undefined;
    this.key = nextKey(key);
    return { phase: 'seal', epoch: key.epoch, key_id: key.key_id, mac: macOf(key, head) };
  }

  /** Ends this log's seals for good. Returns whether it had a key. */
  destroyKey(): boolean {
    if (!this.key) return false;
    this.key = undefined;
    this.savedKey = undefined;
    this.saveProblem = undefined;
    rmSync(this.keyPath, { force: true });
    return true;
  }

  anchor(head: Head): void {
    if (this.files.anchor) this.anchors.push(head);
  }

  /** Notes what has been sealed so far, and returns the function that saves just that and says whether the key is saved. */
  snapshot(): () => Promise<boolean> {
    const { key } = this;
    const anchors = [...this.anchors];
    return async () => {
      try {
        if (key && key !== this.savedKey) await overwriteKey(this.keyPath, { ...key, log: this.log });
        this.savedKey = key ?? this.savedKey;
        if (this.files.anchor && anchors.length) await appendAnchors(this.files.anchor, anchors);
        this.anchors.splice(0, anchors.length);
        this.saveProblem = undefined;
      } catch (error) {
        this.saveProblem = `The sealing key or the anchor cannot be written: ${messageOf(error)}`;
      }
      return !key || key === this.savedKey;
    };
  }
}
