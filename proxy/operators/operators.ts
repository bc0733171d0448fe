import { type KeyObject, randomBytes } from 'node:crypto';
import { existsSync, rmSync, writeFileSync } from 'node:fs';
import type { AuditLog } from '../audit/log.ts';
import { fingerprintOf, signerWith } from '../audit/signatures.ts';
import type { StatePaths } from '../config/locate.ts';
import type { Credentials, OperatorsView } from '../contract/operators.ts';
import type { Approver, LogEntry } from '../contract/records.ts';
import type { Database } from '../store/sqlite.ts';
import { readFact, writeFact } from '../store/state.ts';
import { createKey, type LockedKey, unlockKey } from './keys.ts';

const FACT = 'operators';
const VERSION = 1;
const MAX_OPERATORS = 100;
const FREE_TRIES = 3;
const MAX_PAUSE_MS = 300_000;
const SIGN_IN_MS = 12 * 3_600_000;
/** A page that reloads keeps its sign-in. */
const UNUSED_SIGN_IN_MS = 10_000;
const RESET_NOTICE_MS = 24 * 3_600_000;

interface Operator {
  name: string;
  key: LockedKey;
  /** Wrong passphrases since the last right one, and when the last was. */
  failures?: { count: number; at: number };
}

interface Stored {
  version: number;
  operators: Operator[];
  resetAt?: number;
}

export interface SignIn {
  token: string;
  name: string;
  key: KeyObject;
  expiresAt: number;
  connections: number;
}

const isNamed = (name: string) => (operator: Operator) => operator.name.toLowerCase() === name.toLowerCase();

export const approverFor = ({ name, key }: SignIn, channel: string): Approver => ({
  approver: `${name} via ${channel}`,
  signer: signerWith(key),
});

/** A config's named operators, and who of them is signed in. Private keys are unlocked in this process's memory only. */
export class Operators {
  private stored: Stored;
  private readonly signIns = new Map<string, SignIn>();
  private readonly unlocking = new Set<Operator>();
  /** Set if the marker file says that there were operators, and the database has lost them. */
  private lost: boolean;

  constructor(
    private readonly paths: Pick<StatePaths, 'operatorsMarker'>,
    private readonly state: Database,
    private readonly log: AuditLog,
    private readonly onchange: () => void,
  ) {
    this.stored = JSON.parse(readFact(state, FACT) ?? 'null') ?? { version: VERSION, operators: [] };
    if (this.stored.version > VERSION) throw new Error('The operators were stored by a newer Interlock. Upgrade.');
    this.lost = this.stored.operators.length === 0 && existsSync(paths.operatorsMarker);
  }

  /** Whether whatever grants needs a sign-in. */
  get exist(): boolean {
    return this.lost || this.stored.operators.length > 0;
  }

  /** For a record that says who the operators are, if there are any. */
  get publicKeys(): string | undefined {
    return this.stored.operators.length ? keysOf(this.stored.operators) : undefined;
  }

  view(): OperatorsView {
    const signedIn = new Set([...this.signIns.values()].map(({ name }) => name));
    const named = this.stored.operators.map(({ name, key }) => ({
      name,
      fingerprint: fingerprintOf(key.publicKey),
      signedIn: signedIn.has(name),
    }));
    return { required: this.exist, named };
  }

  notices(): string[] {
    const { resetAt } = this.stored;
    if (this.lost)
      return ["The operators' keys were lost with state.db. Nothing can be granted until `interlock operators reset`."];
    if (!resetAt || Date.now() - resetAt > RESET_NOTICE_MS) return [];
    const when = new Date(resetAt).toLocaleString('en-GB');
    return [`All operators were removed without a passphrase on ${when}. If none of them did that, find out who did.`];
  }

  async signIn({ name, passphrase }: Credentials, by: string): Promise<SignIn> {
    const operator = this.stored.operators.find(isNamed(name));
    if (!operator) throw new Error(`There is no operator named ${name}.`);
    const seconds = Math.ceil(pauseLeft(operator) / 1000);
    if (seconds > 0) throw new Error(`Too many wrong passphrases. Try again in ${seconds} s.`);
    if (this.unlocking.has(operator)) throw new Error('A passphrase is being checked. Try again in a moment.');
    // Counted before it is tried, so that killing the host does not take a guess back.
    operator.failures = { count: (operator.failures?.count ?? 0) + 1, at: Date.now() };
    this.store(this.stored);
    this.unlocking.add(operator);
    const key = await unlockKey(operator.key, passphrase).finally(() => this.unlocking.delete(operator));
    if (!key || !this.stored.operators.includes(operator)) {
      this.log.append({ phase: 'system', event: 'sign_in_failed', approver: by, detail: operator.name });
      throw new Error('That passphrase is wrong.');
    }
    operator.failures = undefined;
    this.store(this.stored);
    this.log.append({ phase: 'system', event: 'signed_in', approver: by, detail: operator.name });
    return this.open(operator.name, key);
  }

  /** The sign-in that a token names, for as long as it lasts. */
  find(token: string | undefined): SignIn | undefined {
    const signIn = this.signIns.get(token ?? '');
    if (signIn && Date.now() > signIn.expiresAt) this.signOut(signIn);
    return this.signIns.get(token ?? '');
  }

  /** Counts a connection that uses a sign-in, until the returned function is called. */
  hold(signIn: SignIn, keepAfterwards: boolean): () => void {
    signIn.connections++;
    return () => {
      const release = () => --signIn.connections > 0 || this.signOut(signIn);
      if (keepAfterwards) setTimeout(release, UNUSED_SIGN_IN_MS).unref();
      else release();
    };
  }

  signOut({ token }: SignIn): void {
    if (this.signIns.delete(token)) this.onchange();
  }

  /**
   * Adds an operator, or gives the one who asks a new passphrase and key. `authorise` is asked after the slow part, since
   * a first operator may have been added meanwhile. Returns a sign-in with the new key.
   */
  async add(given: Credentials, authorise: () => Approver): Promise<() => SignIn> {
    authorise();
    const { locked, key } = await createKey(given.passphrase);
    const by = authorise();
    const { operators } = this.stored;
    const replaced = operators.find(isNamed(given.name));
    const name = replaced?.name ?? given.name;
    if (replaced && !by.approver.startsWith(`${name} via `))
      throw new Error(`${name} is an operator already. Remove them first, if they have forgotten their passphrase.`);
    if (!replaced && operators.length >= MAX_OPERATORS) throw new Error(`There may be ${MAX_OPERATORS} operators.`);
    const others = operators.filter((operator) => operator !== replaced);
    const detail = `${name}, with the key ${fingerprintOf(locked.publicKey)}`;
    this.change([...others, { name, key: locked }], {
      event: replaced ? 'operator_key_changed' : 'operator_added',
      detail,
      ...by,
    });
    return () => this.open(name, key);
  }

  remove(name: string, by: Approver): void {
    const removed = this.stored.operators.find(isNamed(name));
    if (!removed) throw new Error(`There is no operator named ${name}.`);
    const others = this.stored.operators.filter((operator) => operator !== removed);
    this.change(others, { event: 'operator_removed', detail: removed.name, ...by });
  }

  /** The way back from forgotten passphrases. Anyone at this account can take it, so it is loud. */
  reset(approver: string): void {
    if (!this.exist) throw new Error('There are no operators.');
    const [signedIn] = this.signIns.values();
    if (signedIn) throw new Error(`${signedIn.name} is signed in, and can remove and add operators.`);
    const detail = this.stored.operators.map(({ name }) => name).join(', ');
    this.change([], { event: 'operators_reset', approver, detail }, Date.now());
  }

  /** Writes the marker to the state folder again. */
  restore(): void {
    if (this.exist) writeFileSync(this.paths.operatorsMarker, '');
  }

  private open(name: string, key: KeyObject): SignIn {
    const token = randomBytes(24).toString('hex');
    const signIn = { token, name, key, expiresAt: Date.now() + SIGN_IN_MS, connections: 0 };
    this.signIns.set(token, signIn);
    this.onchange();
    return signIn;
  }

  private change(operators: Operator[], entry: Omit<LogEntry, 'phase'>, resetAt = this.stored.resetAt): void {
    if (this.log.problem) throw new Error('The audit log cannot be written, so the operators stay as they are.');
    const gone = this.stored.operators.filter((operator) => !operators.includes(operator));
    this.store({ version: VERSION, operators, resetAt });
    this.log.append({ phase: 'system', ...entry, operators: keysOf(operators) });
    this.lost = false;
    if (operators.length) this.restore();
    else rmSync(this.paths.operatorsMarker, { force: true });
    for (const signIn of this.signIns.values()) if (gone.some(isNamed(signIn.name))) this.signOut(signIn);
    this.onchange();
  }

  private store(stored: Stored): void {
    writeFact(this.state, FACT, JSON.stringify(stored));
    this.stored = stored;
  }
}

const keysOf = (operators: Operator[]) =>
  JSON.stringify(Object.fromEntries(operators.map(({ name, key }) => [name, key.publicKey])));

/** From the fourth wrong passphrase on, each doubles the pause. A clock that is set back does not prolong it. */
function pauseLeft({ failures }: Operator): number {
  if (!failures || failures.count < FREE_TRIES) return 0;
  const pause = Math.min(2000 * 2 ** (failures.count - FREE_TRIES), MAX_PAUSE_MS);
  return pause - Math.abs(Date.now() - failures.at);
}
