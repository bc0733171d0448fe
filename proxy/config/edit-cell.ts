/** Writes what the cell has measured, or an operator has chosen, into the user's config, as an edit like any other. */
import { realpathSync, statSync } from 'node:fs';
import { isAlias, isMap, isNode, isScalar, isSeq, parseDocument, type YAMLMap } from 'yaml';
import type { CellEdit } from '../contract/cell.ts';
import type { CommandParams } from '../contract/operator.ts';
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

/** Gives one tool an entry under its own name. Comments are kept, and so are the entry's limits. */
export function withToolAction(text: string, { server, tool, action }: CommandParams<'setToolAction'>): string {
  const document = parseDocument(withLineFeeds(text).replaceAll('\r\n', '\n'), { merge: true });
  // A server chooses its tools' names, and one must not turn into a glob for others.
  const name = tool.replace(/[\\*?[\]{}]/g, '\\$&');
  const byHand = () =>
    new Error(
      `servers.${server} uses an anchor, an alias or a merge. Add this to its tools by hand: ${name}: ${action}`,
    );
  const own = (node: unknown): YAMLMap => {
    if (!isMap(node) || node.anchor || node.items.some(({ key }) => isScalar(key) && key.source === '<<'))
      throw byHand();
    return node;
  };
  const keyIn = (map: YAMLMap, wanted: string) =>
    map.items.find(({ key }) => isScalar(key) && String(key.value) === wanted)?.key ?? wanted;
  const servers = own(document.get('servers'));
  const entry = own(servers.get(keyIn(servers, server)));
  if (!isNode(entry.get('tools')))
    entry.set('tools', withCommentsOf(entry.get('tools', true), document.createNode({})));
  const tools = own(entry.get('tools'));
  const given = tools.get(keyIn(tools, name), true);
  const [holder, key] = isMap(given) ? [own(given), 'action'] : [tools, keyIn(tools, name)];
  const before = holder.get(key, true);
  if (isAlias(before) || (isNode(before) && before.anchor)) throw byHand();
  // It gave the reason for the other action.
  if (isMap(given) && given.has('action') && given.get('action') !== action) given.delete('reason');
  if (holder.get(key) === action) return text;
  holder.set(key, withCommentsOf(before, document.createNode(action)));
  return keepingLayout(text, document.toString({ lineWidth: 0 }));
}

/** A link stays a link, and the file keeps its mode. */
export function writeConfig(path: string, text: string): void {
  const file = realpathSync(path);
  replaceFile(file, text, statSync(file).mode & 0o777);
}

/** `text` is what the file at `path` holds. */
export const writeCellEdit = ({ path, text }: { path: string; text: string }, edit: CellEdit): void =>
  writeConfig(path, withCellEdit(text, edit));
