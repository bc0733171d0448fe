/** What a row's records mean. The console, the index, the exports and the command line all read them through this. */
import type { AuditRecord, TimelineRow, View } from './records.ts';
import { factOf, sentence } from './words.ts';

/** What the policy or an operator made of a call. Only `denied` is a person's no. */
export const DECISIONS = [
  'allowed',
  'blocked',
  'gated',
  'approved',
  'denied',
  'expired',
  'voided',
  'no_operator',
  'caller_left',
  'not_asked',
] as const;
export type RowDecision = (typeof DECISIONS)[number];

/** How a call ended, or where it stands. A move ends with what the arm did. */
export const OUTCOMES = [
  'completed',
  'succeeded',
  'stopped',
  'failed',
  'cut_short',
  'refused',
  'cancelled',
  'unknown',
  'waiting',
  'running',
  'started',
] as const;
export type RowOutcome = (typeof OUTCOMES)[number];

export const FAULTS: readonly RowOutcome[] = ['stopped', 'failed', 'cut_short', 'unknown'];
export const UNFINISHED: readonly RowOutcome[] = ['waiting', 'running', 'started'];

export interface RowFacts {
  first: AuditRecord;
  approval?: AuditRecord;
  response?: AuditRecord;
  motion?: AuditRecord;
  /** What happened, in words, for a row that is not a call. */
  event?: string;
  decision?: RowDecision;
  outcome?: RowOutcome;
  approver?: string;
  signed: boolean;
  /** Why it ended so, for an operator. */
  reason?: string;
  flags: string[];
  problem: boolean;
}

const TASK = /task_id\\?":\\?"[\w-]/;
const TROUBLE = /broken|torn|unreadable|lost|failed|crash|quarantined|_restored|^stop$|^operators_reset$/;
const SERVER_TROUBLE = /^server_(?!start|ready|running|recover|retr|restart|stopped)/;
const EVENT_NAMES = new Map(
  Object.entries({
    recovery: 'Recovery move',
    sign_in_failed: 'Sign-in failed',
    operators_reset: 'All operators removed',
    head_lost: 'Stored head lost',
  }),
);

export const isMotion = ({ event }: AuditRecord): boolean => event?.startsWith('motion_') === true;

/** A move's call returns as the motion begins. */
export const startsMove = (request: AuditRecord, response?: AuditRecord): boolean =>
  request.plan_digest !== undefined && response?.outcome === 'completed' && TASK.test(response.result ?? '');

/** What the cell recorded as a move ended. `replay` is the SHA-256 of its recording. */
export function motionDetail(motion?: AuditRecord): { plan_digest?: string; reason?: string; replay?: string } {
  const fields = Object.entries(parsed(motion?.detail) ?? {});
  return Object.fromEntries(fields.filter(([, value]) => typeof value === 'string'));
}

/** An event that this version does not know reads as its name does. */
export const eventName = ({ phase, event = phase }: AuditRecord): string =>
  phase === 'pin' ? sentence(`tool ${event}`) : (EVENT_NAMES.get(event) ?? sentence(event));

/** Whether the request's record holds only the start of its arguments. Whole ones are JSON, and end as that does. */
export const argumentsAreCut = (request: AuditRecord): boolean => request.arguments?.endsWith('…') === true;

export function factsOf({ records, broken }: Pick<TimelineRow, 'records' | 'broken'>): RowFacts {
  const first = records[0] as AuditRecord;
  const approval = records.find(({ phase }) => phase === 'approval');
  const response = records.find(({ phase }) => phase === 'response');
  const motion = records.find(isMotion);
  const isCall = first.call_id !== undefined;
  const facts: RowFacts = {
    first,
    approval,
    response,
    motion,
    event: isCall ? undefined : eventName(first),
    approver: (approval ?? first).approver,
    signed: (approval ?? first).signature !== undefined,
    flags: [...new Set(records.flatMap(({ flags }) => flags?.split(',') ?? []))],
    problem: false,
  };
  if (isCall) facts.decision = decisionOf(facts);
  facts.outcome = outcomeOf(facts, records.length > 1 && records.at(-1)?.event === 'host_started');
  facts.reason = reasonOf(facts);
  const { outcome, flags } = facts;
  const event = first.event ?? '';
  facts.problem =
    broken !== undefined ||
    flags.length > 0 ||
    (outcome ? wentWrong(outcome) : TROUBLE.test(event) || SERVER_TROUBLE.test(event));
  return facts;
}

export function viewsOf({ first, decision, problem }: RowFacts): View[] {
  const views: View[] = ['all'];
  if (first.decision === 'gate') views.push('gated');
  if (problem) views.push('problems');
  if (first.call_id === undefined) views.push('system');
  const routine = first.phase === 'seal' || (decision === 'allowed' && !first.plan_digest && first.tool !== 'stop');
  if (problem || !routine) views.push('notable');
  return views;
}

/** An approver without the channel ("ada via browser") or the cause ("protective stop: …"). */
export const personOf = (approver: string): string => approver.replace(/ via [^ ]+$|: .*/s, '');

const wentWrong = (outcome: RowOutcome) => FAULTS.includes(outcome) || outcome === 'refused' || outcome === 'cancelled';

function decisionOf({ first, approval, response }: RowFacts): RowDecision | undefined {
  if (approval) return approval.decision === 'approved' ? 'approved' : refusalOf(approval, response);
  if (first.decision === 'allow') return 'allowed';
  if (first.decision === 'deny') return 'blocked';
  if (first.decision !== 'gate') return undefined;
  if (!response) return 'gated';
  // A response without a duration was written for a call that its host did not outlive.
  if (response.duration_ms === undefined) return response.outcome === 'refused' ? 'voided' : 'gated';
  return 'not_asked';
}

/** The log says `denied` for anything but a yes. The refusal's code tells them apart. */
function refusalOf({ reason = '', approver }: AuditRecord, response?: AuditRecord): RowDecision {
  switch (reason.split(':', 1)[0]) {
    case 'operator_denied':
      return 'denied';
    case 'approval_expired':
      return response?.outcome === 'cancelled' || reason.includes('caller left') ? 'caller_left' : 'expired';
    case 'no_operator':
      return 'no_operator';
    case 'busy':
      return 'not_asked';
    default:
      return approver ? 'denied' : 'voided';
  }
}

function outcomeOf({ first, response, motion, decision }: RowFacts, hostRestarted: boolean): RowOutcome | undefined {
  if (motion) return OUTCOMES.find((outcome) => motion.event === `motion_${outcome}`) ?? 'unknown';
  if (startsMove(first, response)) return hostRestarted ? 'cut_short' : 'started';
  if (response) return OUTCOMES.find((outcome) => outcome === response.outcome) ?? 'unknown';
  if (hostRestarted) return 'unknown';
  if (first.call_id === undefined) return undefined;
  return decision === 'gated' ? 'waiting' : 'running';
}

function reasonOf({ first, approval, response, motion, decision, outcome }: RowFacts): string | undefined {
  if (!outcome) return first.reason;
  if (!wentWrong(outcome)) return undefined;
  if (motion) return plainly(motionDetail(motion).reason);
  if (outcome === 'cut_short' || !response) return 'The host went away before it recorded how this ended.';
  if (decision === 'denied') return /reason: (.*)/s.exec(approval?.reason ?? '')?.[1];
  if (decision === 'blocked') return plainly(first.reason);
  if (approval?.decision === 'denied') return plainly(approval.reason);
  const { content, error } = parsed(response.result) ?? {};
  const told = content?.[0]?.text ?? error?.message ?? response.reason;
  return plainly(typeof told === 'string' ? told : undefined);
}

/** The fact in a reason that may have no code before it. */
export const plainly = (reason?: string) =>
  reason && factOf(/^[a-z_]+: /.test(reason) ? reason : `reason: ${reason}`).replace(/^[a-z_]+: /, '');

function parsed(json = '') {
  try {
    return JSON.parse(json);
  } catch {
    return undefined;
  }
}

export const clientOf = ({ client, client_number }: AuditRecord): string | undefined =>
  client_number ? `${client} #${client_number}` : client;
