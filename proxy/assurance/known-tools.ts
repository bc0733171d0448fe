import { statePaths } from '../config/locate.ts';
import type { CellProvider } from '../contract/cell.ts';
import type { Checks } from '../policy/checks.ts';
import type { Listing } from '../policy/unmatched.ts';
import { listConfigured, type Offering } from './inventory.ts';
import { pinnedOfferings } from './quarantine.ts';

/** The tools that are known without starting an outside server: the cell's own, and those that have pins. */
export async function knownOfferings(checks: Checks, provider: CellProvider): Promise<Offering[]> {
  const { path, settings } = checks.config;
  const builtin = Object.keys(settings.servers).filter((name) => settings.servers[name]?.builtin);
  const [listed, pinned] = await Promise.all([
    listConfigured(checks, provider, builtin),
    pinnedOfferings(statePaths(path)),
  ]);
  return [...listed, ...pinned.filter(({ name }) => Object.hasOwn(settings.servers, name) && !builtin.includes(name))];
}

export const listingsOf = (offerings: Offering[]): Map<string, Listing> =>
  new Map(offerings.filter(({ problem }) => !problem).map(({ name, tools }) => [name, tools]));
