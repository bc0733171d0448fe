/** Whether a name or glob in a config was probably meant for a name that it does not match. */
import { distance } from 'fastest-levenshtein';
import { remembering, wordsOf } from '../guard/strings.ts';
import { isPlainName } from '../patterns/globs.ts';

/** Only this much of a name is compared. */
const MAX_NAME = 128;
const MAX_EDITS = 2;

const words = remembering((name) => wordsOf(name.slice(0, MAX_NAME)));

function differByASwap(a: string, b: string): boolean {
  const at = [...a].findIndex((letter, index) => letter !== b[index]);
  return at >= 0 && a.slice(0, at) + a.charAt(at + 1) + a.charAt(at) + a.slice(at + 2) === b;
}

const isWithin = (edits: number, a: string, b: string) =>
  Math.abs(a.length - b.length) <= edits && (distance(a, b) <= edits || differByASwap(a, b));

/** For a whole name: a typo, another letter case, other separators, or the same words in another order. */
export function isNearName(written: string, name: string): boolean {
  const [ours, theirs] = [words(written), words(name)];
  const letters = ours.join('');
  if (!letters) return false;
  const edits = letters.length < 3 ? 0 : letters.length < 8 ? 1 : MAX_EDITS;
  return isWithin(edits, letters, theirs.join('')) || `${ours.toSorted()}` === `${theirs.toSorted()}`;
}

/** Parts of names are common words, so less is forgiven: "set" is no typo of "get", nor "delete" of "deleted". */
function isNearPart(written: string, part: string): boolean {
  if (part.startsWith(written)) return part === written;
  return isWithin(written.length < 5 ? 0 : written.length < 9 ? 1 : MAX_EDITS, written, part);
}

/** For a glob without braces: each piece of text between its wildcards is near some words of the name, in order. */
export function isNearGlob(glob: string, name: string): boolean {
  if (isPlainName(glob)) return isNearName(glob, name);
  const pieces = glob.split(/[*?]|\[[^\]]*\]/).map((piece) => words(piece).join(''));
  const theirs = words(name);
  let reached = 0;
  const found = pieces.every((piece, index) => {
    if (!piece) return true;
    const lastStart = index === 0 ? 0 : theirs.length - 1;
    for (let start = reached; start <= lastStart; start++) {
      let run = '';
      for (let end = start + 1; end <= theirs.length && run.length <= piece.length + MAX_EDITS; end++) {
        run += theirs[end - 1];
        const mayEnd = index < pieces.length - 1 || end === theirs.length;
        if (!mayEnd || !isNearPart(piece, run)) continue;
        reached = end;
        return true;
      }
    }
    return false;
  });
  return found && pieces.some(Boolean);
}
