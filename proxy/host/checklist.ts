/** The results of commissioning. Each goes into the log, and the newest of each check is kept with the host's state. */
import { dirname } from 'node:path';
import type { AuditLog } from '../audit/log.ts';
import type { CellProvider } from '../contract/cell.ts';
import type { ChecklistView, CheckResult } from '../contract/guide.ts';
import type { Approver } from '../contract/records.ts';
import type { Database } from '../store/sqlite.ts';
import { readFact, writeFact } from '../store/state.ts';
import type { ConfigWatch } from './config-watch.ts';

interface Host {
  readonly log: AuditLog;
  readonly audit: { state: Database };
  readonly builtins: { cell: CellProvider };
  readonly configWatch: ConfigWatch;
}

const keyOf = (check: string) => `check ${check}`;

export function checklistOf({ configWatch: { accepted }, builtins, audit }: Host): ChecklistView {
  const { path, settings, sources = [] } = accepted;
  const { checks, arm } = builtins.cell.checklist(settings.cell, dirname(path), sources);
  const resultOf = (fact?: string): CheckResult | undefined => fact && JSON.parse(fact);
  return { arm, checks: checks.map((check) => ({ check, result: resultOf(readFact(audit.state, keyOf(check))) })) };
}

interface Finding {
  check: string;
  arm: string;
  passed: boolean;
}

/** Without `by`, the host saw it for itself. */
export async function recordCheck(host: Host, { check, arm, passed }: Finding, by?: Approver, reason?: string) {
  const now = checklistOf(host);
  if (arm !== now.arm) throw new Error('The arm or its driver has changed meanwhile. Check it again.');
  if (!now.checks.some((one) => one.check === check)) throw new Error('This arm has no such check.');
  const event = passed ? 'check_passed' : 'check_failed';
  host.log.append({ phase: 'system', event, ...by, reason, detail: JSON.stringify({ check, arm }) });
  if (!(await host.log.synced())) throw new Error('The audit log cannot be written, so the result is not kept.');
  const result: CheckResult = { passed, by: by?.approver, at: Date.now(), arm };
  writeFact(host.audit.state, keyOf(check), JSON.stringify(result));
}

/** A check that the cell has seen pass. It counts once for an arm, and overrules no operator. */
export async function observeCheck(host: Host, check: string): Promise<void> {
  const { arm, checks } = checklistOf(host);
  if (checks.some((one) => one.check === check && one.result?.arm !== arm))
    await recordCheck(host, { check, arm, passed: true }, undefined, 'Seen by the host.');
}
