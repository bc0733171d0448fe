/** Reads a text as it stands, and again with each kind of disguise taken off. */
import { type Disguise, disguisedBlobs, disguisedCharacters } from './disguises.ts';
import { CHINESE_INJECTIONS, INJECTIONS } from './injection.ts';
import { PASSWORDS } from './passwords.ts';
import { anchoredFinder, type Finder, type Finding, type Span } from './patterns.ts';
import { findPersonal } from './personal.ts';
import { SECRETS } from './secrets.ts';

/** How many disguises, one inside another, are taken off. */
const LAYERS = 3;
/** The text kept on each side of a disguise for a first look. */
export const MARGIN = 128;
const SHORTEST_FINDING = 5;

const findAnchored = anchoredFinder({ secret: SECRETS, personal: PASSWORDS, injection: INJECTIONS });
const findChinese = anchoredFinder({ injection: CHINESE_INJECTIONS }, 2);

const findPlain: Finder = (text) => {
  const findings = findAnchored(text);
  findPersonal(text, findings);
  return /[\u4e00-\u9fff]/.test(text) ? findings.concat(findChinese(text)) : findings;
};

/** By the layer and the length of the text: a map would compare all long strings of one length with each other. */
let searched: Map<number, { text: string; found: Disguise[][] }> | undefined;

/** Within `work`, a text that is read twice, by the rules and by the guards, is searched for disguises once. */
export function searchingOnce<Result>(work: () => Result): Result {
  searched = new Map();
  try {
    return work();
  } finally {
    searched = undefined;
  }
}

function disguisesIn(text: string, layers: number): Disguise[][] {
  const key = text.length * LAYERS + layers;
  const known = searched?.get(key);
  if (known?.text === text) return known.found;
  const found = [disguisedCharacters(text), disguisedBlobs(text)];
  searched?.set(key, { text, found });
  return found;
}

/** Secrets, personal data and injections. Findings may overlap. */
export const scan = (text: string): Finding[] => (text.length < SHORTEST_FINDING ? [] : seeThrough(text, findPlain));

export function seeThrough<Found extends Span>(text: string, find: (text: string) => Found[], layers = LAYERS) {
  let findings = find(text);
  if (layers === 0) return findings;
  for (const disguises of disguisesIn(text, layers)) {
    if (disguises.length === 0) continue;
    let known: Set<string> | undefined;
    const hidden = (margin: number): Found[] => {
      const { revealed, positions } = reveal(text, disguises, margin);
      return seeThrough(revealed, find, layers - 1).flatMap((finding) => {
        const span = originalSpan(finding, disguises, positions);
        if (!span) return [];
        known ??= new Set(findings.map((one) => JSON.stringify(one)));
        const found = { ...finding, ...span };
        return known.has(JSON.stringify(found)) ? [] : found;
      });
    };
    // Disguises are common and nearly always innocent, so the whole text is read again only for a reason.
    if (text.length <= MARGIN || hidden(MARGIN).length > 0) findings = findings.concat(hidden(text.length));
  }
  return findings;
}

/** The text, then what it reads as under each layer of disguise, with `margin` characters around each disguise. */
export function readings(text: string, margin = Number.POSITIVE_INFINITY, layers = LAYERS): string[] {
  const all = [text];
  if (layers === 0) return all;
  for (const disguises of disguisesIn(text, layers)) {
    if (disguises.length) all.push(...readings(reveal(text, disguises, margin).revealed, margin, layers - 1));
  }
  return all;
}

/** The text, and what it reads as if the server decodes it. */
export const spellings = (text: string): string[] => (disguisedCharacters(text).length > 0 ? readings(text) : [text]);

/** `positions` says where each disguise's reading begins in the revealed text. */
function reveal(text: string, disguises: Disguise[], margin: number) {
  const parts: string[] = [];
  const positions: number[] = [];
  let length = 0;
  let done = 0;
  for (const { start, end, reads } of disguises) {
    const between =
      start - done > 2 * margin
        ? `${text.slice(done, done + margin)}\n${text.slice(start - margin, start)}`
        : text.slice(done, start);
    parts.push(between, reads);
    positions.push(length + between.length);
    length += between.length + reads.length;
    done = end;
  }
  parts.push(text.slice(done, done + margin));
  return { revealed: parts.join(''), positions };
}

/** Widens a span to whole disguises, unless they are aligned. One that touches none was already found in the plain text. */
function originalSpan({ start, end }: Span, disguises: Disguise[], positions: number[]): Span | undefined {
  const endOf = (index: number) => (positions[index] as number) + (disguises[index] as Disguise).reads.length;
  const first = firstWhere(positions.length, (index) => endOf(index) >= start);
  const last = firstWhere(positions.length, (index) => (positions[index] as number) > end) - 1;
  if (first > last) return undefined;
  const [head, tail] = [disguises[first] as Disguise, disguises[last] as Disguise];
  const [ahead, beyond] = [(positions[first] as number) - start, end - endOf(last)];
  return {
    start: start === endOf(first) ? head.end : head.start - (head.isAligned ? ahead : Math.max(ahead, 0)),
    end: end === positions[last] ? tail.start : tail.end + (tail.isAligned ? beyond : Math.max(beyond, 0)),
  };
}

function firstWhere(length: number, holds: (index: number) => boolean): number {
  let [low, high] = [0, length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (holds(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}
