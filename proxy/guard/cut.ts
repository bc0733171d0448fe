/** Puts markers in the place of parts of a text. JSON text stays JSON. */
import { eachMatch, type Span } from './patterns.ts';

export interface Cut extends Span {
  kind: string;
}

export const marker = (kind: string): string => `[REDACTED:${kind}]`;

export const hasMarker = (text: string): boolean => /\[REDACTED:[a-z_]{1,32}\]/.test(text);

/** One marker stands for each group of overlapping cuts. */
export function cutOut(text: string, cuts: Cut[]): string {
  if (cuts.length === 0) return text;
  const apart = merged(cuts);
  let kept = '';
  let done = 0;
  for (const cut of isJson(text) ? merged(withinValues(text, apart)) : apart) {
    const quote = cut.quote ?? quoteAround(text, cut);
    kept += text.slice(done, cut.start) + quote + marker(cut.kind) + quote;
    done = cut.end;
  }
  return kept + text.slice(done);
}

type Placed = Cut & { quote?: string };

function merged(cuts: Placed[]): Placed[] {
  const apart: Placed[] = [];
  for (const cut of cuts.toSorted((a, b) => a.start - b.start || b.end - a.end)) {
    const last = apart.at(-1);
    if (last && cut.start < last.end) last.end = Math.max(last.end, cut.end);
    else apart.push({ ...cut });
  }
  return apart;
}

function parses(text: string): boolean {
  if (!/^\s*[[{]/.test(text)) return false;
  try {
    return Boolean(JSON.parse(text));
  } catch {
    return false;
  }
}

/** One document, or one a line. */
const isJson = (text: string) => /^\s*[[{]/.test(text) && (parses(text) || text.trim().split('\n').every(parses));

const VALUE = /"[^"]*"|[\w.+-]+/g;
/** Stands for all of an escape but its backslash. JSON text never holds it. */
const ESCAPED = '\0';

/** Spares the punctuation between values. A bare value is cut whole and becomes a string. */
function withinValues(json: string, cuts: Cut[]): Placed[] {
  const placed: Placed[] = [];
  let first = 0;
  const masked = json.replace(/\\u.{4}|\\./g, ({ length }) => '\\'.padEnd(length, ESCAPED));
  eachMatch(VALUE, masked, (value, span) => {
    while ((cuts[first]?.end ?? Number.POSITIVE_INFINITY) <= span.start) first++;
    const touching: Cut[] = [];
    for (let at = first; (cuts[at]?.start ?? span.end) < span.end; at++) touching.push(cuts[at] as Cut);
    if (!touching[0]) return;
    if (!value.startsWith('"')) return void placed.push({ ...span, kind: touching[0].kind, quote: '"' });
    for (const { kind, ...cut } of touching) {
      let [start, end] = [Math.max(cut.start, span.start + 1), Math.min(cut.end, span.end - 1)];
      while (masked[start] === ESCAPED) start--;
      while (masked[end] === ESCAPED) end++;
      if (start < end) placed.push({ kind, start, end });
    }
  });
  return placed;
}

/** For a member's number in JSON that stands among other text, or inside a string: the quotes that its name has. */
function quoteAround(text: string, { start, end }: Span): string {
  const isMember = /^\d+$/.test(text.slice(start, end)) && /^(?:\s*[,}]|\\n)/.test(text.slice(end, end + 64));
  return (isMember && /\w(\\*") ?: ?$/.exec(text.slice(Math.max(start - 32, 0), start))?.[1]) || '';
}
