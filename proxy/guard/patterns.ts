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
const roll = (hash: number, code: number) => ((hash << 4) ^ (code | 32)) & 0xffff;
const hashOf = (text: string) => [...text].reduce((hash, character) => roll(hash, character.charCodeAt(0)), 0);

function hashesOf(anchor: string): number[] {
  const hash = hashOf(anchor.slice(0, WINDOW));
  return anchor.length >= WINDOW ? [hash] : Array.from({ length: 128 }, (_, code) => roll(hash, code));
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
  const isAnchor = new Uint8Array(0x10000);
  const byHash = new Map<number, typeof patterns>();
  for (const pattern of patterns) {
    for (const hash of new Set(pattern.anchors.flatMap(hashesOf))) {
      isAnchor[hash] = 1;
      byHash.set(hash, [...(byHash.get(hash) ?? []), pattern]);
    }
  }

  return (text) => {
    const findings: Finding[] = [];
    // No pattern reads again what it has matched, which keeps the pass linear.
    let matchedUntil: Map<object, number> | undefined;
    for (let index = 0, hash = 0, { length } = text; index < length; index++) {
      hash = roll(hash, text.charCodeAt(index));
      if (isAnchor[hash] === 0) continue;
      for (const pattern of byHash.get(hash) as typeof patterns) {
        const { regex, family, kind, accept, lead, search } = pattern;
        const at = index + 1 - WINDOW - lead;
        if (at < (matchedUntil?.get(pattern) ?? 0)) continue;
        regex.lastIndex = at;
        const spans = regex.exec(text)?.indices;
        if (!spans) continue;
        matchedUntil ??= new Map();
        matchedUntil.set(pattern, search ? length : regex.lastIndex);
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
