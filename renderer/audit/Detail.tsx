import './detail.css';
import { ShieldCheck, Unlink, X } from 'lucide-react';
import type { AuditRecord, TimelineRow } from '../../proxy/contract/records.ts';
import { visible } from '../../proxy/contract/visible.ts';
import { Scroll } from '../ui/Scroll.tsx';
import { duration, fullTime, sentence } from '../ui/words.ts';
import { decisionOf, indented, partsOf, readableResult } from './describe.ts';
import { selectRow } from './store.ts';
import { useReplay } from './useReplay.ts';

export function Detail({ row }: { row: TimelineRow }) {
  const { tool, event, task } = partsOf(row);
  const motion = useReplay(row);
  const records = [...row.records, ...(motion?.records ?? [])];
  const broken = row.broken ?? motion?.broken;
  return (
    <Scroll className="audit-detail" aria-label="Details">
      <header>
        <h2>
          {visible(event)} <code>{visible(tool)}</code>
        </h2>
        <button type="button" className="icon" aria-label="Close details" onClick={() => selectRow(undefined)}>
          <X />
        </button>
      </header>
      {broken && (
        <p className="check fault">
          <Unlink />
          {broken} Do not rely on what follows.
        </p>
      )}
      <ol>
        {records.map((record) => (
          <Step key={`${record.seq} ${record.hash}`} record={record} started={task !== undefined} />
        ))}
      </ol>
      {!broken && (
        <p className="check muted">
          <ShieldCheck />
          Read from the log, and matches its hashes
        </p>
      )}
      <details>
        <summary>Records and digests</summary>
        <pre>{visible(records.map((record) => JSON.stringify(record, null, 2)).join('\n'))}</pre>
      </details>
    </Scroll>
  );
}

function Step({ record, started }: { record: AuditRecord; started: boolean }) {
  const { phase, rule_id, rule_line, duration_ms } = record;
  const outcome = record.outcome && started ? 'started' : record.outcome;
  const title = phase === 'request' ? 'Requested' : decisionOf(record) || sentence(outcome ?? record.event ?? phase);
  const line = rule_line ? `, line ${rule_line}` : '';
  const structured = phase !== 'request' && record.detail?.startsWith('{') ? record.detail : undefined;
  const facts = {
    Client: phase === 'request' ? record.client : undefined,
    Policy: rule_id && `${decisionOf(record)} by ${rule_id}${line}`,
    By: record.approver,
    Reason: record.reason,
    [phase === 'request' ? 'Plan' : 'Detail']: structured ? undefined : record.detail,
    Flags: record.flags?.replaceAll(',', ', '),
    Took: duration_ms === undefined ? undefined : duration(duration_ms),
    'SHA-256': record.sha256,
    Epoch: record.epoch?.toString(),
  };
  const payload = record.result ? readableResult(record.result) : indented(record.arguments ?? structured ?? '');
  return (
    <li>
      <h3>
        {visible(title)}
        <span className="muted">
          #{record.seq} · {visible(fullTime(record.ts))}
        </span>
      </h3>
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
      {payload && payload !== '{}' && (
        <details open={!started || phase === 'request'}>
          <summary>{phase === 'request' ? 'Arguments' : phase === 'response' ? 'Result' : 'Detail'}</summary>
          <pre>{visible(payload)}</pre>
        </details>
      )}
    </li>
  );
}
