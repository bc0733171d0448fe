import { dirname } from 'node:path';
import { type Config, ConfigError, loadConfig } from '../../proxy/config/load.ts';
import { locateConfig } from '../../proxy/config/locate.ts';
import { jsonSchema } from '../../proxy/config/schema.ts';
import { suggestion } from '../../proxy/config/tidy.ts';
import { alternativesOf, fits } from '../../proxy/policy/globs.ts';
import { scrubber } from '../../proxy/policy/scrubber.ts';
import { cellProvider } from '../../servers/cell/provider.ts';
import type { CellSettings } from '../../servers/cell/settings.ts';
import type { GlobalOptions } from '../operator.ts';
import { ExitCode, say, sayJson, warn } from '../output.ts';
import type { CallOptions } from './check-call.ts';

interface Options extends GlobalOptions, CallOptions {
  call?: string;
  cell?: boolean;
  schema?: boolean;
}

export async function check(options: Options): Promise<void> {
  const { call, json } = options;
  if (options.schema) return sayJson(jsonSchema(cellProvider.settings));
  if (!call && (options.args || options.tainted)) throw new Error('Name the tool with --call.');
  if (call && options.cell) throw new Error('Give --call or --cell, not both.');
  let config: Config;
  try {
    config = loadConfig(locateConfig(options.config), cellProvider.settings);
  } catch (error) {
    if (!(error instanceof ConfigError)) throw error;
    process.exitCode = ExitCode.found;
    return json ? sayJson({ valid: false, path: error.path, problems: error.problems }) : warn(error.message);
  }
  if (Object.keys(config.settings.servers).length === 0)
    warn(`${config.path} names no server, so clients see no tools.`);
  warnOfFlow(config);
  if (call) return (await import('./check-call.ts')).explain(config, call, options);
  if (options.cell) return checkCell(config, json);
  return json ? sayJson({ valid: true, path: config.path, problems: [] }) : say(`${config.path} is valid.`);
}

/** A pattern with a misspelt server guards nothing, and nothing else would show it. */
function warnOfFlow({ path, settings, lineOf }: Config): void {
  const servers = Object.keys(settings.servers);
  for (const key of ['sources', 'sinks'] as const)
    for (const [index, pattern] of (settings.flow?.[key] ?? []).entries()) {
      const [stray] = alternativesOf(pattern).flatMap((glob) => {
        const prefixes = [...glob.matchAll(/(?=__)/g)].map((found) => glob.slice(0, found.index));
        const names = (server: string) => prefixes.some((prefix) => fits(prefix, server));
        // A bare name may be any server's.
        return prefixes[0] && !servers.some(names) ? { glob, server: prefixes[0] } : [];
      });
      if (!stray) continue;
      const place = `${path}:${lineOf(['flow', key, index])}`;
      warn(`${place}: flow.${key}: "${stray.glob}" names no configured server. ${suggestion(stray.server, servers)}`);
    }
}

async function checkCell({ path, settings }: Config, json?: boolean): Promise<void> {
  const { survey } = await import('../../servers/drivers/survey.ts');
  const conceal = scrubber(settings, ({ family }) => family === 'secret');
  const { facts, problems } = conceal(await survey(settings.cell as CellSettings, dirname(path)));
  if (problems.length) process.exitCode = ExitCode.found;
  if (json) return sayJson({ ready: !problems.length, facts, problems });
  for (const [name, fact] of Object.entries(facts)) say(`${name.padEnd(12)}${fact}`);
  for (const problem of problems) say(`${'PROBLEM'.padEnd(12)}${problem}`);
  if (!problems.length) say('No problem was found. Nothing was moved, so the stop has not been tried.');
}
