/** The YAML library writes a whole file in its own style. This keeps the user's, so that a diff shows only the edit. */
import { diffArrays } from 'diff';
import { type Document, parseDocument } from 'yaml';
import { withLineFeeds } from './yaml.ts';

/** A comparison takes time by the square of the lines that differ. */
const BOUNDED = { maxEditLength: 2000 };

export const readYaml = (text: string): Document =>
  parseDocument(withLineFeeds(text).replaceAll('\r\n', '\n'), { merge: true });
export const lineEndOf = (text: string): string => (text.includes('\r\n') ? '\r\n' : '\n');

const indentOf = (line: string) => line.search(/[^ ]|$/);
const unspaced = (line: string) => line.replace(/\s/g, '');

function styleOf(text: string) {
  const steps = [...text.matchAll(/^( *)[\w"'].*: *(?:#.*)?\n(?=(?: *(?:#.*)?\n)*( *)([^ \n#]))/gm)].map(
    ([, parent = '', child = '', first]) => ({ step: child.length - parent.length, isList: first === '-' }),
  );
  const indentSeq = steps.find(({ isList }) => isList)?.step !== 0;
  const indent = steps.find(({ step }) => step > 0)?.step ?? 2;
  return { indent, indentSeq, lineWidth: 0 };
}

/** The lines of `own`, with the change from `before` to `after`, which are the library's. */
function merged(own: string[], before: string[], after: string[]): string[] | undefined {
  const [styling, editing] = [
    diffArrays(before.map(unspaced), own.map(unspaced), BOUNDED),
    diffArrays(before, after, BOUNDED),
  ];
  if (!styling || !editing) return undefined;
  // Each run is some lines of `before`, and how the user wrote them.
  const runs: { length: number; lines: string[]; isOpen?: boolean }[] = [];
  let at = 0;
  for (const { added, removed, value } of styling) {
    const lines = removed ? [] : own.slice(at, at + value.length);
    at += lines.length;
    const last = runs.at(-1);
    if (added && last?.isOpen) last.lines = lines;
    else if (added || removed) runs.push({ length: added ? 0 : value.length, lines, isOpen: removed });
    else for (const line of lines) runs.push({ length: 1, lines: [line] });
  }
  const [gone, inserted] = [new Set<number>(), new Map<number, string[]>()];
  at = 0;
  for (const { added, removed, value } of editing) {
    if (added) inserted.set(at, value);
    if (removed) for (const offset of value.keys()) gone.add(at + offset);
    if (!added) at += value.length;
  }

  const result: string[] = [];
  // How far the user's lines stand from the library's, at each depth that is open.
  let shifts: number[] = [];
  const add = (lines: string[] = []) => {
    for (const line of lines) {
      const shift = shifts.slice(0, indentOf(line) + 1).findLast((one) => one !== undefined) ?? 0;
      result.push(line && ' '.repeat(Math.max(0, indentOf(line) + shift)) + line.trimStart());
    }
  };
  add(inserted.get(0));
  at = 0;
  for (const { length, lines } of runs) {
    const [first = '', ownFirst] = [before[at], lines[0]];
    if (length && ownFirst && /^ *[^ #]/.test(first)) {
      shifts = shifts.slice(0, indentOf(first));
      shifts[indentOf(first)] = indentOf(ownFirst) - indentOf(first);
    }
    const indices = Array.from({ length }, () => at++);
    const isKept = indices.every((index) => !gone.has(index) && (index + 1 === at || !inserted.has(index + 1)));
    if (isKept) for (const line of lines) result.push(line);
    for (const index of indices) {
      if (!isKept && !gone.has(index)) add([before[index] as string]);
      add(inserted.get(index + 1));
    }
  }
  return result;
}

/** The text of `edited`, a document that was read from `text`. */
export function keepingLayout(text: string, edited: Document): string {
  const own = text.split(/\r\n?|\n/);
  const style = styleOf(own.join('\n'));
  const plain = edited.toString(style);
  const linesOf = (yaml: string) =>
    (text.includes('[ ') ? yaml : yaml.replace(/(?<=\[) | (?=\])/g, '')).replace(/\n$/, '').split('\n');
  if (own.at(-1) === '') own.pop();
  const kept = merged(own, linesOf(readYaml(text).toString(style)), linesOf(plain))?.join('\n');
  const dataOf = (yaml: string) => {
    const document = readYaml(yaml);
    return document.errors.length ? undefined : JSON.stringify(document.toJS({ maxAliasCount: -1 }));
  };
  const isRight = kept !== undefined && dataOf(`${kept}\n`) === dataOf(plain);
  return (isRight ? `${kept}\n` : plain).replaceAll('\n', lineEndOf(text));
}
