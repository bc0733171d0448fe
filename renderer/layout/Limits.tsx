import './layout.css';
import { Gauge } from 'lucide-react';
import { Fragment, useState } from 'react';
import { create } from 'zustand';
import { visible } from '../../proxy/contract/visible.ts';
import { jointsForUser } from '../../servers/contract/joints.ts';
import type { Limits as Settings } from '../../servers/contract/settings/cell.ts';
import { DraftReview } from '../config/DraftReview.tsx';
import { Empty } from '../ui/Empty.tsx';
import { NumberField } from '../ui/NumberField.tsx';
import { useLayout } from './draft.ts';

type Name = keyof Settings & `max_${string}`;

/** A limit's words and unit, and how many of that unit make the config's own. */
const GROUPS: Record<string, Partial<Record<Name, [label: string, unit: string, factor?: number]>>> = {
  Speed: {
    max_speed: ['Fastest part', 'mm/s', 1000],
    max_high_speed: ['In high speed mode', 'mm/s', 1000],
    max_acceleration: ["Tool's acceleration", 'm/s²'],
    max_joint_speed: ['Each joint', '°/s'],
    max_joint_acceleration: ["Joints' acceleration", '°/s²'],
  },
  Force: {
    max_force: ['Grip', 'N'],
    max_fragile_force: ['Grip on fragile things', 'N'],
    max_contact_force: ['Contact', 'N'],
    max_payload: ['Payload', 'kg'],
  },
  Accuracy: {
    max_tracking_error: ['A joint off its path', '°'],
    max_rest_error: ['A joint off its target', '°'],
    max_stray: ['Any part off its path (0: not watched)', 'mm', 1000],
  },
};

/** What has been typed, in the config's units. It outlasts a visit to another tab. */
const useTyped = create<{ limits: Partial<Record<Name, number>>; joints: Record<string, number[]> }>(() => ({
  limits: {},
  joints: {},
}));
const discard = () => useTyped.setState({ limits: {}, joints: {} });

export function Limits() {
  const { basis, model, layout, problem } = useLayout();
  const typed = useTyped();
  const [reviewing, setReviewing] = useState(false);
  if (!layout || !model)
    return (
      <Empty icon={Gauge} title="No limits to set">
        {visible(problem ?? 'They appear once the cell has loaded.')}
      </Empty>
    );

  const under = (...path: string[]) => ['cell', 'limits', ...path];
  const config = [
    ...Object.entries(typed.limits).flatMap(([name, value]) =>
      value === layout.limits[name as Name] ? [] : { path: under(name), value },
    ),
    ...Object.entries(typed.joints).map(([name, value]) => ({ path: under('joints', name), value })),
  ];
  if (reviewing) {
    const accepted = () => {
      discard();
      setReviewing(false);
    };
    return (
      <div className="pane">
        <DraftReview draft={{ basis, config }} onBack={() => setReviewing(false)} onAccepted={accepted} />
      </div>
    );
  }
  return (
    <div className="pane limits">
      <p className="muted">The arm's server enforces these itself. No approval overrides them.</p>
      <div className="groups">
        {Object.entries(GROUPS).map(([group, fields]) => (
          <fieldset key={group}>
            <legend className="caption">{group}</legend>
            {Object.entries(fields).map(([name, [label, unit, factor = 1]]) => (
              <NumberField
                key={name}
                label={label}
                unit={unit}
                min={0}
                value={factor * (typed.limits[name as Name] ?? layout.limits[name as Name] ?? 0)}
                onChange={(value) => useTyped.setState({ limits: { ...typed.limits, [name]: value / factor } })}
              />
            ))}
          </fieldset>
        ))}
        <fieldset className="ranges">
          <legend className="caption">Joint ranges, within the arm's own</legend>
          {model.robot.joints.map((joint) => {
            const range =
              typed.joints[joint.name] ??
              jointsForUser([joint, joint], [joint.lower, joint.upper]).map((end) => Number(end.toFixed(2)));
            return (
              <Fragment key={joint.name}>
                <span>{visible(joint.name)}</span>
                {['from', 'to'].map((word, end) => (
                  <NumberField
                    key={word}
                    label={`${joint.name} ${word}`}
                    short=""
                    unit={end ? (joint.kind === 'prismatic' ? 'm' : '°') : 'to'}
                    value={range[end]}
                    onChange={(value) =>
                      useTyped.setState({ joints: { ...typed.joints, [joint.name]: range.with(end, value) } })
                    }
                  />
                ))}
              </Fragment>
            );
          })}
        </fieldset>
      </div>
      <div className="row form-footer">
        <span className={`grow ${config.length ? 'waiting' : 'muted'}`}>
          {config.length ? 'Not in force yet' : 'In force'}
        </span>
        <button type="button" disabled={!config.length} onClick={discard}>
          Discard
        </button>
        <button type="button" disabled={!config.length} onClick={() => setReviewing(true)}>
          Review edit
        </button>
      </div>
    </div>
  );
}
