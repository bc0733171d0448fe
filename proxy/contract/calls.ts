import type { JsonObject } from './rpc.ts';

export type Action = 'allow' | 'gate' | 'deny';

export const CAPABILITIES = [
  'READ',
  'WRITE',
  'DELETE',
  'EXECUTE',
  'NETWORK',
  'CREDENTIAL',
  'FINANCIAL',
  'ADMIN',
  'ACTUATE',
  'UNKNOWN',
] as const;

/** A class of things that a tool can do. `ACTUATE` moves something physical. */
export type Capability = (typeof CAPABILITIES)[number];

export type CallRefusalCode =
  | 'policy_denied'
  | 'guard_denied'
  | 'constraint_violated'
  | 'boundary_violated'
  | 'flow_violated'
  | 'rate_limited'
  | 'postcondition_failed'
  | 'quarantined'
  | 'operator_denied'
  | 'approval_expired'
  | 'no_operator'
  | 'outcome_unknown'
  | 'unknown_tool'
  | 'server_unavailable'
  | 'log_unavailable'
  | 'stale_state'
  | 'busy'
  | 'stopped';

export interface CallRefusal {
  code: CallRefusalCode;
  /** What happened and what to do next, written for the model. */
  reason: string;
}

export interface Decision {
  action: Action;
  ruleId: string;
  /** Where the rule stands in the config, unless it is built in. */
  line?: number;
  reason: string;
  /** What a denial is refused with. The default is `policy_denied`. */
  code?: CallRefusalCode;
}

/** What a guard found in a call and cannot be sure of, so that an operator is asked. */
export interface GuardFinding {
  guard: string;
  /** The name of the argument, or of the member within one. */
  key: string;
  /** Completes "The argument NAME …". */
  problem: string;
  /** The part of the shown value to mark. */
  mark?: string;
}

/** The call through which untrusted content first reached a client. */
export interface Taint {
  /** `server__tool` */
  source: string;
  /** Its `call_id` in the log. */
  callId?: string;
  at?: number;
  /** The host that the content came from, or that it held an injection. */
  detail?: string;
  /** How many calls have brought more since. */
  later: number;
}

/** A tool as its server listed it, unknown fields included. */
export interface ToolDefinition extends JsonObject {
  name: string;
}
