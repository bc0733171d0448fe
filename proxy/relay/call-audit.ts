import { hash, randomBytes } from 'node:crypto';
import type { HeldGrant } from '../approval/grants.ts';
import { cut } from '../audit/chain.ts';
import type { AuditLog } from '../audit/log.ts';
import type { Decision } from '../contract/calls.ts';
import type { Approver, LogEntry } from '../contract/records.ts';
import type { Target } from '../policy/checks.ts';
import { partsOf } from '../timeline/arguments.ts';
import { serialiseResult } from '../transports/json.ts';
import type { Ending } from './endings.ts';

/** Longer text is cut in its record. Its digest still covers all of it, and approved arguments follow in parts. */
const MAX_ARGUMENTS = 64 * 1024;
const MAX_RESULT = 8 * 1024;
const MAX_NAME = 512;

const RUN = randomBytes(6).toString('hex');
let calls = 0;

const listed = (flags: string[]) => (flags.length ? flags.join(',') : undefined);

/** So that a long argument is what gets cut, and not those after it. */
function shortestFirst(shown: object): string {
  const members = Object.entries(shown).map(([name, value]) => JSON.stringify({ [name]: value }).slice(1, -1));
  return `{${members.filter(Boolean).sort((a, b) => a.length - b.length)}}`;
}

/** The records of one call: its request, the operator's answer if it was gated, and its one ending. */
export class CallAudit {
  readonly id = `${RUN}-${++calls}`;
  private readonly began = performance.now();
  private readonly tool: string;
  /** The arguments of a gated call, if its request's record has only their start. */
  private longArguments = '';

  constructor(
    private readonly log: AuditLog,
    private readonly client: { name: string; number?: number },
    private readonly server: string,
    name: Target['name'],
  ) {
    this.tool = cut(name, MAX_NAME);
  }

  requested(
    decision: Decision,
    shown: object,
    flags: string[],
    bound: Pick<LogEntry, 'policy_digest' | 'pin' | 'plan_digest' | 'detail'>,
  ) {
    const text = JSON.stringify(shown);
    if (decision.action === 'gate' && text.length > MAX_ARGUMENTS) this.longArguments = text;
    this.append({
      phase: 'request',
      decision: decision.action,
      rule_id: decision.ruleId,
      rule_line: decision.line,
      reason: cut(decision.reason, MAX_RESULT),
      flags: listed(flags),
      arguments: text.length > MAX_ARGUMENTS ? cut(shortestFirst(shown), MAX_ARGUMENTS) : text,
      arguments_digest: hash('sha256', text),
      policy_digest: bound.policy_digest,
      pin: bound.pin,
      plan_digest: bound.plan_digest,
      detail: bound.detail,
    });
  }

  answered(by: Approver | undefined, refusal: string | undefined): void {
    if (refusal) this.append({ phase: 'approval', decision: 'denied', ...by, reason: refusal });
    else this.approved(by);
  }

  granted({ grant: { id, summary }, by }: HeldGrant): void {
    this.approved(by, `Under grant ${id}: ${summary}`);
  }

  ended({ outcome, result, shown = result, flags = [] }: Ending): void {
    const json = serialiseResult(shown);
    // These bytes hold more characters than the record keeps.
    const start = typeof json === 'string' ? json : json.toString('utf8', 0, 4 * MAX_RESULT);
    this.append({
      phase: 'response',
      outcome,
      flags: listed(flags),
      result: cut(start, MAX_RESULT),
      result_digest: hash('sha256', json),
      duration_ms: Math.round(performance.now() - this.began),
    });
  }

  /** The parts go first, so that no log holds an approval without all that was approved. */
  private approved(by: Approver | undefined, reason?: string): void {
    for (const part of partsOf(this.longArguments)) this.append(part);
    this.longArguments = '';
    this.append({ phase: 'approval', decision: 'approved', ...by, reason });
  }

  private append(entry: LogEntry): void {
    entry.call_id = this.id;
    const { name, number = 1 } = this.client;
    entry.client = name;
    if (number > 1) entry.client_number = number;
    entry.server = this.server;
    entry.tool = this.tool;
    this.log.append(entry);
  }
}
