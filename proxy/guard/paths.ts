/** Where a path really leads. */
import { lstatSync, readlinkSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, isAbsolute, join, parse, resolve, sep } from 'node:path';
import { unescape as percentDecode } from 'node:querystring';
import { spellings } from './scan.ts';

export const MAX_PATH = 4096;
const MAX_LINKS = 40;
const SEPARATOR = sep === '/' ? '/' : /[\\/]/;

export const looksLikePath = (text: string): boolean =>
  /^(?:\/(?![/*] |\*)|~[\w-]*(?:[/\\]|$)|\.\.(?:[/\\]|$)|\.[/\\]|file:\/|[a-z]:[/\\]|\\\\\w)/i.test(text) &&
  !text.includes('\n');

function expanded(path: string): string {
  if (/^file:/i.test(path)) {
    const local = percentDecode(path.replace(/^file:(?:\/\/(?:localhost)?(?=\/))?/i, ''));
    return sep === '/' ? local : local.replace(/^\/(?=[a-z]:)/i, '');
  }
  return path
    .replace(/^(?:~|\$HOME|\$\{HOME\})(?=[/\\]|$)/, homedir)
    .replace(/^~(?=[\w-]+\/)/, () => dirname(homedir()) + sep);
}

/** Follows links as the system would, dangling ones too. What does not exist yet is taken as written. */
function followed(path: string): string {
  let at = parse(path).root;
  let exists = at;
  const pending = path.slice(at.length).split(SEPARATOR).reverse();
  for (let links = 0, name = pending.pop(); name !== undefined; name = pending.pop()) {
    const next = join(at, name);
    const kind = dirname(next).length <= exists.length ? kindOf(next) : undefined;
    if (kind === 'link' && links++ < MAX_LINKS) {
      const target = readlinkSync(next);
      const { root } = parse(target);
      pending.push(...target.slice(root.length).split(SEPARATOR).reverse());
      if (root) at = exists = root;
    } else {
      at = next;
      if (kind) exists = at;
    }
  }
  // The system's own spelling: its letter case, and long names on Windows.
  return kindOf(exists) === 'other' ? join(realpathSync.native(exists), at.slice(exists.length)) : at;
}

function kindOf(path: string): 'link' | 'other' | undefined {
  try {
    const stats = lstatSync(path, { throwIfNoEntry: false });
    return stats && (stats.isSymbolicLink() ? 'link' : 'other');
  } catch {
    return undefined;
  }
}

export const realPath = (path: string, base: string): string => followed(resolve(base, expanded(path)));

/**
 * Servers differ in whether `..` is taken before or after links, and in whether a `file:` URL ends at `?` and `#`,
 * so one path may lead to several places.
 */
export function destinationsOf(given: string, base: string): string[] {
  const asUrl = /^[\0- ]*f/i.test(given) && URL.canParse(given) ? new URL(given) : undefined;
  const spellings = asUrl?.protocol === 'file:' ? [given, `file://${asUrl.pathname}`] : [given];
  return spellings.map(expanded).flatMap((path) => {
    const tidied = realPath(path, base);
    return path.includes('..') ? [tidied, followed(isAbsolute(path) ? path : base + sep + path)] : [tidied];
  });
}

export const isWithin = (path: string, folder: string): boolean =>
  path === folder || path.startsWith(folder.endsWith(sep) ? folder : folder + sep);

/** Whether a path lies in one of these real folders, however its server reads it. */
export const staysWithin = (path: string, folders: string[], base: string): boolean =>
  path.length <= MAX_PATH &&
  spellings(path)
    .flatMap((one) => [one, ...(one.includes('\\') ? [one.replaceAll('\\', '/')] : [])])
    .flatMap((one) => destinationsOf(one, base))
    .every((place) => folders.some((folder) => isWithin(place, folder)));
