/** What a config names in vain, as far as its servers' tools are known. For notices, `check` and `prove`. */
import type { ConfigProblem } from '../config/load.ts';
import { suggestion } from '../config/tidy.ts';
import { alternativesOf, fits, isPlainName } from '../patterns/globs.ts';
import type { Checks } from './checks.ts';
import { describeUnmatched, type Listing, prefixesOf, unmatchedIn } from './unmatched.ts';

export interface NameProblem extends ConfigProblem {
  /** Absent if it belongs to no one server. */
  server?: string;
  written: string;
  /** Whether a real name is near it. */
  isTypo: boolean;
}

export function nameProblems(checks: Checks, listings: ReadonlyMap<string, Listing>): NameProblem[] {
  const { config } = checks;
  const place = (keys: PropertyKey[]) => ({ line: config.lineOf(keys) ?? 1, key: keys.join('.') });
  const servers = Object.keys(config.settings.servers);
  const found = servers.flatMap((server): NameProblem[] => {
    const listing = listings.get(server);
    return (
      (listing ? unmatchedIn(config, server, listing) : [])
        // An arm without a gripper lists no `grasp`, yet the starter configs name it.
        .filter(({ kind, written }) => kind !== 'entry' || !checks.roleOf({ kind: 'tool', server, name: written }))
        .map((one) => ({
          ...place(one.keys),
          message: describeUnmatched(one),
          server,
          written: one.written,
          isTypo: one.meant.length > 0,
        }))
    );
  });

  const allNames = servers.every((server) => listings.has(server))
    ? new Set(servers.flatMap((server) => listings.get(server)?.map(({ name }) => name) ?? []))
    : undefined;
  /** Why a pattern can match on no server at all. */
  const objectionTo = (written: string, mayBeAWord: boolean) => {
    if (allNames?.has(written)) return undefined;
    const prefixes = prefixesOf(written);
    if (prefixes[0] && !servers.some((server) => prefixes.some((prefix) => fits(prefix, server))))
      return `"${written}" names no configured server. ${suggestion(prefixes[0], servers)}`;
    const isBareName = !mayBeAWord && prefixes.length === 0 && isPlainName(written) && !/[:/]/.test(written);
    return allNames && isBareName ? `"${written}" matches no tool of any server.` : undefined;
  };
  const { flow, sensitive_actions } = config.settings;
  const lists = [
    [['flow', 'sources'], flow?.sources],
    [['flow', 'sinks'], flow?.sinks],
    [['sensitive_actions'], sensitive_actions],
  ] as const;
  for (const [keys, items = []] of lists)
    for (const [index, item] of items.entries())
      for (const written of alternativesOf(item)) {
        const message = objectionTo(written, items === sensitive_actions);
        const { line } = place([...keys, index]);
        if (message && !found.some((one) => one.line === line && one.written === written))
          found.push({ line, key: keys.join('.'), message, written, isTypo: false });
      }
  return checks.scrub(found);
}
