/** What `${VAR}` in a config stands for. */
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { tokenVariables } from '../approval/settings.ts';
import { isObject } from '../contract/rpc.ts';
import { userFolders } from './locate.ts';
import type { Settings } from './schema.ts';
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

/** The variables that a value refers to. */
export const referencesIn = (text: string): string[] => text.match(/(?<=\$\{)\w+(?=\})/g) ?? [];

/** The environment for a server: its client's, less the bot's token, and the saved values that its entry asks for. */
export function serverEnvironment({ servers, approval }: Settings, server: string, client: NodeJS.ProcessEnv) {
  const { env, headers } = servers[server] ?? {};
  const asked = [env, headers].flatMap((table) => Object.values(table ?? {})).flatMap(referencesIn);
  const missing = asked.filter((name) => client[name] === undefined);
  const saved = missing.length ? Object.entries(savedVariables()).filter(([name]) => missing.includes(name)) : [];
  const withheld = tokenVariables(approval).filter((name) => !asked.includes(name));
  const inherited = Object.entries(client).filter(([name]) => !withheld.includes(name));
  return Object.fromEntries([...inherited, ...saved]) as NodeJS.ProcessEnv;
}
