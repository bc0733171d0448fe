import type { ToolView } from '../contract/tools.ts';
import type { Pins } from '../pins/pins.ts';
import type { Checks, Target } from '../policy/checks.ts';

type ListingOf = (server: string) => Target['listing'];

/** Well within one message, so that no server's definitions can break an operator's channel, and Stop with it. */
const MAX_CHARACTERS = 12_000_000;

/** Each pin of a configured server, with what the policy makes of its newest definition. */
const allViews = (pins: Pins, checks: Checks, listingOf: ListingOf): ToolView[] =>
  pins
    .views()
    .filter(({ server }) => server in checks.config.settings.servers)
    .map((pin) => {
      const { server, tool, change } = pin;
      const definition = change?.offered ?? pins.pinnedDefinition(server, tool);
      return {
        ...pin,
        ...checks.describe({ kind: 'tool', server, name: tool, definition, listing: listingOf(server) }),
      };
    });

/** The tools that operators are sent. If they do not all fit, the largest are left out. */
export function toolViews(pins: Pins, checks: Checks, listingOf: ListingOf): { shown: ToolView[]; notice?: string } {
  const views = allViews(pins, checks, listingOf);
  const sized = views.map((view) => ({ view, size: JSON.stringify(view).length })).sort((a, b) => a.size - b.size);
  const leftOut = new Set<ToolView>();
  let room = MAX_CHARACTERS;
  for (const { view, size } of sized) {
    room -= size;
    if (room < 0) leftOut.add(view);
  }
  if (leftOut.size === 0) return { shown: views };
  const servers = [...new Set([...leftOut].map(({ server }) => server))].join(', ');
  return {
    shown: views.filter((view) => !leftOut.has(view)),
    notice: `The definitions of ${servers} are too large to show together, which leaves out ${leftOut.size}. Any that wait for approval stay blocked.`,
  };
}
