import { useState } from 'react';
import type { PendingApproval } from '../../proxy/contract/operator.ts';
import { visible } from '../../proxy/contract/visible.ts';
import { selectRow } from '../audit/store.ts';
import { draftGrant } from '../grants/draft.ts';
import { send } from '../host/connection.ts';
import { useConnected, useHindrance, useTelemetry } from '../host/stores.ts';
import { useStaged } from '../scene/staging.ts';
import { ArmedButton } from '../ui/ArmedButton.tsx';
import { onFirstClick } from '../ui/clicks.ts';
import { shortcut } from '../ui/keys.ts';
import { Note } from '../ui/Note.tsx';
import { ESTIMATE } from '../ui/words.ts';
import { Reading } from './Reading.tsx';
import { planOf, useReason } from './selection.ts';

/** At the foot of the column, where neither a banner, a warning nor another card can move its buttons. */
export function Decide({ approval, read }: { approval: PendingApproval; read: boolean }) {
  const { id, digest, preview, builtin, grantable } = approval;
  const plan = planOf(approval);
  const [reason, setReason] = useReason(id);
  const [confirming, setConfirming] = useState(false);
  const [connected, armHindrance] = [useConnected(), useHindrance()];
  const stale = useTelemetry(({ latest }) =>
    Boolean(builtin && preview && latest && !latest.livePlans.includes(preview.digest)),
  );
  const real = useTelemetry(({ latest }) => latest?.simulated === false);
  const ofCell = builtin && approval.actuates;
  const hindrance =
    (ofCell || !connected ? armHindrance : undefined) ??
    (stale ? 'Something has moved since this preview, so it can no longer run.' : undefined);
  const [high, warnings] = [preview?.risk === 'high', preview?.warnings ?? []];
  const risky = high || warnings.length > 0;
  const [risksRead, setRisksRead] = useState(!risky);
  const needsConfirming = high && !confirming;
  const approve = () => {
    // The move that was approved is watched live, and not hidden by a replay that was open before it.
    if (ofCell && useStaged.getState().replay) selectRow(undefined);
    void send('approve', { id, digest, confirmed: confirming });
  };
  return (
    <footer>
      {risky && (
        <Reading className="risks" label="Risks" read={risksRead} onRead={setRisksRead}>
          {high && <strong className="fault">High risk{confirming && ': confirm to run it'}</strong>}
          {warnings.map((warning) => (
            <Note key={warning} tone={high ? 'fault' : 'waiting'}>
              {!builtin && 'The server says: '}
              {visible(warning)}
            </Note>
          ))}
        </Reading>
      )}
      {plan?.estimate && <Note tone="waiting">{ESTIMATE}</Note>}
      {hindrance && <Note tone="fault">{hindrance}</Note>}
      {real && plan && <p className="hardware">This moves the real arm</p>}
      <div className="row">
        <input
          className="grow"
          aria-label="Reason for denying"
          placeholder="Reason for denying (optional)"
          maxLength={2000}
          value={reason}
          onChange={({ target }) => setReason(target.value)}
          onKeyDown={({ key }) => key === 'Enter' && reason && send('deny', { id, reason })}
        />
        {grantable && plan && !plan.estimate && (
          <button type="button" className="quiet" onClick={() => draftGrant(approval.client.id, plan)}>
            Grant moves…
          </button>
        )}
      </div>
      <div className="row verdicts">
        <button
          type="button"
          aria-keyshortcuts={shortcut('deny')}
          title={shortcut('deny')}
          onClick={onFirstClick(() => send('deny', { id, reason }))}
        >
          Deny
        </button>
        <ArmedButton
          subject={`${digest} ${confirming}`}
          blocked={hindrance !== undefined || !read || !risksRead}
          keys={shortcut('approve')}
          onPress={() => (needsConfirming ? setConfirming(true) : approve())}
        >
          {confirming ? 'Confirm' : 'Approve'}
        </ArmedButton>
      </div>
    </footer>
  );
}
