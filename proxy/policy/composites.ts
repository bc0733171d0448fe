/** A built-in tool that does what others do, as `pick` moves and grips, is no way around what the config says of them. */
import type { Composite } from '../contract/cell.ts';
import type { JsonObject } from '../contract/rpc.ts';
import { alternativesOf } from '../patterns/globs.ts';
import type { Profile, Ruling, Target } from './profile.ts';

/** One of the calls that a composite stands for. */
export interface ImpliedCall {
  target: Target;
  arguments: JsonObject;
  citing(decision: Ruling): Ruling;
  /** What the part's own decision means for the composite, if anything. */
  heeding(decision: Ruling, own: Profile): Ruling | undefined;
}

/** Whether the entry that gives a tool its action spells out its name, alone or in braces. */
export function isNamed({ name }: Target, { entries }: Profile): boolean {
  const glob = entries.find(({ action }) => action)?.keys.at(-1);
  return glob !== undefined && alternativesOf(glob).includes(name);
}

export function partsOf({ does }: Composite, whole: Target, profile: Profile, args: JsonObject): ImpliedCall[] {
  return Object.entries(does).map(([name, taken]) => {
    const target: Target = { kind: 'tool', server: whole.server, name, listing: whole.listing };
    const citing = (decision: Ruling) => ({
      ...decision,
      reason: `${whole.name} does what ${name} does: ${decision.reason}`,
    });
    return {
      target,
      arguments: Object.fromEntries(Object.entries(args).filter(([key]) => taken.includes(key))),
      citing,
      heeding(decision, own) {
        const isByEntryOrDefault = decision.ruleId === 'builtin' || decision.ruleId.startsWith('servers.');
        const isDeniedByName = own.named?.action === 'deny' && isNamed(target, own);
        // Whoever names the composite has decided for it. A glob such as "set_*" may be older than the tool.
        return isNamed(whole, profile) && isByEntryOrDefault && !isDeniedByName ? undefined : citing(decision);
      },
    };
  });
}
