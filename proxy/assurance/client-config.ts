/** The MCP servers in a client's own config: Claude Desktop, Claude Code, Cursor, VS Code or Codex. */
import { homedir } from 'node:os';
import { z } from 'zod';
import { type ConnectionSettings, connectionShape } from '../config/settings/connection.ts';
import { readClientFile } from '../connect/client-file.ts';
import { projectOf } from '../connect/clients.ts';
import { isObject, type JsonObject } from '../contract/rpc.ts';

/** Where each client keeps its table of servers. */
const TABLES = [['mcpServers'], ['mcp_servers'], ['servers'], ['mcp', 'servers']];

/** How to reach a server, or why its entry does not say. */
export type ServerEntry = { name: string; settings: ConnectionSettings } | { name: string; problem: string };

/** The file's enabled servers and the folder that they start in, or nothing if it is an Interlock config. */
export function readClientConfig(path: string): { servers: ServerEntry[]; folder: string } | undefined {
  if (!/\.(?:jsonc?|toml)$/i.test(path)) return undefined;
  const { data } = readClientFile(path);
  const folder = projectOf(path);
  const scopes = [[undefined, data] as const, ...Object.entries(isObject(data.projects) ? data.projects : {})];
  const entries = scopes.flatMap(([project, scope]) =>
    TABLES.map((keys) => keys.reduce<unknown>((at, key) => isObject(at) && at[key], scope))
      .filter(isObject)
      .flatMap((table) => Object.entries(table))
      .map(([name, entry]) => ({ name, project, entry: isObject(entry) ? entry : {} })),
  );
  if (entries.some(({ entry }) => entry.cmd ?? entry.builtin ?? entry.default_action)) return;
  const servers = entries
    .filter(({ entry }) => `${entry.disabled}` !== 'true' && `${entry.enabled}` !== 'false')
    .map(({ name, project, entry }) => serverOf(name, { cwd: project, ...entry }, project ?? folder));
  return { servers, folder };
}

function serverOf(name: string, entry: JsonObject, folder: string): ServerEntry {
  const url = entry.url ?? entry.serverUrl ?? entry.httpUrl;
  if (!entry.command && !url) return { name, problem: 'Its entry has neither "command" nor "url".' };
  const bearer = entry.bearer_token_env_var && { Authorization: `Bearer \${${entry.bearer_token_env_var}}` };
  // Codex names the variables that a server inherits.
  const inherited = [entry.env_vars ?? []].flat().map((name) => [name, process.env[`${name}`]]);
  const env = inherited.length ? Object.assign(Object.fromEntries(inherited), entry.env) : entry.env;
  const given = {
    ...(entry.command ? { command: entry.command, args: entry.args, env, cwd: entry.cwd } : { url }),
    headers: Object.assign({}, entry.headers, entry.http_headers, bearer),
    connect_timeout_seconds: entry.startup_timeout_sec,
  };
  let unknown: string | undefined;
  const variables = new Map([
    ['workspaceFolder', folder],
    ['userHome', homedir()],
  ]);
  const expand = (reference: string, variable: string, fallback?: string) => {
    const value = variables.get(variable) ?? process.env[variable] ?? fallback;
    if (value === undefined) unknown ??= reference;
    return value ?? '';
  };
  const expanded = JSON.parse(JSON.stringify(given), (_key, value) =>
    typeof value === 'string'
      ? value.replace(/\$\{(?:env:)?([^}]{0,128}?)(?::-([^}]{0,4096}))?\}/g, expand)
      : (value ?? undefined),
  );
  if (unknown) return { name, problem: `Its entry needs ${unknown}, which has no value here.` };
  const { data: settings, error } = z.object(connectionShape).safeParse(expanded);
  return settings ? { name, settings } : { name, problem: z.prettifyError(error) };
}
