import { type FormEvent, useState } from 'react';
import { visible } from '../../proxy/contract/visible.ts';
import { type DriverName, lackOfCalibration, type Setup, type Survey } from '../../servers/contract/setup.ts';
import { DraftReview } from '../config/DraftReview.tsx';
import { ask } from '../host/connection.ts';
import { useHost } from '../host/stores.ts';
import { useLayout } from '../layout/draft.ts';
import { useSignIn } from '../operators/sign-in.ts';
import { Note } from '../ui/Note.tsx';
import { armDraft, type Choice } from './changes.ts';
import { Fault, Field, type FieldSpec, Findings, Options } from './parts.tsx';
import { type InForce, showStep, useAttempt } from './state.ts';

export const ROBOTS = { ur5e: 'UR5e', so101: 'SO-101', urdf: 'Your own URDF' };
export const DRIVERS = { sim: 'Simulation', feetech: 'USB', ur: 'UR controller', ros: 'ROS', mcp: 'MCP' };

const UNFIT: Record<Setup['robot'], DriverName[]> = { ur5e: ['feetech'], so101: ['ur'], urdf: [] };

const ADVICE = {
  sim: 'Physics and a camera, with the same tools, previews and limits as a real arm.',
  feetech: "For an SO-101 or SO-100. Plug in its power and its USB cable. LeRobot's calibration is used as it is.",
  ur: 'For the e-Series. Enable its Dashboard, Secondary Client and RTDE services, and switch to Remote Control.',
  ros: 'Through rosbridge. On ROS 2, start that with send_action_goals_in_new_thread:=true.',
  mcp: "For a lab's own server, with tools to move, to read the joints and to stop.",
};

const FIELDS: Record<string, FieldSpec> = {
  'feetech.port': { label: 'Port', placeholder: 'Found by itself' },
  'feetech.calibration': { label: 'Calibration file', placeholder: 'Found by itself' },
  'ur.host': { label: 'Address', placeholder: 'Such as 192.168.1.20', required: true },
  'ur.gripper.kind': {
    label: 'Gripper',
    options: [
      ['', 'None'],
      ['robotiq', 'Robotiq 2F-85'],
    ],
  },
  'ros.url': { label: 'rosbridge', placeholder: 'Such as ws://192.168.1.30:9090', required: true },
  'ros.action': { label: 'Arm action', placeholder: '/joint_trajectory_controller/follow_joint_trajectory' },
  'ros.gripper.action': { label: 'Gripper action', placeholder: 'None' },
  'mcp.url': { label: 'Address', placeholder: 'Such as http://127.0.0.1:8000/mcp', required: true },
  'mcp.units': {
    label: 'Joints are in',
    required: true,
    options: [
      ['', 'Choose'],
      ['radians', 'Radians'],
      ['degrees', 'Degrees'],
    ],
  },
  'mcp.tools.move': { label: 'Move tool', placeholder: 'move_to_joint_pose' },
  'mcp.tools.pose': { label: 'Pose tool', placeholder: 'get_current_pose' },
  'mcp.tools.stop': { label: 'Stop tool', placeholder: 'stop' },
};

export function ArmStep({ setup, basis }: InForce) {
  const hasCell = useHost(({ state }) => state?.hasCell ?? false);
  const signedIn = useSignIn(({ name }) => name);
  const { layout } = useLayout();
  const [choice, setChoice] = useState<Choice>(setup);
  const [reviewing, setReviewing] = useState(false);
  const check = useAttempt<{ of: string; survey: Survey }>();
  const { robot, driver, fields } = choice;
  const draft = { basis, ...armDraft(setup, choice, hasCell, layout?.scene) };
  const key = JSON.stringify(draft);
  const isReal = driver !== 'sim';
  const next = !isReal ? 'Client' : signedIn ? 'Hardware' : 'Operator';
  if (reviewing)
    return (
      <>
        {isReal && (
          <Note>
            Accepting connects to the arm, which moves nothing.{driver === 'feetech' && ' It then holds itself.'}
          </Note>
        )}
        <DraftReview draft={draft} onBack={() => setReviewing(false)} onAccepted={() => showStep(next)} />
      </>
    );

  const choose = (part: Partial<Choice>) => setChoice({ ...choice, ...part });
  const submit = (event: FormEvent<HTMLFormElement>) => {
    event.preventDefault();
    if ((event.nativeEvent as SubmitEvent).submitter?.id !== 'check') {
      return setReviewing(true);
    }
    void check.attempt(async () => ({ of: key, survey: (await ask('checkHardware', { draft })) as Survey }));
  };
  const isChanged = Boolean(draft.config?.length);
  const startsProgram = driver === 'mcp' && setup.startsProgram;
  // The host has the port of an SO-101 that is in force.
  const canCheck = isReal && isChanged && !startsProgram && !(driver === 'feetech' && setup.driver === driver);
  const lacksScene = isReal && setup.driver === 'sim' && setup.scene === 'file' && !layout;
  const survey = check.value?.of === key ? check.value.survey : undefined;
  const lack = survey?.problems.map(lackOfCalibration).find(Boolean);
  return (
    <form onSubmit={submit}>
      <Options
        legend="Arm"
        options={Object.entries(ROBOTS) as [Setup['robot'], string][]}
        value={robot}
        onChange={(robot) => choose({ robot, driver: UNFIT[robot].includes(driver) ? 'sim' : driver })}
      />
      {robot === 'urdf' && (
        <Field
          label="URDF file"
          placeholder="Its full path, or its path from the config"
          required
          value={choice.urdf}
          onChange={(urdf) => choose({ urdf })}
        />
      )}
      <Options
        legend="Driven by"
        options={(Object.entries(DRIVERS) as [DriverName, string][]).filter(([name]) => !UNFIT[robot].includes(name))}
        value={driver}
        onChange={(driver) => choose({ driver })}
      />
      <p className="muted">{ADVICE[driver]}</p>
      {Object.entries(FIELDS)
        .filter(([name]) => name.startsWith(`${driver}.`) && !(startsProgram && name === 'mcp.url'))
        .map(([name, spec]) => (
          <Field
            key={name}
            {...spec}
            value={fields[name]}
            onChange={(value) => choose({ fields: { ...fields, [name]: value } })}
          />
        ))}
      <div role="status">
        {isReal && !survey && (
          <Note>No driver has met real hardware yet. Keep a hand on the emergency stop or plug.</Note>
        )}
        {lacksScene && <Note>The scene must load first, so that its simulated objects can be taken out.</Note>}
        <Fault words={check.problem} />
        {lack ? (
          <>
            <Note>{visible(lack)}</Note>
            <Note>Accept the edit, and the Hardware step calibrates the arm.</Note>
          </>
        ) : (
          survey && <Findings survey={survey} />
        )}
      </div>
      <div className="row actions">
        <span className={`grow ${isChanged ? 'waiting' : 'muted'}`}>{isChanged ? 'Not in force yet' : 'In force'}</span>
        {canCheck && (
          <button type="submit" id="check" disabled={lacksScene || check.busy} title="It only reads">
            {check.busy ? 'Checking…' : 'Check first'}
          </button>
        )}
        <button type="submit" disabled={!isChanged || lacksScene || check.busy}>
          Review edit
        </button>
      </div>
    </form>
  );
}
