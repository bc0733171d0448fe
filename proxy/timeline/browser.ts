import { existsSync } from 'node:fs';
import { bytesAfter, openSegmentNumber, segmentPath, sizeOf } from '../audit/segments.ts';
import type { Names } from '../contract/audit.ts';
import type { CommandParams, CommandResult } from '../contract/operator.ts';
import type { Density, TimelinePage, TimelineRow } from '../contract/records.ts';
import { factsOf, viewsOf } from '../contract/row-facts.ts';
import { isDamage } from '../store/sqlite.ts';
import { wholeArguments } from './arguments.ts';
import { CSV_HEADER, csvOf, jsonLinesOf } from './export.ts';
import { passes } from './filter.ts';
import { readRows } from './row-builder.ts';
import { type IndexedRow, RowIndex } from './row-index.ts';
import { type Breaks, checked, decoded, idOfRow, type LogRow, type Place, readRow } from './rows.ts';

/** With more than this to index, the newest rows are read straight from the log. */
const TAIL_BYTES = 1 << 19;

/** A page ends early at this many bytes of the log, so that long records do not outgrow the operator's channel. */
const PAGE_BYTES = 4 << 20;

/** A page holds an export in its memory. */
const EXPORT_MEGABYTES = 200;
const WEIGHED_ROWS = 5000;

type Query = CommandParams<'timeline'>;
type Row = LogRow & { shown: TimelineRow };
type Found = { rows: Row[]; next?: number };

const withShown = (row: LogRow): Row => ({ ...row, shown: checked(row) });
const lengthOf = (places: Place[]) => places.reduce((sum, [, length]) => sum + length, 0);

/** Reads rows until there are enough, by their number or their size. */
function fill(candidates: Iterable<Row>, limit: number, withParts: boolean): { rows: Row[]; full: boolean } {
  const rows: Row[] = [];
  let bytes = 0;
  for (const row of candidates) {
    bytes += lengthOf(row.lines.map(({ place }) => place)) + (withParts ? lengthOf(row.parts) : 0);
    if (rows.push(row) === limit || bytes >= PAGE_BYTES) return { rows, full: true };
  }
  return { rows, full: false };
}

const carriesParts = (query: Query) => 'format' in query && query.format === 'jsonl';

/** Answers the timeline's questions from the log, by way of an index that it rebuilds when the two disagree. */
export class LogBrowser {
  /** Counts the changes to what a query may return. */
  revision = 0;
  private opened?: RowIndex;

  constructor(
    private readonly paths: { log: string; index: string },
    private readonly exportMegabytes = EXPORT_MEGABYTES,
  ) {}

  /** How many bytes of the log are not indexed yet. */
  get backlog(): number {
    return this.using((index) => bytesAfter(this.paths.log, index.position));
  }

  get behind(): boolean {
    return this.backlog > TAIL_BYTES;
  }

  advance(): boolean {
    const advanced = this.using((index) => index.advance());
    if (advanced) this.revision++;
    return advanced;
  }

  /** A break may have moved lines, and a row taken out of the index would hide a call. */
  distrustIndex(chainBroken: boolean): void {
    if (!existsSync(this.paths.index)) return;
    if (chainBroken || !this.using((index) => index.isComplete())) this.discard();
  }

  page(query: Query): TimelinePage {
    const { rows, next } = this.find(query);
    return { rows: rows.map(({ shown }) => shown), next };
  }

  rows(ids: number[]): TimelineRow[] {
    this.catchUp();
    const found = this.using((index) => ids.flatMap((id) => index.withId(id) ?? []));
    return fill(this.read(found), ids.length, false).rows.map(({ shown }) => shown);
  }

  locate(seq: number): CommandResult<'locate'> {
    if (this.behind) throw new Error('The log is still being indexed. Try again when that is done.');
    this.catchUp();
    const found = this.using((index) => index.locate(seq));
    if (!found) throw new Error('The log is empty.');
    return { row: checked(readRow(this.paths.log, found.row)), before: found.before };
  }

  names(): Names {
    return this.using((index) => index.names());
  }

  wholeArguments(id: number): string {
    const row = this.using((index) => index.withId(id));
    if (!row) throw new Error('That call is not indexed yet. Try again in a moment.');
    return wholeArguments(this.paths.log, readRow(this.paths.log, row));
  }

  density(spans: number): Density {
    return this.using((index) => index.density(spans));
  }

  export(query: CommandParams<'exportRows'>, breaks: Breaks = new Map()): CommandResult<'exportRows'> {
    if (this.behind) throw new Error('The log is still being indexed. Export when that is done.');
    if (!query.continued && this.outweighs(query, this.exportMegabytes * 1e6)) {
      throw new Error(
        `That is over ${this.exportMegabytes} MB of the log. Narrow the search, or use \`interlock audit export\`.`,
      );
    }
    const { rows, next } = this.find(query);
    rows.reverse();
    if (query.format === 'csv')
      return { header: CSV_HEADER, text: csvOf(rows.map((row) => checked(row, breaks))), next };
    const lines = rows.flatMap((row) => [...jsonLinesOf(this.paths.log, row, breaks)]);
    return { header: '', text: lines.map((line) => `${decoded(line)}\n`).join(''), next };
  }

  close(): void {
    this.opened?.close();
    this.opened = undefined;
  }

  /** Whether the rows that match take more of the log than this. Only the index is read. */
  private outweighs(query: Query, most: number): boolean {
    let [bytes, before] = [0, query.before];
    do {
      const rows = this.using((index) => index.find({ ...query, before, limit: WEIGHED_ROWS }));
      for (const { places, parts } of rows) bytes += lengthOf(places) + (carriesParts(query) ? lengthOf(parts) : 0);
      before = rows.at(-1)?.places[0]?.[0];
    } while (before !== undefined && bytes <= most);
    return bytes > most;
  }

  /** Indexes what is new, unless that is much. Says whether the index is up to date. */
  private catchUp(): boolean {
    if (this.behind) return false;
    this.advance();
    return true;
  }

  private find(query: Query, retry = true): Found {
    if (this.catchUp()) return this.indexed(query, retry);
    const newest = fill(query.before === undefined ? this.newest(query) : [], query.limit, false);
    if (newest.full) return { rows: newest.rows };
    const { rows, next } = this.indexed({ ...query, limit: query.limit - newest.rows.length }, false, true);
    return { rows: [...newest.rows, ...rows], next };
  }

  /** While the index is `lagging`, a row that was open when it was indexed is left out: it may have ended since. */
  private indexed(query: Query, retry: boolean, lagging = false): Found {
    const { revision } = this;
    const found = this.using((index) => index.find(query));
    const { rows, full } = fill(this.read(found), query.limit, carriesParts(query));
    const fits = passes({ ...query, text: '' });
    const misfiled = rows.some(
      ({ shown }, at) =>
        !fits(shown) ||
        viewsOf(factsOf(shown)).join(' ') !== found[at]?.views ||
        shown.records.some(({ call_id }) => call_id !== undefined && call_id !== shown.records[0]?.call_id),
    );
    if (misfiled && retry) this.discard();
    // The answer came from an index that has been thrown away, or from the empty one in its place.
    if (this.revision !== revision && retry) return this.find(query, false);
    const next = full ? rows.at(-1)?.shown.id : undefined;
    return { rows: rows.filter((_, at) => !(lagging && found[at]?.open)), next };
  }

  private *read(rows: IndexedRow[]): Generator<Row> {
    for (const row of rows) yield withShown(readRow(this.paths.log, row));
  }

  private *newest(query: Query): Generator<Row> {
    const { log } = this.paths;
    const open = openSegmentNumber(log);
    const reach = sizeOf(log) - TAIL_BYTES;
    const from =
      reach >= 0 || open === 1
        ? { segment: open, offset: Math.max(0, reach) }
        : { segment: open - 1, offset: Math.max(0, sizeOf(segmentPath(log, open - 1)) + reach) };
    const fits = passes(query);
    // The reading may begin in the middle of a line.
    const rows = [...readRows(log, from, 2 * TAIL_BYTES)].filter(({ lines }) => lines[0]?.record.hash);
    for (const row of rows.sort((a, b) => idOfRow(b) - idOfRow(a))) {
      const candidate = withShown(row);
      if (fits(candidate.shown)) yield candidate;
    }
  }

  private using<Result>(work: (index: RowIndex) => Result): Result {
    const open = () => {
      this.opened ??= new RowIndex(this.paths.index, this.paths.log);
      return this.opened;
    };
    try {
      if (open().fitsLog()) return work(open());
    } catch (error) {
      if (!isDamage(error)) throw error;
    }
    this.discard();
    return work(open());
  }

  private discard(): void {
    this.close();
    RowIndex.remove(this.paths.index);
    this.revision++;
  }
}
