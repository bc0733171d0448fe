import { readFileSync, renameSync, statSync, writeFileSync } from 'node:fs';

/** A file that a user wrote, without its byte order mark. `refuse` makes the error. */
export function readUserText(
  path: string,
  maxMegabytes: number,
  refuse = (problem: string) => new Error(`${path}: ${problem}.`),
): string {
  const stats = statSync(path);
  if (!stats.isFile()) throw refuse(stats.isDirectory() ? 'this is a folder. Name the file in it' : 'this is no file');
  if (stats.size > maxMegabytes * 2 ** 20) throw refuse(`the file may have at most ${maxMegabytes} MB`);
  const text = new TextDecoder().decode(readFileSync(path));
  if (/[\0\ufffd]/.test(text)) throw refuse('the file is not UTF-8. Save it with that encoding');
  return text;
}

export function readUserJson(path: string, maxMegabytes: number): unknown {
  const text = readUserText(path, maxMegabytes);
  try {
    return JSON.parse(text);
  } catch {
    // The parser's message quotes the text, which may hold a secret.
    throw new Error(`${path}: this is not JSON.`);
  }
}

/**
 * Writes a private file whole or not at all. `write-file-atomic` would do, but its signal handlers leave SIGXFSZ fatal,
 * and a full disk must not end the host.
 */
export function replaceFile(path: string, text: string, mode = 0o600): void {
  const draft = `${path}.${process.pid}`;
  writeFileSync(draft, text, { mode });
  renameSync(draft, path);
}
