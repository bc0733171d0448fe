import { Feather, Lock } from 'lucide-react';
import { useState } from 'react';
import { messageOf } from '../../proxy/contract/rpc.ts';
import { visible } from '../../proxy/contract/visible.ts';
import { ask, askCell } from '../host/connection.ts';
import { useTelemetry } from '../host/stores.ts';
import { ArmedButton } from '../ui/ArmedButton.tsx';
import { Note } from '../ui/Note.tsx';

/** Switches the motors off after a warning, for an arm that can be posed by hand. */
export function Limp() {
  const limp = useTelemetry(({ latest }) => latest?.limp);
  const busy = useTelemetry(({ latest }) => latest?.busy);
  const [warned, setWarned] = useState(false);
  const [problem, setProblem] = useState<string>();
  if (limp === undefined) return null;

  const attempt = (work: () => Promise<unknown>) => {
    setWarned(false);
    setProblem(undefined);
    work().catch((error) => setProblem(messageOf(error)));
  };
  const goLimp = () => attempt(async () => ask('recover', { digest: await askCell({ command: 'planLimp' }) }));
  return (
    <div className="row limp">
      <div className="grow">
        {problem ? (
          <Note tone="fault">{visible(problem)}</Note>
        ) : warned ? (
          <Note tone="fault">The arm will fall, and drop what it holds. Take hold of it first.</Note>
        ) : (
          <span className="muted">
            {limp ? 'The arm is limp. Pose it, and keep hold of it until it holds itself.' : 'To pose the arm by hand:'}
          </span>
        )}
      </div>
      {limp ? (
        <button type="button" onClick={() => attempt(() => askCell({ command: 'hold' }))}>
          <Lock />
          Hold here
        </button>
      ) : warned ? (
        <>
          <ArmedButton subject="limp" blocked={busy} onPress={goLimp}>
            Switch motors off
          </ArmedButton>
          <button type="button" onClick={() => setWarned(false)}>
            Cancel
          </button>
        </>
      ) : (
        <button type="button" disabled={busy} onClick={() => setWarned(true)}>
          <Feather />
          Go limp
        </button>
      )}
    </div>
  );
}
