/** Globs over names. No part of one is tried twice at one place, so a hostile name cannot make them slow. */
import { remembering } from '../guard/strings.ts';

const MAX_ALTERNATIVES = 256;
const INNERMOST_BRACES = /(?<!\\)\{([^{},]*,[^{}]*)\}/;
const TOKEN = /\\.|\[[!^]?[^\]]{1,128}\]|./gs;

/** The globs without braces that one with braces stands for. */
export function alternativesOf(glob: string): string[] {
  const done = new Set<string>();
  const pending = [glob];
  for (let steps = 0, next = pending.pop(); next !== undefined; next = pending.pop()) {
    const braces = INNERMOST_BRACES.exec(next);
    if (!braces) done.add(next);
    const [before, after] = braces ? [next.slice(0, braces.index), next.slice(braces.index + braces[0].length)] : [];
    for (const choice of braces?.[1]?.split(',').reverse() ?? []) pending.push(before + choice + after);
    if (done.size > MAX_ALTERNATIVES || ++steps > 8 * MAX_ALTERNATIVES)
      throw new Error(`its braces make more than ${MAX_ALTERNATIVES} alternatives`);
  }
  return [...done];
}

function sourceOf(token: string): string {
  if (token === '?') return '.';
  if (/^\[./s.test(token)) return token.replace(/^\[!(?!\])/, '[^').replaceAll('\\', '\\\\');
  return token.slice(-1).replace(/[\\^$.*+?()[\]{}|]/, '\\$&');
}

/** What lies between two stars has a fixed length, so the first place where it fits is as good as any. */
function matcherOf(glob: string): (name: string) => boolean {
  const sources = [''];
  for (const token of glob.match(TOKEN) ?? []) sources.push(token === '*' ? '' : sources.pop() + sourceOf(token));
  const parts = sources.map(
    (source, at) => new RegExp(at === sources.length - 1 ? `${source}$` : source, at ? 'gs' : 'ys'),
  );
  return (name) => {
    let reached = 0;
    return parts.every((part) => {
      part.lastIndex = reached;
      const found = part.test(name);
      reached = part.lastIndex;
      return found;
    });
  };
}

const matchersOf = remembering((glob) => alternativesOf(glob).map(matcherOf));

export const isPlainName = (glob: string): boolean => !/[*?[{\\]/.test(glob);

export const fits = (glob: string, name: string): boolean =>
  glob === name || (!isPlainName(glob) && matchersOf(glob).some((matches) => matches(name)));

/** A glob that silently matched nothing would protect nothing. */
export function problemWith(glob: string): string | undefined {
  if (/[|()]|\{[^,}]{0,32}\.\.|\[:\w{1,16}:\]/.test(glob.replace(/\\./g, '')))
    return 'a glob has only *, ?, [a-z] and {this,that}';
  try {
    fits(glob, '');
    return undefined;
  } catch (error) {
    return error instanceof SyntaxError ? 'a range in its brackets runs backwards' : (error as Error).message;
  }
}
