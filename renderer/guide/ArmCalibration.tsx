import { Check } from 'lucide-react';
import { Fragment } from 'react';
import { visible } from '../../proxy/contract/visible.ts';
import type { SweepView } from '../../servers/contract/setup.ts';
import { ask, loadCell } from '../host/connection.ts';
import { ArmedButton } from '../ui/ArmedButton.tsx';
import { Note } from '../ui/Note.tsx';
import { Fault } from './parts.tsx';
import { useAttempt } from './state.ts';

const JOINTS: Record<string, string> = {
  shoulder_pan: 'Base',
  shoulder_lift: 'Shoulder',
  elbow_flex: 'Elbow',
  wrist_flex: 'Wrist',
  gripper: 'Jaw',
};

/** In degrees. A sweep that is shorter can be stored, but must not look finished. */
const NEARLY_ALL = 5;
const isWhole = ({ swept, travel }: { swept: number; travel: number }) => swept >= travel - NEARLY_ALL;

function ZeroPose() {
  return (
    <svg className="zero-pose" viewBox="0 0 260 130" role="img">
      <title>From the side: the upper arm upright, and the forearm and the gripper level</title>
      <path className="table" d="M10 124h240" />
      <path d="M36 117h48M60 112V30h128m0 0h42M190 24l36-14" />
      {[
        [60, 96],
        [60, 30],
        [148, 30],
      ].map(([x, y]) => (
        <circle key={`${x} ${y}`} cx={x} cy={y} r="7" />
      ))}
    </svg>
  );
}

/** An SO-101's calibration. The cell keeps it, so a reload loses nothing. */
export function ArmCalibration({ sweep, why, onStep }: { sweep?: SweepView; why?: string; onStep(): void }) {
  const { busy, problem, attempt } = useAttempt();
  const take = (step: string) =>
    attempt(async () => {
      await ask('calibrateArm', { step });
      if (step !== 'zero') await loadCell();
    }).then(onStep);
  const cancel = (
    <button type="button" disabled={busy} onClick={() => take('cancel')}>
      Cancel
    </button>
  );
  if (!sweep)
    return (
      <>
        <p>The arm needs a calibration. You move it by hand, for about two minutes.</p>
        <p className="muted">{visible(why ?? '')}</p>
        <Note tone="waiting">Its motors go off, and it will fall unless it is held. Take hold of it first.</Note>
        <Fault words={problem} />
        <div className="row">
          <ArmedButton subject="calibrate" blocked={busy} onPress={() => take('begin')}>
            Switch motors off
          </ArmedButton>
        </div>
      </>
    );
  const { joints, flaw, failure, path } = sweep;
  if (!joints)
    return (
      <>
        <p>
          Point the arm straight ahead: the upper arm upright, the forearm and the gripper level, and the moving jaw on
          top.
        </p>
        <ZeroPose />
        <Fault words={problem} />
        <div className="row">
          <button type="button" disabled={busy} onClick={() => take('zero')}>
            It is in this pose
          </button>
          {cancel}
        </div>
      </>
    );
  const isSwept = joints.every(({ isEnough }) => isEnough);
  return (
    <>
      <p>Turn each of these gently, all the way from stop to stop. Leave the wrist's roll alone.</p>
      <div className="sweeps">
        {joints.map(({ name, swept, travel }) => (
          <Fragment key={name}>
            <span>{JOINTS[name]}</span>
            <progress aria-label={JOINTS[name]} value={swept} max={travel} />
            <span className="muted">
              {swept}° of about {travel}°
            </span>
            <span>{isWhole({ swept, travel }) && <Check aria-label="Done" />}</span>
          </Fragment>
        ))}
      </div>
      <Fault words={failure ?? problem ?? (isSwept ? flaw : undefined)} />
      {isSwept && !joints.every(isWhole) && (
        <Note tone="waiting">
          See that each joint without a tick has met both stops. Its zero is off by half of what you leave out.
        </Note>
      )}
      {!flaw && !failure && (
        <Note>
          Lay the arm down. This is stored in the servos' EEPROM and in <code>{visible(path)}</code>. The arm then holds
          itself.
        </Note>
      )}
      <div className="row">
        <ArmedButton subject="store" blocked={busy || Boolean(flaw ?? failure)} onPress={() => take('store')}>
          Store calibration
        </ArmedButton>
        {cancel}
      </div>
    </>
  );
}
