import './guide.css';
import { ArrowRight, Check, ListChecks, Play } from 'lucide-react';
import type { ReactNode } from 'react';
import { visible } from '../../proxy/contract/visible.ts';
import { useCameras } from '../cameras/useCameras.ts';
import { ask, send } from '../host/connection.ts';
import { useHost } from '../host/stores.ts';
import { askToSignIn, useSignIn } from '../operators/sign-in.ts';
import { openTab } from '../shell/open-tab.ts';
import { Empty } from '../ui/Empty.tsx';
import { useAnswer } from '../ui/hooks.ts';
import { counted } from '../ui/words.ts';
import { ArmStep, DRIVERS, ROBOTS } from './ArmStep.tsx';
import { CamerasStep, isCalibrated } from './CamerasStep.tsx';
import { Checklist } from './Checklist.tsx';
import { HardwareStep } from './HardwareStep.tsx';
import { Done } from './parts.tsx';
import { type GuideStep, hasPassed, type InForce, STEPS, showStep, usePolled, useSetup, useStep } from './state.ts';

const POLL_MS = 1000;

interface Page {
  title: string;
  /** Under its name in the list. */
  status: string;
  isDone: boolean;
  /** What a simulation shows in its place. */
  ifSimulated?: string;
  body: ReactNode;
}

const Action = ({ onClick, children }: { onClick(): void; children: ReactNode }) => (
  <div className="row">
    <button type="button" onClick={onClick}>
      {children}
    </button>
  </div>
);

function OperatorStep({ names }: { names: string[] }) {
  const signedIn = useSignIn(({ name }) => name);
  return (
    <>
      <p className="muted">
        Only a named operator can move a real arm. Once there is one, approving needs a sign-in, and each approval is
        signed. Stop and Deny never need one.
      </p>
      {signedIn ? (
        <Done>You are signed in as {visible(signedIn)}.</Done>
      ) : (
        <Action onClick={askToSignIn}>{names.length ? 'Sign in now' : 'Add an operator'}</Action>
      )}
    </>
  );
}

function ClientStep({ names }: { names: string[] }) {
  return (
    <>
      <p className="muted">
        Your AI client gets the arm and the camera as tools. Ask it to pick something up: a card appears here, the move
        plays in 3D, and nothing moves until you approve it.
      </p>
      {names.length > 0 && <Done>Set up or connected: {visible(names.join(', '))}.</Done>}
      <Action onClick={() => openTab('Connect')}>Open Connect</Action>
    </>
  );
}

function usePages(inForce: InForce): Record<GuideStep, Page> {
  const { setup, basis } = inForce;
  const { hasCell, operators, clients = [], agent } = useHost(({ state }) => state) ?? {};
  const isLoaded = useHost(({ model }) => model !== undefined);
  const { cameras } = useCameras();
  const { value: list, refresh } = usePolled(() => ask('checklist', {}), POLL_MS);
  const { value: known = [] } = useAnswer(basis, () => ask('listClients', {}));
  const named = operators?.named.map(({ name }) => name) ?? [];
  const setUp = known.flatMap(({ connected, label }) => (connected ? label : []));
  // The built-in agent is a client too, while it runs.
  const users = setUp.length || agent?.status === 'running' ? setUp : clients.map(({ name }) => name);
  const ready = cameras?.filter(isCalibrated).length ?? 0;
  const checks = list?.checks ?? [];
  const passed = checks.filter(({ check }) => hasPassed(list, check)).length;
  const isChecked = isLoaded && hasPassed(list, 'survey');
  return {
    Arm: {
      title: 'Choose your arm',
      status: hasCell ? `${setup.urdf ? 'URDF' : ROBOTS[setup.robot]}, ${DRIVERS[setup.driver]}` : 'None',
      isDone: Boolean(hasCell),
      body: <ArmStep {...inForce} />,
    },
    Operator: {
      title: 'Say who approves',
      status: named.join(', ') || 'None yet',
      isDone: named.length > 0,
      body: <OperatorStep names={named} />,
    },
    Hardware: {
      title: setup.driver === 'feetech' ? 'Calibrate and check the arm' : 'Check the hardware',
      status: isChecked ? 'Checked' : isLoaded ? 'Not passed yet' : 'Not connected',
      isDone: isChecked,
      ifSimulated: 'A simulation has no hardware to check.',
      body: <HardwareStep {...inForce} onChecked={refresh} />,
    },
    Cameras: {
      title: 'Add and calibrate cameras',
      status: setup.cameras.length
        ? cameras
          ? `${ready} of ${cameras.length} calibrated`
          : counted(setup.cameras.length, 'camera')
        : 'None yet',
      isDone: ready > 0 && ready === cameras?.length,
      ifSimulated: 'A simulation has its own camera, and uses no real one.',
      body: <CamerasStep {...inForce} cameras={cameras} />,
    },
    Client: {
      title: 'Connect an AI client',
      status: users.join(', ') || 'None yet',
      isDone: users.length > 0,
      body: <ClientStep names={users} />,
    },
    Commissioning: {
      title: 'See that it moves as shown, and stops',
      status: `${passed} of ${checks.length} passed`,
      isDone: passed > 0 && passed === checks.length,
      ifSimulated: 'These checks are for a real arm: that it moves as shown, and that it stops.',
      body: list && <Checklist list={list} driver={setup.driver} onRecorded={refresh} />,
    },
  };
}

function Steps(inForce: InForce) {
  const pages = usePages(inForce);
  const step = useStep(({ step }) => step ?? 'Arm');
  const offersDemo = useHost(({ state }) => state?.hasCell && !state.hasRealArm && state.agent.status !== 'running');
  const isSkipped = (name: GuideStep) => inForce.setup.driver === 'sim' && pages[name].ifSimulated !== undefined;
  const next = STEPS.slice(STEPS.indexOf(step) + 1).find((name) => !isSkipped(name));
  const demo = () => {
    openTab('Agent');
    void send('runDemo', {});
  };
  return (
    <div className="guide">
      <nav aria-label="Steps">
        {STEPS.map((name, index) => {
          const isDone = pages[name].isDone && !isSkipped(name);
          return (
            <button key={name} type="button" aria-current={name === step && 'step'} onClick={() => showStep(name)}>
              <span className={isDone ? 'mark done' : 'mark'}>{isDone ? <Check aria-label="Done" /> : index + 1}</span>
              <span className="grow">
                {name}
                <small>{isSkipped(name) ? 'For a real arm' : visible(pages[name].status)}</small>
              </span>
            </button>
          );
        })}
        {offersDemo && (
          <div className="demo">
            <p className="muted">Only looking?</p>
            <button type="button" onClick={demo}>
              <Play />
              Watch the demo
            </button>
          </div>
        )}
      </nav>
      {/* An accepted edit starts the step afresh, from what is now in force. */}
      <section key={`${step} ${inForce.basis}`} className="stack" aria-label={`${step} step`}>
        <header className="row">
          <h2 className="grow">{pages[step].title}</h2>
          {next && (
            <button type="button" className="quiet" onClick={() => showStep(next)}>
              Next
              <ArrowRight />
            </button>
          )}
        </header>
        {isSkipped(step) ? <p className="muted">{pages[step].ifSimulated}</p> : pages[step].body}
      </section>
    </div>
  );
}

export function Guide() {
  const { inForce, problem } = useSetup();
  if (inForce) return <Steps {...inForce} />;
  return (
    <Empty icon={ListChecks} title="Guide">
      {visible(problem ?? 'Reading the config')}
    </Empty>
  );
}
