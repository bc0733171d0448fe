import './teach.css';
import { type ReactNode, useEffect, useRef } from 'react';
import { visible } from '../../proxy/contract/visible.ts';
import type { Offered } from '../../servers/contract/console.ts';
import { useTelemetry } from '../host/stores.ts';
import { useShownMove, useStaged } from '../scene/staging.ts';
import { ArmedButton } from '../ui/ArmedButton.tsx';
import { Note } from '../ui/Note.tsx';
import { ESTIMATE } from '../ui/words.ts';

export const propose = (recovery?: Offered) => useStaged.setState({ recovery });

/** Whether the panel is still open when its plan arrives. Closing it takes its proposal off the stage. */
export function useProposingPanel() {
  const open = useRef(false);
  useEffect(() => {
    open.current = true;
    return () => {
      open.current = false;
      propose(undefined);
    };
  }, []);
  return open;
}

interface Props {
  offered: Offered;
  /** In place of its steps' labels. */
  title?: string;
  children?: ReactNode;
  run(): void;
}

/** An operator's own plan, which is on the stage and waits for Move. */
export function Proposal({ offered: { digest, plan }, title, children, run }: Props) {
  const onStage = useShownMove()?.digest === digest;
  const stale = useTelemetry(({ latest }) => latest && !latest.livePlans.includes(digest));
  const opens = plan.steps.some(({ kind }) => kind === 'grip');
  const warnings = [
    ...plan.warnings,
    opens && 'Anything that the gripper holds will fall, unless it rests on something.',
    plan.estimate && ESTIMATE,
    stale && 'Something has moved since this was planned.',
    !onStage && 'A request is on the stage. Answer it first.',
  ].filter((warning) => typeof warning === 'string');
  return (
    <div className="row proposal">
      <div className="grow">
        <strong>{visible(title ?? plan.steps.map(({ label }) => label).join('; '))}</strong>{' '}
        <span className="muted">in&nbsp;{plan.duration.toFixed(1)}&nbsp;s</span>
        {children}
        {warnings.map((warning) => (
          <Note key={warning} tone="fault">
            {visible(warning)}
          </Note>
        ))}
      </div>
      <button type="button" onClick={() => propose(undefined)}>
        Cancel
      </button>
      <ArmedButton subject={digest} blocked={stale || !onStage} onPress={run}>
        Move
      </ArmedButton>
    </div>
  );
}
