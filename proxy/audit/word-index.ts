import type { CommandParams } from '../contract/operator.ts';
import type { Database } from '../store/sqlite.ts';

/** FTS5 gathers all rows of an unfinished word before it gives the first, so they are kept in tables of this many. */
export const ROWS_A_TABLE = 50_000;

type Search = Pick<CommandParams<'timeline'>, 'view' | 'text'>;

/** All of a word but its last token. */
const STEM = /^(.*)[^A-Za-z0-9\x80-\uffff][A-Za-z0-9]/;

const hasToken = (word: string) => /[\p{L}\p{N}]/u.test(word);

/** Each word is a phrase, so that nothing typed is query syntax. */
const phrase = (word: string) => `text:"${word.replaceAll('"', '""')}"`;

/** `match` lets the last word be unfinished. `sieve` is a quick part of it, which every match passes too. */
function queriesFor({ view, text }: Search): { match: string; sieve: string } {
  const words = text.split(/[\s\0]+/).filter(hasToken);
  const last = words.pop();
  const finished = [...(view === 'all' ? [] : [`views:${view}`]), ...words.map(phrase)];
  if (last === undefined) return { match: finished.join(' AND '), sieve: '' };
  const stem = STEM.exec(last)?.[1] ?? '';
  return {
    match: [...finished, `${phrase(last)}*`].join(' AND '),
    sieve: [...finished, ...(hasToken(stem) ? [phrase(stem)] : [])].join(' AND '),
  };
}

export const isNarrowed = (search: Search): boolean => queriesFor(search).match !== '';

/** Finds rows, by their numbers, from the words in them and the views that they are filed under. */
export class WordIndex {
  private readonly tables = new Map<number, ReturnType<WordIndex['open']>>();

  constructor(
    private readonly db: Database,
    private readonly rowsATable: number,
  ) {}

  /** Rows are numbered from 1, and each number is first put in its turn. */
  put(n: number, views: string, text: string): void {
    const table = this.tableOf(n);
    if (this.tableOf(n - 1) < table) {
      this.db.exec(
        `CREATE VIRTUAL TABLE IF NOT EXISTS words_${table} USING fts5 (views, text, content='', contentless_delete=1)`,
      );
    }
    this.statements(table).put.run(BigInt(n), views, text);
  }

  /** The newest rows that match, from number `last` down. */
  find(search: Search, last: number, limit: number): number[] {
    const { match, sieve } = queriesFor(search);
    const found: number[] = [];
    for (let table = this.tableOf(last); table >= 0 && found.length < limit; table--) {
      // A JavaScript number is bound as a float, by which FTS5 cannot seek.
      const rows = (query: string, most: number) => this.statements(table).find.all(query, BigInt(last), most);
      if (!sieve || rows(sieve, 1).length > 0) found.push(...rows(match, limit - found.length));
    }
    return found;
  }

  private tableOf(n: number): number {
    return Math.floor((n - 1) / this.rowsATable);
  }

  private statements(table: number) {
    const statements = this.tables.get(table) ?? this.open(`words_${table}`);
    this.tables.set(table, statements);
    return statements;
  }

  private open(name: string) {
    return {
      put: this.db.prepare(`INSERT OR REPLACE INTO ${name} (rowid, views, text) VALUES (?, ?, ?)`),
      find: this.db
        .prepare<[string, bigint, number], number>(
          `SELECT rowid FROM ${name} WHERE ${name} MATCH ? AND rowid <= ? ORDER BY rowid DESC LIMIT ?`,
        )
        .pluck(),
    };
  }
}
