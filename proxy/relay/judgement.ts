import type { Preview } from '../../common/cell.ts';
import type { HeldGrant } from '../approval/grants.ts';
import type { Decision } from '../contract/calls.ts';
import { type JsonObject, messageOf } from '../contract/rpc.ts';
import { type Checks, ClientHistory, type RequestVerdict } from '../policy/checks.ts';
import { type Ruling, stricter } from '../policy/profile.ts';
import { stringify } from '../transports/json.ts';
import type { Call, ConfigEdit, Relay } from './relay.ts';

/** What is decided about a call before anybody is asked. */
export interface Judgement extends RequestVerdict {
  /** The edit of the config that it was judged under too. */
  edit?: ConfigEdit;
  preview?: Preview;
  /** The arguments as the preview gives them, with each default filled in. */
  filled?: JsonObject;
  /** The server's own refusal to plan the call. */
  declined?: JsonObject;
  /** What answered in the operator's place. */
  grant?: HeldGrant;
}

const STOPPED: Decision = {
  action: 'deny',
  code: 'stopped',
  ruleId: 'stop',
  reason: 'The robots are stopped, so nothing ran. Only an operator can reset the stop; tell the user.',
};

const UNPREVIEWED: Decision = {
  action: 'gate',
  ruleId: 'preview',
  reason: 'its server wants to preview it, and the config does not say `preview: true` or `preview: false`',
};

const OF_A_ROBOT: Decision = {
  action: 'gate',
  ruleId: 'mode',
  reason: 'nothing names it, and its server drives a robot',
};

const heldByEdit = (reason: string): Decision => ({ action: 'deny', code: 'policy_denied', ruleId: 'edit', reason });

export function judge(relay: Relay, call: Call): Judgement {
  const { checks, edit } = relay;
  try {
    const denial = call.unavailable() ?? whyNoMotion(relay, call);
    // A call that can go nowhere is not counted, or made-up names would fill the client's history.
    const verdict = checks.request(call.target, call.arguments, denial ? new ClientHistory() : call.client.history);
    if (denial) return { ...verdict, decision: denial };
    // Its preview might have asked for an operator, so not asking must not let it through.
    if (call.withholdsPreview) verdict.decision = stricter(verdict.decision, UNPREVIEWED);
    if (mayMoveUnasked(relay, call, verdict.decision)) verdict.decision = OF_A_ROBOT;
    if (!edit || verdict.decision.action === 'deny') return verdict;
    return { ...verdict, edit, decision: stricter(verdict.decision, decisionUnder(edit, call, verdict)) };
  } catch (error) {
    const decision = failedCheck(checks, 'The call could not be checked', error);
    return { decision, arguments: {}, shown: {}, actuates: false, flags: [] };
  }
}

/** On a robot's server, what passes for a local edit may set a speed or a goal. */
const mayMoveUnasked = ({ checks, robots }: Relay, { target }: Call, { action, ruleId }: Decision) =>
  action === 'allow' &&
  ruleId === 'mode' &&
  target.kind === 'tool' &&
  checks.profile(target).routine !== undefined &&
  robots.mayMove(target.server, target.name);

/** Why nothing may move now. The cell refuses a move during a stop by itself, and says who stopped it. */
export function whyNoMotion({ checks, edit, stop, robots }: Relay, { target }: Call): Decision | undefined {
  if (target.kind !== 'tool' || !(stop || edit?.holdsMotion)) return undefined;
  const { builtin, movesCell } = checks.profile(target);
  if (!movesCell && !robots.mayMove(target.server, target.name)) return undefined;
  if (stop) return builtin ? undefined : STOPPED;
  return heldByEdit('Nothing moves while an edit that may concern the cell is not accepted. Tell the user.');
}

/** What an edit that awaits review makes of a call. It can only tighten. */
export function decisionUnder({ checks }: ConfigEdit, call: Call, { arguments: sent }: Judgement): Ruling | undefined {
  const { target, client } = call;
  if (!checks) return undefined;
  if (!Object.hasOwn(checks.config.settings.servers, target.server))
    return heldByEdit('The edited config no longer names this server.');
  const { decision, arguments: edited } = checks.request(target, call.arguments, client.history);
  if (decision.action !== 'deny' && edited !== call.arguments && stringify(edited) !== stringify(sent))
    return heldByEdit("The edited config would redact this call's arguments.");
  return decision.action === 'gate'
    ? { ...decision, reason: `${decision.reason}, in an edit that awaits review` }
    : decision;
}

const failedCheck = (checks: Checks, what: string, error: unknown): Decision => ({
  action: 'deny',
  ruleId: 'error',
  reason: `${what}, so nothing ran: ${checks.scrub(messageOf(error))}`,
});

/** A preview hands the server the arguments, which is the very thing that a flow's or a guard's gate holds back. */
export const mayPreview = (checks: Checks, { target }: Call, { action, ruleId }: Decision) =>
  action !== 'deny' && (checks.roleOf(target) !== undefined || !/^(?:flow|guard\.)/.test(ruleId));

export async function withPreview(checks: Checks, call: Call, judgement: Judgement): Promise<Judgement> {
  try {
    const answer = checks.scrub(await call.preview?.(judgement.arguments));
    if (!answer) return judgement;
    if ('refusal' in answer) return { ...judgement, declined: { ...answer.refusal, isError: true } };
    const { arguments: filled, ...preview } = answer;
    const brokenUnder = (config?: Checks) => filled && config?.brokenByDefault(call.target, filled);
    const tightened = brokenUnder(checks) ?? brokenUnder(judgement.edit?.checks) ?? gateFor(preview);
    return { ...judgement, decision: stricter(judgement.decision, tightened), preview, filled };
  } catch (error) {
    return { ...judgement, decision: failedCheck(checks, 'The server could not preview the call', error) };
  }
}

/** A preview can ask for an operator where the policy would not. */
function gateFor({ risk, gate }: Preview): Decision | undefined {
  if (risk === 'high') return { action: 'gate', ruleId: 'high_risk', reason: 'it is high-risk' };
  return gate ? { action: 'gate', ruleId: 'server_gate', reason: gate } : undefined;
}
