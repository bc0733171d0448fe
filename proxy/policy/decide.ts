/** The policy's decisions. Each is a pure function of the config, the call and what is known of the client. */
import type { Config } from '../config/load.ts';
import type { Rule } from '../config/settings/policy.ts';
import type { Decision, Taint } from '../contract/calls.ts';
import type { JsonObject } from '../contract/rpc.ts';
import { roundings } from '../guard/strings.ts';
import { compileConstraint } from '../patterns/constraints.ts';
import { readsText } from './matching.ts';
import { citing, effectOf, type Profile, type Ruling, stricter } from './profile.ts';

export const decisionBy = (config: Config, { id, index, action, reason, description }: Rule): Decision => ({
  action: effectOf(action),
  ruleId: id,
  line: config.lineOf(['rules', index]),
  reason: reason ?? description ?? `the rule "${id}" matches`,
});

/** Entries, defaults, sensitive actions, and the rules that matched. */
export function decide(config: Config, profile: Profile, matched: Rule[]): Ruling {
  const { named, fallback, misspelt, sensitive, grantable } = profile;
  const forTool = (decision: Decision): Ruling =>
    grantable && decision.action === 'gate' ? { ...decision, grantable: true } : decision;
  const byRule = (rule: Rule) =>
    rule.match.capability && !readsText(rule) ? forTool(decisionBy(config, rule)) : decisionBy(config, rule);
  const allowing = matched.find(({ action }) => action === 'allow');
  const given = forTool(named ?? (allowing ? decisionBy(config, allowing) : fallback));
  const first = misspelt.map(forTool).reduce(stricter, given);
  return matched.reduce((so, rule) => stricter(so, byRule(rule)), stricter(first, sensitive));
}

export function brokenConstraint(config: Config, { entries }: Profile, args: JsonObject): Decision | undefined {
  for (const { arguments: constraints, keys, argument, guess = '' } of entries) {
    for (const written in constraints) {
      const name = argument ?? written;
      const check = compileConstraint(constraints[written] as JsonObject);
      const problem = roundings(Object.hasOwn(args, name) ? args[name] : undefined)
        .map(check)
        .find(Boolean);
      if (!problem) continue;
      const reason = `The argument ${name}${problem}. Call again within this limit.${guess}`;
      return {
        action: 'deny',
        code: 'constraint_violated',
        reason,
        ...citing(config, [...keys, 'arguments', written]),
      };
    }
  }
  return undefined;
}

export function brokenFlow(config: Config, profile: Profile, taint: Taint | undefined): Decision | undefined {
  const { flow } = config.settings;
  if (!flow || !profile.isSink || !taint) return undefined;
  const cause = `untrusted content from ${taint.source} has reached this client, and this tool can send data out`;
  const { sinkGuess = '' } = profile;
  const call = taint.callId ? ` It came with call ${taint.callId}.` : '';
  const reason =
    flow.on_violation === 'gate'
      ? `${cause}.${call}${sinkGuess}`
      : `Refused because ${cause}. Ask the user to do this step, or to clear the taint in Interlock's console.${call}${sinkGuess}`;
  return { action: flow.on_violation, code: 'flow_violated', reason, ...citing(config, ['flow']) };
}
