/** How a gated call stands towards its client's grants. */
import type { HeldGrant } from '../approval/grants.ts';
import type { ToolCall } from '../approval/tool-scope.ts';
import type { Taint } from '../contract/calls.ts';
import type { Checks } from '../policy/checks.ts';
import type { Judgement } from './judgement.ts';
import type { Call, Relay } from './relay.ts';

interface Standing {
  /** The grant that answers it, or why one that its client holds does not. */
  covering?: HeldGrant | string;
  grantable: boolean;
  /** What a grant would be made from. */
  toolCall?: ToolCall;
  /** Set if it is among the reasons that the call waits. */
  taint?: Taint;
}

export async function standingOfMove(
  relay: Relay,
  checks: Checks,
  call: Call,
  judgement: Judgement,
): Promise<Standing> {
  const { decision, preview, actuates } = judgement;
  const { client, target } = call;
  const grantable = decision.grantable === true && preview !== undefined;
  // A high-risk move is not grantable, and the cell can say so best.
  const planned = grantable || decision.ruleId === 'high_risk' ? preview?.digest : undefined;
  const covering = actuates && relay.cell ? await relay.grants.covering(client, planned, relay.cell) : undefined;
  const byFlow = decision.ruleId === 'flow' || checks.profile(target).isSink;
  return { covering, grantable, taint: byFlow ? client.history.taint : undefined };
}

export function standingOfTool(relay: Relay, checks: Checks, call: Call, judgement: Judgement): Standing {
  const { client, target, pin } = call;
  const { traits, isSink, sendsNothing, routine } = checks.profile(target);
  // Whatever `flow` lists, no grant lets data out of a client that has read untrusted content.
  const exposed = isSink || !sendsNothing ? client.history.taint : undefined;
  const taint = exposed ?? (routine === 'edits' ? client.history.taint : undefined);
  if (target.kind !== 'tool' || !pin) return { grantable: false, taint };
  const { server, name: tool } = target;
  const whyNever = [
    judgement.findings && "No grant answers a guard's question.",
    exposed && 'Its client is tainted, and the tool may send data out.',
    (judgement.preview?.risk === 'high' || relay.robots.mayMove(server, tool)) && 'No grant covers a high-risk call.',
    !judgement.decision.grantable && 'A grant answers only the gate on the tool itself, and this call has another.',
  ].find((why) => typeof why === 'string');
  const toolCall = { server, tool, pin, arguments: judgement.arguments, traits };
  const covering = relay.grants.coveringTool(client, toolCall, whyNever);
  return { covering, grantable: !whyNever, toolCall: whyNever ? undefined : toolCall, taint };
}
