import { memo } from 'react';
import type { GuardFinding } from '../../proxy/contract/calls.ts';
import { visible } from '../../proxy/contract/visible.ts';
import { LongText } from '../ui/LongText.tsx';
import { counted } from '../ui/words.ts';

export type Units = Record<string, unknown> | undefined;

/** About as many characters as fit on a card's line. */
const LINE = 40;
/** A value of more lines than this may run out of sight. */
const FEW_LINES = 4;
/** More arguments than this are shown as one object, which is laid out only as it comes into view. */
const MOST_ROWS = 200;
/** Text that would be taken for nothing, for less than it is, or for a value of another type. */
const MISREAD = /^$|^\s|\s$|^["[{]|^(?:true|false|null)$|^-?\d[-+\d.e, ]*$/;

/** Its lines are counted beside its name, and it cannot pass for a list or an object. */
const PROSE = /^(?![[{]).*\n/s;
/** Deep nesting can make the indented form of a value hundreds of times its size. */
const MOST_INDENTED = 200_000;

/** Quoted unless it is plain, so that two names that differ never look alike. */
export const nameOf = (name: string) => visible(/^[^\s"]+$/.test(name) ? name : JSON.stringify(name));

interface Props {
  values: object;
  units: Units;
  findings?: GuardFinding[];
}

/** Every argument, whole, fenced off from what Interlock says. The bulky ones come last, where they hide no other. */
export const Arguments = memo(function Arguments({ values, units, findings = [] }: Props) {
  const marks = findings.flatMap(({ mark }) => mark ?? []);
  const given = Object.entries(values);
  const entries = (given.length > MOST_ROWS ? [['arguments', values] as const] : given).map(([name, value]) =>
    measured(name, value),
  );
  if (entries.length === 0) return null;
  return (
    <dl className="arguments fenced">
      {entries
        .toSorted((a, b) => a.bulk - b.bulk)
        .map(({ name, text, size, long }) => {
          const unit = units?.[name];
          return (
            <div key={name} className={long ? 'long' : undefined}>
              <dt>
                {nameOf(name)}
                {size && ` (${size})`}
              </dt>
              <dd>
                <code>
                  <Marked text={text} marks={marks} />
                </code>{' '}
                {typeof unit === 'string' && <span className="muted">{visible(unit)}</span>}
              </dd>
            </div>
          );
        })}
    </dl>
  );
});

function Marked({ text, marks }: { text: string; marks: string[] }) {
  if (marks.length === 0) return <LongText text={text} />;
  const any = marks.map((mark) => mark.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')).join('|');
  // Splitting at a group leaves each match at an odd place.
  return text
    .split(new RegExp(`(${any})`))
    .map((part, place) => ({ part, place }))
    .map(({ part, place }) =>
      place % 2 ? <mark key={place}>{visible(part)}</mark> : <LongText key={place} text={part} />,
    );
}

function measured(name: string, value: unknown) {
  const text = spelled(value);
  const lines = text.split('\n').length;
  const height = lines + Math.floor((name.length + text.length) / LINE);
  const bulky = height > FEW_LINES;
  const size = [
    lines > 1 && (bulky || typeof value === 'string') && counted(lines, 'line'),
    bulky && typeof value === 'string' && counted(value.length, 'character'),
  ];
  return {
    name,
    text,
    size: size.filter(Boolean).join(', '),
    long: lines > 1 || text.length > 60,
    bulk: bulky ? height : 0,
  };
}

function spelled(value: unknown): string {
  if (typeof value === 'string') return MISREAD.test(value) && !PROSE.test(value) ? `"${value}"` : value;
  if (Array.isArray(value) && value.every((item) => typeof item === 'number')) {
    return value.length > 1 ? value.join(', ') : `[${value}]`;
  }
  const isWords = Array.isArray(value) && value.every((item) => typeof item === 'string');
  if (isWords && JSON.stringify(value).length <= LINE) return JSON.stringify(value);
  const indented = JSON.stringify(value, null, 2);
  return indented.length > MOST_INDENTED ? JSON.stringify(value) : indented;
}
