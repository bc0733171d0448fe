/** What `${VAR}` in a config stands for. */

import { existsSync, mkdirSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { CLIENT_FOLDER, filledIn, referencesIn, valueIn } from '../../common/variables.ts';
import { isObject } from '../contract/rpc.ts';
import { Locked, lock } from '../store/lock.ts';
import { userFolders } from './locate.ts';
import type { Settings } from './schema.ts';
import { tokenVariables } from './settings/approval.ts';
import type { ConnectionSettings } from './settings/connection.ts';
import { readUserJson, replaceFile } from './text-files.ts';

const MAX_MEGABYTES = 1;

/** Values that may be secrets, and so belong neither in a config nor to one client. */
export const variablesFile = (): string => join(userFolders().config, 'variables.json');

export function savedVariables(): Record<string, string> {
  const path = variablesFile();
  const saved = existsSync(path) ? readUserJson(path, MAX_MEGABYTES) : {};
  if (isObject(saved) && Object.values(saved).every((value) => typeof value === 'string')) return saved as never;
  throw new Error(`${path}: give an object of "NAME": "value" pairs.`);
}

/** Each try waits a tenth of a second, and a holder needs only the time to write the file. */
function patientLock(path: string, tries = 20): () => void {
  try {
    return lock(path);
  } catch (error) {
    if (error instanceof Locked && tries > 1) return patientLock(path, tries - 1);
    throw error;
  }
}

/** Sets saved values, or removes those that are undefined. Only the user can read the file. */
export function saveVariables(changes: Record<string, string | undefined>): void {
  const path = variablesFile();
  mkdirSync(userFolders().config, { recursive: true, mode: 0o700 });
  const release = patientLock(join(userFolders().config, 'variables.lock'));
  try {
    const text = `${JSON.stringify({ ...savedVariables(), ...changes }, null, 2)}\n`;
    if (Buffer.byteLength(text) > MAX_MEGABYTES * 2 ** 20) throw new Error(`${path} may hold ${MAX_MEGABYTES} MB.`);
    replaceFile(existsSync(path) ? realpathSync(path) : path, text);
  } finally {
    release();
  }
}

type Table = Record<string, string> | undefined;

/**
 * The variables in an entry's command, folder and address. Only `INTERLOCK_*` counts there: any other `${VAR}`, and one
 * that the entry's `env` sets, is the program's own to read, as a shell's is.
 */
function inlineVariables({ cmd, command, args, cwd, url, env }: Partial<ConnectionSettings>): Record<string, string> {
  const names = [cmd, command, args, cwd, url].flat().flatMap((text) => referencesIn(text ?? ''));
  const ours = names.filter((name) => name.startsWith('INTERLOCK_') && !Object.hasOwn(env ?? {}, name));
  return Object.fromEntries(ours.map((name) => [name, `\${${name}}`]));
}

/** Fills in the words of an entry's command, its folder or its address. */
export function fillerFor(settings: ConnectionSettings, env: NodeJS.ProcessEnv): (text: string) => string {
  const names = inlineVariables(settings);
  const lookUp = (name: string) => {
    if (!Object.hasOwn(names, name)) return `\${${name}}`;
    return name === CLIENT_FOLDER ? (env[name] ?? process.cwd()) : valueIn(env, name);
  };
  return (text) => filledIn(text, lookUp);
}

/** Every table of an entry's values that may refer to variables. */
export function tablesOf(settings: Partial<ConnectionSettings> = {}): Table[] {
  const { port: _port, ...oauth } = settings.oauth ?? {};
  return [settings.env, settings.headers, oauth, inlineVariables(settings)];
}

const askedBy = (tables: Table[]) => tables.flatMap((table) => Object.values(table ?? {})).flatMap(referencesIn);

/** `env`, with the saved values that these tables ask for and that it lacks. */
export function withSaved(env: NodeJS.ProcessEnv, tables: Table[]): NodeJS.ProcessEnv {
  const missing = askedBy(tables).filter((name) => env[name] === undefined);
  const saved = missing.length ? Object.entries(savedVariables()).filter(([name]) => missing.includes(name)) : [];
  return { ...env, ...Object.fromEntries(saved) };
}

/** What a server's variables come from: its client's environment, less the bot's token, and the saved values. */
export function serverEnvironment({ servers, approval }: Settings, server: string, client: NodeJS.ProcessEnv) {
  const tables = tablesOf(servers[server]);
  const env = withSaved(client, tables);
  for (const name of tokenVariables(approval)) if (!askedBy(tables).includes(name)) delete env[name];
  return env;
}
