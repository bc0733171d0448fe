/** What a timeline row is, in terms of the log's own bytes. The index is only a way to find rows quickly. */
import type { AuditRecord, TimelineRow, View } from '../contract/records.ts';
import { cut, GENESIS, HASH_LENGTH, hashHolds, parseRecord } from './chain.ts';
import { type Line, type Position, readAt } from './segments.ts';

/** A line's id, which is its position as one number, and its length. */
export type Place = [id: number, length: number];

const SEGMENT_SPAN = 2 ** 36;
const HASH_ENDING = HASH_LENGTH + '"}\n'.length;
const MAX_EXCERPT = 2000;

const idOf = ({ segment, offset }: Position): number => (segment - 1) * SEGMENT_SPAN + offset + 1;
const positionOf = (id: number): Position => ({
  segment: Math.floor((id - 1) / SEGMENT_SPAN) + 1,
  offset: (id - 1) % SEGMENT_SPAN,
});
export const lastHashIn = (text: string) => /([0-9a-f]{64})"\}\n$/.exec(text)?.[1];
export const placeOf = (line: Line): Place => [idOf(line), line.text.length];

/** We write only ASCII, but a copy that another program has saved may hold UTF-8. */
export const decoded = (line: string): string =>
  /[^ -~]/.test(line) ? new TextDecoder().decode(Buffer.from(line, 'latin1')).trim() : line;

/** A line that is no record is shown in its place all the same. */
export const recordOn = (text: string): AuditRecord =>
  parseRecord(decoded(text)) ?? {
    v: 1,
    seq: 0,
    ts: '',
    phase: 'system',
    event: 'unreadable_line',
    detail: cut(text, MAX_EXCERPT),
    prev_hash: '',
    hash: '',
  };

/** The id of a row's call, while it has not ended. */
export function openCallOf(records: AuditRecord[]): string | undefined {
  const newest = records.at(-1);
  return newest?.phase === 'response' ? undefined : newest?.call_id;
}

const FAULT_EVENT = /broken|torn|unreadable|lost|log_restored|failed|quarantined|stop/;

export function viewsOf(records: AuditRecord[]): View[] {
  const views: View[] = ['all'];
  const [first] = records;
  const call = first?.call_id !== undefined;
  const gated = first?.decision === 'gate';
  const problem = records.some(
    ({ outcome, flags, event = '' }) =>
      flags || (outcome && outcome !== 'completed') || (event !== 'host_stopped' && FAULT_EVENT.test(event)),
  );
  if (gated) views.push('gated');
  if (problem) views.push('problems');
  if (!call) views.push('system');
  const routine = call
    ? first.decision === 'allow' && !first.plan_digest && first.tool !== 'stop'
    : first?.phase === 'seal';
  if (problem || !routine) views.push('notable');
  return views;
}

const JSON_ESCAPE = /\\+[nrt]/g;

/** What a search looks at. An escaped newline must not glue its letter to the next word. */
export function wordsOf(records: AuditRecord[]): string {
  const [first] = records;
  const words = [
    first?.client,
    first?.server,
    first?.tool,
    first?.call_id ?? first?.phase,
    first?.event,
    first?.rule_id,
  ];
  for (const { decision, outcome, approver, reason, flags, detail, arguments: args, result } of records) {
    words.push(decision, outcome, approver, reason, flags, detail, args, result);
  }
  return words.filter(Boolean).join(' ').replace(JSON_ESCAPE, ' ');
}

export const lineAt = (log: string, [id, length]: Place): string => readAt(log, positionOf(id), length);

/** Reads a row from the log, and checks each line's hash and its link to the line before. */
export function readRow(log: string, places: Place[]): TimelineRow & { lines: string[] } {
  const lines: string[] = [];
  const records: AuditRecord[] = [];
  let broken: string | undefined;
  for (const [id, length] of places) {
    const { segment, offset } = positionOf(id);
    const lead = Math.min(offset, HASH_ENDING);
    const bytes = readAt(log, { segment, offset: offset - lead }, lead + length);
    const line = bytes.slice(lead);
    const record = recordOn(line);
    // The link into a later segment, or from a line that another program has respelled, is left to the verifier.
    const previous = id === 1 ? GENESIS.hash : (lastHashIn(bytes.slice(0, lead)) ?? record.prev_hash);
    if (!record.hash) broken ??= 'This line is not a record.';
    else if (!hashHolds(line, record.prev_hash)) broken ??= `Record ${record.seq} does not match its hash.`;
    else if (record.prev_hash !== previous) broken ??= `Record ${record.seq} does not follow the line before it.`;
    lines.push(line);
    records.push(record);
  }
  return { id: places[0]?.[0] ?? 0, records, broken, lines };
}
