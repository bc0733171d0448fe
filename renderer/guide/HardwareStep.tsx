import { useEffect } from 'react';
import { lackOfCalibration, type Survey, type SweepView } from '../../servers/contract/setup.ts';
import { ask } from '../host/connection.ts';
import { useHost } from '../host/stores.ts';
import { useSignIn } from '../operators/sign-in.ts';
import { ArmCalibration } from './ArmCalibration.tsx';
import { Fault, Findings } from './parts.tsx';
import { type InForce, useAttempt, usePolled } from './state.ts';

const POLL_MS = { sweeping: 200, otherwise: 2000 };

export function HardwareStep({ setup, onChecked }: InForce & { onChecked(): void }) {
  const cellProblem = useHost(({ cellProblem }) => cellProblem);
  const isLoaded = useHost(({ model }) => model !== undefined);
  const maySend = useSignIn(({ name }) => name !== undefined);
  const { busy, value: survey, problem, attempt } = useAttempt<Survey>();
  const check = () => attempt(() => ask('checkHardware', {}) as Promise<Survey>).then(onChecked);
  const { value: sweep, refresh } = usePolled(
    () => ask('armCalibration', {}) as Promise<SweepView | null>,
    setup.driver === 'feetech' && !isLoaded ? POLL_MS.sweeping : POLL_MS.otherwise,
  );
  useEffect(() => {
    if (isLoaded && maySend) void check();
  }, [isLoaded, maySend]);

  const lack = lackOfCalibration(cellProblem);
  if (sweep || lack) return <ArmCalibration sweep={sweep ?? undefined} why={lack} onStep={refresh} />;
  return (
    <>
      <p className="muted">
        This only reads. Compare the joints, in degrees, and the tool's position with the arm itself.
      </p>
      <div role="status">
        <Fault words={problem ?? (survey ? undefined : cellProblem)} />
        {survey && <Findings survey={survey} />}
      </div>
      <div className="row">
        <button type="button" disabled={busy} onClick={check}>
          {busy ? 'Checking…' : survey ? 'Check again' : 'Check the hardware'}
        </button>
      </div>
    </>
  );
}
