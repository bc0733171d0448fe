import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { patch as patchToml } from '@decimalturn/toml-patch';
import { parse as parseToml, stringify as stringifyToml } from 'smol-toml';
import writeAtomically from 'write-file-atomic';
import { statePaths } from '../config/locate.ts';
import { stableJson } from '../contract/canonical.ts';
import { isObject, type JsonObject } from '../contract/rpc.ts';
import { type ClientFile, parseClientFile } from './client-file.ts';
import { setInJson } from './edit-json.ts';

/** An edit holds several copies of the file, and its syntax tree. */
const MAX_MEGABYTES = 16;
const BYTE_ORDER_MARK = '\ufeff';

/** An entry to set, or without one to remove. `path` leads to it through its table. */
export interface EntryEdit {
  path: string[];
  entry?: unknown;
}

export const valueAt = (data: unknown, path: string[]): unknown =>
  path.reduce((at, key) => (isObject(at) && Object.hasOwn(at, key) ? at[key] : undefined), data);

function changed(data: unknown, { path: [key, ...path], entry }: EntryEdit): unknown {
  if (key === undefined) return entry;
  const all = { ...(isObject(data) && data), [key]: changed(valueAt(data, [key]), { path, entry }) };
  return Object.fromEntries(Object.entries(all).filter(([, value]) => value !== undefined));
}

/** The file's text with these changes. The comments and layout of whatever stays are kept. */
export function withEntries(file: ClientFile, changes: EntryEdit[]): string {
  if (Buffer.byteLength(file.text) > MAX_MEGABYTES * 2 ** 20)
    throw new Error(`A file of at most ${MAX_MEGABYTES} MB can be edited. Paste the entry by hand.`);
  const wanted = changes.reduce<unknown>(changed, file.data) as JsonObject;
  // TOML has no way to tell an emptied table from none.
  const meaning = (data: JsonObject) =>
    stableJson(Object.fromEntries(Object.entries(data).filter(([, value]) => JSON.stringify(value) !== '{}')));
  const editors =
    file.format === 'json'
      ? [() => setInJson(file.text, [], file.data, wanted)]
      : [() => editToml(file, changes, 'in place'), () => editToml(file, changes, 'anew')];
  for (const edit of editors) {
    try {
      const edited = edit();
      // The editors know only the usual layouts, and not, for one, a key that is given twice.
      if (meaning(parseClientFile('', edited, file.format).data) === meaning(wanted)) return edited;
    } catch {
      // Their messages may quote the file.
    }
  }
  throw new Error("The file's servers are written in a way that cannot be edited safely. Paste the entry by hand.");
}

/** Without the `[table]` sections at `paths`. Comments after a section's last key belong to the next, and stay. */
function withoutSections(text: string, paths: string[][]): string {
  const headerOf = (line: string) => {
    try {
      return /^\s*\[/.test(line) ? parseToml(line) : undefined;
    } catch {
      return undefined;
    }
  };
  let [kept, pending, dropping] = ['', '', false];
  for (const line of text.split(/(?<=\n)/)) {
    if (/^\s*(?:#|$)/.test(line)) {
      pending += line;
      continue;
    }
    const header = headerOf(line);
    if (header) dropping = paths.some((path) => valueAt(header, path));
    kept += dropping ? (header && pending.trim() ? pending : '') : pending + line;
    pending = '';
  }
  return kept + pending;
}

function editToml({ text, data }: ClientFile, changes: EntryEdit[], how: 'in place' | 'anew'): string {
  const real = changes.filter(({ path, entry }) => stableJson([entry]) !== stableJson([valueAt(data, path)]));
  const added = real.filter(({ path, entry }) => entry && (how === 'anew' || !valueAt(data, path)));
  const gone = [...added, ...real.filter(({ entry }) => !entry)].map(({ path }) => path);
  let rest = withoutSections(text, gone);
  // What is left to do concerns inline tables, and entries that stay.
  const left = parseToml(rest);
  const staying = real.filter((change) => valueAt(left, change.path));
  const patched = staying.map((change) => (added.includes(change) ? { path: change.path } : change));
  if (patched.length) rest = patchToml(rest, patched.reduce<unknown>(changed, left));
  if (added.length === 0) return rest;
  const tables = stringifyToml(added.reduce<unknown>(changed, {}));
  const newline = text.includes('\r\n') ? '\r\n' : '\n';
  return (rest.trimEnd() + `\n\n${tables}`.replaceAll('\n', newline)).trimStart();
}

/** A backup may hold keys. Beside its file, an agent could read it and git could commit it. */
export const backupsOf = (configPath: string): string => join(statePaths(configPath).dir, 'backups');

/** Writes a file, and returns where in `backups` its earlier content is kept. It may hold keys, so a new one is private. */
export function replaceFile(path: string, text: string, backups: string): string | undefined {
  const name = `${basename(path)}.${new Date().toISOString().replace(/\D/g, '')}.bak`;
  const backup = existsSync(path) ? join(backups, name) : undefined;
  mkdirSync(backups, { recursive: true, mode: 0o700 });
  if (backup) writeFileSync(backup, readFileSync(path), { flag: 'wx', mode: 0o600 });
  const mark = backup && readFileSync(path, 'utf8').startsWith(BYTE_ORDER_MARK) ? BYTE_ORDER_MARK : '';
  mkdirSync(dirname(path), { recursive: true });
  writeAtomically.sync(path, mark + text, backup ? {} : { mode: 0o600 });
  return backup;
}
