/**
 * Names in a config that match nothing a server lists. Each is reported, and one that looks like a slip for a real
 * name restricts that name too: a typo must not leave a tool unprotected.
 */
import type { Config } from '../config/load.ts';
import type { ToolDefinition } from '../contract/calls.ts';
import { isObject } from '../contract/rpc.ts';
import { wordsOf } from '../guard/strings.ts';
import { alternativesOf, fits, isPlainName } from '../patterns/globs.ts';
import { isNearGlob, isNearName } from './near-miss.ts';

/** All of one server's tools. It is never changed, so it can key a cache. */
export type Listing = readonly ToolDefinition[];

export interface Unmatched {
  kind: 'entry' | 'argument' | 'sources' | 'sinks' | 'sensitive_actions';
  server: string;
  /** Its place in the config. */
  keys: (string | number)[];
  written: string;
  /** The tools, or the arguments, that it was probably meant for. */
  meant: string[];
}

const MAX_NAMED = 5;

const cache = new WeakMap<Listing, { config: Config; server: string; found: Unmatched[] }>();

export function unmatchedIn(config: Config, server: string, listing: Listing): Unmatched[] {
  const known = cache.get(listing);
  if (known?.config === config && known.server === server) return known.found;
  const found = [...inEntries(config, server, listing), ...inLists(config, server, listing)];
  cache.set(listing, { config, server, found });
  return found;
}

function inEntries({ settings }: Config, server: string, listing: Listing): Unmatched[] {
  const entries = settings.servers[server]?.tools ?? {};
  const byName = new Map(listing.map((tool) => [tool.name, tool]));
  const matching = (glob: string) =>
    isPlainName(glob) || byName.has(glob)
      ? [byName.get(glob) ?? []].flat()
      : listing.filter(({ name }) => fits(glob, name));
  const withoutEntry = [...byName.keys()].filter((name) => !Object.hasOwn(entries, name));

  return Object.entries(entries).flatMap(([glob, entry]) => {
    const keys = ['servers', server, 'tools', glob];
    // "*" also stands for the server's resources and prompts.
    const idle = glob === '*' || byName.has(glob) ? [] : alternativesOf(glob).filter((one) => !matching(one).length);
    const ofTools = idle.map((written): Unmatched => {
      const bare = withoutPrefix(written, server);
      const meant = withoutEntry.filter((name) => !fits(glob, name) && (fits(bare, name) || isNearGlob(bare, name)));
      return { kind: 'entry', server, keys, written, meant };
    });
    if (!entry.arguments) return ofTools;
    const covered = [glob, ...ofTools.flatMap(({ meant }) => meant)].flatMap(matching).map(parametersOf);
    if (covered.length === 0 || covered.includes(undefined)) return ofTools;
    const parameters = [...new Set(covered.flatMap((names) => names ?? []))];
    const limited = Object.keys(entry.arguments);
    const ofArguments = limited
      .filter((written) => !parameters.includes(written))
      .map((written): Unmatched => {
        const meant = parameters.filter((name) => !limited.includes(name) && isNearName(written, name));
        return { kind: 'argument', server, keys: [...keys, 'arguments', written], written, meant };
      });
    return [...ofTools, ...ofArguments];
  });
}

/** People copy the name that their client shows, which has the server's prefix and sometimes a digest. */
function withoutPrefix(written: string, server: string): string {
  const at = written.toLowerCase().indexOf(`${server.toLowerCase()}__`);
  return (at < 0 ? written : written.slice(at + server.length + 2)).replace(/_[\da-f]{8}$/, '');
}

/** Nothing if the schema does not say which arguments there are. */
function parametersOf({ inputSchema: schema }: ToolDefinition): string[] | undefined {
  if (!isObject(schema) || !isObject(schema.properties)) return undefined;
  const others = ['additionalProperties', 'patternProperties', 'allOf', 'anyOf', 'oneOf', '$ref'];
  return others.some((keyword) => schema[keyword]) ? undefined : Object.keys(schema.properties);
}

/** Whether an item of `sensitive_actions` is among the words of a name. */
export function isWordOf(item: string, name: string): boolean {
  const spaced = (text: string) => ` ${wordsOf(text).join(' ')} `;
  return /^[\w -]+$/.test(item) && spaced(name).includes(spaced(item));
}

/** A bare item of these lists may be for any server, so it counts here only if it is near one of this server's tools. */
function inLists({ settings }: Config, server: string, listing: Listing): Unmatched[] {
  const { flow, sensitive_actions, servers } = settings;
  const names = listing.map(({ name }) => name);
  const lists = [
    ['sources', ['flow', 'sources'], flow?.sources],
    ['sinks', ['flow', 'sinks'], flow?.sinks],
    ['sensitive_actions', ['sensitive_actions'], sensitive_actions],
  ] as const;
  return lists.flatMap(([kind, place, items = []]) =>
    items.flatMap((item, index) =>
      alternativesOf(item).flatMap((written): Unmatched[] => {
        const asWord = kind === 'sensitive_actions' && /^[\w -]+$/.test(written) && !written.includes('__');
        const matches = (name: string) =>
          fits(written, name) || fits(written, `${server}__${name}`) || (asWord && isWordOf(written, name));
        // A resource's URI is not in a listing of tools.
        if (/[:/]/.test(written) || names.some(matches)) return [];
        const found = { kind, server, keys: [...place, index], written };
        if (!written.includes('__')) {
          const meant = names.filter((name) => isNearGlob(asWord ? `*${written}*` : written, name));
          return meant.length ? [{ ...found, meant }] : [];
        }
        const owners = Object.keys(servers).filter((one) => prefixesOf(written).some((prefix) => fits(prefix, one)));
        const prefix = prefixesOf(written).find((one) => (owners.length ? fits(one, server) : isNearName(one, server)));
        if (prefix === undefined) return [];
        const tool = written.slice(prefix.length + 2);
        const meant = names.filter((name) => fits(tool, name) || isNearGlob(tool, name));
        const isThisServers = prefix === server && tool !== '*';
        return meant.length || isThisServers ? [{ ...found, meant }] : [];
      }),
    ),
  );
}

/** Each way to read the start of a pattern as a server's name. */
export const prefixesOf = (glob: string): string[] =>
  [...glob.matchAll(/(?=__)/g)].map((found) => glob.slice(0, found.index));

/** For the reason of a decision that rests on a guess. */
export const guessFor = (config: Config, { kind, keys, written }: Unmatched, name: string): string =>
  `line ${config.lineOf(keys)} of the config has "${written}", which matches no ${kind === 'argument' ? 'argument' : 'tool'} and is taken for a typo of "${name}"`;

export function describeUnmatched({ kind, server, written, meant }: Unmatched): string {
  const fact =
    kind === 'argument'
      ? `No tool that this entry covers has an argument "${written}".`
      : `"${written}" matches no tool of ${server}.`;
  if (meant.length === 0) return `${fact} It has no effect there: correct or remove it.`;
  const more = meant.length > MAX_NAMED ? ` and ${meant.length - MAX_NAMED} more` : '';
  const names = meant.slice(0, MAX_NAMED).map((name) => JSON.stringify(name));
  return `${fact} Did you mean ${names.join(', ')}${more}? Until it is corrected, it can restrict that but not allow it.`;
}
