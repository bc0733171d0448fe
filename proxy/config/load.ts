import { hash } from 'node:crypto';
import { type Document, isAlias, isMap, isNode, isScalar, isSeq, LineCounter, parseDocument } from 'yaml';
import type { ZodType } from 'zod';
import { messageOf } from '../contract/rpc.ts';
import { mapStrings } from '../guard/strings.ts';
import { problemsOf } from './problems.ts';
import { configSchema, type Settings } from './schema.ts';
import { readUserText } from './text.ts';
import { type Problem, tidy } from './tidy.ts';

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
const MAX_ALIASES = 10_000;

const SYNTAX_ADVICE: Record<string, string> = {
  BAD_ALIAS: 'Put a glob that begins with * in quotes',
  BAD_DQ_ESCAPE: 'Put a regex or a Windows path in single quotes',
  TAB_AS_INDENT: 'Indent with spaces',
  DUPLICATE_KEY: 'Merge the two entries',
  MULTIPLE_DOCS: 'Remove the "---" line',
};

export const readConfigText = (path: string): string =>
  readUserText(path, MAX_MEGABYTES, (message) => new ConfigError(path, [{ line: 1, key: '', message }]));

export const loadConfig = (path: string, cell: ZodType): Config => parseConfig(path, readConfigText(path), cell);

export function parseConfig(path: string, text: string, cell: ZodType): Config {
  const lineCounter = new LineCounter();
  // YAML ends a line at a lone CR too. The parser does not, and would let one comment swallow the policy.
  const document = parseDocument(text.replace(/\r(?!\n)/g, '\n'), {
    lineCounter,
    prettyErrors: false,
    merge: true,
    logLevel: 'error',
  });
  const lineAt = (offset: number) => lineCounter.linePos(offset).line;
  const lineOf = (keys: PropertyKey[]) => {
    const offset = offsetOf(document, keys);
    return offset === undefined ? undefined : lineAt(offset);
  };

  const [syntax] = document.errors;
  if (syntax) {
    const line = lineAt(syntax.pos[0]);
    const isBareGlob = /^ *\*\S*:/.test(text.slice(lineCounter.lineStarts[line - 1]));
    const advice =
      SYNTAX_ADVICE[isBareGlob ? 'BAD_ALIAS' : syntax.code] ?? 'Check the indentation, brackets and quotes here';
    throw new ConfigError(path, [{ line, key: '', message: `${syntax.message}. ${advice}` }]);
  }
  let given: unknown;
  try {
    // The walk refuses what is nested too deeply, such as an alias inside its own anchor.
    given = mapStrings(document.toJS({ maxAliasCount: MAX_ALIASES }) ?? {}, { text: (same) => same });
  } catch (error) {
    const alias = /Unresolved alias.*: (.*)/.exec(messageOf(error))?.[1];
    const line = alias ? lineAt(text.indexOf(`*${alias}`)) : 1;
    const message = alias ? `*${alias} is read as an alias. ${SYNTAX_ADVICE.BAD_ALIAS}` : messageOf(error);
    throw new ConfigError(path, [{ line, key: '', message }]);
  }

  const schema = configSchema(cell);
  const problems: Problem[] = [];
  const parsed = schema.safeParse(tidy(schema, given, problems), { reportInput: true });
  if (parsed.success && problems.length === 0) {
    return { path, text, digest: hash('sha256', text), settings: parsed.data, lineOf };
  }
  const located = [...problems, ...(parsed.error?.issues.flatMap((issue) => problemsOf(issue)) ?? [])].map(
    ({ path: keys, message }) => ({ line: lineOf(keys) ?? 1, key: keys.join('.'), message }),
  );
  const firstForEachKey = new Map(located.toReversed().map((problem) => [problem.key, problem]));
  throw new ConfigError(
    path,
    [...firstForEachKey.values()].reverse().sort((a, b) => a.line - b.line),
  );
}

function offsetOf(document: Document, keys: PropertyKey[]): number | undefined {
  let node: unknown = document.contents;
  let offset: number | undefined;
  for (const key of keys.map(String)) {
    if (isAlias(node)) node = node.resolve(document);
    const pairs = isMap(node) ? node.items : [];
    const nameOf = (pair: (typeof pairs)[number]) => String(isScalar(pair.key) ? pair.key.value : '');
    const pair =
      pairs.find((one) => nameOf(one) === key) ?? pairs.find((one) => nameOf(one).toLowerCase() === key.toLowerCase());
    node = isSeq(node) ? node.items[Number(key)] : pair?.value;
    const start = pair?.key ?? node;
    if (!isNode(start)) break;
    offset = start.range?.[0];
  }
  return offset;
}
