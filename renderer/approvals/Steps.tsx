import { useMemo } from 'react';
import { visible } from '../../proxy/contract/visible.ts';
import type { Plan } from '../../servers/contract/console.ts';
import { partsOf, type TimedStep } from '../../servers/contract/plan-words.ts';
import { seek, usePlayhead } from '../scene/staging.ts';
import { Arguments, type Units } from './Arguments.tsx';

/** With more picks and places than this, their steps are folded, so that the task can be taken in. */
const MOST_UNFOLDED = 2;

interface Props {
  plan: Plan;
  /** A sequence's steps, as the agent gave them. */
  given?: { arguments?: object }[];
  units: Units;
}

/** One item for each thing that was asked for. What takes several steps has them beneath it. */
export function Steps({ plan, given, units }: Props) {
  const parts = useMemo(() => partsOf(plan), [plan]);
  const all = parts.flatMap(({ steps }) => steps);
  const current = usePlayhead(({ time }) => all.find(({ endsAt }) => time <= endsAt) ?? all.at(-1));
  // The title has said what a single call does.
  if (!given) return all.length > 1 && <Substeps steps={all} current={current} />;
  const folded = parts.filter(({ steps }) => steps.length > 1).length > MOST_UNFOLDED;
  return (
    <ol className="steps">
      {parts.map(({ number, label, steps, duration, endsAt }) => {
        const playing = steps.find((step) => step === current);
        const substeps = steps.length > 1 && <Substeps steps={steps} current={current} />;
        return (
          <li key={number} aria-current={playing && 'step'}>
            <button type="button" title="Show where this step ends" onClick={() => seek(endsAt)}>
              <b className="number">{number}</b>
              <span className="grow">{visible(label)}</span>
              <span className="muted">{duration.toFixed(1)} s</span>
            </button>
            <Arguments values={given[number - 1]?.arguments ?? {}} units={units} />
            {substeps && folded ? (
              <details>
                <summary>
                  {steps.length} steps{playing && <span> · {visible(playing.label)}</span>}
                </summary>
                {substeps}
              </details>
            ) : (
              substeps
            )}
          </li>
        );
      })}
    </ol>
  );
}

function Substeps({ steps, current }: { steps: TimedStep[]; current?: TimedStep }) {
  return (
    <ol className="substeps">
      {steps.map((step) => (
        <li key={step.endsAt} className={step === current ? 'playing' : undefined}>
          <button type="button" title="Show where this ends" onClick={() => seek(step.endsAt)}>
            {visible(step.label)}
          </button>
        </li>
      ))}
    </ol>
  );
}
