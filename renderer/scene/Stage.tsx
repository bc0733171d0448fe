import { BEING_CALIBRATED } from '../../servers/contract/setup.ts';
import './scene.css';
import { Box, LoaderCircle, RotateCw, TriangleAlert } from 'lucide-react';
import { visible } from '../../proxy/contract/visible.ts';
import { loadCell } from '../host/connection.ts';
import { useConnected, useHost, useTelemetry } from '../host/stores.ts';
import { Empty } from '../ui/Empty.tsx';
import { Canvas } from './Canvas.tsx';
import { Disturb } from './Disturb.tsx';
import { Inset } from './Inset.tsx';
import { Readout, ReplayReadout } from './Readout.tsx';
import { Scrubber } from './Scrubber.tsx';
import { useShownMove, useStaged } from './staging.ts';

export function Stage() {
  const model = useHost(({ model }) => model);
  const hasCell = useHost(({ state }) => state?.hasCell);
  const scene = useShownMove();
  const replayProblem = useStaged(({ replayProblem }) => replayProblem);
  const connected = useConnected();
  const old = useTelemetry(({ oldFor }) => oldFor !== undefined) || !connected;
  const real = useTelemetry(({ latest }) => latest?.simulated === false);
  const replay = scene?.kind === 'replay' ? scene.replay : undefined;
  const look = replay ? 'past' : `${old ? 'old' : ''} ${real ? 'real' : ''}`;
  if (hasCell === false) {
    return (
      <section className="no-arm status muted" aria-label="Arm">
        <Box />
        <p>
          No arm in this config. Add a server with <code>builtin: arm</code> to see one here.
        </p>
      </section>
    );
  }
  if (!model)
    return (
      <section className="stage" aria-label="Arm">
        <Absent />
      </section>
    );
  return (
    <section className={`stage ${look}`} aria-label="Arm">
      <Canvas model={replay?.model ?? model} scene={scene} />
      {replay ? <ReplayReadout replay={replay} robot={(replay.model ?? model).robot} /> : <Readout model={model} />}
      <Inset scene={scene} />
      <div className="stage-bar">
        {scene && <Scrubber key={`${scene.kind} ${scene.digest}`} scene={scene} />}
        {!scene && replayProblem && (
          <p className="status fault" role="alert">
            <TriangleAlert />
            No replay. {visible(replayProblem)}
          </p>
        )}
        {!replay && <Disturb model={model} />}
      </div>
    </section>
  );
}

function Absent() {
  const problem = useHost(({ cellProblem }) => cellProblem);
  if (problem?.includes(BEING_CALIBRATED))
    return (
      <Empty icon={LoaderCircle} title="Calibrating the arm">
        It appears here when you have finished under Guide.
      </Empty>
    );
  if (problem) {
    const retry = (
      <button type="button" onClick={loadCell}>
        <RotateCw />
        Try again
      </button>
    );
    return (
      <Empty icon={TriangleAlert} title="The cell could not be loaded" action={retry}>
        <span className="fault">{visible(problem)}</span>
      </Empty>
    );
  }
  return (
    <Empty icon={LoaderCircle} title="Loading the cell">
      The arm appears here in a moment.
    </Empty>
  );
}
