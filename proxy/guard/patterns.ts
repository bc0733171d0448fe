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
  /** How a match can begin, in any letter case. Each may be one character short of the finder's width. */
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
const hashOf = (window: number) => Math.imul(window, 0x9e3779b1) >>> 16;

/** Each character's low byte, which is enough to find an anchor, and is read quicker than a string is. */
function lowBytes(text: string): DataView {
  const { buffer, byteOffset, length } = Buffer.from(text, 'latin1');
  return new DataView(buffer, byteOffset, length);
}

/** Four bytes in one integer, in lower case, less those that `mask` leaves out. */
const windowAt = (bytes: DataView, at: number, mask: number) => (bytes.getInt32(at, true) | 0x20202020) & mask;

function windowsOf(anchor: string, width: number, mask: number): number[] {
  const window = windowAt(lowBytes(anchor.padEnd(WINDOW)), 0, mask);
  return anchor.length >= width
    ? [window]
    : Array.from({ length: 256 }, (_, byte) => window | (byte << (8 * anchor.length)));
}

/** Where the next window that the table admits begins. It is apart so that it compiles to a tight loop. */
function nextCandidate(bytes: DataView, from: number, table: Uint8Array, mask: number): number {
  for (let at = from, last = bytes.byteLength - WINDOW; at <= last; at++)
    if (table[hashOf(windowAt(bytes, at, mask))]) return at;
  return -1;
}

/** `width` is how many characters of an anchor are looked at. */
export function anchoredFinder(families: Partial<Record<Finding['family'], Pattern[]>>, width = WINDOW): Finder {
  const mask = (2 ** (8 * width) - 1) | 0;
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
    for (const window of new Set(pattern.anchors.flatMap((anchor) => windowsOf(anchor, width, mask)))) {
      table[hashOf(window)] = 1;
      byWindow.set(window, [...(byWindow.get(window) ?? []), pattern]);
    }
  }

  return (text) => {
    const findings: Finding[] = [];
    // No pattern reads again what it has matched, which keeps the pass linear.
    let matchedUntil: Map<object, number> | undefined;
    const bytes = lowBytes(text);
    for (
      let index = nextCandidate(bytes, 0, table, mask);
      index >= 0;
      index = nextCandidate(bytes, index + 1, table, mask)
    ) {
      for (const pattern of byWindow.get(windowAt(bytes, index, mask)) ?? []) {
        const { regex, family, kind, accept, lead, search } = pattern;
        const at = index - lead;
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
