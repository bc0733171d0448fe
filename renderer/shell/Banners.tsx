import { FilePen, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import { visible } from '../../proxy/contract/visible.ts';
import { dismiss } from '../host/connection.ts';
import { type Outage, useHost, useMayMove, useTelemetry } from '../host/stores.ts';
import { openTab, useTab } from './open-tab.ts';

const NO_STOP = 'Stop does not work from this page: run `interlock stop`.';
const STOP_WORKS = 'What you see is out of date. Stop still works.';

/** What happened, and what to do. */
const OUTAGES: Record<Outage['kind'], [string, string]> = {
  'no token': [
    "This page's address has no token.",
    `Open the whole address that \`interlock console\` printed, with the part after #. ${NO_STOP}`,
  ],
  'wrong token': [
    "This page's token is not this console's.",
    `It may be from an earlier one. Open the address that \`interlock console\` printed last. ${NO_STOP}`,
  ],
  'console ended': [
    'The console that served this page has ended.',
    `Run \`interlock console\` again, and use its new address. ${NO_STOP}`,
  ],
  'host gone': ['The host has ended.', `A new one is being started. ${STOP_WORKS}`],
  'no host': ['No host can start.', `Mend this, and the page connects by itself. ${STOP_WORKS}`],
  frozen: [
    'The host does not answer.',
    `${STOP_WORKS} If this lasts, press it, then close this console and your AI clients, and start them again.`,
  ],
};

const withCode = (text: string) =>
  text.split('`').map((part, index) => (index % 2 ? <code key={part}>{part}</code> : part));

function Banner({ children, action }: { children: ReactNode; action?: ReactNode }) {
  return (
    <div className="banner" role="alert">
      <TriangleAlert />
      <p className="grow">{children}</p>
      {action}
    </div>
  );
}

/** What holds until someone acts. They take room from the stage, and never from the approvals. */
export function Banners() {
  const outage = useHost(({ outage }) => outage);
  const problem = useHost(({ problem }) => problem);
  const notices = useHost(({ state }) => state?.notices) ?? [];
  const edited = useHost(({ state }) => Boolean(state?.config.edit));
  const ofModel = useHost(({ state }) => Boolean(state?.config.edit?.files.length));
  const reviewing = useTab(({ tab }) => tab === 'Config');
  const stoppedBy = useTelemetry(({ stop }) => stop?.by);
  const mayMove = useMayMove();
  const fault = useTelemetry(({ latest }) => latest?.fault);
  const limp = useTelemetry(({ latest }) => latest?.limp);
  const old = useTelemetry(({ oldFor }) => oldFor !== undefined);
  const isByFault = fault && stoppedBy?.includes(fault.replace(/\.$/, ''));
  const dismissal = (
    <button type="button" onClick={dismiss}>
      Dismiss
    </button>
  );
  return (
    <div className="banners">
      {outage && (
        <Banner>
          <strong>{OUTAGES[outage.kind][0]}</strong> {withCode(OUTAGES[outage.kind][1])}
          {outage.why && <code className="cause">{visible(outage.why)}</code>}
        </Banner>
      )}
      {old && !outage && <Banner>The arm has stopped reporting. It may not be where it is shown.</Banner>}
      {limp && <Banner>The arm is limp, and falls unless it is held. Stop makes it hold itself again.</Banner>}
      {fault && <Banner>Fault: {visible(fault)}</Banner>}
      {stoppedBy !== undefined && mayMove && (
        <Banner>
          Stopped by {isByFault ? 'this fault' : visible(stoppedBy.replace(/\.$/, ''))}. Nothing moves until you reset.
          This is a software stop: it does not replace a hardware emergency stop.
        </Banner>
      )}
      {notices.map((notice) => (
        <Banner key={notice}>{visible(notice)}</Banner>
      ))}
      {edited && !reviewing && (
        <div className="banner due" role="status">
          <FilePen />
          {ofModel
            ? "The cell's model has an edit that is not in force. Nothing moves until you accept or undo it."
            : 'The config file has an edit that is not in force. Until you accept it, a call must pass both versions.'}
          <button type="button" onClick={() => openTab('Config')}>
            Show the edit
          </button>
        </div>
      )}
      {problem && <Banner action={dismissal}>{visible(problem.text)}</Banner>}
    </div>
  );
}
