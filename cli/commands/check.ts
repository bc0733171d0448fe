import { dirname } from 'node:path';
import { type Config, ConfigError, loadConfig } from '../../proxy/config/load.ts';
import { locateConfig } from '../../proxy/config/locate.ts';
import { jsonSchema } from '../../proxy/config/schema.ts';
import { scrubber } from '../../proxy/policy/scrubber.ts';
import type { CellSettings } from '../../servers/contract/settings/cell.ts';
import { cellProvider } from '../../servers/provider.ts';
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
    return reject(error, json);
  }
  const { path } = config;
  if (Object.keys(config.settings.servers).length === 0) warn(`${path} names no server, so clients see no tools.`);
  if (call) return (await import('./check-call.ts')).explain(config, call, options);
  const { digest, problems, warnings } = await (await import('./check-config.ts')).examine(config, {
    loadCell: !options.cell,
  });
  if (warnings.length) warn(new ConfigError(path, warnings).message);
  if (problems.length) return reject(new ConfigError(path, problems), json);
  if (options.cell) return checkCell(config, json);
  if (json) return sayJson({ valid: true, path, digest, problems, warnings });
  say(`${path} is valid.`);
  say(`digest ${digest}`);
}

function reject({ path, problems, message }: ConfigError, json?: boolean): void {
  process.exitCode = ExitCode.found;
  if (json) sayJson({ valid: false, path, problems });
  else warn(message);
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
