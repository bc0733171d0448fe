import { FilePen, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import { visible } from '../../proxy/contract/visible.ts';
import { useHost, useMayMove, useTelemetry } from '../host/stores.ts';
import { openTab, useTab } from './open-tab.ts';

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
  const lost = useHost(({ connection }) => connection === 'lost');
  const problem = useHost(({ problem }) => problem);
  const notices = useHost(({ state }) => state?.notices) ?? [];
  const edited = useHost(({ state }) => Boolean(state?.config.edit));
  const reviewing = useTab(({ tab }) => tab === 'Config');
  const stoppedBy = useTelemetry(({ stop }) => stop?.by);
  const mayMove = useMayMove();
  const fault = useTelemetry(({ latest }) => latest?.fault);
  const limp = useTelemetry(({ latest }) => latest?.limp);
  const old = useTelemetry(({ oldFor }) => oldFor !== undefined);
  const dismiss = (
    <button type="button" onClick={() => useHost.setState({ problem: undefined })}>
      Dismiss
    </button>
  );
  return (
    <div className="banners">
      {lost && (
        <Banner>
          No connection to the host. What you see is out of date. Stop needs no host, and says if it does not get
          through. If this lasts, run <code>interlock console</code> again.
        </Banner>
      )}
      {old && !lost && <Banner>The arm has stopped reporting. It may not be where it is shown.</Banner>}
      {limp && <Banner>The arm is limp, and falls unless it is held. Stop makes it hold itself again.</Banner>}
      {fault && <Banner>Fault: {visible(fault)}</Banner>}
      {stoppedBy !== undefined && mayMove && (
        <Banner>
          Stopped by {visible(stoppedBy.replace(/\.$/, ''))}. Nothing moves until you reset. This is a software stop: it
          does not replace a hardware emergency stop.
        </Banner>
      )}
      {notices.map((notice) => (
        <Banner key={notice}>{visible(notice)}</Banner>
      ))}
      {edited && !reviewing && (
        <div className="banner due" role="status">
          <FilePen />
          The config file has an edit that is not in force. Until you accept it, a call must pass both versions.
          <button type="button" onClick={() => openTab('Config')}>
            Show the edit
          </button>
        </div>
      )}
      {problem && <Banner action={dismiss}>{visible(problem)}</Banner>}
    </div>
  );
}
