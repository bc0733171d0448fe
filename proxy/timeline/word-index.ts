import type { Database } from '../store/sqlite.ts';

/** FTS5 gathers all rows of an unfinished word before it gives the first, so they are kept in tables of this many. */
export const ROWS_A_TABLE = 50_000;

/** `tags` are single tokens, which stand for a view or a filter's value. */
export interface Search {
  tags: string[];
  text: string;
}

/** All of a word but its last token. */
const STEM = /^(.*)[^A-Za-z0-9\x80-\uffff][A-Za-z0-9]/;

const hasToken = (word: string) => /[\p{L}\p{N}]/u.test(word);

/** Each word is a phrase, so that nothing typed is query syntax. */
const phrase = (word: string) => `text:"${word.replaceAll('"', '""')}"`;

/** `match` lets the last word be unfinished. `sieve` is a quick part of it, which every match passes too. */
function queriesFor({ tags, text }: Search): { match: string; sieve: string } {
  const words = text.split(/[\s\0]+/).filter(hasToken);
  const last = words.pop();
  const finished = [...tags.map((tag) => `tags:${tag}`), ...words.map(phrase)];
  if (last === undefined) return { match: finished.join(' AND '), sieve: '' };
  const stem = STEM.exec(last)?.[1] ?? '';
  return {
    match: [...finished, `${phrase(last)}*`].join(' AND '),
    sieve: [...finished, ...(hasToken(stem) ? [phrase(stem)] : [])].join(' AND '),
  };
}

export const isNarrowed = (search: Search): boolean => queriesFor(search).match !== '';

/** Finds rows, by their numbers, from the words in them and their tags. */
export class WordIndex {
  private readonly tables = new Map<number, ReturnType<WordIndex['open']>>();

  constructor(
    private readonly db: Database,
    private readonly rowsATable: number,
  ) {}

  /** Rows are numbered from 1, and each number is first put in its turn. */
  put(n: number, tags: string[], text: string): void {
    const table = this.tableOf(n);
    if (this.tableOf(n - 1) < table) {
      this.db.exec(
        `CREATE VIRTUAL TABLE IF NOT EXISTS words_${table} USING fts5 (tags, text, content='', contentless_delete=1)`,
      );
    }
    this.statements(table).put.run(BigInt(n), tags.join(' '), text);
  }

  /** The newest rows that match, from number `last` down to `first`. */
  find(search: Search, first: number, last: number, limit: number): number[] {
    const { match, sieve } = queriesFor(search);
    const found: number[] = [];
    for (let table = this.tableOf(last); table >= this.tableOf(first) && found.length < limit; table--) {
      // A JavaScript number is bound as a float, by which FTS5 cannot seek.
      const rows = (query: string, most: number) =>
        this.statements(table).find.all(query, BigInt(first), BigInt(last), most);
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
      put: this.db.prepare(`INSERT OR REPLACE INTO ${name} (rowid, tags, text) VALUES (?, ?, ?)`),
      find: this.db
        .prepare<[string, bigint, bigint, number], number>(
          `SELECT rowid FROM ${name} WHERE ${name} MATCH ? AND rowid >= ? AND rowid <= ? ORDER BY rowid DESC LIMIT ?`,
        )
        .pluck(),
    };
  }
}
