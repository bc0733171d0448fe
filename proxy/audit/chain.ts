import { hash } from 'node:crypto';
import { stableJson } from '../contract/canonical.ts';
import type { AuditRecord, Head, LogEntry } from '../contract/records.ts';
import { isObject } from '../contract/rpc.ts';

export type { Head };

export const HASH_LENGTH = 64;
export const GENESIS: Head = { seq: 0, hash: '0'.repeat(HASH_LENGTH) };

/** Each line ends `,"hash":"<64 hex digits>"}`. */
export const HASH_KEY = ',"hash":"';
export const HASH_SUFFIX_LENGTH = HASH_KEY.length + HASH_LENGTH + '"}'.length;

/** No line is longer, so that readers need no more memory than this. */
export const MAX_LINE = 4 << 20;
/** At six bytes a character in every field, a line still fits. */
const CLIPPED_FIELD = 20_000;

const NON_ASCII = /[^ -~]{1,4096}/g;
const [BACKSLASH, LETTER_U] = [0x5c, 0x75];
const HEX = Buffer.from('0123456789abcdef');

/** A run at a time, since approved arguments may be 64 MiB of Chinese. */
function escaped(run: string): string {
  const bytes = Buffer.allocUnsafe(run.length * 6);
  for (let index = 0, at = 0; index < run.length; index++) {
    const unit = run.charCodeAt(index);
    bytes[at++] = BACKSLASH;
    bytes[at++] = LETTER_U;
    for (let shift = 12; shift >= 0; shift -= 4) bytes[at++] = HEX[(unit >> shift) & 15] as number;
  }
  return bytes.toString('latin1');
}

/** The line of the record that follows `previous`, in canonical JSON with `hash` appended last, and that hash. */
export function encode(entry: LogEntry, ts: string, previous: Head): { line: string; hash: string } {
  // Written in sorted order, which spares a sort on every record.
  const record: Record<Exclude<keyof AuditRecord, 'hash'>, unknown> = {
    approver: entry.approver,
    arguments: entry.arguments,
    arguments_digest: entry.arguments_digest,
    call_id: entry.call_id,
    client: entry.client,
    client_number: entry.client_number,
    decision: entry.decision,
    detail: entry.detail,
    duration_ms: entry.duration_ms,
    epoch: entry.epoch,
    event: entry.event,
    flags: entry.flags,
    key_id: entry.key_id,
    mac: entry.mac,
    operators: entry.operators,
    outcome: entry.outcome,
    phase: entry.phase,
    pin: entry.pin,
    plan_digest: entry.plan_digest,
    policy_digest: entry.policy_digest,
    prev_hash: previous.hash,
    reason: entry.reason,
    result: entry.result,
    result_digest: entry.result_digest,
    rule_id: entry.rule_id,
    rule_line: entry.rule_line,
    seq: previous.seq + 1,
    server: entry.server,
    sha256: entry.sha256,
    signature: undefined,
    tool: entry.tool,
    ts,
    v: 1,
  };
  if (entry.signer) record.signature = entry.signer(canonicalOf(record));
  const canonical = JSON.stringify(record).replace(NON_ASCII, escaped);
  if (canonical.length + HASH_SUFFIX_LENGTH >= MAX_LINE)
    return encode({ ...clipped(entry), signer: entry.signer }, ts, previous);
  const digest = hash('sha256', previous.hash + canonical);
  return { line: `${canonical.slice(0, -1)}${HASH_KEY}${digest}"}\n`, hash: digest };
}

/** A record without its hash, in the one spelling that is hashed and signed. */
export const canonicalOf = (record: object): string =>
  stableJson({ ...record, hash: undefined }).replace(NON_ASCII, escaped);

export const cut = (text: string, max: number): string => (text.length > max ? `${text.slice(0, max)}…` : text);

const clipped = (entry: LogEntry): LogEntry =>
  JSON.parse(JSON.stringify(entry), (_key, value) => (typeof value === 'string' ? cut(value, CLIPPED_FIELD) : value));

/** Whether a line, without its newline, carries the hash that it gives after `previous`. */
export const hashHolds = (line: string, previous: string): boolean =>
  line.endsWith(`${HASH_KEY}${hash('sha256', `${previous}${line.slice(0, -HASH_SUFFIX_LENGTH)}}`)}"}`) ||
  respelled(line)?.prev_hash === previous;

const STRING_OR_KEY = /"[^"\\]*(?:\\.[^"\\]*)*"(\s*:)?/g;
const keysIn = (json: string) => [...json.matchAll(STRING_OR_KEY)].filter(([, colon]) => colon).length;

/**
 * The record on a line that another program has written out in its own way, if its hash holds once it is made
 * canonical again. A repeated key is refused, since readers would disagree on its value.
 */
export function respelled(line: string): AuditRecord | undefined {
  try {
    const json = new TextDecoder().decode(Buffer.from(line, 'latin1'));
    const record: AuditRecord = JSON.parse(json);
    const canonical = canonicalOf(record);
    const holds = record.hash === hash('sha256', record.prev_hash + canonical);
    return holds && keysIn(json) === keysIn(canonical) + 1 ? record : undefined;
  } catch {
    return undefined;
  }
}

/** The record on a line, unless the line does not have a record's shape. Its hash is not checked. */
export function parseRecord(line: string): AuditRecord | undefined {
  try {
    const record: unknown = JSON.parse(line);
    if (!isObject(record) || !Number.isSafeInteger(record.seq)) return undefined;
    for (const key in record) if (typeof record[key] !== (INTEGERS.has(key) ? 'number' : 'string')) return undefined;
    return record.hash && record.ts && record.phase ? (record as unknown as AuditRecord) : undefined;
  } catch {
    return undefined;
  }
}

const INTEGERS = new Set(['v', 'seq', 'rule_line', 'duration_ms', 'epoch', 'client_number']);

export const evidenceEntry = ({ name, sha256 }: { name: string; sha256: string }): LogEntry => ({
  phase: 'evidence',
  event: 'report_certified',
  detail: name,
  sha256,
});
