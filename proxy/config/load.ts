import { hash } from 'node:crypto';
import type { ZodType } from 'zod';
import { problemsOf } from './problems.ts';
import { configSchema, type Settings } from './schema.ts';
import { readUserText } from './text-files.ts';
import { type Problem, tidy } from './tidy.ts';
import { parseYaml } from './yaml.ts';

export interface Config {
  path: string;
  text: string;
  digest: string;
  settings: Settings;
  /** The line of a key, or of the nearest key above it that the file has. */
  lineOf(keys: PropertyKey[]): number | undefined;
}

export interface ConfigProblem {
  line: number;
  key: string;
  message: string;
}

export class ConfigError extends Error {
  constructor(
    readonly path: string,
    readonly problems: ConfigProblem[],
  ) {
    super(problems.map(({ line, key, message }) => `${path}:${line}: ${key && `${key}: `}${message}`).join('\n'));
  }
}

const MAX_MEGABYTES = 4;
const MAX_PROBLEMS = 100;

const refusing =
  (path: string) =>
  (message: string, line = 1) =>
    new ConfigError(path, [{ line, key: '', message }]);

export const readConfigText = (path: string): string => readUserText(path, MAX_MEGABYTES, refusing(path));

export const loadConfig = (path: string, cell: ZodType): Config => parseConfig(path, readConfigText(path), cell);

export function parseConfig(path: string, text: string, cell: ZodType): Config {
  const { data, lineOf } = parseYaml(text, refusing(path));
  const schema = configSchema(cell);
  const problems: Problem[] = [];
  const parsed = schema.safeParse(tidy(schema, data, problems), { reportInput: true, jitless: true });
  if (parsed.success && problems.length === 0) {
    return { path, text, digest: hash('sha256', text), settings: parsed.data, lineOf };
  }
  const located = [...problems, ...(parsed.error?.issues.flatMap((issue) => problemsOf(issue)) ?? [])]
    .slice(0, MAX_PROBLEMS)
    .map(({ path: keys, message }) => ({ line: lineOf(keys) ?? 1, key: keys.join('.'), message }));
  const firstForEachKey = located.filter(({ key }, at) => located.findIndex((one) => one.key === key) === at);
  throw new ConfigError(
    path,
    firstForEachKey.sort((a, b) => a.line - b.line),
  );
}
