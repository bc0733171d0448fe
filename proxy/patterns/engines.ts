/** Most configs need neither library, so each is a bundle of its own, loaded on first use. */
import { createRequire } from 'node:module';

const load = createRequire(import.meta.url);

const loadRe2 = () => (load('#dist/regex-library.cjs') as typeof import('./regex-library.ts')).RE2JS;

export const loadAjv = () => load('#dist/schema-library.cjs') as typeof import('./schema-library.ts');

type Regex = InstanceType<ReturnType<typeof loadRe2>>;

const compiled = new Map<string, Regex>();

/** Users' regexes run on RE2, whose time is linear in the text whatever the pattern. */
export function compileRegex(source: string): Regex {
  // Python's end of text is `\Z`.
  const regex = compiled.get(source) ?? loadRe2().compile(source.replace(/\\./g, (pair) => pair.replace('Z', 'z')));
  compiled.set(source, regex);
  return regex;
}
