import './chain.css';
import { ShieldAlert, ShieldCheck } from 'lucide-react';
import { useState } from 'react';
import type { Verification } from '../../proxy/contract/records.ts';
import { visible } from '../../proxy/contract/visible.ts';
import { send } from '../host/connection.ts';
import { useHost } from '../host/stores.ts';
import { counted } from '../ui/words.ts';
import { LogCare } from './LogCare.tsx';

export function Chain() {
  const verification = useHost(({ state }) => state?.verification);
  const progress = useHost(({ state }) => state?.timeline.verifying);
  const unsealed = useHost(({ state }) => state?.sealing === false);
  const [asked, setAsked] = useState(false);
  const busy = asked || progress !== undefined;
  const verify = async () => {
    setAsked(true);
    await send('verify', {});
    setAsked(false);
  };
  return (
    <>
      {verification && (progress === undefined || verification.status !== 'intact') ? (
        <Verdict verification={verification} />
      ) : (
        <span className="status muted chain">
          Checking the chain
          <progress aria-label="Verified so far" value={progress ?? 0} />
        </span>
      )}
      {unsealed && <span className="chip">Not sealed</span>}
      <button type="button" aria-disabled={busy} onClick={() => busy || verify()}>
        Verify
      </button>
      <button type="button" popoverTarget="log-care" title="Breaks, signatures, seals and archiving">
        Log…
      </button>
      <LogCare />
    </>
  );
}

function Verdict({ verification }: { verification: Verification }) {
  if (verification.status === 'intact') {
    const { records, seals, unsealed } = verification;
    const hint = seals
      ? `${unsealed} records follow the last seal. Only the seed can check seals: interlock audit verify --seed`
      : 'To make a rewritten log evident, set up seals under Log…';
    return (
      <span className="status muted chain" title={hint}>
        <ShieldCheck />
        Chain intact · {counted(records, 'record')}
        {seals > 0 && (unsealed ? ` · ${unsealed} unsealed` : ' · sealed')}
      </span>
    );
  }
  const later = verification.status === 'broken' ? verification.breaks.length + verification.unlisted - 1 : 0;
  const more = later ? `, and in ${counted(later, 'more place')}` : '';
  const headline =
    verification.status === 'broken' ? `Chain broken at record ${verification.record}${more}` : 'Chain unverifiable';
  const problem = visible(verification.problem);
  return (
    <span className="status fault chain" title={problem} role="alert">
      <ShieldAlert />
      <span className="chain-problem">
        {headline}: {problem}
      </span>
    </span>
  );
}
