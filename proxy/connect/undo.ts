/** The record of what `connect` changed, and its reversal. */
import { hash } from 'node:crypto';
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { isScalar } from 'yaml';
import { z } from 'zod';
import { referencesIn } from '../../common/variables.ts';
import { readConfigText } from '../config/load.ts';
import { statePaths } from '../config/locate.ts';
import { loginFor, saveLogin } from '../config/logins.ts';
import { readUserJson, replaceFile as writePrivately } from '../config/text-files.ts';
import { fillerFor, savedVariables, saveVariables } from '../config/variables.ts';
import { stableJson } from '../contract/canonical.ts';
import type { Undone } from '../contract/connect.ts';
import { mapStrings } from '../guard/strings.ts';
import { type ClientFile, parseClientFile } from './client-file.ts';
import { backupsOf, type EntryEdit, replaceFile, valueAt, withEntries } from './edit.ts';
import { freeName, settingsOf, withServers } from './import.ts';

const VERSION = 1;
const MAX_MEGABYTES = 16;
/** A shorter value may be part of any word. */
const SHORTEST_KEY = 8;

/** The digests of a file's text. While it still has `after`, its backup restores it to the letter. */
const rewrite = z.object({ before: z.string(), after: z.string(), backup: z.string().optional() });
const step = z.object({
  file: z.string(),
  client: rewrite,
  config: rewrite.optional(),
  /** Interlock's own entry, as it was. */
  own: z.object({ path: z.array(z.string()), entry: z.unknown().optional() }),
  moved: z.array(
    z.object({
      path: z.array(z.string()),
      entry: z.unknown(),
      server: z.string(),
      /** As it was written into the config. */
      settings: z.unknown(),
      saved: z.record(z.string(), z.string()),
    }),
  ),
});
export type UndoStep = z.output<typeof step>;

/** It holds secrets, and so lies in the state folder, which is private and which no call may name. */
const recordFile = (configPath: string) => join(statePaths(configPath).dir, 'connections.json');

export function readSteps(configPath: string): UndoStep[] {
  const path = recordFile(configPath);
  if (!existsSync(path)) return [];
  const stored = Object(readUserJson(path, MAX_MEGABYTES));
  if (stored.version > VERSION) throw new Error(`${path} was written by a newer Interlock. Upgrade to open it.`);
  const { data } = z.array(step).safeParse(stored.steps);
  if (!data) throw new Error(`${path} is damaged. Delete it, and undo by hand from ${backupsOf(configPath)}.`);
  return data;
}

export function writeSteps(configPath: string, steps: UndoStep[]): void {
  if (steps.length) writePrivately(recordFile(configPath), JSON.stringify({ version: VERSION, steps }));
  else rmSync(recordFile(configPath), { force: true });
}

export const digestOf = (text: string): string => hash('sha256', text);

/** The text from before a step, unless the file has been edited since or its backup is gone. */
function textBefore(now: string, { before, after, backup }: z.output<typeof rewrite>): string | undefined {
  const kept = backup && existsSync(backup) ? new TextDecoder().decode(readFileSync(backup)) : '';
  return digestOf(now) === after && digestOf(kept) === before ? kept : undefined;
}

const isSame = (a: unknown, b: unknown) => stableJson([a]) === stableJson([b]);

/** Whether an entry starts this config, though perhaps with another Node or another Interlock. */
export const startsConfig = (entry: unknown, configPath: string): boolean =>
  [Object(entry).args].flat().includes(configPath);

/** The config that an entry starts instead of this one, if any. */
export function otherConfigOf(entry: unknown, configPath: string): string | undefined {
  const args = [Object(entry).args].flat();
  const other = args.includes('--config') ? args[args.indexOf('--config') + 1] : undefined;
  return typeof other === 'string' && other !== configPath ? other : undefined;
}

function restoreClient(
  configPath: string,
  file: ClientFile,
  { client, own, moved }: UndoStep,
  outcome: Undone,
): ClientFile {
  const variables = savedVariables();
  // A key that has been replaced in the saved variables goes back as it is now.
  const replaced = moved
    .flatMap(({ saved }) => Object.entries(saved).map(([name, old]) => ({ name, old, now: variables[name] ?? old })))
    .filter(({ old, now }) => now !== old);
  const changes = moved.flatMap(({ path, entry: original, saved }): EntryEdit[] => {
    const renew = (given: string) =>
      replaced
        .filter(({ name, old }) => name in saved && (old === given || old.length >= SHORTEST_KEY))
        .reduce((so, { old, now }) => so.replaceAll(old, () => now), given);
    const entry = mapStrings(original, { text: renew });
    const [table, name] = [path.slice(0, -1), `${path.at(-1)}`];
    const isBack = isSame(valueAt(file.data, path), entry);
    const free = isBack ? name : freeName(name, Object.keys(valueAt(file.data, table) ?? {}));
    if (free !== name) outcome.notes.push(`The client has a new "${name}", so the earlier one is back as "${free}".`);
    outcome.restored.push(free);
    return [{ path: [...table, free], entry }];
  });
  // The user may have pointed the entry at another config since.
  if (startsConfig(valueAt(file.data, own.path), configPath)) changes.push(own);
  const exact = replaced.length ? undefined : textBefore(file.text, client);
  return parseClientFile(outcome.file, exact ?? withEntries(file, changes), file.format);
}

function restoreConfig(path: string, text: string, { config, moved }: UndoStep, outcome: Undone): string {
  if (!config) return text;
  const now = settingsOf(path, text).servers;
  const untouched = moved.filter(({ server, settings }) => {
    const written = settingsOf(path, JSON.stringify({ servers: { [server]: settings } })).servers[server];
    if (isSame(now[server], written)) return true;
    if (now[server])
      outcome.notes.push(`You have edited "${server}" in the config, so it stays there too, with its saved values.`);
    return false;
  });
  if (untouched.length === 0) return text;
  return (
    textBefore(text, config) ??
    withServers(text, (servers) => {
      const isGone = ({ key }: { key: unknown }) =>
        isScalar(key) && untouched.some(({ server }) => server === `${key.value}`);
      servers.items = servers.items.filter((item) => !isGone(item));
    })
  );
}

/** The addresses of a config's remote servers, as far as they are known here. */
function addressesIn(path: string, text: string): string[] {
  return Object.values(settingsOf(path, text).servers).flatMap((server) => {
    try {
      return server.url ? fillerFor(server, { ...savedVariables(), ...process.env })(server.url) : [];
    } catch {
      return [];
    }
  });
}

/** Reverses every step on one client's file, newest first. `ownPath` leads to Interlock's entry. */
export function undoSteps(configPath: string, path: string, file: ClientFile, ownPath: string[]) {
  const all = readSteps(configPath);
  const steps = all.filter((one) => one.file === path).reverse();
  const isConnected = ({ data }: ClientFile) => startsConfig(valueAt(data, ownPath), configPath);
  if (steps.length === 0 && !isConnected(file)) throw new Error(`${path} does not start this config.`);
  const outcome: Undone = { file: path, restored: [], configChanged: false, notes: [] };
  const configText = readConfigText(configPath);
  let [client, config] = [file, configText];
  for (const one of steps) {
    client = restoreClient(configPath, client, one, outcome);
    config = restoreConfig(configPath, config, one, outcome);
  }
  if (isConnected(client))
    outcome.notes.push('Interlock has no record of the first set-up. Any server that it moved stays in the config.');
  const other = otherConfigOf(valueAt(client.data, ownPath), configPath);
  if (other) outcome.notes.push(`It now starts Interlock with ${other}.`);
  const text = isConnected(client) ? withEntries(client, [{ path: ownPath }]) : client.text;
  const kept = addressesIn(configPath, config);
  const loggedIn = addressesIn(configPath, configText).filter((url) => !kept.includes(url) && loginFor(url));

  const backups = backupsOf(configPath);
  // The client's file first: if a write fails, a server is in both files rather than in neither.
  if (text === '' && !steps.at(-1)?.client.backup) rmSync(path, { force: true });
  else if (text !== file.text) outcome.backup = replaceFile(path, text, backups);
  outcome.configChanged = config !== configText;
  if (outcome.configChanged) replaceFile(configPath, config, backups);
  const saved = steps.flatMap(({ moved }) => moved.flatMap((one) => Object.keys(one.saved)));
  const unused = saved.filter((name) => !referencesIn(config).includes(name));
  if (unused.length) saveVariables(Object.fromEntries(unused.map((name) => [name, undefined])));
  for (const url of loggedIn) saveLogin(url, undefined);
  for (const backup of steps.flatMap((one) => [one.client.backup, one.config?.backup]))
    if (backup && dirname(backup) === backups) rmSync(backup, { force: true });
  writeSteps(
    configPath,
    all.filter((one) => one.file !== path),
  );
  return outcome;
}
