/** Writes what the cell has measured into the user's config, as an edit like any other. */
import { realpathSync, statSync } from 'node:fs';
import { isMap, isNode, isSeq, parseDocument, type YAMLMap } from 'yaml';
import type { CellEdit } from '../contract/cell.ts';
import { replaceFile } from './replace-file.ts';
import { withLineFeeds } from './yaml.ts';

/** Comments are kept. */
export function withCellEdit(text: string, { list, index, values }: CellEdit): string {
  const document = parseDocument(withLineFeeds(text).replaceAll('\r\n', '\n'), { merge: true });
  const byHand = () =>
    new Error(`cell.${list} uses an anchor, an alias or a merge. Enter these by hand: ${JSON.stringify(values)}`);
  if (!isNode(document.get('cell'))) document.set('cell', document.createNode({}));
  const cell = document.get('cell');
  if (!isMap(cell)) throw byHand();
  const given = cell.get(list);
  if (!isNode(given) && document.toJS().cell[list]) throw byHand();
  const entries = isSeq(given) ? given.items : isNode(given) ? [given] : [];
  const entry = index === undefined ? (document.createNode({}) as YAMLMap) : entries[index];
  if (!isMap(entry) || entry.anchor) throw byHand();
  if (index === undefined && isSeq(given)) given.items.unshift(entry);
  else if (index === undefined) cell.set(list, entries.length ? document.createNode([entry, ...entries]) : entry);
  for (const [key, value] of Object.entries(values)) {
    const [before, after] = [entry.get(key, true), document.createNode(value, { flow: true })];
    if (isNode(before) && before.anchor) throw byHand();
    // A block keeps its shape, and with it the comments on its lines.
    if (isMap(before) && !before.flow && isMap(after)) {
      for (const { key: inner, value: node } of after.items) {
        if (isSeq(node)) node.flow = true;
        before.set(inner, withCommentsOf(before.get(inner, true), node));
      }
    } else entry.set(key, withCommentsOf(before, after));
  }
  const edited = document.toString({ lineWidth: 0 });
  return keepingLayout(text, edited);
}

function withCommentsOf(before: unknown, after: unknown): unknown {
  if (!isNode(before) || !isNode(after)) return after;
  return Object.assign(after, { comment: before.comment, commentBefore: before.commentBefore });
}

/** The library spaces every line its own way. A line that differs only so is put back, to keep the diff to the edit. */
function keepingLayout(text: string, edited: string): string {
  const keyOf = (line: string) => line.replace(/(?<=\S) +/g, '');
  const originals = new Map(text.split(/\r\n?|\n/).map((line) => [keyOf(line), line]));
  const restored = edited.split('\n').map((line) => originals.get(keyOf(line)) ?? line);
  const dataOf = (yaml: string) => JSON.stringify(parseDocument(yaml, { merge: true }).toJS({ maxAliasCount: -1 }));
  const lines = dataOf(restored.join('\n')) === dataOf(edited) ? restored : edited.split('\n');
  return lines.join(text.includes('\r\n') ? '\r\n' : '\n');
}

/** `text` is what the file at `path` holds. A link stays a link, and the file keeps its mode. */
export function writeCellEdit({ path, text }: { path: string; text: string }, edit: CellEdit): void {
  const file = realpathSync(path);
  replaceFile(file, withCellEdit(text, edit), statSync(file).mode & 0o777);
}
