import { existsSync } from 'node:fs';
import type { CommandParams, CommandResult } from '../contract/operator.ts';
import type { Density, TimelinePage } from '../contract/records.ts';
import { isDamage } from '../store/sqlite.ts';
import { ARGUMENTS_PART } from './arguments.ts';
import { parseRecord } from './chain.ts';
import { CSV_HEADER, csvOf } from './csv.ts';
import { RowIndex } from './row-index.ts';
import { openCallOf, type Place, placeOf, readRow, viewsOf, wordsOf } from './rows.ts';
import { bytesAfter, openSegmentNumber, readLines, segmentPath, sizeOf } from './segments.ts';

/** With more than this to index, the newest rows are read straight from the log. */
const TAIL_BYTES = 1 << 19;

/** A page ends early at this many bytes of the log, so that long records do not outgrow the operator's channel. */
const PAGE_BYTES = 4 << 20;

/** A page holds an export in its memory. */
const EXPORT_MEGABYTES = 200;
const WEIGHED_ROWS = 5000;

type Query = CommandParams<'timeline'>;
type Row = ReturnType<typeof readRow>;
type Found = { rows: Row[]; next?: number };

/** Reads rows until there are enough, by their number or their size. */
function fill(candidates: Iterable<Row>, limit: number): { rows: Row[]; full: boolean } {
  const rows: Row[] = [];
  let bytes = 0;
  for (const row of candidates) {
    for (const line of row.lines) bytes += line.length;
    if (rows.push(row) === limit || bytes >= PAGE_BYTES) return { rows, full: true };
  }
  return { rows, full: false };
}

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
    return { rows: rows.map(({ lines: _, ...row }) => row), next };
  }

  density(spans: number): Density {
    return this.using((index) => index.density(spans));
  }

  export(query: CommandParams<'exportRows'>): CommandResult<'exportRows'> {
    if (this.behind) throw new Error('The log is still being indexed. Export when that is done.');
    if (query.before === undefined && this.outweighs(query, this.exportMegabytes * 1e6)) {
      throw new Error(
        `That is over ${this.exportMegabytes} MB of the log. Narrow the search, or use \`interlock audit export\`.`,
      );
    }
    const { rows, next } = this.find(query);
    rows.reverse();
    return query.format === 'csv'
      ? { header: CSV_HEADER, text: csvOf(rows.flatMap(({ records }) => records)), next }
      : { header: '', text: rows.flatMap(({ lines }) => lines.map((line) => `${line}\n`)).join(''), next };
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
      for (const { places } of rows) for (const [, length] of places) bytes += length;
      before = rows.at(-1)?.places[0]?.[0];
    } while (before !== undefined && bytes <= most);
    return bytes > most;
  }

  private find(query: Query, retry = true): Found {
    if (!this.behind) {
      this.advance();
      return this.indexed(query, retry);
    }
    const newest = query.before === undefined ? fill(this.newest(query), query.limit) : { rows: [], full: false };
    if (newest.full) return { rows: newest.rows };
    const { rows, next } = this.indexed({ ...query, limit: query.limit - newest.rows.length }, false);
    // A call that was open when it was indexed may have ended since.
    return { rows: [...newest.rows, ...rows.filter(({ records }) => !openCallOf(records))], next };
  }

  private indexed(query: Query, retry: boolean): Found {
    const { revision } = this;
    const found = this.using((index) => index.find(query));
    const { rows, full } = fill(this.read(found.map(({ places }) => places)), query.limit);
    const misfiled = rows.some(
      ({ records }, at) =>
        viewsOf(records).join(' ') !== found[at]?.views ||
        records.some(({ call_id }) => call_id !== records[0]?.call_id),
    );
    if (misfiled && retry) this.discard();
    // The answer came from an index that has been thrown away, or from the empty one in its place.
    if (this.revision !== revision && retry) return this.find(query, false);
    return { rows, next: full ? rows.at(-1)?.id : undefined };
  }

  private *read(rows: Place[][]): Generator<Row> {
    for (const places of rows) yield readRow(this.paths.log, places);
  }

  private *newest({ view, text }: Query): Generator<Row> {
    const { log } = this.paths;
    const open = openSegmentNumber(log);
    const reach = sizeOf(log) - TAIL_BYTES;
    const from =
      reach >= 0 || open === 1
        ? { segment: open, offset: Math.max(0, reach) }
        : { segment: open - 1, offset: Math.max(0, sizeOf(segmentPath(log, open - 1)) + reach) };
    const rows = new Map<string | number, Place[]>();
    let budget = 2 * TAIL_BYTES;
    for (const line of readLines(log, from)) {
      budget -= line.text.length;
      if (budget < 0) break;
      const record = parseRecord(line.text);
      if (!record || record.event === ARGUMENTS_PART) continue;
      if (record.call_id && record.phase !== 'request') rows.get(record.call_id)?.push(placeOf(line));
      else rows.set(record.call_id ?? record.seq, [placeOf(line)]);
    }
    const words = text.toLowerCase().split(/\s+/);
    for (const row of this.read([...rows.values()].reverse())) {
      const content = wordsOf(row.records).toLowerCase();
      if (viewsOf(row.records).includes(view) && words.every((word) => content.includes(word))) yield row;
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
