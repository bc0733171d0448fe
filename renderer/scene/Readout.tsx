import { History, ShieldCheck } from 'lucide-react';
import { useMemo } from 'react';
import { visible } from '../../proxy/contract/visible.ts';
import type { Replay, Telemetry } from '../../servers/contract/console.ts';
import type { CellModel, Robot } from '../../servers/contract/model.ts';
import { selectRow } from '../audit/store.ts';
import { sendToCell } from '../host/connection.ts';
import { useConnected, useTelemetry } from '../host/stores.ts';
import { fixed, jointValue, millimetres, sentence, shortTime } from '../ui/words.ts';
import { errorsOf } from './recording.ts';

function useArmState() {
  const connected = useConnected();
  return useTelemetry(({ latest, stop, oldFor }) => {
    if (!connected || !latest || oldFor !== undefined) return 'Unknown';
    if (latest.pressing && !latest.busy) return 'Pressing';
    return latest.moving ? 'Moving' : stop ? 'Stopped' : 'At rest';
  });
}

/** A real gripper senses at most that it holds something, and never what. */
function gripOf({ holding, gripping, gripAssumed, simulated }: Telemetry, objects: CellModel['objects']) {
  const name = objects[holding ?? -1]?.name;
  if (simulated) return name && `Holds the ${name}`;
  if (!gripping) return undefined;
  if (gripAssumed) return 'Closed. No sensor tells if it holds anything';
  return name ? `Holds something, probably the ${name}` : 'Holds something';
}

function HighSpeed() {
  if (!useTelemetry(({ latest }) => latest?.speedMode === 'high')) return null;
  return (
    <>
      <p>High speed is on</p>
      <button type="button" onClick={() => sendToCell({ command: 'endHighSpeed' })}>
        End high speed
      </button>
    </>
  );
}

export function Readout({ model: { robot, objects } }: { model: CellModel }) {
  const { latest, oldFor } = useTelemetry();
  const armState = useArmState();
  if (!latest) return null;
  const { joints, tcp, width, stop, pressing, force } = latest;
  const grip = gripOf(latest, objects);
  return (
    <div className="readout">
      <output aria-label="Arm state" className={stop || pressing || armState === 'Unknown' ? 'fault' : undefined}>
        {armState}
      </output>
      {oldFor !== undefined && <p className="fault">Pose is {oldFor} s old</p>}
      {pressing && <p className="fault">Meets a force of {Math.round(force)} N</p>}
      {grip && <p>{visible(grip)}</p>}
      <HighSpeed />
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
      <HighSpeed />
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
