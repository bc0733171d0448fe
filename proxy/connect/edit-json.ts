/** Edits JSON with comments. The parser's own `modify` drops or displaces the comments of neighbouring entries. */
import { isDeepStrictEqual } from 'node:util';
import { createScanner, findNodeAtLocation, type Node, parseTree } from 'jsonc-parser/lib/esm/main.js';
import { isObject } from '../contract/rpc.ts';

const endOf = ({ offset, length }: Node) => offset + length;
const spliced = (text: string, from: number, to: number, put = '') => text.slice(0, from) + put + text.slice(to);
const lineStart = (text: string, at: number) => text.lastIndexOf('\n', at - 1) + 1;

function commaAfter(text: string, node: Node): number | undefined {
  const scanner = createScanner(text, true);
  scanner.setPosition(endOf(node));
  scanner.scan();
  return text[scanner.getTokenOffset()] === ',' ? scanner.getTokenOffset() : undefined;
}

function without(text: string, property: Node): string {
  const siblings = property.parent?.children ?? [];
  const previous = siblings[siblings.indexOf(property) - 1];
  const own = commaAfter(text, property);
  const spare = own === undefined && previous ? commaAfter(text, previous) : undefined;
  let edited = own === undefined ? text : spliced(text, own, own + 1);
  const start = lineStart(text, property.offset);
  const restOfLine = /^[ \t]*\r?\n/.exec(edited.slice(endOf(property)))?.[0];
  edited =
    restOfLine && !text.slice(start, property.offset).trim()
      ? spliced(edited, start, endOf(property) + restOfLine.length)
      : spliced(edited, property.offset, endOf(property));
  return spare === undefined ? edited : spliced(edited, spare, spare + 1);
}

/** The text with the value at `path` changed from `before` to `value`, or removed. Only what differs is written. */
export function setInJson(text: string, path: string[], before: unknown, value: unknown): string {
  if (isDeepStrictEqual(before, value)) return text;
  if (isObject(before) && isObject(value)) {
    const at = (object: object, key: string) => Object.getOwnPropertyDescriptor(object, key)?.value;
    return Object.keys({ ...value, ...before }).reduce(
      (so, key) => setInJson(so, [...path, key], at(before, key), at(value, key)),
      text,
    );
  }
  const newline = text.includes('\r\n') ? '\r\n' : '\n';
  const step = /^[ \t]+(?=")/m.exec(text)?.[0] ?? '  ';
  const indent = newline + step.repeat(path.length);
  const root = parseTree(text, [], { allowTrailingComma: true });
  if (!root) return setInJson(`${text}${text && newline}{}${newline}`, path, before, value);
  const written = value === undefined ? '' : JSON.stringify(value, null, step).replaceAll('\n', indent);
  const node = findNodeAtLocation(root, path);
  if (node) return written ? spliced(text, node.offset, endOf(node), written) : without(text, node.parent as Node);

  const parent = findNodeAtLocation(root, path.slice(0, -1)) as Node;
  const last = parent.children?.at(-1);
  const hasComma = last && commaAfter(text, last) !== undefined;
  const brace = endOf(parent) - 1;
  const property = `${indent}${JSON.stringify(path.at(-1))}: ${written}${hasComma ? ',' : ''}`;
  const closing = newline + step.repeat(path.length - 1);
  const edited = spliced(text, text.slice(0, brace).trimEnd().length, brace, property + closing);
  return last && !hasComma ? spliced(edited, endOf(last), endOf(last), ',') : edited;
}
