/** A built-in tool that does what others do, as `pick` moves and grips, is no way around what the config says of them. */
import type { Config } from '../config/load.ts';
import type { Composite } from '../contract/cell.ts';
import type { JsonObject } from '../contract/rpc.ts';
import type { Ruling, Target } from './profile.ts';

/** One of the calls that a composite stands for. */
export interface Part {
  target: Target;
  arguments: JsonObject;
  citing(decision: Ruling): Ruling;
  /** What the part's own action means for the composite, if anything. */
  heeding(decision: Ruling): Ruling | undefined;
}

export function partsOf(
  config: Config,
  { does }: Composite,
  { server, name: whole, listing }: Target,
  args: JsonObject,
): Part[] {
  const isNamed = config.settings.servers[server]?.tools[whole]?.action !== undefined;
  return Object.entries(does).map(([name, taken]) => {
    const citing = (decision: Ruling) => ({
      ...decision,
      reason: `${whole} does what ${name} does: ${decision.reason}`,
    });
    return {
      target: { kind: 'tool', server, name, listing },
      arguments: Object.fromEntries(Object.entries(args).filter(([key]) => taken.includes(key))),
      citing,
      heeding(decision) {
        const { ruleId, action } = decision;
        const isDeniedByName = action === 'deny' && ruleId === `servers.${server}.tools.${name}`;
        // Whoever names the composite has decided for it. Only a denial that names the part outweighs that.
        const isOutweighed = isNamed && ruleId.startsWith('servers.') && !isDeniedByName;
        return ruleId === 'builtin' || isOutweighed ? undefined : citing(decision);
      },
    };
  });
}
