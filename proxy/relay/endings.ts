import type { CallRefusal, Decision } from '../contract/calls.ts';
import type { Outcome } from '../contract/records.ts';
import { ErrorCode, type JsonObject, NoAnswer, RpcError, refusalResult } from '../contract/rpc.ts';
import type { Call } from './relay.ts';

/** How a call ended. `result` is `{ error }` for a JSON-RPC error. */
export interface Ending {
  outcome: Outcome;
  result: JsonObject;
  /** What the log gets, if the result holds something that it must not. */
  shown?: JsonObject;
  flags?: string[];
}

export const textOf = ({ code, reason }: CallRefusal) => `${code}: ${reason}`;

export function refuse({ target, caller }: Pick<Call, 'target' | 'caller'>, refusal: CallRefusal): Ending {
  const text = textOf(refusal);
  const result =
    target.kind === 'tool' && refusal.code !== 'unknown_tool'
      ? refusalResult(text)
      : { error: { code: ErrorCode.invalidParams, message: text } };
  return { outcome: caller.cancelled ? 'cancelled' : 'refused', result };
}

export function deny(call: Call, { code, reason, ruleId }: Decision): Ending {
  if (code || ruleId === 'error') return refuse(call, { code: code ?? 'policy_denied', reason });
  const advice = 'Do not try to get around this; ask the user if the task needs it.';
  return refuse(call, { code: 'policy_denied', reason: `Rule ${ruleId} refuses this call: ${reason}. ${advice}` });
}

export function unknown(call: Pick<Call, 'target' | 'caller'>, error: unknown): Ending {
  const cause = error instanceof NoAnswer ? error.message : 'it could not be sent';
  const reason = `The call may or may not have run (${cause}). Check its effect before you repeat it.`;
  return { ...refuse(call, { code: 'outcome_unknown', reason }), outcome: 'unknown' };
}

/** Adds a sentence to a refusal. */
export function withNote(ending: Ending, note: string): Ending {
  const { outcome, result } = ending;
  if (outcome !== 'refused') return ending;
  if (isRpcError(result)) {
    const error = result.error as RpcError;
    return { ...ending, result: { error: { ...error, message: `${error.message} ${note}` } } };
  }
  const [first, ...rest] = Array.isArray(result.content) ? result.content : [];
  const content = first?.type === 'text' ? [{ ...first, text: `${first.text} ${note}` }, ...rest] : result.content;
  return { ...ending, result: { ...result, content } };
}

export const isRpcError = (result: JsonObject) => 'error' in result && Object.keys(result).length === 1;

export function deliver({ result }: Ending): JsonObject {
  if (!isRpcError(result)) return result;
  const { code, message, data } = result.error as RpcError;
  throw new RpcError(code, message, data);
}
