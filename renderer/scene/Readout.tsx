import { History, ShieldCheck } from 'lucide-react';
import { useMemo } from 'react';
import { visible } from '../../proxy/contract/visible.ts';
import type { Replay } from '../../servers/contract/console.ts';
import type { CellModel, Robot } from '../../servers/contract/model.ts';
import { selectRow } from '../audit/store.ts';
import { useConnected, useTelemetry } from '../host/stores.ts';
import { fixed, jointValue, millimetres } from '../ui/units.ts';
import { sentence, shortTime } from '../ui/words.ts';
import { errorsOf } from './recording.ts';

function useArmState() {
  const connected = useConnected();
  return useTelemetry(({ latest, stop, oldFor }) => {
    if (!connected || !latest || oldFor !== undefined) return 'Unknown';
    return latest.moving ? 'Moving' : stop ? 'Stopped' : 'At rest';
  });
}

export function Readout({ model: { robot, objects } }: { model: CellModel }) {
  const { latest, oldFor } = useTelemetry();
  const armState = useArmState();
  if (!latest) return null;
  const { joints, tcp, width, holding, stop, speedMode } = latest;
  return (
    <div className="readout">
      <output aria-label="Arm state" className={stop || armState === 'Unknown' ? 'fault' : undefined}>
        {armState}
      </output>
      {oldFor !== undefined && <p className="fault">Pose is {oldFor} s old</p>}
      {speedMode === 'high' && <p>High speed</p>}
      {holding !== null && <p>Holds the {visible(objects[holding]?.name ?? 'object')}</p>}
      <Values
        rows={[...['X', 'Y', 'Z'].map((axis, i) => [axis, `${fixed(tcp[i] ?? 0, 3)} m`]), ['Grip', millimetres(width)]]}
      />
      <Values className="joints" rows={joints.map((value, i) => [`J${i + 1}`, jointValue(robot.joints[i], value)])} />
    </div>
  );
}

export function ReplayReadout({ replay, robot }: { replay: Replay; robot: Robot }) {
  const { strayed, missed } = useMemo(() => errorsOf(robot, replay), [robot, replay]);
  const armState = useArmState();
  return (
    <section className="readout replay" aria-label="Replay">
      <h2 className="status">
        <History />
        Replay, not live
      </h2>
      <p className="muted">
        {shortTime(replay.startedAt)} · {replay.simulated ? 'Simulation' : 'Real arm'}
      </p>
      <Values
        rows={[
          ['Outcome', sentence(replay.status)],
          ['Off its path', `${fixed(strayed * 1000, 1)} mm`],
          ['Off its target', `${fixed(missed * 1000, 1)} mm`],
          ['The arm now', armState],
        ]}
      />
      <p className="legend">
        <i className="planned" /> Planned <i className="measured" /> Measured
      </p>
      <p className="status muted">
        <ShieldCheck />
        Matches the log's digest
      </p>
      <button type="button" onClick={() => selectRow(undefined)}>
        Back to live
      </button>
    </section>
  );
}

function Values({ rows, className }: { rows: string[][]; className?: string }) {
  return (
    <dl className={className}>
      {rows.map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}
