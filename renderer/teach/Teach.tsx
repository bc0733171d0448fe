import './teach.css';
import { Hand, House, Minus, Move3d, Plus } from 'lucide-react';
import { useEffect, useRef, useState } from 'react';
import type { Change } from '../../proxy/contract/edits.ts';
import { messageOf } from '../../proxy/contract/rpc.ts';
import { visible } from '../../proxy/contract/visible.ts';
import { RECOVERY_SPEED, type ManualMove as Wanted } from '../../servers/contract/console.ts';
import { DraftReview } from '../config/DraftReview.tsx';
import { ask, askCell } from '../host/connection.ts';
import { useHindrance, useHost, useTelemetry } from '../host/stores.ts';
import { useStaged } from '../scene/staging.ts';
import { Empty } from '../ui/Empty.tsx';
import { Note } from '../ui/Note.tsx';
import { millimetres } from '../ui/words.ts';
import { Limp } from './Limp.tsx';
import { Proposal, propose, useProposingPanel } from './Proposal.tsx';
import { Poses, Target } from './Targets.tsx';

const STEPS = [
  { millimetres: 1, degrees: 0.5 },
  { millimetres: 10, degrees: 2 },
  { millimetres: 50, degrees: 5 },
] as const;

const STILL_MOVING = 'The arm was still moving, so that press did nothing. Press again once it is at rest.';
/** How long that stays once the arm is at rest. */
const STILL_MOVING_MS = 5000;

export function Teach() {
  const model = useHost(({ model }) => model);
  const basis = useHost(({ state }) => state?.config.digest ?? '');
  const [edit, setEdit] = useState<Change>();
  const proposed = useStaged(({ recovery }) => recovery);
  const moving = useTelemetry(({ latest }) => latest?.busy);
  const hindrance = useHindrance();
  const [step, setStep] = useState<(typeof STEPS)[number]>(STEPS[1]);
  const [problem, setProblem] = useState<string>();
  const busy = useRef(false);
  const open = useProposingPanel();
  useEffect(() => {
    if (problem !== STILL_MOVING || moving) return;
    const timer = setTimeout(() => setProblem(undefined), STILL_MOVING_MS);
    return () => clearTimeout(timer);
  }, [problem, moving]);
  if (!model) {
    return (
      <Empty icon={Move3d} title="No arm to move">
        Once the cell has loaded, you can jog the arm, drag its tool and save poses here.
      </Empty>
    );
  }

  if (edit) {
    const close = () => setEdit(undefined);
    return (
      <div className="pane">
        <DraftReview draft={{ basis, config: [edit] }} onBack={close} onAccepted={close} />
      </div>
    );
  }

  const { robot } = model;
  const attempt = async (work: () => Promise<unknown>) => {
    // Nothing is queued: a move that starts later than its press would be a surprise.
    if (busy.current || moving) return setProblem(STILL_MOVING);
    busy.current = true;
    setProblem(undefined);
    propose(undefined);
    await work().catch((error) => setProblem(messageOf(error)));
    busy.current = false;
  };
  // A plain jog is one small step, and runs at once. Anything else is shown first.
  const want = (recovery: Wanted) =>
    attempt(async () => {
      const offered = await askCell({ command: 'planRecovery', recovery });
      const jog = recovery.kind === 'shift' || recovery.kind === 'turn';
      if (jog && offered.plan.warnings.length === 0) await ask('recover', { digest: offered.digest });
      else if (open.current) {
        setProblem(undefined);
        propose(offered);
      }
    });
  const jogger = (name: string, wanted: (sign: number) => Wanted) => (
    <div key={name} className="jog">
      {[1, -1].map((sign) => (
        <button
          key={sign}
          type="button"
          aria-label={`Jog ${name} ${sign > 0 ? 'plus' : 'minus'}`}
          aria-disabled={moving}
          onKeyDown={(event) => event.repeat && event.preventDefault()}
          onClick={() => want(wanted(sign))}
        >
          {sign > 0 ? <Plus /> : <Minus />}
        </button>
      ))}
      <b>{name}</b>
    </div>
  );

  return (
    <div className="pane teach">
      <div role="status">
        {hindrance || problem ? (
          <Note tone="fault">{visible(hindrance ?? problem ?? '')}</Note>
        ) : proposed ? (
          <Proposal offered={proposed} run={() => attempt(() => ask('recover', { digest: proposed.digest }))} />
        ) : (
          <Note>
            Jog, or drag the ball at the tool. These moves run at up to {millimetres(RECOVERY_SPEED)}/s, are checked for
            collisions, and are logged in your name.
          </Note>
        )}
      </div>
      <fieldset className="controls" aria-label="Move the arm by hand" disabled={hindrance !== undefined}>
        <div className="joggers">
          {(['x', 'y', 'z'] as const).map((axis) =>
            jogger(axis.toUpperCase(), (sign) => ({ kind: 'shift', axis, millimetres: sign * step.millimetres })),
          )}
        </div>
        <div className="joggers">
          {robot.joints.map((_, joint) =>
            jogger(`J${joint + 1}`, (sign) => ({ kind: 'turn', joint, by: sign * step.degrees })),
          )}
        </div>
        <div className="errands">
          <select
            aria-label="Step"
            value={STEPS.indexOf(step)}
            onChange={({ target }) => setStep(STEPS[Number(target.value)] ?? step)}
          >
            {STEPS.map(({ millimetres, degrees }, index) => (
              <option key={degrees} value={index}>
                {millimetres} mm, {degrees}°
              </option>
            ))}
          </select>
          <button type="button" onClick={() => want({ kind: 'home' })}>
            <House />
            Go home
          </button>
          <button type="button" disabled={!robot.gripper} onClick={() => want({ kind: 'open' })}>
            <Hand />
            Open gripper
          </button>
        </div>
        <Target model={model} disabled={hindrance !== undefined} want={want} />
      </fieldset>
      <Poses model={model} want={want} onEdit={setEdit} />
      <Limp />
    </div>
  );
}
