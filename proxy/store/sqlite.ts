import { createRequire } from 'node:module';
import type Sqlite from 'better-sqlite3';

export type Database = Sqlite.Database;

/** Version 13 needs N-API 10 and crashes the process without it, so choose before loading. */
const PACKAGE = Number(process.versions.napi) >= 10 ? 'better-sqlite3' : 'better-sqlite3-node20';

export function openSqlite(path: string, options?: Sqlite.Options): Database {
  const Driver: typeof Sqlite = createRequire(import.meta.url)(PACKAGE);
  return new Driver(path, options);
}

/** Whether the file's content is at fault, and not the disk or a lock. A missing table is a plain `SQLITE_ERROR`. */
export const isDamage = (error: unknown): boolean =>
  /^SQLITE_(CORRUPT|NOTADB|ERROR)/.test(String((error as { code?: string }).code));

export const isReadOnly = (error: unknown): boolean =>
  /^SQLITE_(READONLY|CANTOPEN)/.test(String((error as { code?: string }).code));

/** Opens a database and brings it up to date. Its version is the number of migrations that it has had. */
export function openMigrated(path: string, migrations: string[]): Database {
  const database = openSqlite(path);
  try {
    const version = database.pragma('user_version', { simple: true }) as number;
    if (version > migrations.length) throw new Error(`${path} was written by a newer Interlock. Upgrade to open it.`);
    database.pragma('journal_mode = WAL');
    if (version < migrations.length) {
      database.transaction(() => {
        for (const migration of migrations.slice(version)) database.exec(migration);
        database.pragma(`user_version = ${migrations.length}`);
      })();
    }
    return database;
  } catch (error) {
    database.close();
    throw error;
  }
}
