import './detail.css';
import { Download, ShieldCheck, Unlink, X } from 'lucide-react';
import type { TimelineRow } from '../../proxy/contract/records.ts';
import { argumentsAreCut, factsOf } from '../../proxy/contract/row-facts.ts';
import { visible } from '../../proxy/contract/visible.ts';
import { send } from '../host/connection.ts';
import { useHost } from '../host/stores.ts';
import { download } from '../ui/download.ts';
import { Scroll } from '../ui/Scroll.tsx';
import { sentence } from '../ui/words.ts';
import { faultOf, recordsText, toneOf, toolOf } from './describe.ts';
import { saveIncident } from './Incident.tsx';
import { Steps } from './Steps.tsx';
import { selectRow } from './store.ts';
import { useReplay } from './useReplay.ts';

export function Detail({ row }: { row: TimelineRow }) {
  const facts = factsOf(row);
  const { first, event, decision, outcome } = facts;
  const broken = useHost(({ state }) => faultOf(row, state?.verification));
  useReplay(row);
  const saveArguments = async () => {
    const json = await send('wholeArguments', { id: row.id });
    if (json !== undefined) download(`interlock-arguments-${first.seq}.json`, [json]);
  };
  return (
    <Scroll className="audit-detail" aria-label="Details">
      <header>
        <h2>
          {visible(event ?? '')} <code>{visible(toolOf(first))}</code>{' '}
          <span className={toneOf(facts)}>{sentence(outcome ?? '')}</span>
        </h2>
        {decision === 'approved' && argumentsAreCut(first) && (
          <button type="button" onClick={saveArguments}>
            <Download />
            Save whole arguments
          </button>
        )}
        <button type="button" title="Save this row as one page" onClick={() => saveIncident(row)}>
          <Download />
          Save incident
        </button>
        <button type="button" className="icon quiet" aria-label="Close details" onClick={() => selectRow(undefined)}>
          <X />
        </button>
      </header>
      {broken && (
        <p className="check fault">
          <Unlink />
          {visible(broken)} Do not rely on what follows.
        </p>
      )}
      <Steps row={row} />
      {!broken && (
        <p className="check muted">
          <ShieldCheck />
          Read from the log, and matches its hashes
        </p>
      )}
      <details>
        <summary>Records and digests</summary>
        <pre>{visible(recordsText(row))}</pre>
      </details>
    </Scroll>
  );
}
