import { existsSync, mkdtempSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type Database, isDamage, isReadOnly, openMigrated, openSqlite } from './sqlite.ts';

const MIGRATIONS = [
  `CREATE TABLE servers (name TEXT PRIMARY KEY) STRICT;
   CREATE TABLE pins (
     server TEXT NOT NULL, tool TEXT NOT NULL,
     pinned TEXT, offered TEXT, finding TEXT, kept_blocked INTEGER NOT NULL,
     PRIMARY KEY (server, tool)
   ) STRICT;
   CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT;`,
  `ALTER TABLE pins ADD COLUMN audience TEXT NOT NULL DEFAULT '[]';
   ALTER TABLE pins ADD COLUMN absence TEXT;`,
];

const PINS_LOST = 'pins_lost';
/** Text that is not JSON makes this throw, which counts as damage too. */
const UNREADABLE_PINS = `SELECT 1 FROM (SELECT pinned AS version FROM pins UNION ALL SELECT offered FROM pins)
  WHERE version IS NOT NULL AND (version ->> 'fingerprint' IS NULL OR version -> 'definition' IS NULL)
  UNION ALL SELECT 1 FROM pins WHERE json_type(audience) != 'array'`;

/** The database of what cannot be rebuilt from the log. */
export const openState = (path: string): Database => openMigrated(path, MIGRATIONS);

/** Opens the state as its owner. One that is damaged, or gone from beside its log, gives way to one that trusts nothing. */
export function recoverState(paths: { state: string; log: string }): { state: Database; loss?: string } {
  const size = statSync(paths.state, { throwIfNoEntry: false })?.size;
  const sound = size || !existsSync(paths.log) ? openSound(paths.state) : undefined;
  if (sound) return { state: sound };
  const aside = `${paths.state}.damaged-${Date.now()}`;
  for (const suffix of ['-wal', '-shm', '']) {
    if (existsSync(paths.state + suffix)) renameSync(paths.state + suffix, aside + suffix);
  }
  // Part of the first transaction, so that no crash leaves a new store without the mark.
  const [schema, ...later] = MIGRATIONS;
  const state = openMigrated(paths.state, [`${schema} INSERT INTO facts VALUES ('${PINS_LOST}', 'yes');`, ...later]);
  const cause = size === undefined ? 'is missing' : `was damaged, and now lies at ${aside}`;
  return { state, loss: `The pin store ${cause}. Each outside tool is blocked until an operator approves it again.` };
}

export const pinsWereLost = (state: Database): boolean => readFact(state, PINS_LOST) !== undefined;

function openSound(path: string): Database | undefined {
  let state: Database | undefined;
  try {
    state = openState(path);
    if (state.pragma('quick_check', { simple: true }) === 'ok' && !state.prepare(UNREADABLE_PINS).get()) return state;
  } catch (error) {
    if (!isDamage(error)) throw error;
  }
  state?.close();
  return undefined;
}

/** Reads a fact from a database that may be another process's, missing, damaged or in a read-only folder. */
export function peekFact(path: string, name: string): string | undefined {
  if (!existsSync(path)) return undefined;
  try {
    return factAt(path, name);
  } catch (error) {
    if (!isReadOnly(error)) throw error;
  }
  // Even to read a database in WAL mode, SQLite makes files beside it.
  const folder = mkdtempSync(join(tmpdir(), 'interlock-state-'));
  try {
    const copy = join(folder, 'state.db');
    for (const suffix of ['', '-wal']) {
      if (existsSync(path + suffix)) writeFileSync(copy + suffix, readFileSync(path + suffix));
    }
    return factAt(copy, name);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

function factAt(path: string, name: string): string | undefined {
  const state = openSqlite(path, { fileMustExist: true });
  try {
    return readFact(state, name);
  } catch (error) {
    if (isDamage(error)) return undefined;
    throw error;
  } finally {
    state.close();
  }
}

export const readFact = (state: Database, name: string): string | undefined =>
  state.prepare<[string], string>('SELECT value FROM facts WHERE name = ?').pluck().get(name);

export function writeFact(state: Database, name: string, value: string): void {
  state.prepare('INSERT OR REPLACE INTO facts VALUES (?, ?)').run(name, value);
}

export function forgetFact(state: Database, name: string): void {
  state.prepare('DELETE FROM facts WHERE name = ?').run(name);
}
