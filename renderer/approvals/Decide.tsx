import { useState } from 'react';
import type { ShownApproval } from '../../proxy/contract/operator.ts';
import { visible } from '../../proxy/contract/visible.ts';
import { selectRow } from '../audit/store.ts';
import { draftGrant } from '../grants/draft.ts';
import { ForLonger, firstTerms, type Longer } from '../grants/ForLonger.tsx';
import { send } from '../host/connection.ts';
import { useConnected, useHindrance, useHost, useTelemetry } from '../host/stores.ts';
import { askToSignIn, useNeedsSignIn } from '../operators/sign-in.ts';
import { useStaged } from '../scene/staging.ts';
import { openTab } from '../shell/open-tab.ts';
import { AnswerButton } from '../ui/AnswerButton.tsx';
import { ArmedButton } from '../ui/ArmedButton.tsx';
import { shortcut } from '../ui/input.ts';
import { Note } from '../ui/Note.tsx';
import { ESTIMATE } from '../ui/words.ts';
import { Reading } from './Reading.tsx';
import { openOldestCard, planOf, useReason } from './selection.ts';
import { decide } from './words.ts';

/** At the foot of the column, where neither a banner, a warning nor another card can move its buttons. */
export function Decide({ approval, read, waits }: { approval: ShownApproval; read: boolean; waits: boolean }) {
  const { id, digest, preview, builtin, grantable, twin } = approval;
  const plan = planOf(approval);
  const [reason, setReason] = useReason(id);
  // A call that takes the card over has a new digest, and is confirmed anew.
  const [confirmingFor, setConfirmingFor] = useState<string>();
  const confirming = confirmingFor === digest;
  const [connected, armHindrance] = [useConnected(), useHindrance()];
  const real = useTelemetry(({ latest }) => latest?.simulated === false);
  const gone = useHost(({ state }) => state?.ended.find((request) => request.id === id)?.why);
  const ofCell = builtin && approval.actuates;
  const needsSignIn = useNeedsSignIn(ofCell);
  const hindrance = ofCell || !connected ? armHindrance : undefined;
  const deny = () => decide('deny', { id, reason });
  const [high, warnings] = [preview?.risk === 'high', preview?.warnings ?? []];
  const risky = high || warnings.length > 0;
  const [risksRead, setRisksRead] = useState(!risky);
  const needsConfirming = high && !confirming;
  const [chosen, setLonger] = useState<Longer>();
  const mayLast = grantable && !builtin;
  const longer = mayLast ? chosen : undefined;
  const approve = async () => {
    // The move that was approved is watched live, and not hidden by a replay that was open before it.
    if (ofCell && useStaged.getState().replay) selectRow(undefined);
    const { minutes, ...limits } = longer ?? {};
    const grant = typeof minutes === 'number' ? { minutes, ...limits } : undefined;
    const { server, tool } = approval;
    if (minutes === 'always') {
      if (!(await send('setToolAction', { server, tool, action: 'allow' }))) return;
      openTab('Config');
    }
    decide('approve', { id, digest, confirmed: confirming, grant });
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
      {twin && waits && <Note tone="waiting">{twin}</Note>}
      {!waits && <Note>{gone} Nothing ran. If the client asks again, its request continues here.</Note>}
      {needsSignIn && waits && (
        <Note tone="waiting">
          <button type="button" className="link" onClick={askToSignIn}>
            Sign in
          </button>{' '}
          to approve.
        </Note>
      )}
      {hindrance && <Note tone="fault">{hindrance}</Note>}
      {real && plan && <p className="hardware">This moves the real arm</p>}
      {longer && <ForLonger approval={approval} terms={longer} onChange={setLonger} />}
      <div className="row">
        <input
          className="grow"
          aria-label="Reason for denying"
          placeholder="Reason, if you deny"
          maxLength={2000}
          value={reason}
          onChange={({ target }) => setReason(target.value)}
          onKeyDown={({ key, repeat }) => key === 'Enter' && !repeat && reason && waits && deny()}
        />
        {grantable && plan && !plan.estimate && (
          <button type="button" className="quiet" onClick={() => draftGrant(approval.client.id, plan)}>
            Grant moves…
          </button>
        )}
        {mayLast && (
          <button type="button" className="quiet" onClick={() => setLonger(longer ? undefined : firstTerms(approval))}>
            {longer ? 'Only once' : 'For longer…'}
          </button>
        )}
      </div>
      <div className="row verdicts">
        <AnswerButton
          aria-keyshortcuts={shortcut('deny')}
          title={shortcut('deny')}
          onPress={waits ? deny : openOldestCard}
        >
          {waits ? 'Deny' : 'Dismiss'}
        </AnswerButton>
        <ArmedButton
          subject={`${digest} ${confirming} ${twin} ${JSON.stringify(longer)}`}
          blocked={!waits || needsSignIn || hindrance !== undefined || !read || !risksRead || longer?.folder === ''}
          keys={shortcut('approve')}
          onPress={() => (needsConfirming ? setConfirmingFor(digest) : approve())}
        >
          {confirming ? 'Confirm' : 'Approve'}
        </ArmedButton>
      </div>
    </footer>
  );
}
