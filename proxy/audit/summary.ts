import type { Outcome, Verification } from '../contract/records.ts';
import { parseRecord } from './chain.ts';
import { storedHeads } from './owners.ts';
import { readLines } from './segments.ts';
import { type Trust, Verifier } from './verify.ts';

/** An agent chooses the names that it calls, so their number needs a bound. */
const MAX_NAMES = 5000;
const OTHERS = '(others)';

export interface LogSummary {
  log: string;
  verification: Verification;
  records: number;
  first?: string;
  last?: string;
  calls: number;
  /** Requests by the policy's decision, and answers as `approved` or `denied`. */
  decisions: Record<string, number>;
  outcomes: Partial<Record<Outcome, number>>;
  /** Calls by `server__tool`. */
  tools: Record<string, number>;
  /** Denials by rule. */
  denials: Record<string, number>;
  /** Records that belong to no call, by event. */
  events: Record<string, number>;
}

class Tally extends Map<string, number> {
  count(name: string | undefined): void {
    if (name === undefined) return;
    const key = this.size < MAX_NAMES || this.has(name) ? name : OTHERS;
    this.set(key, (this.get(key) ?? 0) + 1);
  }

  mostFirst(): Record<string, number> {
    return Object.fromEntries([...this].sort(([, a], [, b]) => b - a));
  }
}

/** Reads the whole log, so it is for a command and not for the host's thread. */
export async function summariseLog(log: string, { key, witnesses = [] }: Trust = {}): Promise<LogSummary> {
  const verification = await new Verifier(log, { key, witnesses: [...witnesses, ...storedHeads(log)] }).run();
  const decisions = new Tally();
  const outcomes = new Tally();
  const tools = new Tally();
  const denials = new Tally();
  const events = new Tally();
  const totals: Pick<LogSummary, 'records' | 'calls' | 'first' | 'last'> = { records: 0, calls: 0 };
  for (const { text } of readLines(log)) {
    const record = parseRecord(text);
    if (!record) continue;
    totals.records++;
    totals.first ??= record.ts;
    totals.last = record.ts;
    decisions.count(record.decision);
    outcomes.count(record.outcome);
    events.count(record.event);
    if (record.phase !== 'request') continue;
    totals.calls++;
    tools.count(`${record.server}__${record.tool}`);
    if (record.decision === 'deny') denials.count(record.rule_id);
  }
  return {
    log,
    verification,
    ...totals,
    decisions: decisions.mostFirst(),
    outcomes: outcomes.mostFirst(),
    tools: tools.mostFirst(),
    denials: denials.mostFirst(),
    events: events.mostFirst(),
  };
}
