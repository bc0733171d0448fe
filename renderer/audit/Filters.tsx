import { useState } from 'react';
import type { RowFilter } from '../../proxy/contract/audit.ts';
import { DECISIONS, OUTCOMES } from '../../proxy/contract/row-facts.ts';
import { visible } from '../../proxy/contract/visible.ts';
import { send } from '../host/connection.ts';
import { counted, sentence } from '../ui/words.ts';
import { ask, clearFilters, useTimeline } from './store.ts';
import { useSummary } from './useSummary.ts';

const FIELDS = ['client', 'server', 'tool', 'decision', 'outcome', 'approver'] as const;

const askNames = () => send('names', {});

export const hasFilters = (query: RowFilter): boolean =>
  ([...FIELDS, 'since', 'until'] as const).some((field) => query[field] !== undefined);

export function Filters() {
  const query = useTimeline(({ query }) => query);
  const choices = { ...useSummary(askNames), decision: DECISIONS, outcome: OUTCOMES };
  return (
    <div className="audit-bar filters">
      {FIELDS.map((field) => {
        const chosen = query[field];
        const worded = field === 'decision' || field === 'outcome' ? sentence : visible;
        return (
          <select
            key={field}
            aria-label={sentence(field)}
            className={chosen === undefined ? undefined : 'set'}
            value={chosen ?? ''}
            onChange={({ target }) => ask({ [field]: target.value || undefined })}
          >
            <option value="">Any {field}</option>
            {[...new Set([...(choices[field] ?? []), chosen ?? []].flat())].map((value) => (
              <option key={value} value={value}>
                {worded(value)}
              </option>
            ))}
          </select>
        );
      })}
    </div>
  );
}

/** It stays in sight when there is no room for the filters, so that a narrowed list never passes for the whole log. */
export function Count() {
  const { query, rows, next } = useTimeline();
  const narrowed = hasFilters(query) || query.text !== '' || query.view !== 'all';
  return (
    <span className="row-count status muted">
      {rows && `${next === undefined ? '' : 'First '}${counted(rows.length, narrowed ? 'matching row' : 'row')}`}
      {narrowed && (
        <button type="button" onClick={clearFilters}>
          Clear
        </button>
      )}
    </span>
  );
}

/** `YYYY-MM-DD hh:mm:ss` in the page's time zone. */
const spelled = (time: number) =>
  new Date(time - new Date(time).getTimezoneOffset() * 60_000).toISOString().slice(0, 19).replace('T', ' ');

const TYPED = /^(\d{4}-\d\d-\d\d)?[ T]?(?:(\d\d?)(:\d\d)(:\d\d)?)?$/;

/** The first or last millisecond of a day, a minute or a second. A time without a date is today's. */
function timeOf(text: string, end: 'since' | 'until'): number {
  const match = TYPED.exec(text);
  if (!match) return Number.NaN;
  const [hour, minute, second, part] = end === 'since' ? ['00', ':00', ':00', '.000'] : ['23', ':59', ':59', '.999'];
  const [, day = spelled(Date.now()).slice(0, 10), hours = hour, minutes = minute, seconds = second] = match;
  return Date.parse(`${day}T${hours.padStart(2, '0')}${minutes}${seconds}${part}`);
}

/** One end of the time range. What is typed counts at Enter, or when the field is left. */
export function TimeField({ end }: { end: 'since' | 'until' }) {
  const time = useTimeline(({ query }) => query[end]);
  const [draft, setDraft] = useState<{ text: string; over?: number; wrong?: boolean }>();
  const typed = draft?.over === time ? draft : undefined;
  const name = end === 'since' ? 'From' : 'To';
  function commit() {
    if (!typed) return;
    const text = typed.text.trim();
    const given = text ? timeOf(text, end) : undefined;
    const wrong = Number.isNaN(given);
    setDraft(wrong ? { ...typed, wrong } : undefined);
    if (!wrong) ask({ [end]: given });
  }
  return (
    <input
      className={time === undefined ? 'time-field' : 'time-field set'}
      aria-label={name}
      aria-invalid={typed?.wrong}
      placeholder={`${name} (date) hh:mm`}
      title="Such as 14:30, 2027-01-31, or 2027-01-31 14:30:15"
      value={typed?.text ?? (time === undefined ? '' : spelled(time))}
      onChange={({ target }) => setDraft({ text: target.value, over: time })}
      onBlur={commit}
      onKeyDown={({ key }) => key === 'Enter' && commit()}
    />
  );
}
