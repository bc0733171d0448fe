/** What `${VAR}` in a config stands for. */

import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { referencesIn } from '../../common/variables.ts';
import { isObject } from '../contract/rpc.ts';
import { userFolders } from './locate.ts';
import type { Settings } from './schema.ts';
import { tokenVariables } from './settings/approval.ts';
import { readUserJson } from './text.ts';

const MAX_MEGABYTES = 1;

/** Values that may be secrets, and so belong neither in a config nor to one client. */
export const variablesFile = (): string => join(userFolders().config, 'variables.json');

export function savedVariables(): Record<string, string> {
  const path = variablesFile();
  const saved = existsSync(path) ? readUserJson(path, MAX_MEGABYTES) : {};
  if (isObject(saved) && Object.values(saved).every((value) => typeof value === 'string')) return saved as never;
  throw new Error(`${path}: give an object of "NAME": "value" pairs.`);
}

type Table = Record<string, string> | undefined;

const askedBy = (tables: Table[]) => tables.flatMap((table) => Object.values(table ?? {})).flatMap(referencesIn);

/** `env`, with the saved values that these tables ask for and that it lacks. */
export function withSaved(env: NodeJS.ProcessEnv, tables: Table[]): NodeJS.ProcessEnv {
  const missing = askedBy(tables).filter((name) => env[name] === undefined);
  const saved = missing.length ? Object.entries(savedVariables()).filter(([name]) => missing.includes(name)) : [];
  return { ...env, ...Object.fromEntries(saved) };
}

/** What a server's variables come from: its client's environment, less the bot's token, and the saved values. */
export function serverEnvironment({ servers, approval }: Settings, server: string, client: NodeJS.ProcessEnv) {
  const tables = [servers[server]?.env, servers[server]?.headers];
  const env = withSaved(client, tables);
  for (const name of tokenVariables(approval)) if (!askedBy(tables).includes(name)) delete env[name];
  return env;
}
