/** What a timeline row is, in terms of the log's own bytes. The index is only a way to find rows quickly. */

import { cut, GENESIS, HASH_LENGTH, hashHolds, parseRecord } from '../audit/chain.ts';
import { type Line, type Position, readAt } from '../audit/segments.ts';
import type { AuditRecord, TimelineRow, Verification } from '../contract/records.ts';

/** A line's id, which is its position as one number, and its length. */
export type Place = [id: number, length: number];

export interface RowLine {
  place: Place;
  text: string;
  record: AuditRecord;
  /** The hash that ends the line before. The link into a later segment, or from a respelled line, is left to the verifier. */
  previous?: string;
}

/** Where a row lies. `parts` are its `arguments_part` records, which are read only on demand. */
export interface RowPlaces {
  places: Place[];
  parts: Place[];
}

export interface LogRow {
  lines: RowLine[];
  parts: Place[];
}

const SEGMENT_SPAN = 2 ** 36;
const HASH_ENDING = HASH_LENGTH + '"}\n'.length;
const MAX_EXCERPT = 2000;

const idOf = ({ segment, offset }: Position): number => (segment - 1) * SEGMENT_SPAN + offset + 1;
const positionOf = (id: number): Position => ({
  segment: Math.floor((id - 1) / SEGMENT_SPAN) + 1,
  offset: (id - 1) % SEGMENT_SPAN,
});
export const lastHashIn = (text: string) => /^([0-9a-f]{64})"\}\n$/.exec(text.slice(-HASH_ENDING))?.[1];
const placeOf = (line: Line): Place => [idOf(line), line.text.length];

/** We write only ASCII, but a copy that another program has saved may hold UTF-8. */
export const decoded = (line: string): string =>
  /[^ -~]/.test(line) ? new TextDecoder().decode(Buffer.from(line, 'latin1')).trim() : line;

/** A line that is no record is shown in its place all the same. */
const recordOn = (text: string): AuditRecord =>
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

/** `before` is the text that comes just before the line. */
export function rowLine(line: Line, before: string): RowLine {
  const place = placeOf(line);
  const previous = place[0] === 1 ? GENESIS.hash : line.offset ? lastHashIn(before) : undefined;
  return { place, text: line.text, record: recordOn(line.text), previous };
}

/** What a line may need of the text before a position. */
export function textBefore(log: string, { segment, offset }: Position): string {
  const length = Math.min(offset, HASH_ENDING);
  return readAt(log, { segment, offset: offset - length }, length);
}

export function readLine(log: string, [id, length]: Place): RowLine {
  const { segment, offset } = positionOf(id);
  const lead = Math.min(offset, HASH_ENDING);
  const bytes = readAt(log, { segment, offset: offset - lead }, lead + length);
  return rowLine({ segment, offset, text: bytes.slice(lead) }, bytes.slice(0, lead));
}

export const readRow = (log: string, { places, parts }: RowPlaces): LogRow => ({
  lines: places.map((place) => readLine(log, place)),
  parts,
});

export const placesOf = ({ lines, parts }: LogRow): RowPlaces => ({ places: lines.map(({ place }) => place), parts });

export const idOfRow = ({ lines }: LogRow): number => lines[0]?.place[0] ?? 0;

/** What verifying found wrong, by record. A signature or a seal may fail on a line whose hashes hold. */
export type Breaks = Map<number | undefined, string>;

export const breaksIn = (verification?: Verification): Breaks =>
  new Map(
    (verification?.status === 'broken' ? verification.breaks : []).map(({ record, problem }) => [
      record,
      `The chain is broken at record ${record}: ${problem}.`,
    ]),
  );

/** Checks a line's hash, and its link to the line before. */
export function faultIn({ text, record, previous = record.prev_hash }: RowLine, breaks?: Breaks): string | undefined {
  if (!record.hash) return 'This line is not a record.';
  if (!hashHolds(text, record.prev_hash)) return `Record ${record.seq} does not match its hash.`;
  if (record.prev_hash !== previous) return `Record ${record.seq} does not follow the line before it.`;
  return breaks?.get(record.seq);
}

/** A row as it is shown, with each of its lines checked. */
export function checked(row: LogRow, breaks?: Breaks): TimelineRow {
  let broken: string | undefined;
  for (const line of row.lines) broken ??= faultIn(line, breaks);
  return { id: idOfRow(row), records: row.lines.map(({ record }) => record), broken };
}

/** A row's lines without the `host_started` record that ended it, which is a row of its own. */
export const ownLines = ({ lines }: LogRow): RowLine[] =>
  lines.filter(({ record }, at) => at === 0 || record.event !== 'host_started');
