import { sensingOf } from '../../servers/contract/plan-words.ts';
import './calibration.css';
import { useEffect, useRef, useState } from 'react';
import { create } from 'zustand';
import { messageOf } from '../../proxy/contract/rpc.ts';
import { visible } from '../../proxy/contract/visible.ts';
import type { CalibrationRun, Glimpse, Room } from '../../servers/contract/calibration.ts';
import type { CameraView } from '../../servers/contract/console.ts';
import { ask, askCell } from '../host/connection.ts';
import { useHindrance, useTelemetry } from '../host/stores.ts';
import { useStaged } from '../scene/staging.ts';
import { openTab } from '../shell/open-tab.ts';
import { Proposal, propose, useProposingPanel } from '../teach/Proposal.tsx';
import { useAnswer } from '../ui/hooks.ts';
import { Note } from '../ui/Note.tsx';
import { millimetres } from '../ui/words.ts';
import { Found, Outcome } from './CalibrationOutcome.tsx';
import { MarkerSheet } from './MarkerSheet.tsx';

const POLL_MS = 400;
const UNSEEN =
  'The camera does not see the marker. Jog the arm under Teach until all of it is in the picture, facing the camera.';

/** One camera at a time. It stays open while the operator jogs the arm under another tab. */
export const useCalibrating = create<{ camera?: string }>(() => ({}));
export const showCalibration = (camera?: string): void => useCalibrating.setState({ camera });

/** The cell keeps the run, so a reload loses nothing. It is asked for again whenever the arm starts or ends a move. */
function useRun(camera: string, isBusy: boolean | undefined): CalibrationRun | undefined {
  const [run, setRun] = useState<CalibrationRun | null>();
  useEffect(() => {
    let [wanted, timer] = [true, 0];
    const poll = async () => {
      const latest = await askCell({ command: 'calibration' }).catch(() => undefined);
      if (!wanted) return;
      if (latest !== undefined) setRun(latest);
      if (latest === undefined || (latest && latest.status !== 'ended')) timer = window.setTimeout(poll, POLL_MS);
    };
    void poll();
    return () => {
      wanted = false;
      clearTimeout(timer);
    };
  }, [isBusy]);
  return run?.camera === camera ? run : undefined;
}

function mounting({ link, simulated }: CameraView, { ahead, radius }: Room): string {
  const where = link === undefined ? 'on the hand' : 'on the table';
  if (simulated) return `The simulation draws the marker ${where}, and does not tell the calibration where.`;
  return link === undefined
    ? `Print the marker, glue it to stiff card, and fix it to the hand, facing the camera. Room is kept only within ${millimetres(radius)} of the point ${millimetres(ahead)} beyond the tool's, so all of it must lie there.`
    : `Print the marker, and tape it flat to the table, in the middle of the picture, with the tool pointing at it. The camera itself is checked for collisions only if it is among the tool's shapes.`;
}

export function Calibration({ camera }: { camera: CameraView }) {
  const { name } = camera;
  const sheet = useAnswer(name, () => askCell({ command: 'marker', camera: name }));
  const proposed = useStaged(({ recovery }) => recovery);
  const isBusy = useTelemetry(({ latest }) => latest?.busy);
  const hindrance = useHindrance();
  const run = useRun(name, isBusy);
  const [keepsLens, setKeepsLens] = useState(camera.lens === 'camera');
  const [first, setFirst] = useState<Glimpse>();
  const [problem, setProblem] = useState<string>();
  const [isPlanning, setPlanning] = useState(false);
  const open = useProposingPanel();

  const attempt = (work: () => Promise<unknown>) => {
    setProblem(undefined);
    propose(undefined);
    return work().catch((error) => setProblem(messageOf(error)));
  };
  const plan = async () => {
    setPlanning(true);
    await attempt(async () => {
      const { glimpse, offered } = await askCell({ command: 'planCalibration', camera: name, keepsLens });
      setFirst(glimpse);
      if (!offered) setProblem(UNSEEN);
      if (open.current) propose(offered);
    });
    setPlanning(false);
  };
  const move = (digest: string) => attempt(() => ask('recover', { digest }).then(() => setFirst(undefined)));
  const save = () => attempt(() => ask('saveCalibration', {}).then(() => openTab('Config')));
  const isRunning = run !== undefined && run.status !== 'ended';
  const [glimpse, fault] = [first ?? run?.latest, problem ?? sheet.problem ?? hindrance];

  const status = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (proposed || run) status.current?.scrollIntoView({ block: 'nearest' });
  }, [proposed, run?.status]);

  return (
    <div className="calibration">
      <div className="grow">
        {!proposed && !isRunning && (
          <>
            <p>{sheet.value ? mounting(camera, sheet.value.room) : 'Drawing the marker'}</p>
            <div className="row">
              {sheet.value && <MarkerSheet marker={sheet.value} />}
              <button type="button" disabled={isPlanning || isBusy || hindrance !== undefined} onClick={plan}>
                {isPlanning ? 'Planning…' : 'Plan moves'}
              </button>
              {camera.lens && (
                <label className="row">
                  <input type="checkbox" checked={keepsLens} onChange={({ target }) => setKeepsLens(target.checked)} />
                  Keep the {camera.lens}'s intrinsics
                </label>
              )}
            </div>
          </>
        )}
        <div role="status" ref={status}>
          {fault && <Note tone="fault">{visible(fault)}</Note>}
          {proposed ? (
            <Proposal
              offered={proposed}
              title={`${proposed.plan.steps.length} moves, with a picture after each,`}
              run={() => move(proposed.digest)}
            >
              <Note>
                {visible(sensingOf(proposed.plan, Date.now()) ?? '')} The gap on the stage counts the room that is kept
                for the marker.
              </Note>
            </Proposal>
          ) : (
            run && !isPlanning && <Outcome run={run} save={save} />
          )}
        </div>
      </div>
      {glimpse && <Found glimpse={glimpse} />}
    </div>
  );
}
