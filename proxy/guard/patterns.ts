/** Finds many patterns in one pass: a pattern's regex is tried only where one of its anchors stands. */

export interface Span {
  start: number;
  end: number;
}

export interface Finding extends Span {
  family: 'secret' | 'personal' | 'email' | 'injection';
  kind: string;
  /** It is a whole cell of a table. */
  isCell?: boolean;
}

export type Finder = (text: string) => Finding[];

export interface Pattern {
  kind: string;
  /** How a match can begin, in any letter case. Three or four characters of each are used. */
  anchors: string[];
  /** Matched at the anchor. Its first group, if it has one, is the finding. It must fail within a bounded length. */
  regex: RegExp;
  /** How many characters before the anchor the regex begins. */
  lead?: number;
  accept?(found: string): boolean;
  /** A slower search of the whole text, which the first match calls for. Its findings stand in for the matches. */
  search?(text: string): Finding[];
}

const WINDOW = 4;
/** The last four bytes in one integer, in lower case. */
const roll = (window: number, byte: number) => (window << 8) | byte | 32;
const hashOf = (window: number) => Math.imul(window, 0x9e3779b1) >>> 16;
/** Each character's low byte, which is enough to find an anchor, and is read quicker than a string is. */
const lowBytes = (text: string) => Buffer.from(text, 'latin1');

function windowBefore(bytes: Uint8Array, end: number): number {
  let window = 0;
  for (let index = Math.max(end - WINDOW, 0); index < end; index++) window = roll(window, bytes[index] as number);
  return window;
}

function windowsOf(anchor: string): number[] {
  const window = windowBefore(lowBytes(anchor), Math.min(anchor.length, WINDOW));
  return anchor.length >= WINDOW ? [window] : Array.from({ length: 256 }, (_, byte) => roll(window, byte));
}

/** Where the next window that the table admits ends, from `index` on. It is apart so that it compiles to a tight loop. */
function nextCandidate(bytes: Uint8Array, index: number, table: Uint8Array): number {
  let window = windowBefore(bytes, index);
  while (index < bytes.length) {
    window = roll(window, bytes[index++] as number);
    if (table[hashOf(window)]) return index;
  }
  return -1;
}

export function anchoredFinder(families: Partial<Record<Finding['family'], Pattern[]>>): Finder {
  const patterns = Object.entries(families).flatMap(([family, members]) =>
    members.map(({ kind, anchors, regex, lead = 0, accept, search }) => ({
      family: family as Finding['family'],
      kind,
      anchors,
      lead,
      accept,
      search,
      regex: new RegExp(regex, `${regex.flags}dy`),
    })),
  );
  const table = new Uint8Array(0x10000);
  const byWindow = new Map<number, typeof patterns>();
  for (const pattern of patterns) {
    for (const window of new Set(pattern.anchors.flatMap(windowsOf))) {
      table[hashOf(window)] = 1;
      byWindow.set(window, [...(byWindow.get(window) ?? []), pattern]);
    }
  }

  return (text) => {
    const findings: Finding[] = [];
    // No pattern reads again what it has matched, which keeps the pass linear.
    let matchedUntil: Map<object, number> | undefined;
    const bytes = lowBytes(text);
    for (let index = nextCandidate(bytes, 0, table); index >= 0; index = nextCandidate(bytes, index, table)) {
      for (const pattern of byWindow.get(windowBefore(bytes, index)) ?? []) {
        const { regex, family, kind, accept, lead, search } = pattern;
        const at = index - WINDOW - lead;
        if (at < (matchedUntil?.get(pattern) ?? 0)) continue;
        regex.lastIndex = at;
        const spans = regex.exec(text)?.indices;
        if (!spans) continue;
        matchedUntil ??= new Map();
        matchedUntil.set(pattern, search ? text.length : regex.lastIndex);
        if (search) {
          for (const finding of search(text)) findings.push(finding);
          continue;
        }
        const [start, end] = (spans[1] ?? spans[0]) as [number, number];
        if (!accept || accept(text.slice(start, end))) findings.push({ family, kind, start, end });
      }
    }
    return findings;
  };
}

/** Calls `see` with each match of a global regex, without the copy that `matchAll` makes. */
export function eachMatch(regex: RegExp, text: string, see: (found: string, span: Span) => void): void {
  regex.lastIndex = 0;
  for (let match = regex.exec(text); match; match = regex.exec(text)) {
    see(match[0], { start: match.index, end: regex.lastIndex });
  }
}
