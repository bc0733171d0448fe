/** What a writer must know to go on with a log, found by reading only what follows the stored head. */

import { hash } from 'node:crypto';
import { appendFileSync, truncateSync } from 'node:fs';
import { OpenTable } from '../contract/open-table.ts';
import type { AuditRecord, LogEntry } from '../contract/records.ts';
import { cut, GENESIS, type Head, parseRecord } from './chain.ts';
import { type Chunk, endsWithHash, linesOf, openSegmentNumber, readAt, readChunks, sizeOf } from './segments.ts';
import type { Checkpoint, OpenCall } from './stored-head.ts';

const TORN_EXCERPT = 1024;

export interface LogRecovery {
  head: Head;
  openCalls: OpenTable<string, OpenCall>;
  /** The seals after the stored head, whose keys may not be destroyed yet. */
  seals: AuditRecord[];
  sealed: number;
  /** The record of a torn last line. */
  torn?: LogEntry;
  /** Set when the log no longer holds the stored head. */
  lost?: Head;
  /** Whether a line that was read is no record, or does not follow the one before it. */
  gaps?: boolean;
}

export function track(openCalls: OpenTable<string, OpenCall>, entry: LogEntry): void {
  const { phase, call_id, client, server, tool, decision } = entry;
  if (call_id === undefined) return;
  if (phase === 'response') openCalls.delete(call_id);
  else if (phase === 'request' || (decision === 'approved' && openCalls.get(call_id))) {
    openCalls.set(call_id, { call_id, client, server, tool, held: decision === 'gate' || decision === 'deny' });
  }
}

export function recover(log: string, stored?: Checkpoint): LogRecovery {
  if (!stored) refuseUnlessLog(log);
  const resumed = stored && endsWithHash(log, stored.position, stored.head.hash) ? stored : undefined;
  const found: LogRecovery = {
    head: resumed?.head ?? GENESIS,
    openCalls: new OpenTable(resumed?.openCalls.map((call) => [call.call_id ?? '', call])),
    seals: [],
    sealed: resumed?.sealed ?? 0,
    lost: resumed ? undefined : stored?.head,
  };
  // The open file is empty just after a rotation, so the segment before it is read too.
  const lastTwo = { segment: Math.max(1, openSegmentNumber(log) - 1), offset: 0 };
  for (const chunk of readChunks(log, resumed?.position ?? lastTwo)) {
    if (chunk.torn || (chunk.unended && !endLine(log))) {
      found.torn = setAside(log, chunk);
      break;
    }
    for (const { text } of linesOf(chunk)) {
      const record = parseRecord(text);
      if (!record || (found.head !== GENESIS && record.prev_hash !== found.head.hash)) found.gaps = true;
      if (!record) continue;
      found.head = { seq: record.seq, hash: record.hash };
      if (record.hash === found.lost?.hash) found.lost = undefined;
      track(found.openCalls, record);
      if (record.phase !== 'seal') continue;
      found.seals.push(record);
      found.sealed = record.seq;
    }
  }
  // A line that is too long to be set aside must not swallow the next record.
  const last = { segment: openSegmentNumber(log), offset: sizeOf(log) - 1 };
  if (last.offset >= 0 && readAt(log, last, 1) !== '\n') endLine(log);
  // Going on from what was lost leaves the gap in the file, for every verifier to find.
  if (found.lost) found.head = found.lost;
  return found;
}

/** How the first record of a log begins. */
const OPENINGS = ['approver', 'detail', 'epoch', 'event'].map((key) => `{"${key}":`);

/** A crash leaves the start of a line, or the zeros of a block that was never written. */
const mayBeTorn = (text: string) =>
  /^\0+$/.test(text) ||
  (!text.endsWith('}') && OPENINGS.some((opening) => opening.startsWith(text.slice(0, opening.length))));

/** A mistyped `--audit` or `--sign` must not have somebody's file trimmed and appended to. */
export function refuseUnlessLog(log: string): void {
  const [first] = readChunks(log);
  if (!first) return;
  const isLog = first.torn
    ? mayBeTorn(first.bytes.toString('latin1'))
    : [...linesOf(first)].some(({ text }) => parseRecord(text));
  if (!isLog) throw new Error(`${log} is not a log that Interlock wrote, and is left as it is. Name another file.`);
}

function endLine(log: string): boolean {
  try {
    appendFileSync(log, '\n');
    return true;
  } catch {
    return false;
  }
}

function setAside(log: string, { bytes, offset }: Chunk): LogEntry {
  let fate = `set aside in ${log}.torn`;
  try {
    appendFileSync(`${log}.torn`, Buffer.concat([bytes, Buffer.from('\n')]), { mode: 0o600, flush: true });
  } catch {
    // A full disk tears lines, and must not keep the host, with its Stop, from starting.
    fate = 'dropped, for want of room';
  }
  truncateSync(log, offset);
  return {
    phase: 'system',
    event: 'torn_line',
    reason: `${bytes.length} bytes of an unfinished line were ${fate}`,
    detail: cut(bytes.toString('latin1'), TORN_EXCERPT),
    sha256: hash('sha256', bytes),
  };
}
