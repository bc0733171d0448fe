import { useEffect, useRef, useState } from 'react';
import { type Archived, MAX_SEED_LENGTH } from '../../proxy/contract/audit.ts';
import type { Broken, Signatures } from '../../proxy/contract/records.ts';
import { messageOf } from '../../proxy/contract/rpc.ts';
import { visible } from '../../proxy/contract/visible.ts';
import { ask } from '../host/connection.ts';
import { useHost, useTelemetry } from '../host/stores.ts';
import { useSignIn } from '../operators/sign-in.ts';
import { ArmedButton } from '../ui/ArmedButton.tsx';
import { download } from '../ui/download.ts';
import { Note } from '../ui/Note.tsx';
import { counted } from '../ui/words.ts';
import { showRecord } from './store.ts';

/** The chain's breaks and signatures, and what an operator can do for the log. */
export function LogCare() {
  const verification = useHost(({ state }) => state?.verification);
  const signingIn = useSignIn(({ asking }) => asking);
  const panel = useRef<HTMLDivElement>(null);
  // A popover lies above everything, and would cover the sign-in form.
  useEffect(() => {
    if (signingIn) panel.current?.togglePopover(false);
  }, [signingIn]);
  return (
    <div ref={panel} id="log-care" popover="auto">
      {verification?.status === 'broken' && <Breaks broken={verification} />}
      {verification && verification.status !== 'unverifiable' && <Signed signatures={verification.signatures} />}
      <Seals />
      <Archive />
    </div>
  );
}

/** The panel covers the banners, so a failure is shown beside its button. */
function useAttempt() {
  const [problem, setProblem] = useState<string>();
  const signedIn = useSignIn(({ name }) => name);
  useEffect(() => setProblem(undefined), [signedIn]);
  const attempt = <Result,>(asked: Promise<Result>) => {
    setProblem(undefined);
    return asked.catch((error) => void setProblem(messageOf(error)));
  };
  const failure = problem && (
    <div role="alert">
      <Note tone="fault">{visible(problem)}</Note>
    </div>
  );
  return { attempt, failure };
}

function RecordLink({ seq, row = seq }: { seq: number; row?: number }) {
  return (
    <button type="button" popoverTarget="log-care" popoverTargetAction="hide" onClick={() => showRecord(row)}>
      Record {seq}
    </button>
  );
}

function Breaks({ broken: { breaks, unlisted } }: { broken: Broken }) {
  return (
    <section aria-label="Breaks">
      <h2 className="fault">{counted(breaks.length + unlisted, 'break')}</h2>
      <ul>
        {breaks.map(({ record, problem, found }) => (
          <li key={`${record} ${problem}`}>
            <RecordLink seq={record} row={found} />
            {visible(problem)}
          </li>
        ))}
      </ul>
      {unlisted > 0 && <p>Only the first {breaks.length} are listed.</p>}
    </section>
  );
}

function Signed({ signatures: { signed, operators, resets } }: { signatures: Signatures }) {
  return (
    <section aria-label="Signatures">
      <h2>Signatures</h2>
      <p>
        {counted(signed, 'signed record')}.{operators.length === 0 && ' The log names no operator.'}
      </p>
      {operators.map(({ name, fingerprint }) => (
        <p key={name}>
          {visible(name)}, with the key <code>{fingerprint}</code>
        </p>
      ))}
      {resets.map((seq) => (
        <p key={seq} className="fault">
          <RecordLink seq={seq} /> All operators were removed without a passphrase.
        </p>
      ))}
    </section>
  );
}

function Seals() {
  const sealing = useHost(({ state }) => state?.sealing);
  const [saved, setSaved] = useState<string>();
  const { attempt, failure } = useAttempt();
  useEffect(() => setSaved(undefined), [sealing]);
  const save = async () => {
    const seed = await attempt(ask('newSeed', {}));
    if (seed) download(seed.name, [seed.text]);
    setSaved(seed?.name);
  };
  const start = async (input: HTMLInputElement) => {
    const seed = await input.files?.[0]?.slice(0, MAX_SEED_LENGTH).text();
    input.value = '';
    if (seed !== undefined) await attempt(ask('startSealing', { seed }));
  };
  return (
    <section aria-label="Seals">
      <h2>Seals</h2>
      {sealing ? (
        <p>
          The log is being sealed. Keep the seed off this machine: whoever has it can forge seals. Only{' '}
          <code>interlock audit verify --seed</code> checks them.
        </p>
      ) : (
        <>
          <p>The log is not sealed. Anyone who can write its file can rewrite it unseen.</p>
          <button type="button" onClick={save}>
            Save a seed
          </button>
          {saved && (
            <label>
              Move <code>{saved}</code> off this machine, to a USB drive say, and choose it there. Sealing starts only
              then, since Interlock keeps no copy.
              <input type="file" aria-label="The saved seed" onChange={({ target }) => start(target)} />
            </label>
          )}
        </>
      )}
      {failure}
    </section>
  );
}

function Archive() {
  const [stage, setStage] = useState<'idle' | 'asking' | 'working'>('idle');
  const [archived, setArchived] = useState<Archived>();
  const moving = useTelemetry(({ latest }) => latest?.busy);
  const { attempt, failure } = useAttempt();
  const archive = async () => {
    setStage('working');
    setArchived(await attempt(ask('archiveLog', {})));
    setStage('idle');
  };
  return (
    <section aria-label="Archive">
      <h2>Archive</h2>
      <p>This closes the log for good, destroys its sealing key, ends all grants, and begins a new chain.</p>
      {stage === 'asking' ? (
        <div className="row">
          <button type="button" onClick={() => setStage('idle')}>
            Cancel
          </button>
          <ArmedButton subject="archive" blocked={moving} onPress={archive}>
            Archive now
          </ArmedButton>
        </div>
      ) : (
        <button type="button" disabled={stage === 'working'} onClick={() => setStage('asking')}>
          Archive the log…
        </button>
      )}
      {stage === 'asking' && moving && (
        <Note>Wait until the arm is at rest, so that this log holds how its move ended.</Note>
      )}
      {failure}
      {archived && (
        <Note>
          The old log, which is {archived.status}, lies at {visible(archived.path)}.
          {archived.wasSealed && ' Keep its seed, and save a new one for this log.'}
        </Note>
      )}
    </section>
  );
}
