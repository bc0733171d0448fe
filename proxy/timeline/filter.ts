/** What the filters and the search look at in a row. The index files rows by these, and `passes` asks them directly. */
import { NAMED, type RowFilter } from '../contract/audit.ts';
import type { TimelineRow } from '../contract/records.ts';
import { eventName, factsOf, personOf, type RowFacts, viewsOf } from '../contract/row-facts.ts';
import { duration } from '../contract/words.ts';

export const FIELDS = [...NAMED, 'decision', 'outcome'] as const;
export type Field = (typeof FIELDS)[number];

export function fieldOf(facts: RowFacts, field: Field): string | undefined {
  if (field === 'approver') return facts.approver && personOf(facts.approver);
  return field === 'decision' || field === 'outcome' ? facts[field] : facts.first[field];
}

const JSON_ESCAPE = /\\+[nrt]/g;
const MONTHS = 'Jan Feb Mar Apr May Jun Jul Aug Sept Oct Nov Dec'.split(' ');

/** As the console shows it, in this machine's time zone. */
function timeWords(ts: string): string {
  const date = new Date(ts);
  if (Number.isNaN(date.getTime())) return '';
  const clock = [date.getHours(), date.getMinutes(), date.getSeconds()].map((part) => `${part}`.padStart(2, '0'));
  return `${date.getDate()} ${MONTHS[date.getMonth()]} ${clock.join(':')}`;
}

/** All that a row and its details show, but for digests. An escaped newline must not glue its letter to the next word. */
export function wordsOf({ records, broken }: TimelineRow, facts: RowFacts): string {
  const { first, response } = facts;
  const words = [
    first.seq,
    timeWords(first.ts),
    first.client,
    first.server,
    first.tool,
    first.call_id ?? first.phase,
    first.rule_id,
    first.epoch,
    first.decision === 'gate' && 'gated',
    facts.decision,
    facts.outcome,
    facts.reason,
    facts.signed && 'signed',
    facts.flags.length > 0 && 'flagged',
    broken && `broken ${broken}`,
    response?.duration_ms !== undefined && duration(response.duration_ms),
  ];
  for (const record of records) {
    if (record.event) words.push(record.event, eventName(record));
    words.push(record.approver, record.reason, record.flags, record.detail, record.arguments, record.result);
  }
  return words
    .filter((word) => word || word === 0)
    .join(' ')
    .replace(JSON_ESCAPE, ' ');
}

/** Splits text as the index does: into letters and digits, without case or Latin accents. */
const tokensOf = (text: string) =>
  text
    .toLowerCase()
    .normalize('NFD')
    .replace(/(?<=[a-z])\p{M}+/gu, '')
    .normalize()
    .replace(/[^\p{L}\p{N}\p{Co}]+/gu, ' ')
    .trim();

/** Each word must be there whole, except that the last may be unfinished. */
function searchFor(text: string): ((words: string) => boolean) | undefined {
  const phrases = text
    .split(/[\s\0]+/)
    .map(tokensOf)
    .filter(Boolean)
    .map((phrase, at, all) => ` ${phrase}${at < all.length - 1 ? ' ' : ''}`);
  if (phrases.length === 0) return undefined;
  return (words) => {
    const tokens = ` ${tokensOf(words)} `;
    return phrases.every((phrase) => tokens.includes(phrase));
  };
}

export const isWithin = (time: number, { since, until }: Pick<RowFilter, 'since' | 'until'>): boolean =>
  (since === undefined || time >= since) && (until === undefined || time <= until);

export function passes(filter: RowFilter): (row: TimelineRow) => boolean {
  const fields = FIELDS.filter((field) => filter[field] !== undefined);
  const search = searchFor(filter.text);
  return (row) => {
    const facts = factsOf(row);
    return (
      fields.every((field) => fieldOf(facts, field) === filter[field]) &&
      viewsOf(facts).includes(filter.view) &&
      isWithin(Date.parse(facts.first.ts), filter) &&
      (!search || search(wordsOf(row, facts)))
    );
  };
}
