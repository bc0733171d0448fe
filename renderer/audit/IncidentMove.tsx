import { visible } from '../../proxy/contract/visible.ts';
import type { Replay, Sample, Snapshot } from '../../servers/contract/console.ts';
import { positionOf, tcpFrame } from '../../servers/contract/frames.ts';
import type { CellModel } from '../../servers/contract/model.ts';
import { partsOf } from '../../servers/contract/plan-words.ts';
import { useHost } from '../host/stores.ts';
import { picturesOf } from '../scene/pictures.ts';
import { errorsOf } from '../scene/recording.ts';
import { ESTIMATE, fixed, jointValue, millimetres } from '../ui/words.ts';
import { Facts } from './Steps.tsx';

export interface RecordedMove {
  replay: Replay;
  model: CellModel;
  /** Absent without WebGL. */
  pictures?: ReturnType<typeof picturesOf>;
}

export function moveOf(replay: Replay | undefined): RecordedMove | undefined {
  if (!replay) return undefined;
  const model = replay.model ?? useHost.getState().model;
  if (!model) throw new Error('The cell is not loaded, so the recording cannot be drawn.');
  return { replay, model, pictures: picturesOf(model, replay) };
}

/** The part of an incident's page that comes from a move's recording. */
export function IncidentMove({ replay, model: { robot }, pictures }: RecordedMove) {
  const { plan, measured, image, simulated, startedAt } = replay;
  const { clearance, furthest, frame } = plan;
  const { strayed, missed } = errorsOf(robot, replay);
  const [planned, reached] = [plan.steps.at(-1)?.end ?? plan.start, measured.at(-1) as Sample];
  const ofEach = (read: (state: Snapshot) => string) => [plan.start, planned, reached].map(read);
  const rows = [
    ['Time', '0.0 s', `${fixed(plan.duration, 1)} s`, `${fixed(reached.time, 1)} s`],
    ...['X', 'Y', 'Z'].map((axis, i) => [
      `Tool ${axis}`,
      ...ofEach(({ joints }) => `${fixed(positionOf(tcpFrame(robot, joints)).getComponent(i), 3)} m`),
    ]),
    ...robot.joints.map((joint, i) => [`J${i + 1}`, ...ofEach(({ joints }) => jointValue(joint, joints[i] ?? 0))]),
    ['Grip', ...ofEach(({ width }) => millimetres(width))],
  ];
  const age = frame && `${Math.max(0, Math.round((startedAt - frame.takenAt) / 1000))} s before the move`;
  return (
    <>
      <h2>What was shown</h2>
      <Facts
        facts={{
          Arm: simulated ? 'Simulation' : 'Real arm',
          Duration: `${fixed(plan.duration, 1)} s`,
          'Peak speed': `${millimetres(plan.peakSpeed)}/s`,
          Travel: furthest && `${millimetres(furthest.distance)}, by the ${furthest.part}`,
          Clearance: clearance
            ? `${Math.floor(clearance.distance * 1000)} mm, from the ${clearance.of} to the ${clearance.to}`
            : undefined,
          Warnings: [...plan.warnings, ...(plan.estimate ? [ESTIMATE] : [])].join(' '),
        }}
      />
      <ol className="parts">
        {partsOf(plan).map(({ number, label, steps }) => (
          <li key={number}>
            {visible(label)}
            {steps.length > 1 && <p className="muted">{visible(steps.map((step) => step.label).join('; '))}</p>}
          </li>
        ))}
      </ol>
      <div className="pictures">
        <Picture source={pictures?.planned} caption="The plan, in amber, drawn again from the recording" />
        <Picture
          source={image}
          caption={`The frame that the agent ${frame?.aimedBy ? 'aimed by' : 'last saw'}, ${age}`}
        />
      </div>
      <h2>Planned against measured</h2>
      <Facts
        facts={{ 'Off its path': `${fixed(strayed * 1000, 1)} mm`, 'Off its target': `${fixed(missed * 1000, 1)} mm` }}
      />
      <div className="pictures">
        <Picture
          source={pictures?.measured}
          caption="At the end: the solid arm was measured, and the amber one planned"
        />
        <table>
          <thead>
            <tr>
              <td />
              <th>Start</th>
              <th>Planned end</th>
              <th>Measured end</th>
            </tr>
          </thead>
          <tbody>
            {rows.map(([name = '', start, end, actual]) => (
              <tr key={name}>
                <th>{visible(name)}</th>
                <td>{start}</td>
                <td>{end}</td>
                <td>{actual}</td>
              </tr>
            ))}
          </tbody>
        </table>
      </div>
    </>
  );
}

function Picture({ source, caption }: { source?: string; caption: string }) {
  if (!source?.startsWith('data:image/')) return null;
  return (
    <figure>
      <img src={source} alt={caption} />
      <figcaption className="muted">{caption}</figcaption>
    </figure>
  );
}
