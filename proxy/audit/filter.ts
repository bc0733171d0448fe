import type { AuditRecord } from '../contract/records.ts';
import { fits, problemWith } from '../policy/globs.ts';
import { recordOn, wordsOf } from './rows.ts';

const EXACT = ['client', 'server', 'phase', 'decision', 'outcome'] as const;

export interface Filters extends Partial<Record<(typeof EXACT)[number] | 'tool' | 'call' | 'search', string>> {
  since?: number;
  until?: number;
}

/** How a line could hold a letter without showing it. */
const DISGUISE = /\\u|[^ -~]/;

/** Whether the record on a line passes. Most lines that do not are turned away unparsed. */
export function lineFilter(filters: Filters): (line: string) => boolean {
  const tests = testsFor(filters);
  if (tests.length === 0) return () => true;
  const quoted = [...EXACT.map((field) => filters[field]), filters.call, filters.search].join(' ');
  const needles = (quoted.match(/\w+/g) ?? []).map((word) => new RegExp(word, 'i'));
  return (line) => {
    if (!needles.every((needle) => needle.test(line)) && !DISGUISE.test(line)) return false;
    const record = recordOn(line);
    return tests.every((test) => test(record));
  };
}

function testsFor({ call, since, until, tool: glob, search, ...exact }: Filters) {
  const tests: ((record: AuditRecord) => boolean)[] = [];
  for (const field of EXACT) if (exact[field] !== undefined) tests.push((record) => record[field] === exact[field]);
  if (call) tests.push(({ call_id }) => call_id === call);
  if (since !== undefined) tests.push(({ ts }) => Date.parse(ts) >= since);
  if (until !== undefined) tests.push(({ ts }) => Date.parse(ts) <= until);
  if (search) tests.push((record) => wordsOf([record]).toLowerCase().includes(search.toLowerCase()));
  if (glob) {
    const problem = problemWith(glob);
    if (problem) throw new Error(`--tool ${glob}: ${problem}`);
    tests.push(({ server, tool }) => !!tool && (fits(glob, tool) || fits(glob, `${server}__${tool}`)));
  }
  return tests;
}
