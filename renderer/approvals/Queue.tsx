import './approvals.css';
import { Inbox, Plug, Unplug } from 'lucide-react';
import { ActiveGrants } from '../grants/ActiveGrants.tsx';
import { useHost } from '../host/stores.ts';
import { openTab } from '../shell/open-tab.ts';
import { Empty } from '../ui/Empty.tsx';
import { counted } from '../ui/words.ts';
import { Card } from './Card.tsx';
import { useShownApproval } from './selection.ts';
import { WaitingCard } from './WaitingCard.tsx';

export function Queue() {
  const approvals = useHost(({ state }) => state?.approvals) ?? [];
  const grants = useHost(({ state }) => state?.grants.length ?? 0);
  const shown = useShownApproval();
  const others = approvals.filter((approval) => approval !== shown);
  const next = approvals[(approvals.indexOf(shown as never) + 1) % approvals.length];
  return (
    <section className="queue" aria-label="Approvals">
      <h2 className="caption">
        Approvals {approvals.length > 0 && <span className="count">{approvals.length}</span>}
        {grants > 0 && <span className="grant-count waiting">{counted(grants, 'grant')} in force</span>}
      </h2>
      <ActiveGrants />
      {others.length > 0 && (
        <div className="others">
          {others.map((approval) => (
            <WaitingCard key={approval.id} approval={approval} next={approval === next} />
          ))}
        </div>
      )}
      {shown ? <Card key={shown.id} approval={shown} /> : <Idle />}
    </section>
  );
}

function Idle() {
  const alone = useHost(({ state }) => state?.clients.length === 0);
  const lost = useHost(({ connection }) => connection === 'lost');
  if (lost) {
    return (
      <Empty icon={Unplug} title="Requests cannot be shown">
        Nothing can be decided on this page without a connection.
      </Empty>
    );
  }
  const connect = (
    <button type="button" onClick={() => openTab('Connect')}>
      <Plug />
      Set up a client
    </button>
  );
  return (
    <Empty icon={Inbox} title="Nothing is waiting" action={alone && connect}>
      When an agent asks for a gated call, it appears here, and runs only if you approve it.
    </Empty>
  );
}
