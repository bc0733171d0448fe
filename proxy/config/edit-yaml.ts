/** Edits a user's own YAML file as they would: comments, layout and line ends are kept. */
import { existsSync, realpathSync, statSync } from 'node:fs';
import { diffArrays } from 'diff';
import { type Document, isAlias, isCollection, isMap, isNode, isScalar, isSeq, visit } from 'yaml';
import type { CellEdit } from '../contract/cell.ts';
import type { Change } from '../contract/edits.ts';
import type { CommandParams } from '../contract/operator.ts';
import { isObject } from '../contract/rpc.ts';
import { SECRET_MARKER } from './accepted.ts';
import { type Config, ConfigError } from './load.ts';
import { replaceFile } from './text-files.ts';
import { keepingLayout, lineEndOf, readYaml } from './yaml-layout.ts';

type Step = Change['path'][number];

/** Below these, a key's letter case tells it from another. */
const NAMED = ['tools', 'servers', 'poses', 'joints', 'env', 'packages'];

/** An edit of such a node would change other places too, or would be hidden by them. */
const isShared = (node: unknown) =>
  isAlias(node) ||
  (isNode(node) && Boolean(node.anchor)) ||
  (isMap(node) && node.items.some(({ key }) => isScalar(key) && key.source === '<<'));

/** The key as the file spells it. */
function keyIn(holder: unknown, step: Step, above?: Step): unknown {
  const fold = (key: unknown) => (NAMED.includes(`${above}`) ? String(key) : String(key).toLowerCase());
  const pair = isMap(holder) && holder.items.find(({ key }) => isScalar(key) && fold(key.value) === fold(step));
  return pair ? pair.key : step;
}

/** What a person would write on one line: lists of numbers, and an entry of a list. */
function nodeOf(document: Document, value: unknown, isEntry: boolean) {
  const node = document.createNode(value);
  visit(node, {
    Collection(key, collection) {
      collection.flow = typeof key === 'number' || (isSeq(collection) && collection.items.every(isScalar));
    },
  });
  return isEntry && isCollection(node) ? Object.assign(node, { flow: true }) : node;
}

function withCommentsOf(before: unknown, after: unknown): unknown {
  if (!isNode(before) || !isNode(after)) return after;
  return Object.assign(after, { comment: before.comment, commentBefore: before.commentBefore });
}

/** A list is given whole, so a number of it that is in quotes and has not changed is left alone. */
const isSame = (node: unknown, value: unknown, inList: boolean) =>
  JSON.stringify(node) === JSON.stringify(value) ||
  (inList && typeof value === 'number' && isScalar(node) && node.value !== '' && Number(`${node.value}`) === value);

function apply(document: Document, { path, value }: Change): void {
  const byHand = () => {
    const todo = value === undefined ? 'Remove it by hand' : `Set it by hand, to ${JSON.stringify(value)}`;
    return new Error(`${path.join('.')} lies under an anchor, an alias or a merge. ${todo}.`);
  };
  if (!isCollection(document.contents))
    document.contents = withCommentsOf(document.contents, document.createNode({})) as never;
  let holder: unknown = document.contents;
  for (const [depth, step] of path.entries()) {
    if (!isCollection(holder) || isShared(holder)) throw byHand();
    const key = isSeq(holder) ? Math.min(Number(step), holder.items.length) : keyIn(holder, step, path[depth - 1]);
    // `{}` is the only way to write an empty one, and says nothing of the user's style.
    if (holder.items.length === 0) holder.flow = false;
    const before = holder.get(key, true);
    const next = path[depth + 1];
    if (isShared(before)) throw byHand();
    if (next === undefined) {
      if (value === undefined) holder.delete(key);
      else if (isMap(before) && isObject(value)) {
        // Its lines keep their shape and their comments.
        const gone = Object.keys(before.toJSON()).filter(
          (inner) => !Object.keys(value).some((kept) => `${keyIn(before, kept, step)}` === inner),
        );
        for (const inner of [...gone, ...Object.keys(value)])
          apply(document, { path: [...path, inner], value: value[inner] as never });
      } else if (isSeq(before) && Array.isArray(value) && before.items.length === value.length) {
        for (const [index, item] of value.entries()) apply(document, { path: [...path, index], value: item });
      } else if (!isSame(before, value, isSeq(holder)))
        holder.set(key, withCommentsOf(before, nodeOf(document, value, isSeq(holder))));
      return;
    }
    if (!isCollection(before) && value === undefined) return;
    if (!isCollection(before))
      holder.set(key, withCommentsOf(before, document.createNode(typeof next === 'number' ? [] : {})));
    // One entry may stand for a list of it.
    else if (typeof next === 'number' && isMap(before)) holder.set(key, document.createNode([before]));
    holder = holder.get(key, true);
  }
}

/** In their order. */
export function withChanges(text: string, changes: Change[]): string {
  if (!changes.length) return text;
  const document = readYaml(text);
  const before = document.toString();
  for (const change of changes) apply(document, change);
  return document.toString() === before ? text : keepingLayout(text, document);
}

const valueAt = (text: string, path: string[]): unknown =>
  path.reduce<unknown>(
    (holder, step, depth) => (isMap(holder) ? holder.get(keyIn(holder, step, path[depth - 1])) : undefined),
    readYaml(text).contents,
  );

/** What the cell has measured, for one entry of a list. */
export function withCellEdit(text: string, { list, index, values }: CellEdit): string {
  const path = ['cell', list];
  const given = valueAt(text, path);
  if (index === undefined && isCollection(given)) {
    // The entry must come first, so the list is rebuilt around the old ones, with their comments.
    const document = readYaml(
      withChanges(text, [{ path: [...path, Number.MAX_SAFE_INTEGER], value: values as never }]),
    );
    const cell = document.get(keyIn(document.contents, 'cell')) as Document['contents'];
    const entries = isMap(cell) && cell.get(keyIn(cell, list));
    if (isSeq(entries)) entries.items.unshift(entries.items.pop());
    return keepingLayout(text, document);
  }
  const entry = isSeq(given) ? [...path, index as number] : path;
  return withChanges(
    text,
    Object.entries(values).map(([key, value]) => ({ path: [...entry, key], value: value as never })),
  );
}

/** Gives one tool an entry under its own name, and keeps the entry's limits. */
export function toolActionChanges(text: string, { server, tool, action }: CommandParams<'setToolAction'>): Change[] {
  // A server chooses its tools' names, and one must not turn into a glob for others.
  const path = ['servers', server, 'tools', tool.replace(/[\\*?[\]{}]/g, '\\$&')];
  const given = valueAt(text, path);
  if (!isMap(given)) return [{ path, value: action }];
  // It gave the reason for the other action.
  const stale = given.has('action') && given.get('action') !== action ? [{ path: [...path, 'reason'] }] : [];
  return [...stale, { path: [...path, 'action'], value: action }];
}

/** `typed` is an edit of `shown`, which is the config's text without its secrets. A line that is kept gets its secret back. */
export function withSecretsPutBack({ path, text }: Config, shown: string, typed: string): string {
  const [originals, seen, lines] = [text, shown, typed].map((one) => one.split(/\r\n?|\n/)) as [
    string[],
    string[],
    string[],
  ];
  if (originals.length !== seen.length)
    throw new Error('This config holds a secret of several lines, so edit it in an editor.');
  const restored: string[] = [];
  let at = 0;
  for (const { added, removed, value } of diffArrays(seen, lines)) {
    const marked = added ? value.findIndex((line) => SECRET_MARKER.test(line)) : -1;
    const message = 'this line hides a secret. Leave the line as it was, or type the secret again.';
    if (marked >= 0) throw new ConfigError(path, [{ line: restored.length + marked + 1, key: '', message }]);
    if (!removed)
      for (const [offset, line] of value.entries()) restored.push(added ? line : (originals[at + offset] as string));
    if (!added) at += value.length;
  }
  return restored.join(lineEndOf(text));
}

/** A link stays a link, and the file keeps its mode. */
export function writeUserFile(path: string, text: string): void {
  if (existsSync(path)) replaceFile(realpathSync(path), text, statSync(path).mode & 0o777);
  else replaceFile(path, text, 0o644);
}

/** `text` is what the file at `path` holds. */
export const writeCellEdit = ({ path, text }: { path: string; text: string }, edit: CellEdit): void =>
  writeUserFile(path, withCellEdit(text, edit));
