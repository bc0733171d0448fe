import { rmSync } from 'node:fs';
import { endsWithHash, linesOf, type Position, readChunks, START } from '../audit/segments.ts';
import { NAMED, type Names } from '../contract/audit.ts';
import type { CommandParams } from '../contract/operator.ts';
import type { Density } from '../contract/records.ts';
import { factsOf, viewsOf } from '../contract/row-facts.ts';
import { type Database, openSqlite } from '../store/sqlite.ts';
import { FIELDS, type Field, fieldOf, isWithin, wordsOf } from './filter.ts';
import { RowBuilder } from './row-builder.ts';
import { checked, idOfRow, type LogRow, lastHashIn, placesOf, type RowPlaces, readRow, textBefore } from './rows.ts';
import { isNarrowed, ROWS_A_TABLE, type Search, WordIndex } from './word-index.ts';

const VERSION = 3;

/**
 * `n` counts rows from 1, and `time` never falls, so that a span's rows are counted by a subtraction. `ts` is the row's
 * own time, which is earlier once the clock has been set back. `seqs` lists its records, between spaces.
 */
const SCHEMA = `
  CREATE TABLE rows (
    n INTEGER PRIMARY KEY, id INTEGER NOT NULL, time INTEGER NOT NULL, ts INTEGER, seqs TEXT NOT NULL,
    places TEXT NOT NULL, parts TEXT NOT NULL, views TEXT NOT NULL, problem INTEGER NOT NULL, open INTEGER NOT NULL
  ) STRICT;
  CREATE INDEX by_id ON rows (id);
  CREATE INDEX by_time ON rows (time);
  CREATE INDEX backdated ON rows (ts) WHERE ts < time;
  CREATE INDEX problems ON rows (time) WHERE problem;
  CREATE INDEX unfinished ON rows (n) WHERE open;
  CREATE TABLE tags (tag INTEGER PRIMARY KEY, field TEXT NOT NULL, value TEXT NOT NULL, UNIQUE (field, value)) STRICT;
  CREATE TABLE progress (only INTEGER PRIMARY KEY, segment INTEGER, offset INTEGER, hash TEXT, zone TEXT) STRICT;`;

/** `json` makes text that is not JSON an error of the database, which counts as damage. */
const ROW = 'SELECT n, id, time, ts, seqs, json(places) AS places, json(parts) AS parts, views, open FROM rows';

/** Times are searched as this zone spells them. */
const ZONE = Intl.DateTimeFormat().resolvedOptions().timeZone;

const BATCH_BYTES = 1 << 19;
/** An agent chooses the names that it calls, so a list of them needs a bound. */
const MAX_NAMES = 500;
/** How many newer rows are shown above one that was looked up. */
const CONTEXT_ROWS = 4;

interface Stored {
  n: number;
  id: number;
  time: number;
  ts: number | null;
  seqs: string;
  places: string;
  parts: string;
  views: string;
  open: number;
}

export type IndexedRow = RowPlaces & { views: string; open: boolean };

/** What the index knows of a row beyond its lines. */
type Filing = { n: number; time: number; seqs: string };
type Progress = Position & { hash: string; zone: string };

const indexed = ({ places, parts, views, open }: Stored): IndexedRow => ({
  places: JSON.parse(places),
  parts: JSON.parse(parts),
  views,
  open: open === 1,
});

/** An index of any other version is rebuilt. */
function openCurrent(path: string): Database {
  const db = openSqlite(path);
  try {
    const version = db.pragma('user_version', { simple: true });
    if (version === 0) db.exec(`PRAGMA journal_mode = WAL; BEGIN; ${SCHEMA} PRAGMA user_version = ${VERSION}; COMMIT`);
    if (version === 0 || version === VERSION) return db;
  } catch (error) {
    db.close();
    throw error;
  }
  db.close();
  RowIndex.remove(path);
  return openCurrent(path);
}

/** Says where in the log each row lies. It holds only their names and words, and can be deleted at any time. */
export class RowIndex {
  private readonly db: Database;
  private readonly words: WordIndex;
  private readonly filings = new WeakMap<LogRow, Filing>();
  /** It stands where the index ends, with the rows that are open there. */
  private builder?: RowBuilder;

  static remove(path: string): void {
    for (const suffix of ['-wal', '-shm', '']) rmSync(path + suffix, { force: true });
  }

  constructor(
    path: string,
    private readonly log: string,
    rowsATable = ROWS_A_TABLE,
  ) {
    this.db = openCurrent(path);
    this.words = new WordIndex(this.db, rowsATable);
  }

  close(): void {
    this.db.close();
  }

  get position(): Position {
    return this.progress() ?? START;
  }

  /** Whether the log still holds the line that was indexed last, where it was. */
  fitsLog(): boolean {
    const progress = this.progress();
    if (progress && progress.zone !== ZONE) return false;
    return !progress?.hash || endsWithHash(this.log, progress, progress.hash);
  }

  isComplete(): boolean {
    return this.db.prepare('SELECT count(*) = coalesce(max(n), 0) FROM rows').pluck().get() === 1;
  }

  /** Indexes the next stretch of the log, and says whether there was one. */
  advance(): boolean {
    const builder = this.builder ?? this.resume();
    // If the batch fails, the builder is ahead of the index and must not be used again.
    this.builder = undefined;
    const newest = this.row('ORDER BY n DESC LIMIT 1');
    let { n, time } = newest ?? { n: 0, time: 0 };
    let seq = Number.parseInt(newest?.seqs ?? '0', 10);
    const changed = new Map<LogRow, Filing>();
    let end: Position | undefined;
    let read = 0;
    for (const chunk of readChunks(this.log, this.position)) {
      if (chunk.torn || chunk.unended) break;
      for (const line of linesOf(chunk)) {
        const { record, rows } = builder.add(line);
        // A line that is no record stands where the next one should be.
        seq = record.seq || seq + 1;
        for (const row of rows) {
          let filing = this.filings.get(row);
          if (!filing) {
            time = Math.max(time, Date.parse(record.ts) || 0);
            filing = { n: ++n, time, seqs: ' ' };
            this.filings.set(row, filing);
          }
          if (row === rows[0]) filing.seqs += `${seq} `;
          changed.set(row, filing);
        }
      }
      end = { segment: chunk.segment, offset: chunk.offset + chunk.bytes.length };
      read += chunk.bytes.length;
      if (read >= BATCH_BYTES) break;
    }
    if (end) this.store(changed, builder.open, end);
    this.builder = builder;
    return end !== undefined;
  }

  /** The newest rows that match. */
  find(query: CommandParams<'timeline'>): IndexedRow[] {
    const search = this.searchFor(query);
    const byNumber = this.db.prepare<[number], Stored>(`${ROW} WHERE n = ?`);
    const found: IndexedRow[] = [];
    let [first, last] = this.rangeOf(query);
    while (search && first <= last && found.length < query.limit) {
      const numbers = isNarrowed(search)
        ? this.words.find(search, first, last, query.limit)
        : Array.from({ length: Math.min(last - first + 1, query.limit) }, (_, back) => last - back);
      for (const n of numbers) {
        const row = byNumber.get(n);
        // A row that was taken out is given as an empty one, which its reader finds misfiled.
        if (!row) found.push({ places: [[1, 0]], parts: [], views: '', open: false });
        else if (isWithin(row.ts ?? Number.NaN, query)) found.push(indexed(row));
      }
      last = numbers.length < query.limit ? 0 : (numbers.at(-1) ?? 0) - 1;
    }
    return found.slice(0, query.limit);
  }

  withId(id: number): IndexedRow | undefined {
    const row = this.row('WHERE id = ?', id);
    return row && indexed(row);
  }

  /** The row with a record, or else the nearest. Every row is looked at, since a broken log's numbers have no order. */
  locate(seq: number): { row: IndexedRow; before?: number } | undefined {
    const row =
      this.row('WHERE instr(seqs, ?) ORDER BY n DESC LIMIT 1', ` ${seq} `) ??
      this.row('WHERE n = (SELECT n FROM rows ORDER BY abs(CAST(seqs AS INTEGER) - ?), n DESC LIMIT 1)', seq);
    return row && { row: indexed(row), before: this.row('WHERE n = ?', row.n + CONTEXT_ROWS + 1)?.id };
  }

  names(): Names {
    const values = this.db.prepare<[string, number], string>(
      'SELECT value FROM tags WHERE field = ? ORDER BY tag LIMIT ?',
    );
    return Object.fromEntries(NAMED.map((field) => [field, values.pluck().all(field, MAX_NAMES).sort()])) as Names;
  }

  density(spans: number): Density {
    const upTo = this.db.prepare<[number], Stored>(
      'SELECT * FROM rows WHERE time < ? ORDER BY time DESC, n DESC LIMIT 1',
    );
    const problems = this.db.prepare('SELECT count(*) FROM rows WHERE problem AND time >= ? AND time < ?').pluck();
    const first = this.db.prepare('SELECT min(time) FROM rows WHERE time > 0').pluck().get() as number | null;
    const last = upTo.get(Number.MAX_SAFE_INTEGER);
    if (!first || !last) return [];
    const width = Math.ceil((last.time + 1 - first) / spans);
    let counted = 0;
    return Array.from({ length: spans }, (_, span) => {
      const [start, end] = [first + span * width, first + (span + 1) * width];
      const { n } = upTo.get(end) ?? last;
      const rows = n - counted;
      counted = n;
      return { start, end, rows, problems: problems.get(start, end) as number };
    });
  }

  private progress() {
    return this.db.prepare<[], Progress>('SELECT segment, offset, hash, zone FROM progress').get();
  }

  private row(where: string, ...values: (string | number)[]): Stored | undefined {
    return this.db.prepare<unknown[], Stored>(`${ROW} ${where}`).get(...values);
  }

  /** Nothing, if no row has one of the values that are asked for. */
  private searchFor(query: CommandParams<'timeline'>): Search | undefined {
    const tagOf = this.db.prepare('SELECT tag FROM tags WHERE field = ? AND value = ?').pluck();
    const tags = FIELDS.filter((field) => query[field] !== undefined).map((field) => tagOf.get(field, query[field]));
    if (tags.includes(undefined)) return undefined;
    return { tags: [...(query.view === 'all' ? [] : [query.view]), ...tags.map(String)], text: query.text };
  }

  /** The first and last number of the rows that may match. */
  private rangeOf({ before, since, until }: CommandParams<'timeline'>): [number, number] {
    const numberOf = (where: string, ...values: number[]) => this.row(`${where} LIMIT 1`, ...values)?.n ?? 0;
    const first = since === undefined ? 1 : numberOf('WHERE time < ? ORDER BY time DESC, n DESC', since) + 1;
    const last = numberOf('WHERE id < ? ORDER BY id DESC', before ?? Number.MAX_SAFE_INTEGER);
    if (until === undefined) return [first, last];
    const inOrder = numberOf('WHERE time <= ? ORDER BY time DESC, n DESC', until);
    const backdated = this.db
      .prepare<[number, number], number | null>(
        'SELECT max(n) FROM rows INDEXED BY backdated WHERE ts < time AND ts BETWEEN ? AND ?',
      )
      .pluck()
      .get(since ?? 0, until);
    return [first, Math.min(last, Math.max(inOrder, backdated ?? 0))];
  }

  private resume(): RowBuilder {
    const open = this.db.prepare<[], Stored>(`${ROW} WHERE open ORDER BY n`).all();
    const rows = open.map((stored) => {
      const row = readRow(this.log, indexed(stored));
      this.filings.set(row, stored);
      return row;
    });
    return new RowBuilder(this.log, this.position, rows);
  }

  private store(changed: Map<LogRow, Filing>, open: Set<LogRow>, end: Position): void {
    const putRow = this.db.prepare('INSERT OR REPLACE INTO rows VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)');
    const putTag = this.db
      .prepare('INSERT INTO tags (field, value) VALUES (?, ?) ON CONFLICT DO UPDATE SET tag = tag RETURNING tag')
      .pluck();
    const known = new Map<string, string>();
    const tagOf = (field: Field, value?: string) => {
      if (!value) return [];
      const key = `${field} ${value}`;
      if (!known.has(key)) known.set(key, String(putTag.get(field, value)));
      return known.get(key) as string;
    };
    this.db.transaction(() => {
      const searchable: Parameters<WordIndex['put']>[] = [];
      for (const [row, { n, time, seqs }] of [...changed].sort(([, a], [, b]) => a.n - b.n)) {
        const shown = checked(row);
        const facts = factsOf(shown);
        const views = viewsOf(facts);
        const { places, parts } = placesOf(row);
        const where = [JSON.stringify(places), JSON.stringify(parts)];
        const ts = Date.parse(facts.first.ts) || null;
        putRow.run(n, idOfRow(row), time, ts, seqs, ...where, views.join(' '), +facts.problem, +open.has(row));
        const tags = FIELDS.flatMap((field) => tagOf(field, fieldOf(facts, field)));
        searchable.push([n, [...views.slice(1), ...tags], wordsOf(shown, facts)]);
      }
      // The text index starts a new segment whenever a row comes out of order, or another table is written in between.
      for (const entry of searchable) this.words.put(...entry);
      const hash = lastHashIn(textBefore(this.log, end)) ?? '';
      this.db
        .prepare('INSERT OR REPLACE INTO progress VALUES (1, ?, ?, ?, ?)')
        .run(end.segment, end.offset, hash, ZONE);
    })();
  }
}
