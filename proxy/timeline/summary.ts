import { storedHeads } from '../audit/owners.ts';
import { type TrustAnchors, Verifier } from '../audit/verify.ts';
import type { Verification } from '../contract/records.ts';
import { factsOf, type RowOutcome } from '../contract/row-facts.ts';
import { readRows } from './row-builder.ts';
import { ownLines } from './rows.ts';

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
  /** Calls by their decision and by their outcome, as the timeline words them. */
  decisions: Record<string, number>;
  outcomes: Partial<Record<RowOutcome, number>>;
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
export async function summariseLog(log: string, { key, witnesses = [] }: TrustAnchors = {}): Promise<LogSummary> {
  const verification = await new Verifier(log, { key, witnesses: [...witnesses, ...storedHeads(log)] }).run();
  const decisions = new Tally();
  const outcomes = new Tally();
  const tools = new Tally();
  const denials = new Tally();
  const events = new Tally();
  const totals: Pick<LogSummary, 'records' | 'calls' | 'first' | 'last'> = { records: 0, calls: 0 };
  let newest = 0;
  for (const row of readRows(log)) {
    for (const { place, record } of ownLines(row)) {
      if (!record.hash) continue;
      totals.records++;
      totals.first ??= record.ts;
      if (place[0] > newest) [newest, totals.last] = [place[0], record.ts];
      events.count(record.event);
    }
    totals.records += row.parts.length;
    const { first, decision, outcome } = factsOf({ records: row.lines.map(({ record }) => record) });
    if (first.phase !== 'request') continue;
    totals.calls++;
    decisions.count(decision);
    outcomes.count(outcome);
    tools.count(`${first.server}__${first.tool}`);
    if (decision === 'blocked') denials.count(first.rule_id);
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
