/** What the guards' objections come to under a config: a refusal, a question for the operator, or a flag. */
import type { Decision, GuardFinding } from '../contract/calls.ts';
import type { JsonObject } from '../contract/rpc.ts';
import type { Objection } from '../guard/arguments.ts';
import { mapStrings } from '../guard/strings.ts';
import type { Profile } from './profile.ts';

/** More than an operator can weigh on one card. */
const MAX_FINDINGS = 20;

export const guardDenial = (guard: string, reason: string): Decision => ({
  action: 'deny',
  code: 'guard_denied',
  ruleId: `guard.${guard}`,
  reason,
});

export function decisionOn(objection: Objection | undefined): Decision | undefined {
  if (!objection) return undefined;
  const { guard, key, problem, unsure } = objection;
  const denial = guardDenial(guard, `The argument ${key || 'name'} ${problem}.`);
  return unsure ? { ...denial, action: 'gate' } : denial;
}

/** Adds the questions to `asked`, and a flag for each guard that the config excepts. */
export function weigh(
  objections: (Objection & { hidesCode?: boolean })[],
  { exceptions }: Profile,
  { asked, flags }: { asked: Objection[]; flags: string[] },
): Decision | undefined {
  for (const objection of objections) {
    const { guard, key, problem, mark, unsure, hidesCode } = objection;
    if (exceptions.includes(guard) && !hidesCode) {
      if (!flags.includes(`excepted:${guard}`)) flags.push(`excepted:${guard}`);
    } else if (!unsure) return decisionOn(objection);
    else if (!asked.some((one) => one.key === key && one.problem === problem && one.mark === mark))
      asked.push(objection);
    if (asked.length > MAX_FINDINGS)
      return guardDenial('limit', `The call has more than ${MAX_FINDINGS} findings. Send it in smaller parts.`);
  }
  return decisionOn(asked[0]);
}

/** A mark is taken from the real value, so it is kept only where the card shows that text anyway. */
export function findingsFor(asked: Objection[], shown: JsonObject): GuardFinding[] {
  const visible = new Set<string | undefined>();
  mapStrings(shown, {
    text(text) {
      for (const { mark } of asked) if (mark && text.includes(mark)) visible.add(mark);
      return text;
    },
  });
  return asked.map(({ guard, key, problem, mark }) => ({
    guard,
    key,
    problem,
    mark: visible.has(mark) ? mark : undefined,
  }));
}
