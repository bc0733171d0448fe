import type { AuditRecord, TimelineRow } from '../../proxy/contract/records.ts';
import {
  argumentsAreCut,
  clientOf,
  eventName,
  factsOf,
  plainly,
  type RowFacts,
  startsMove,
} from '../../proxy/contract/row-facts.ts';
import { visible } from '../../proxy/contract/visible.ts';
import { duration, fullTime, sentence } from '../ui/words.ts';
import { indented, readableResult } from './describe.ts';

const RULINGS = new Map(Object.entries({ allow: 'Allowed', gate: 'Gated', deny: 'Blocked' }));

/** A row's records in their order, for the details and for an incident's page. `whole` replaces arguments that were cut. */
export function Steps({ row, whole }: { row: TimelineRow; whole?: string }) {
  const facts = factsOf(row);
  return (
    <ol className="record-steps">
      {row.records.map((record) => (
        <Step key={`${record.seq} ${record.hash}`} record={record} facts={facts} whole={whole} />
      ))}
    </ol>
  );
}

/** The names and values that are given, as a list. */
export function Facts({ facts }: { facts: Record<string, string | undefined> }) {
  return (
    <dl>
      {Object.entries(facts).map(
        ([name, value]) =>
          value && (
            <div key={name}>
              <dt>{name}</dt>
              <dd>{visible(value)}</dd>
            </div>
          ),
      )}
    </dl>
  );
}

function titleOf(record: AuditRecord, { first, decision, outcome, motion }: RowFacts): string {
  if (record.phase === 'request') return 'Requested';
  if (record.phase === 'approval') return sentence(decision ?? '');
  if (record.phase === 'response') return startsMove(first, record) ? 'Started' : sentence(record.outcome ?? '');
  return record === first || record === motion ? eventName(record) : sentence(outcome ?? '');
}

/** The row's reason stands with the record that settled it. A record that is no part of the call says nothing more. */
function reasonOf(record: AuditRecord, { first, approval, response, motion, outcome, reason }: RowFacts) {
  if (record.phase === 'request') return plainly(record.reason);
  if (record === approval) return record.decision === 'approved' ? record.reason : reason;
  if (record !== response) return record === first && record !== motion ? record.reason : reason;
  const settledElsewhere = motion || outcome === 'cut_short' || [first.decision, approval?.decision].some(isNo);
  return settledElsewhere ? undefined : reason;
}

const isNo = (decision?: string) => decision === 'deny' || decision === 'denied';

function payloadOf(record: AuditRecord, { first, motion }: RowFacts, whole?: string) {
  if (record.phase === 'request') {
    const name = argumentsAreCut(record) && !whole ? 'The start of the arguments' : 'Arguments';
    return { name, text: whole ?? indented(record.arguments ?? ''), open: true };
  }
  if (record.result) {
    const open = record.outcome === 'completed' && !startsMove(first, record);
    return { name: 'What the agent was told', text: readableResult(record.result), open };
  }
  const structured = record === first && record !== motion && record.detail?.startsWith('{');
  return { name: 'Detail', text: structured ? indented(record.detail ?? '') : '', open: true };
}

function Step({ record, facts, whole }: { record: AuditRecord; facts: RowFacts; whole?: string }) {
  const { phase, rule_id, rule_line, duration_ms, approver, detail } = record;
  const line = rule_line ? `, line ${rule_line}` : '';
  const payload = payloadOf(record, facts, whole);
  return (
    <li>
      <h3>
        {visible(titleOf(record, facts))}
        <span className="muted">
          #{record.seq} · {visible(fullTime(record.ts))}
        </span>
      </h3>
      <Facts
        facts={{
          Client: record === facts.first ? clientOf(record) : undefined,
          Policy: rule_id && `${RULINGS.get(record.decision ?? '')} by ${rule_id}${line}`,
          By: approver && record.signature ? `${approver}, signed` : approver,
          Reason: reasonOf(record, facts),
          [phase === 'request' ? 'Plan' : 'Detail']:
            record === facts.first && (phase === 'request' || !detail?.startsWith('{')) ? detail : undefined,
          Flags: record.flags?.replaceAll(',', ', '),
          'Since the request': duration_ms === undefined ? undefined : duration(duration_ms),
          'SHA-256': record.sha256,
          Epoch: record.epoch?.toString(),
        }}
      />
      {payload.text && payload.text !== '{}' && (
        <details open={payload.open}>
          <summary>{payload.name}</summary>
          <pre>{visible(payload.text)}</pre>
        </details>
      )}
    </li>
  );
}
