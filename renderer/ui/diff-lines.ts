import { diffLines, diffWordsWithSpace } from 'diff';
import { visible } from '../../proxy/contract/visible.ts';

const PATIENCE_MS = 200;
/** Splitting more characters than this into words would use up the patience before it is first checked. */
const MOST_BY_WORD = 100_000;
const CONTEXT_LINES = 3;

export interface DiffLine {
  kind: 'same' | 'removed' | 'added';
  number: number;
  words: { text: string; changed: boolean; key: number }[];
}

interface Part {
  value: string;
  added?: boolean;
  removed?: boolean;
}

const isChange = (part?: Part) => Boolean(part?.added || part?.removed);

const wholesale = (before: string, after: string): Part[] => [
  { value: before, removed: true },
  { value: after, added: true },
];

/** Line endings are left out of the comparison, or a file saved with others would differ throughout. */
const ended = (text: string) => text.replaceAll('\r\n', '\n').replace(/([^\n])$/, '$1\n');

export function diffOf(before: string, after: string): { lines: DiffLine[]; folded: boolean; key: number }[] {
  const deadline = performance.now() + PATIENCE_MS;
  const patience = () => ({ timeout: Math.max(deadline - performance.now(), 0) });
  const texts = [ended(before), ended(after)] as const;
  const parts = diffLines(...texts, patience()) ?? wholesale(...texts);
  const counts = { old: 0, new: 0 };
  const blocks: { lines: DiffLine[]; folded: boolean }[] = [];

  const linesOf = (kind: DiffLine['kind'], pieces: Part[]): DiffLine[] => {
    const lines: DiffLine['words'][] = [[]];
    for (const [place, piece] of pieces.entries()) {
      // A space between two changed words is marked with them, so that a phrase reads as one.
      const changed =
        isChange(piece) || (piece.value === ' ' && isChange(pieces[place - 1]) && isChange(pieces[place + 1]));
      for (const [index, text] of piece.value.split('\n').entries()) {
        if (index > 0) lines.push([]);
        const words = lines.at(-1) ?? [];
        if (text) words.push({ text, changed, key: words.length });
      }
    }
    return lines.slice(0, -1).map((words) => {
      if (kind !== 'added') counts.old++;
      if (kind !== 'removed') counts.new++;
      return { kind, words, number: kind === 'removed' ? counts.old : counts.new };
    });
  };

  for (const [index, part] of parts.entries()) {
    const next = parts[index + 1];
    if (part.added && parts[index - 1]?.removed) continue;
    if (part.added || part.removed) {
      // Spelled out first: a look-alike letter is known only within its whole word.
      const old = part.added ? '' : visible(part.value);
      const now = visible(part.added ? part.value : next?.added ? next.value : '');
      const byWord = old.length + now.length <= MOST_BY_WORD;
      const words = (byWord && diffWordsWithSpace(old, now, patience())) || wholesale(old, now);
      const removed = linesOf(
        'removed',
        words.filter(({ added }) => !added),
      );
      const added = linesOf(
        'added',
        words.filter(({ removed }) => !removed),
      );
      blocks.push({ lines: [...removed, ...added], folded: false });
      continue;
    }
    const lines = linesOf('same', [part]);
    const [from, to] = [index > 0 ? CONTEXT_LINES : 0, lines.length - (next ? CONTEXT_LINES : 0)];
    if (to - from < CONTEXT_LINES || parts.length === 1) blocks.push({ lines, folded: false });
    else {
      blocks.push(
        { lines: lines.slice(0, from), folded: false },
        { lines: lines.slice(from, to), folded: true },
        { lines: lines.slice(to), folded: false },
      );
    }
  }
  return blocks.map((block, key) => ({ ...block, key }));
}
