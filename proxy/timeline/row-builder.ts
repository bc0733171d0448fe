/** Gathers the log's lines into rows: a call's records, and with a move's the record of how its motion ended. */

import { type Line, type Position, readLines, START } from '../audit/segments.ts';
import type { AuditRecord } from '../contract/records.ts';
import { isMotion, motionDetail, startsMove } from '../contract/row-facts.ts';
import { ARGUMENTS_PART } from './arguments.ts';
import { type LogRow, type RowLine, rowLine, textBefore } from './rows.ts';

/** A row that is still open after this many bytes of the log no longer holds back the rows behind it. */
const HELD_BYTES = 4 << 20;

const firstOf = ({ lines }: LogRow) => (lines[0] as RowLine).record;
const responseOf = ({ lines }: LogRow) => lines.find(({ record }) => record.phase === 'response')?.record;
const hasMotion = ({ lines }: LogRow) => lines.some(({ record }) => isMotion(record));

export class RowBuilder {
  /** The rows that a later line may join. */
  readonly open = new Set<LogRow>();
  private readonly calls = new Map<string, LogRow>();
  /** An arm makes one move at a time, so of each server only the newest can await its motion's end. */
  private readonly moves = new Map<string, LogRow>();
  private before: string;

  /** `unfinished` are the rows that were open at `from`, oldest first. */
  constructor(log: string, from: Position, unfinished: LogRow[] = []) {
    this.before = textBefore(log, from);
    for (const row of unfinished) this.track(row);
  }

  /** Takes the log's next line, and returns the row that it begins or joins, followed by any that it closes. */
  add(next: Line): { record: AuditRecord; rows: LogRow[] } {
    const line = rowLine(next, this.before);
    this.before = `${next.text.slice(-100)}\n`;
    const { record } = line;
    const known = this.rowOf(record);
    if (known && record.event === ARGUMENTS_PART) {
      known.parts.push(line.place);
      return { record, rows: [known] };
    }
    const row = known ?? { lines: [], parts: [] };
    row.lines.push(line);
    const hostChanged = record.event === 'host_started' || record.event === 'host_stopped';
    return { record, rows: hostChanged ? [row, ...this.closeAll(line)] : this.track(row) };
  }

  private rowOf(record: AuditRecord): LogRow | undefined {
    if (record.call_id !== undefined) return record.phase === 'request' ? undefined : this.calls.get(record.call_id);
    const digest = isMotion(record) ? motionDetail(record).plan_digest : undefined;
    if (digest === undefined) return undefined;
    return [...this.open].findLast((row) => firstOf(row).plan_digest === digest && !hasMotion(row));
  }

  private track(row: LogRow): LogRow[] {
    const [first, response] = [firstOf(row), responseOf(row)];
    if (first.call_id !== undefined && !response) {
      this.calls.set(first.call_id, row);
      this.open.add(row);
      return [row];
    }
    if (first.call_id !== undefined) this.calls.delete(first.call_id);
    this.open.delete(row);
    if (first.plan_digest === undefined || response?.outcome === 'refused' || hasMotion(row)) return [row];
    // A call that failed may have moved the arm all the same, but must not displace one that is known to have.
    const slot = JSON.stringify([first.server, startsMove(first, response)]);
    const displaced = this.moves.get(slot);
    this.moves.set(slot, row);
    this.open.add(row);
    return displaced && this.open.delete(displaced) ? [row, displaced] : [row];
  }

  /** A host that stops has logged every ending that it knew. One that starts amid open rows follows a crash. */
  private closeAll(line: RowLine): LogRow[] {
    const rows = [...this.open];
    for (const row of line.record.event === 'host_started' ? rows : []) {
      const response = responseOf(row);
      if (!response || startsMove(firstOf(row), response)) row.lines.push(line);
    }
    for (const collection of [this.open, this.calls, this.moves]) collection.clear();
    return rows;
  }
}

/** Whether a row is the rest of one that began before the reading did. */
function isRemainder(row: LogRow): boolean {
  const first = firstOf(row);
  return first.call_id === undefined ? isMotion(first) : first.phase !== 'request';
}

/** The rows that begin at or after a position, oldest first. One that stays open for long comes when it ends. */
export function* readRows(log: string, from = START, mostBytes = Number.POSITIVE_INFINITY): Generator<LogRow> {
  const builder = new RowBuilder(log, from);
  const whole = from.segment === START.segment && from.offset === START.offset;
  /** Each row that is not given yet, with how much had been read when it began. */
  const held = new Map<LogRow, number>();
  const overdue = new Set<LogRow>();
  let read = 0;
  for (const line of readLines(log, from)) {
    read += line.text.length;
    if (read > mostBytes) break;
    for (const row of builder.add(line).rows) {
      if (overdue.has(row)) {
        if (!builder.open.has(row) && overdue.delete(row)) yield row;
      } else if (!held.has(row) && (whole || !isRemainder(row))) held.set(row, read);
    }
    for (const [row, began] of held) {
      const open = builder.open.has(row);
      if (open && read - began < HELD_BYTES) break;
      held.delete(row);
      if (open) overdue.add(row);
      else yield row;
    }
  }
  yield* overdue;
  yield* held.keys();
}
