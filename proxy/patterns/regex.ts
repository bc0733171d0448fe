/** Users' regexes run on RE2, whose time is linear in the text whatever the pattern. */
import { loadRe2 } from './engines.ts';

type Regex = InstanceType<ReturnType<typeof loadRe2>>;

const compiled = new Map<string, Regex>();

export function compileRegex(source: string): Regex {
  // Python's end of text is `\Z`.
  const regex = compiled.get(source) ?? loadRe2().compile(source.replace(/\\./g, (pair) => pair.replace('Z', 'z')));
  compiled.set(source, regex);
  return regex;
}
