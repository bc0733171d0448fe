import type { Action } from './calls.ts';

export type Phase = 'request' | 'approval' | 'response' | 'pin' | 'seal' | 'evidence' | 'system';
export type Outcome = 'completed' | 'failed' | 'refused' | 'cancelled' | 'unknown';

/** Signs a record's canonical JSON with an operator's key. */
export type Signer = (canonical: string) => string;

/** Who did something, as a record names them. Spread into an entry, a named operator also signs it. */
export interface Approver {
  approver: string;
  signer?: Signer;
}

/** What a writer supplies. Values are strings and integers only, so that any language hashes them alike. */
export interface LogEntry {
  phase: Phase;
  /** What happened, for a record that is not part of a call. */
  event?: string;
  detail?: string;
  call_id?: string;
  client?: string;
  /** From 2 up, for a client that connected while another of its name was connected. */
  client_number?: number;
  server?: string;
  tool?: string;
  decision?: Action | 'approved' | 'denied';
  rule_id?: string;
  rule_line?: number;
  reason?: string;
  /** What the guards noticed, separated by commas. */
  flags?: string;
  policy_digest?: string;
  pin?: string;
  plan_digest?: string;
  arguments?: string;
  arguments_digest?: string;
  result?: string;
  result_digest?: string;
  outcome?: Outcome;
  approver?: string;
  duration_ms?: number;
  /** The SHA-256 of a file: a report, or a torn line. */
  sha256?: string;
  /** A seal's place among the seals of its keys, from 0. */
  epoch?: number;
  key_id?: string;
  mac?: string;
  /** Each named operator's public key from this record on, as a JSON object. */
  operators?: string;
  /** Not stored: it makes the record's `signature`. */
  signer?: Signer;
}

export interface AuditRecord extends Omit<LogEntry, 'signer'> {
  /** The version of the log's format. */
  v: 1;
  seq: number;
  ts: string;
  prev_hash: string;
  signature?: string;
  hash: string;
}

/** A record's place in the chain. */
export interface Head {
  seq: number;
  hash: string;
}

export interface Signatures {
  /** How many records carry a signature that holds. */
  signed: number;
  /** As the log names them at its end. */
  operators: { name: string; fingerprint: string }[];
  /** The records at which all operators were removed without a passphrase. */
  resets: number[];
}

export interface Break {
  record: number;
  problem: string;
  /** The record that the log has there instead, if it has another. */
  found?: number;
}

/** `record` and `problem` are those of the first break. */
export interface Broken extends Pick<Break, 'record' | 'problem'> {
  status: 'broken';
  breaks: Break[];
  /** How many more there are than the list holds. */
  unlisted: number;
  signatures: Signatures;
}

export interface Intact {
  status: 'intact';
  records: number;
  head: string;
  seals: number;
  /** How many records follow the last seal. */
  unsealed: number;
  /** Whether the seals were checked against a seed, or only counted. */
  sealsChecked: boolean;
  /** How many records follow the newest head that is kept outside the log. */
  unanchored: number;
  /** The length of a last line that was never finished. */
  tornBytes: number;
  signatures: Signatures;
}

export type Verification = Intact | Broken | { status: 'unverifiable'; problem: string };

export const VIEWS = ['all', 'notable', 'gated', 'problems', 'system'] as const;
export type View = (typeof VIEWS)[number];

/**
 * The records of one call, or one record that belongs to no call. A move's row also has the record of how its motion
 * ended, or else the `host_started` record that shows that none will come.
 */
export interface TimelineRow {
  /** Where the row's first record lies. Later rows have greater ids. */
  id: number;
  records: AuditRecord[];
  /** Set when the log's bytes for this row fail their check. */
  broken?: string;
}

export interface TimelinePage {
  /** Newest first. */
  rows: TimelineRow[];
  /** Pass as `before` for older rows. Absent when there are none, or none are indexed yet. */
  next?: number;
}

/** Equal spans of time, oldest first. */
export type Density = { start: number; end: number; rows: number; problems: number }[];

export interface TimelineStatus {
  /** Changes whenever the rows may have. */
  revision: number;
  /** From 0 to 1, while the work takes long enough to notice. */
  indexing?: number;
  verifying?: number;
  problem?: string;
}
