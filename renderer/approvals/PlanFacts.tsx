import { useMemo } from 'react';
import { visible } from '../../proxy/contract/visible.ts';
import type { Plan } from '../../servers/contract/console.ts';
import type { Joint } from '../../servers/contract/model.ts';
import { sensingOf } from '../../servers/contract/plan-words.ts';
import { useHost } from '../host/stores.ts';
import { seek } from '../scene/staging.ts';
import { useNow } from '../ui/hooks.ts';
import { jointValue, millimetres } from '../ui/words.ts';

/** Of a joint's range. */
const NEAR_LIMIT = 0.02;

/** Names the parts that the figures are of, where that is not the tool. */
function partsOf({ fastest, furthest }: Plan): string {
  const travelling = furthest?.part === 'tool' ? undefined : furthest?.part;
  if (fastest && fastest === travelling) return `The ${fastest} goes fastest and furthest. `;
  return (fastest ? `The ${fastest} goes fastest. ` : '') + (travelling ? `The ${travelling} goes furthest. ` : '');
}

export function Figures({ plan }: { plan: Plan }) {
  const { duration, peakSpeed, furthest, clearance, stray, start } = plan;
  const sensing = sensingOf(plan, useNow(1000));
  const held = useHost(({ model }) => model?.objects[start.holding ?? -1]?.name);
  return (
    <div>
      <dl className="figures">
        <div>
          <dt>Duration</dt>
          <dd>{duration.toFixed(1)} s</dd>
        </div>
        <div>
          <dt>Peak speed</dt>
          <dd>{millimetres(peakSpeed)}/s</dd>
        </div>
        <div>
          <dt>Travel</dt>
          <dd>{furthest ? millimetres(furthest.distance) : '–'}</dd>
        </div>
        <div>
          <dt>Clearance</dt>
          <dd>{clearance ? `${Math.floor(clearance.distance * 1000)} mm` : '–'}</dd>
        </div>
      </dl>
      <p className="muted">
        {held && `The arm holds the ${visible(held)}. `}
        {visible(partsOf(plan))}
        {clearance && (
          <>
            {visible(`The ${clearance.of} is closest to the ${clearance.to} `)}
            <button type="button" className="link" title="Show that moment" onClick={() => seek(clearance.time)}>
              at {clearance.time.toFixed(1)} s
            </button>
            .
          </>
        )}
      </p>
      {stray && (
        <p className="muted">
          This arm may stray {millimetres(stray)} from its path, and is stopped beyond that. The clearance allows for it
          {clearance?.distance === 0 ? ': at 0 mm, it may touch.' : '.'}
        </p>
      )}
      {sensing && <p className="muted">{visible(sensing)}</p>}
    </div>
  );
}

function travelOf({ start, steps }: Plan, index: number) {
  const from = start.joints[index] ?? 0;
  let [low, high] = [from, from];
  for (const step of steps) {
    for (const point of step.kind === 'move' ? step.trajectory.points : []) {
      low = Math.min(low, point[index] ?? from);
      high = Math.max(high, point[index] ?? from);
    }
  }
  return { from, low, high, to: steps.at(-1)?.end.joints[index] ?? from };
}

export function JointTravel({ plan, joints }: { plan: Plan; joints: Joint[] }) {
  const travels = useMemo(
    () => joints.map((joint, i) => ({ joint, name: `J${i + 1}`, ...travelOf(plan, i) })),
    [plan, joints],
  );
  if (!plan.steps.some(({ kind }) => kind === 'move')) return null;
  return (
    <table className="travel">
      <thead className="caption">
        <tr>
          <th>Joint</th>
          <th className="scale">Travel in its range</th>
          <th>From</th>
          <th>To</th>
          <th title="The least that is left to a limit">Spare</th>
        </tr>
      </thead>
      <tbody>
        {travels.map(({ joint, name, from, to, low, high }) => {
          const range = joint.upper - joint.lower;
          const percent = (share: number) => `${(100 * share) / range}%`;
          const spare = Math.min(low - joint.lower, joint.upper - high);
          return (
            <tr key={name}>
              <th title={visible(joint.name)}>{name}</th>
              <td title={`${jointValue(joint, joint.lower, 0)} to ${jointValue(joint, joint.upper, 0)}`}>
                <div className="range">
                  <i style={{ left: percent(low - joint.lower), width: percent(high - low) }} />
                  <b style={{ left: percent(from - joint.lower) }} />
                </div>
              </td>
              <td className="muted">{jointValue(joint, from, 0)}</td>
              <td>{jointValue(joint, to, 0)}</td>
              <td className={spare < NEAR_LIMIT * range ? 'near fault' : 'muted'}>{jointValue(joint, spare, 0)}</td>
            </tr>
          );
        })}
      </tbody>
    </table>
  );
}
