import { rmSync } from 'node:fs';
import type { CommandParams } from '../contract/operator.ts';
import type { AuditRecord, Density } from '../contract/records.ts';
import { type Database, openSqlite } from '../store/sqlite.ts';
import { ARGUMENTS_PART } from './arguments.ts';
import { HASH_LENGTH } from './chain.ts';
import { lastHashIn, openCallOf, type Place, placeOf, readRow, recordOn, viewsOf, wordsOf } from './rows.ts';
import { endsWithHash, linesOf, type Position, readChunks, START } from './segments.ts';
import { isNarrowed, ROWS_A_TABLE, WordIndex } from './word-index.ts';

const VERSION = 2;

/** `n` counts rows from 1, and `time` never falls, so that a span's rows are counted by a subtraction. */
const SCHEMA = `
  CREATE TABLE rows (
    n INTEGER PRIMARY KEY, id INTEGER NOT NULL, time INTEGER NOT NULL,
    places TEXT NOT NULL, views TEXT NOT NULL, problem INTEGER NOT NULL, open_call TEXT
  ) STRICT;
  CREATE INDEX by_id ON rows (id);
  CREATE INDEX by_time ON rows (time);
  CREATE INDEX problems ON rows (time) WHERE problem;
  CREATE INDEX open_calls ON rows (open_call) WHERE open_call IS NOT NULL;
  CREATE TABLE progress (only INTEGER PRIMARY KEY, segment INTEGER, offset INTEGER, hash TEXT) STRICT;`;

const BATCH_BYTES = 1 << 19;

interface Stored {
  n: number;
  id: number;
  time: number;
  places: string;
  views: string;
}

interface Draft {
  n: number;
  time: number;
  places: Place[];
  records: AuditRecord[];
}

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

/** Says where in the log each row lies. It holds none of their content, and can be deleted at any time. */
export class RowIndex {
  private readonly db: Database;
  private readonly words: WordIndex;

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
    return !progress?.hash || endsWithHash(this.log, progress, progress.hash);
  }

  isComplete(): boolean {
    return this.db.prepare('SELECT count(*) = coalesce(max(n), 0) FROM rows').pluck().get() === 1;
  }

  /** Indexes the next stretch of the log, and says whether there was one. */
  advance(): boolean {
    const newest = this.db.prepare<[], Stored>('SELECT * FROM rows ORDER BY n DESC LIMIT 1').get();
    const findOpen = this.db.prepare<[string], Stored>(
      'SELECT n, time, json(places) AS places FROM rows WHERE open_call = ?',
    );
    let { n, time } = newest ?? { n: 0, time: 0 };
    const drafts: Draft[] = [];
    const calls = new Map<string, Draft>();
    const resume = (call: string) => {
      const stored = findOpen.get(call);
      if (!stored) return undefined;
      const places: Place[] = JSON.parse(stored.places);
      const draft = { n: stored.n, time: stored.time, places, records: readRow(this.log, places).records };
      drafts.push(draft);
      return draft;
    };
    let end: (Position & { hash: string }) | undefined;
    let read = 0;
    for (const chunk of readChunks(this.log, this.position)) {
      if (chunk.torn || chunk.unended) break;
      for (const line of linesOf(chunk)) {
        const record = recordOn(line.text);
        if (record.event === ARGUMENTS_PART) continue;
        const call = record.call_id;
        let draft = call && record.phase !== 'request' ? (calls.get(call) ?? resume(call)) : undefined;
        if (!draft) {
          time = Math.max(time, Date.parse(record.ts) || 0);
          draft = { n: ++n, time, places: [], records: [] };
          drafts.push(draft);
        }
        if (call) calls.set(call, draft);
        draft.places.push(placeOf(line));
        draft.records.push(record);
      }
      const hash = lastHashIn(chunk.bytes.subarray(-2 * HASH_LENGTH).toString('latin1')) ?? '';
      end = { segment: chunk.segment, offset: chunk.offset + chunk.bytes.length, hash };
      read += chunk.bytes.length;
      if (read >= BATCH_BYTES) break;
    }
    if (end) this.store(drafts, end);
    return end !== undefined;
  }

  /** The newest rows that match, each with the views that it is filed under. */
  find(query: CommandParams<'timeline'>): { places: Place[]; views: string }[] {
    const { before = Number.MAX_SAFE_INTEGER, limit } = query;
    const newest = this.db.prepare<[number], number>('SELECT n FROM rows WHERE id < ? ORDER BY id DESC LIMIT 1');
    const last = newest.pluck().get(before) ?? 0;
    const numbers = isNarrowed(query)
      ? this.words.find(query, last, limit)
      : Array.from({ length: Math.min(last, limit) }, (_, back) => last - back);
    // `json` makes text that is not JSON an error of the database, which counts as damage.
    const row = this.db.prepare<[number], Stored>('SELECT json(places) AS places, views FROM rows WHERE n = ?');
    return numbers.map((n) => {
      const { places = '[]', views = '' } = row.get(n) ?? {};
      return { places: JSON.parse(places), views };
    });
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
      const { n, id } = upTo.get(end) ?? last;
      const rows = n - counted;
      counted = n;
      return { start, end, rows, problems: problems.get(start, end) as number, before: id + 1 };
    });
  }

  private progress() {
    return this.db.prepare<[], Position & { hash: string }>('SELECT segment, offset, hash FROM progress').get();
  }

  private store(drafts: Draft[], end: Position & { hash: string }): void {
    const putRow = this.db.prepare('INSERT OR REPLACE INTO rows VALUES (?, ?, ?, ?, ?, ?, ?)');
    this.db.transaction(() => {
      // The text index starts a new segment whenever a row comes out of order.
      for (const { n, time, places, records } of drafts.sort((a, b) => a.n - b.n)) {
        const views = viewsOf(records);
        const open = openCallOf(records) ?? null;
        putRow.run(n, places[0]?.[0], time, JSON.stringify(places), views.join(' '), +views.includes('problems'), open);
        this.words.put(n, views.join(' '), wordsOf(records));
      }
      this.db.prepare('INSERT OR REPLACE INTO progress VALUES (1, :segment, :offset, :hash)').run(end);
    })();
  }
}
