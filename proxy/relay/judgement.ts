import type { Decision, Preview } from '../contract/calls.ts';
import type { Grant } from '../contract/operator.ts';
import { type JsonObject, messageOf } from '../contract/rpc.ts';
import { type Checks, ClientHistory, type RequestVerdict } from '../policy/checks.ts';
import { stricter } from '../policy/profile.ts';
import type { Call } from './call.ts';

/** What is decided about a call before anybody is asked. */
export interface Judgement extends RequestVerdict {
  preview?: Preview;
  /** The server's own refusal to plan the call. */
  declined?: JsonObject;
  /** What answered in the operator's place. */
  grant?: Grant;
}

export function judge(checks: Checks, call: Call): Judgement {
  try {
    const obstacle = call.obstacle();
    // A call that can go nowhere is not counted, or made-up names would fill the client's history.
    const verdict = checks.request(call.target, call.arguments, obstacle ? new ClientHistory() : call.client.history);
    return obstacle ? { ...verdict, decision: obstacle } : verdict;
  } catch (error) {
    const decision = failedCheck(checks, 'The call could not be checked', error);
    return { decision, arguments: {}, shown: {}, actuates: false, flags: [] };
  }
}

const failedCheck = (checks: Checks, what: string, error: unknown): Decision => ({
  action: 'deny',
  ruleId: 'error',
  reason: `${what}, so nothing ran: ${checks.scrub(messageOf(error))}`,
});

/** A preview hands the server the arguments, which is the very thing that a flow gate holds back. */
export const mayPreview = (checks: Checks, { target }: Call, { action, ruleId }: Decision) =>
  action !== 'deny' && (checks.roleOf(target) !== undefined || !ruleId.startsWith('flow'));

export async function withPreview(checks: Checks, call: Call, judgement: Judgement): Promise<Judgement> {
  try {
    const answer = checks.scrub(await call.preview?.(judgement.arguments));
    if (!answer || !('refusal' in answer)) {
      return { ...judgement, decision: stricter(judgement.decision, answer && gateFor(answer)), preview: answer };
    }
    return { ...judgement, declined: { ...answer.refusal, isError: true } };
  } catch (error) {
    return { ...judgement, decision: failedCheck(checks, 'The server could not preview the call', error) };
  }
}

/** A preview can ask for an operator where the policy would not. */
function gateFor({ risk, gate }: Preview): Decision | undefined {
  if (risk === 'high') return { action: 'gate', ruleId: 'high_risk', reason: 'it is high-risk' };
  return gate ? { action: 'gate', ruleId: 'server_gate', reason: gate } : undefined;
}
