import { isDeepStrictEqual } from 'node:util';
import type { Postcondition } from '../config/settings/policy.ts';
import { isObject, type JsonObject } from '../contract/rpc.ts';
import { rounded } from '../guard/strings.ts';
import { compileRegex } from '../patterns/engines.ts';

/** What postconditions read: `structuredContent`, else the first text block that is JSON, else the text. */
export function subjectOf({ structuredContent, content }: JsonObject): unknown {
  if (structuredContent !== undefined) return rounded(structuredContent);
  const blocks = Array.isArray(content) ? content.filter(isObject) : [];
  const texts = blocks.map(({ text }) => text).filter((text) => typeof text === 'string');
  for (const text of texts) {
    try {
      return JSON.parse(text);
    } catch {
      // Prose may stand before the data.
    }
  }
  return texts.join('\n');
}

export const keysOf = (path: string): string[] => path.replace(/^\$/, '').match(/[^.[\]"']+/g) ?? [];

function valueAt(subject: unknown, path: string): unknown {
  const step = (value: unknown, key: string) =>
    typeof value === 'object' && value !== null && Object.hasOwn(value, key) ? (value as JsonObject)[key] : undefined;
  return keysOf(path).reduce(step, subject);
}

/** What was expected and does not hold. The result itself is never quoted. */
export function unmet(condition: Postcondition, subject: unknown): string | undefined {
  const { path, exists, equals, not_equals, in: among, matches } = condition;
  const value = valueAt(subject, path);
  const is = (expected: unknown) => value === expected || isDeepStrictEqual(value, expected);
  const missing = value === undefined;
  if (exists === missing) return `${path} should ${exists ? '' : 'not '}exist`;
  if (equals !== undefined && !is(equals)) return `${path} should equal ${JSON.stringify(equals)}`;
  if (not_equals !== undefined && (missing || is(not_equals))) {
    return `${path} should exist and differ from ${JSON.stringify(not_equals)}`;
  }
  if (among && !among.some(is)) return `${path} should be one of ${JSON.stringify(among)}`;
  if (matches && (missing || !compileRegex(matches).test(typeof value === 'string' ? value : JSON.stringify(value)))) {
    return `${path} should match ${matches}`;
  }
  return undefined;
}
