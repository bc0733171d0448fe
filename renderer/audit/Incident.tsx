/** One row as a page that needs nothing else: no script, no link, and its pictures within it. */

import { flushSync } from 'react-dom';
import { createRoot } from 'react-dom/client';
import type { TimelineRow, Verification } from '../../proxy/contract/records.ts';
import { argumentsAreCut, clientOf, factsOf } from '../../proxy/contract/row-facts.ts';
import { messageOf } from '../../proxy/contract/rpc.ts';
import { visible } from '../../proxy/contract/visible.ts';
import { ask } from '../host/connection.ts';
import { useHost } from '../host/stores.ts';
import { download } from '../ui/download.ts';
import { counted, fullTime, sentence } from '../ui/words.ts';
import { faultOf, recordsText, toneOf, toolOf } from './describe.ts';
import { IncidentMove, moveOf, type RecordedMove } from './IncidentMove.tsx';
import STYLE from './incident.css?inline';
import { Facts, Steps } from './Steps.tsx';
import { replayOf } from './useReplay.ts';

const POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'";

interface Incident {
  row: TimelineRow;
  move?: RecordedMove;
  whole?: string;
  /** Why something that belongs on the page is not there. */
  gaps: string[];
  verification?: Verification | null;
}

export async function saveIncident(row: TimelineRow): Promise<void> {
  const { first, decision, motion } = factsOf(row);
  const gaps: string[] = [];
  const lacking = (error: unknown) => void gaps.push(messageOf(error));
  const move = await replayOf(row).then(moveOf).catch(lacking);
  if (first.plan_digest && !motion)
    gaps.push("A plan's figures and pictures are kept only with the recording of a move that ended.");
  const kept = decision === 'approved' && argumentsAreCut(first);
  const whole = kept ? await ask('wholeArguments', { id: row.id }).catch(lacking) : undefined;

  // React writes the page, so that all text from the log is escaped as it is in the console.
  const body = document.createElement('body');
  const root = createRoot(body);
  const verification = useHost.getState().state?.verification;
  flushSync(() => root.render(<Page {...{ row, move, whole, gaps, verification }} />));
  const head = `<meta charset="utf-8"><meta http-equiv="Content-Security-Policy" content="${POLICY}"><meta name="viewport" content="width=device-width"><title>Interlock record ${Number(first.seq)}</title><style>${STYLE}</style>`;
  download(`interlock-incident-${first.seq}.html`, [
    `<!doctype html><html lang="en"><head>${head}</head>${body.outerHTML}</html>`,
  ]);
  root.unmount();
}

function chainOf(verification: Incident['verification']): string {
  if (!verification) return 'Not checked yet';
  if (verification.status === 'intact') return `Intact up to record ${verification.records}`;
  if (verification.status === 'unverifiable') return `Unverifiable: ${verification.problem}`;
  const listed = verification.breaks.map(({ record, problem }) => `Broken at record ${record}: ${problem}.`).join(' ');
  return verification.unlisted ? `${listed} And in ${counted(verification.unlisted, 'more place')}.` : listed;
}

function Page({ row, move, whole, gaps, verification }: Incident) {
  const facts = factsOf(row);
  const { first, event, decision, approver, signed, outcome, reason } = facts;
  const broken = faultOf(row, verification);
  return (
    <main>
      <p className="muted">Interlock · record {first.seq}</p>
      <h1>
        {visible(event ?? '')} <code>{visible(toolOf(first))}</code>{' '}
        <span className={toneOf(facts)}>{sentence(outcome ?? '')}</span>
      </h1>
      {broken && <p className="fault">{visible(broken)} Do not rely on what follows.</p>}
      <Facts
        facts={{
          When: fullTime(first.ts),
          Client: clientOf(first),
          Decision: decision && sentence(decision),
          By: approver && signed ? `${approver}, signed` : approver,
          Reason: reason,
        }}
      />
      <h2>What happened</h2>
      <Steps row={row} whole={whole} />
      {move && <IncidentMove {...move} />}
      <h2>What was checked</h2>
      <Facts
        facts={{
          Saved: fullTime(new Date().toISOString()),
          Records: broken ?? 'Read from the log, and match their hashes',
          Recording: move && "Matches the log's digest",
          Chain: chainOf(verification),
          Missing: gaps.join(' '),
          'Not checked':
            'Seals and signatures, which interlock audit verify checks. This page is a copy, and can be edited.',
        }}
      />
      <details>
        <summary>Records and digests</summary>
        <pre>{visible(recordsText(row))}</pre>
      </details>
    </main>
  );
}
