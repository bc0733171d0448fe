import { constants, copyFileSync, existsSync, mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { patch as patchToml } from '@decimalturn/toml-patch';
import { applyEdits, modify } from 'jsonc-parser/lib/esm/main.js';
import { stringify as stringifyToml } from 'smol-toml';
import writeAtomically from 'write-file-atomic';
import { stableJson } from '../contract/canonical.ts';
import type { JsonObject } from '../contract/rpc.ts';
import { type ClientFile, parseClientFile } from './client-file.ts';

/** An edit holds several copies of the file, and its syntax tree. */
const MAX_MEGABYTES = 16;

/** The file's text with these entries of its table set, or removed where undefined. Comments and layout stay. */
export function withEntries(file: ClientFile, table: string, entries: JsonObject): string {
  if (Buffer.byteLength(file.text) > MAX_MEGABYTES * 2 ** 20)
    throw new Error(`A file of at most ${MAX_MEGABYTES} MB can be edited. Paste the entry by hand.`);
  const servers = Object.entries({ ...(file.data[table] as object), ...entries }).filter(
    ([, one]) => one !== undefined,
  );
  const wanted = { ...file.data, [table]: Object.fromEntries(servers) };
  try {
    const edited = (file.format === 'json' ? editJson : editToml)(file, table, entries);
    // The editors know only the usual layouts, and not, for one, a key that is given twice.
    if (stableJson(parseClientFile('', edited, file.format).data) === stableJson(wanted)) return edited;
  } catch {
    // Their messages may quote the file.
  }
  throw new Error(`The file's ${table} are written in a way that cannot be edited safely. Paste the entry by hand.`);
}

function editJson({ text, data }: ClientFile, table: string, entries: JsonObject): string {
  const indentation = { insertSpaces: !/^\t/m.test(text), tabSize: /^ +/m.exec(text)?.[0].length ?? 2 };
  // The editor would lay out all of a minified line, which takes quadratic time.
  const formattingOptions = /^(?:[^,\n]*,){1000}/m.test(text) ? undefined : indentation;
  const set = (json: string, path: string[], value: unknown) =>
    applyEdits(json, modify(json, path, value, { formattingOptions }));
  const start = data[table] === null ? set(text, [table], {}) : text;
  // Additions go first: the editor leaves a trailing comma behind in a table that it has emptied.
  const ordered = Object.entries(entries).sort(([, a], [, b]) => Number(!a) - Number(!b));
  return ordered.reduce((json, [name, entry]) => set(json, [table, name], entry), start);
}

function editToml({ text, data }: ClientFile, table: string, entries: JsonObject): string {
  const before = Object.entries(data[table] ?? {});
  const kept = before.filter(([name]) => !Object.hasOwn(entries, name));
  const added = Object.entries(entries).filter(([, entry]) => entry);
  const newline = text.includes('\r\n') ? '\r\n' : '\n';
  const rest = kept.length < before.length ? patchToml(text, { ...data, [table]: Object.fromEntries(kept) }) : text;
  return (rest + `\n${stringifyToml({ [table]: Object.fromEntries(added) })}`.replaceAll('\n', newline)).trimStart();
}

/** These files may hold keys, so a new one is private. One that exists keeps its own mode. */
export function writeFile(path: string, text: string): void {
  mkdirSync(dirname(path), { recursive: true });
  writeAtomically.sync(path, text, existsSync(path) ? {} : { mode: 0o600 });
}

/** Writes a file, and returns where its earlier content is kept. */
export function replaceFile(path: string, text: string): string | undefined {
  const backup = existsSync(path) ? `${path}.${new Date().toISOString().replace(/\D/g, '')}.bak` : undefined;
  if (backup) copyFileSync(path, backup, constants.COPYFILE_EXCL);
  writeFile(path, text);
  return backup;
}
