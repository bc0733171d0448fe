/** Makes safe what travels towards a client. It runs on the host's thread or in a worker. */

import type { Rule } from '../config/settings/policy.ts';
import type { JsonObject } from '../contract/rpc.ts';
import { INJECTION } from '../guard/injection.ts';
import { redact } from '../guard/redact.ts';
import { searchingOnce } from '../guard/scan.ts';
import { flagsOf, matchingRules, withoutMatches } from './matching.ts';

export interface Screening {
  /** Absent if nothing had to change. */
  cleaned?: JsonObject;
  flags: string[];
  /** Nobody is asked about a result, so a rule that gates one withholds it too. */
  withheldBy?: Rule;
}

export const screen: typeof clean = (value, rules, redactEmails) =>
  rules.length ? searchingOnce(() => clean(value, rules, redactEmails)) : clean(value, rules, redactEmails);

function clean(value: JsonObject, rules: Rule[], redactEmails: boolean): Screening {
  const matched = matchingRules(rules, value, 'result');
  const withheldBy = matched.find(({ action }) => action === 'deny' || action === 'gate');
  if (withheldBy) return { withheldBy, flags: [`rule:${withheldBy.id}`] };
  const flags = flagsOf(matched);
  // The guards go first: a rule that took a secret's prefix would hide the rest from them.
  const guarded = redact(value, ({ family, kind }) => {
    const removed = family !== 'email' || redactEmails;
    const flag = removed && kind !== INJECTION ? `redacted:${kind}` : kind;
    if (!flags.includes(flag)) flags.push(flag);
    return removed;
  });
  const cleaned = withoutMatches(guarded, matched);
  return { cleaned: cleaned === value ? undefined : cleaned, flags };
}
