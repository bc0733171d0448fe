/** A client's own config file: JSON with comments, or TOML. */
import { extname } from 'node:path';
import { type ParseError, parse as parseJsonc, printParseErrorCode } from 'jsonc-parser/lib/esm/main.js';
import { parse as parseToml, TomlError } from 'smol-toml';
import { readUserText } from '../config/text-files.ts';
import { isObject, type JsonObject } from '../contract/rpc.ts';
import { mapStrings, TooDeep } from '../guard/strings.ts';

/** Claude Code keeps its history in the same file. */
const MAX_MEGABYTES = 64;

export interface ClientFile {
  /** Without a byte order mark. */
  text: string;
  format: 'json' | 'toml';
  data: JsonObject;
}

export const readClientFile = (path: string): ClientFile =>
  parseClientFile(path, readUserText(path, MAX_MEGABYTES), extname(path).toLowerCase() === '.toml' ? 'toml' : 'json');

export function parseClientFile(path: string, text: string, format: ClientFile['format']): ClientFile {
  let data: unknown;
  try {
    data = mapStrings(format === 'toml' ? parseToml(text) : fromJson(path, text), { text: (same) => same });
  } catch (error) {
    if (error instanceof RangeError || error instanceof TooDeep) throw new Error(`${path}: ${new TooDeep().message}.`);
    // The rest of the message quotes the file, which may hold a secret.
    throw error instanceof TomlError ? new Error(`${path}:${error.line}: ${error.message.split('\n')[0]}`) : error;
  }
  if (!isObject(data)) throw new Error(`${path} does not hold a JSON object.`);
  return { text, format, data };
}

function fromJson(path: string, text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    // The built-in parser is many times faster and smaller, but knows no comments.
  }
  const errors: ParseError[] = [];
  const data = parseJsonc(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  const [first] = errors;
  if (!first) return data ?? {};
  const line = text.slice(0, first.offset).split('\n').length;
  throw new Error(`${path}:${line}: this is not JSON (${printParseErrorCode(first.error)}).`);
}
