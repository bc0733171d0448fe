/** Puts the validator's complaints in words for the person who wrote the file. */
import type { core } from 'zod';
import { type Problem, suggestion, wordOf } from './tidy.ts';

const KINDS: Record<string, string> = {
  string: 'text',
  number: 'a number, such as 0.25',
  int: 'a whole number',
  boolean: 'true or false',
  array: 'a list, such as [a, b]',
  tuple: 'a list',
  object: 'a section of "key: value" lines',
  record: 'a section of "name: value" lines',
};

export function problemsOf(issue: core.$ZodIssue, above: PropertyKey[] = []): Problem[] {
  const path = [...above, ...issue.path];
  const one = (message: string) => [{ path, message }];
  switch (issue.code) {
    case 'invalid_union': {
      const isOtherShape = ({ code, path, input }: core.$ZodIssue) =>
        path.length === 0 && (code === 'invalid_type' || (code === 'invalid_value' && typeof input === 'object'));
      const meant = issue.errors.find((option) => !option.some(isOtherShape)) ?? issue.errors[0];
      return meant?.flatMap((inner) => problemsOf(inner, path)) ?? one(issue.message);
    }
    case 'invalid_key':
      return issue.issues.flatMap((inner) => problemsOf(inner, path));
    case 'invalid_type': {
      if (issue.expected === 'never') return one(issue.message);
      const kind = KINDS[issue.expected] ?? issue.expected;
      return one(issue.input === undefined ? `is missing. Give ${kind}` : `must be ${kind}`);
    }
    case 'invalid_value':
      if (issue.values.length === 1) return one(issue.message);
      return one(`is not a known value. ${suggestion(wordOf(issue.input), issue.values.map(String))}`);
    default:
      return one(issue.message);
  }
}
