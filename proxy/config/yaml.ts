/** A config's YAML: its data, and the line of each key. */
import { type Document, isAlias, isMap, isNode, isScalar, isSeq, Lexer, LineCounter, parseDocument, visit } from 'yaml';
import { messageOf } from '../contract/rpc.ts';
import { mapStrings, TooDeep } from '../guard/strings.ts';

/** The parser needs several hundred bytes for each. */
const MAX_TOKENS = 250_000;
const MAX_ALIASES = 10_000;

const SYNTAX_ADVICE: Record<string, string> = {
  BAD_ALIAS: 'Put a glob that begins with * in quotes',
  BAD_DQ_ESCAPE: 'Put a regex or a Windows path in single quotes',
  TAB_AS_INDENT: 'Indent with spaces',
  MULTIPLE_DOCS: 'Remove the "---" line',
};

/** YAML ends a line at a lone CR too. The parser does not, and would let one comment swallow the policy. */
export const withLineFeeds = (text: string): string => text.replace(/\r(?!\n)/g, '\n');

function hasTooManyTokens(text: string): boolean {
  if (text.length <= MAX_TOKENS) return false;
  let count = 0;
  for (const token of new Lexer().lex(text)) if (/^[^\0- ]|\n/.test(token) && ++count > MAX_TOKENS) return true;
  return false;
}

/** The parser's own check compares each key with every other. */
function repeatedKeyIn(document: Document): number | undefined {
  let offset: number | undefined;
  visit(document, {
    Map(_key, { items }) {
      const seen = new Set<string>();
      for (const { key } of items) {
        if (!isScalar(key) || typeof key.value === 'symbol') continue;
        if (seen.has(`${key.value}`)) offset ??= key.range?.[0];
        seen.add(`${key.value}`);
      }
    },
  });
  return offset;
}

export function parseYaml(text: string, refuse: (message: string, line?: number) => Error) {
  if (hasTooManyTokens(text)) throw refuse(`the file may have at most ${MAX_TOKENS} keys, values, signs and line ends`);
  const lineCounter = new LineCounter();
  const options = { lineCounter, prettyErrors: false, merge: true, uniqueKeys: false, logLevel: 'error' } as const;
  const document = parseDocument(withLineFeeds(text), options);
  const lineAt = (offset: number) => lineCounter.linePos(offset).line;

  const [syntax] = document.errors;
  if (syntax) {
    const line = lineAt(syntax.pos[0]);
    if (syntax.code === 'RESOURCE_EXHAUSTION') throw refuse(new TooDeep().message, line);
    const isBareGlob = /^ *\*\S*:/.test(text.slice(lineCounter.lineStarts[line - 1]));
    const advice =
      SYNTAX_ADVICE[isBareGlob ? 'BAD_ALIAS' : syntax.code] ?? 'Check the indentation, brackets and quotes here';
    throw refuse(`${syntax.message}. ${advice}`, line);
  }
  let data: unknown;
  try {
    // The walk refuses what is nested too deeply, such as an alias inside its own anchor.
    data = mapStrings(document.toJS({ maxAliasCount: MAX_ALIASES }) ?? {}, { text: (same) => same });
  } catch (error) {
    const alias = /Unresolved alias.*: (.*)/.exec(messageOf(error))?.[1];
    if (!alias) throw refuse(messageOf(error instanceof RangeError ? new TooDeep() : error));
    throw refuse(`*${alias} is read as an alias. ${SYNTAX_ADVICE.BAD_ALIAS}`, lineAt(text.indexOf(`*${alias}`)));
  }
  const repeated = repeatedKeyIn(document);
  if (repeated !== undefined) throw refuse('this key is given twice. Merge the two entries', lineAt(repeated));

  function lineOf(keys: PropertyKey[]): number | undefined {
    const offset = offsetOf(document, keys);
    return offset === undefined ? undefined : lineAt(offset);
  }
  return { data, lineOf };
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
