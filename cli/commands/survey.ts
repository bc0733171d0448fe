/** The servers that a command was pointed at, and what they offer. */
import { basename } from 'node:path';
import { readClientConfig, type ServerEntry } from '../../proxy/assurance/client-config.ts';
import { listConfigured, listServers, type Offering } from '../../proxy/assurance/inventory.ts';
import { loadConfig } from '../../proxy/config/load.ts';
import { locateConfig } from '../../proxy/config/locate.ts';
import { configSchema, type Settings } from '../../proxy/config/schema.ts';
import { Checks } from '../../proxy/policy/checks.ts';
import { scrubber } from '../../proxy/policy/scrubber.ts';
import { cellProvider } from '../../servers/provider.ts';
import type { GlobalOptions } from '../operator.ts';
import { checkOutputs, type PublishOptions } from './publish.ts';

export interface SurveyOptions extends GlobalOptions {
  command?: string;
  arg?: string[];
  url?: string;
  header?: string[];
  timeout?: number;
}

export interface ServerSurvey {
  offerings: Offering[];
  path?: string;
  checks?: Checks;
  /** Takes secrets out of what is to be printed. */
  conceal: Checks['conceal'];
}

export const checksOf = (path: string): Checks =>
  new Checks(loadConfig(path, cellProvider.settings), { roles: cellProvider.roles, ownPaths: [] });

/** Refuses, before any server starts, an output that would replace the config. */
export async function survey(options: SurveyOptions & PublishOptions): Promise<ServerSurvey> {
  const { command, url, config, arg, header } = options;
  if ([command, url, config].filter((given) => given !== undefined).length > 1)
    throw new Error('Give only one of --command, --url and --config.');
  if ((arg && !command) || (header && !url)) throw new Error('--arg goes with --command, and --header with --url.');
  const path = (command ?? url) === undefined ? locateConfig(config) : undefined;
  checkOutputs(options, path);
  if (!path) return surveyOf([namedServer(options)], '.');
  const client = readClientConfig(path);
  const checks = client ? undefined : checksOf(path);
  const found = checks
    ? { offerings: await listConfigured(checks, cellProvider), checks, conceal: checks.conceal }
    : await surveyOf(client?.servers ?? [], client?.folder ?? '.');
  if (found.offerings.length === 0) throw new Error(`${path} names no MCP server.`);
  return { ...found, path };
}

async function surveyOf(servers: ServerEntry[], folder: string): Promise<ServerSurvey> {
  const reachable = servers.flatMap((server) => ('settings' in server ? [server.settings] : []));
  const settings = { servers: Object.fromEntries(reachable.entries()) } as Partial<Settings>;
  return {
    offerings: await listServers(servers, folder),
    conceal: scrubber(settings, ({ family }) => family === 'secret'),
  };
}

function namedServer({ command, arg: args, url, header = [], timeout }: SurveyOptions): ServerEntry {
  const headers = header.map((line) => {
    const [, name, value] = /^([\w-]+):\s*(.*)$/.exec(line) ?? [];
    if (!name) throw new Error('Give a header as "Name: value".');
    return [name, value];
  });
  const server = { command, args, url, headers: Object.fromEntries(headers), connect_timeout_seconds: timeout };
  const settings = configSchema(cellProvider.settings).safeParse({ servers: { server } }).data?.servers.server;
  if (!settings) throw new Error('Give --command a program, or --url an http or https address.');
  return { name: url ? new URL(url).host : basename([settings.command].flat()[0] ?? ''), settings };
}
