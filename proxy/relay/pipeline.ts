/** pin → checks → preview → audit → approval → forward → checks → audit. Every request takes this one way. */

import { hash } from 'node:crypto';
import { type Likeness, POLICY_CHANGED } from '../approval/queue.ts';
import { folderOf } from '../approval/tool-scope.ts';
import type { CallRefusal } from '../contract/calls.ts';
import { stableJson } from '../contract/canonical.ts';
import { type JsonObject, messageOf, RpcError, Undelivered } from '../contract/rpc.ts';
import type { Checks } from '../policy/checks.ts';
import { stringify } from '../transports/json.ts';
import { CallAudit } from './call-audit.ts';
import { deliver, deny, type Ending, isRpcError, refuse, textOf, unknown, withNote } from './endings.ts';
import { decisionUnder, type Judgement, judge, mayPreview, whyNoMotion, withPreview } from './judgement.ts';
import type { Call } from './relay.ts';
import { type Relay, refOf } from './relay.ts';
import { standingOfMove, standingOfTool } from './standing.ts';

const UNLOGGED: CallRefusal = {
  code: 'log_unavailable',
  reason: 'The audit log cannot be written, so nothing ran. Ask the user to check the disk.',
};

export async function pass(relay: Relay, call: Call): Promise<JsonObject> {
  const { log, checks } = relay;
  if (log.problem && !(await log.written())) return deliver(refuse(call, UNLOGGED));
  const { client, target } = call;
  const audit = new CallAudit(
    log,
    client,
    target.server,
    target.kind === 'tool' && call.pin ? target.name : checks.scrub(target.name),
  );
  let judgement = judge(relay, call);
  if (call.preview && mayPreview(checks, call, judgement.decision))
    judgement = await withPreview(checks, call, judgement);
  const { decision, shown, flags, preview } = judgement;
  const bound = {
    policy_digest: checks.config.digest,
    pin: call.pin,
    plan_digest: preview?.digest,
    detail: preview?.summary,
  };
  audit.requested(decision, shown, flags, bound);

  let ending =
    (await authorise(relay, checks, call, judgement, audit)) ??
    (await dispatch(relay, checks, call, judgement, audit.id));
  if (ending.outcome === 'refused' && relay.edit) ending = withNote(ending, relay.edit.note);
  audit.ended(ending);
  await log.written();
  return deliver(ending);
}

type StopCall = Pick<Call, 'caller' | 'target' | 'arguments'> & {
  client: { name: string };
  forward(): Promise<JsonObject>;
};

/** A call that stops a robot: sent first, logged as far as the disk allows, and checked by nothing. */
export async function passStop({ log, checks }: Pick<Relay, 'log' | 'checks'>, call: StopCall): Promise<JsonObject> {
  const answering = call.forward().then(
    (result): Ending => ({ outcome: result.isError === true ? 'failed' : 'completed', result }),
    (error) => unknown(call, error),
  );
  const audit = new CallAudit(log, call.client, call.target.server, call.target.name);
  const decision = { action: 'allow', ruleId: 'builtin', reason: 'a stop is always allowed' } as const;
  audit.requested(decision, checks.conceal(call.arguments), [], {});
  const ending = await answering;
  audit.ended(ending);
  return deliver(ending);
}

/** Ends the call, unless it is allowed or approved and its request is in the log. */
async function authorise(relay: Relay, checks: Checks, call: Call, judgement: Judgement, audit: CallAudit) {
  const { decision, declined, actuates, preview } = judgement;
  if (decision.action === 'deny') return deny(call, decision);
  if (declined) return { outcome: 'refused', result: declined } satisfies Ending;
  const gated = decision.action === 'gate';
  const refusal = gated && (await seekApproval(relay, checks, call, judgement, audit));
  if (refusal) return refuse(call, refusal);
  const logged = await (gated || actuates || preview ? relay.log.synced() : relay.log.written());
  return logged ? undefined : refuse(call, UNLOGGED);
}

/** Gets a yes from a grant or from an operator. Returns the refusal, if there is none. */
async function seekApproval(relay: Relay, checks: Checks, call: Call, judgement: Judgement, audit: CallAudit) {
  const { decision, actuates, preview, shown, findings } = judgement;
  const { client, target, pin, caller } = call;
  const builtin = checks.roleOf(target) !== undefined;
  const { covering, grantable, toolCall, taint } = builtin
    ? await standingOfMove(relay, checks, call, judgement)
    : standingOfTool(relay, checks, call, judgement);
  if (grantable && typeof covering === 'object') {
    judgement.grant = covering;
    return void audit.granted(covering);
  }
  if (!(await relay.log.written())) return UNLOGGED;

  const request = {
    id: audit.id,
    digest: hash('sha256', stableJson([audit.id, shown, pin, checks.config.digest, preview?.digest])),
    client: refOf(client),
    server: target.server,
    tool: checks.scrub(target.name),
    arguments: shown,
    decision,
    actuates,
    builtin,
    preview,
    grantable,
    folder: toolCall && checks.scrub(folderOf(toolCall)),
    findings,
    taint,
    outsideGrant: typeof covering === 'string' ? checks.scrub(covering) : undefined,
  };
  const release = call.hold?.();
  const answer = await relay.approvals.ask(
    request,
    { ...likenessOf(call, judgement, builtin), grantable: toolCall, unpinned: () => whyUnpinned(call) },
    caller,
    relay.approvalTimeout,
  );
  release?.();
  const refusal = checks.scrub(answer.refusal);
  audit.answered(answer.by, refusal && textOf(refusal));
  if (!refusal) await call.refresh?.();
  return refusal;
}

function whyUnpinned(call: Call): CallRefusal | undefined {
  const denial = call.unavailable();
  return denial?.ruleId === 'pin' ? { code: denial.code, reason: denial.reason } : undefined;
}

/** Our own previews' filled-in arguments leave out when the agent last looked, which a repeat renews. */
function likenessOf({ client, target, pin }: Call, judgement: Judgement, builtin: boolean): Likeness {
  const { arguments: sent, filled, preview, decision } = judgement;
  const sorted = Object.entries((builtin && filled) || sent).sort(([a], [b]) => (a < b ? -1 : 1));
  const call = hash('sha256', stringify([target.server, target.name, sorted]));
  return { call, card: stableJson([call, client.id, pin, decision, preview?.summary, preview?.warnings]) };
}

async function dispatch(
  relay: Relay,
  checks: Checks,
  call: Call,
  judgement: Judgement,
  id: string,
  isFirst = true,
): Promise<Ending> {
  // Nothing may be awaited between these checks and the forwarding.
  if (call.caller.cancelled) return { outcome: 'cancelled', result: {} };
  if (relay.checks !== checks) return refuse(call, POLICY_CHANGED);
  if (judgement.grant && !relay.grants.stands(judgement.grant)) {
    return refuse(call, { code: 'approval_expired', reason: 'Your grant ended, so nothing ran. Call again.' });
  }
  const denial = call.unavailable() ?? whyNoMotion(relay, call);
  if (denial) return deny(call, denial);
  const { edit } = relay;
  const byNewEdit = edit && edit !== judgement.edit ? decisionUnder(edit, call, judgement) : undefined;
  if (byNewEdit?.action === 'deny') return deny(call, byNewEdit);

  if (call.target.kind === 'tool') relay.robots.calling(call.target.server, call.target.name, judgement.actuates);
  let answer: JsonObject;
  try {
    answer = await call.forward(judgement.arguments, judgement.preview);
  } catch (error) {
    if (error instanceof Undelivered) {
      if (!isFirst)
        return refuse(call, {
          code: 'server_unavailable',
          reason: 'Nothing ran: the server keeps losing its session.',
        });
      // It has not run. The new session's tool must pass the same checks.
      await call.refresh?.();
      return dispatch(relay, checks, call, judgement, id, false);
    }
    if (!(error instanceof RpcError)) return unknown(call, error);
    answer = { error: { code: error.code, message: error.message, data: error.data } };
  }
  try {
    const answered = { id, arguments: judgement.arguments };
    let verdict = await checks.result(call.target, answer, call.client.history, answered);
    if (edit?.checks && !verdict.refusal) {
      const again = await edit.checks.result(call.target, verdict.result, call.client.history, answered);
      verdict = { ...again, shown: verdict.shown, flags: [...new Set([...verdict.flags, ...again.flags])] };
    }
    const { result, shown, refusal, flags } = verdict;
    if (refusal) return { ...refuse(call, refusal), outcome: 'failed', flags };
    return { outcome: result.isError === true || isRpcError(result) ? 'failed' : 'completed', result, shown, flags };
  } catch (error) {
    const reason = `The call ran, but its result could not be checked and is withheld: ${messageOf(error)}`;
    return { ...refuse(call, { code: 'guard_denied', reason }), outcome: 'failed' };
  }
}
