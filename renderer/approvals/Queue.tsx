import './approvals.css';
import './plan.css';
import { Inbox, ListChecks, Plug, Unplug } from 'lucide-react';
import { useEffect, useRef } from 'react';
import { ActiveGrants } from '../grants/ActiveGrants.tsx';
import { useHost } from '../host/stores.ts';
import { openTab } from '../shell/open-tab.ts';
import { Empty } from '../ui/Empty.tsx';
import { Scroll } from '../ui/Scroll.tsx';
import { counted } from '../ui/words.ts';
import { Card } from './Card.tsx';
import { Ended } from './Ended.tsx';
import { useOpenCard } from './selection.ts';
import { WaitingCard } from './WaitingCard.tsx';

export function Queue() {
  const approvals = useHost(({ state }) => state?.approvals) ?? [];
  const grants = useHost(({ state }) => state?.grants.length ?? 0);
  const { approval: shown, waits } = useOpenCard();
  const column = useKeptFocus(shown?.id);
  const others = approvals.filter((approval) => approval !== shown);
  const next = approvals[(approvals.indexOf(shown as never) + 1) % approvals.length];
  // Waiting requests can push the grants, and Revoke, out of view.
  const showGrants = () => column.current?.querySelector('.active-grants')?.scrollIntoView({ block: 'nearest' });
  return (
    <section ref={column} className="queue" aria-label="Approvals" tabIndex={-1}>
      <h2 className="caption">
        Approvals {approvals.length > 0 && <span className="count">{approvals.length}</span>}
        {grants > 0 && (
          <button type="button" className="grant-count" title="Show them" onClick={showGrants}>
            {counted(grants, 'grant')} in force
          </button>
        )}
      </h2>
      <Scroll className="others" aria-label="Other requests and grants">
        {others.map((approval) => (
          <WaitingCard key={approval.id} approval={approval} next={approval === next} />
        ))}
        <Ended most={shown ? 1 : 5} except={shown?.id} />
        <ActiveGrants />
      </Scroll>
      {shown ? <Card key={shown.id} approval={shown} waits={waits} /> : <Idle />}
    </section>
  );
}

/** When a card goes with the keyboard's focus in it, the focus passes to the next card's text, and to no button. */
function useKeptFocus(cardId: string | undefined) {
  const column = useRef<HTMLElement>(null);
  const hadFocus = useRef(false);
  useEffect(() => {
    const note = ({ target }: Event) => {
      hadFocus.current = column.current?.contains(target as Node) ?? false;
    };
    for (const event of ['focusin', 'pointerdown']) addEventListener(event, note);
    return () => ['focusin', 'pointerdown'].forEach((event) => void removeEventListener(event, note));
  }, []);
  useEffect(() => {
    if (!hadFocus.current || document.activeElement !== document.body) return;
    (column.current?.querySelector<HTMLElement>('.card-body') ?? column.current)?.focus();
  }, [cardId]);
  return column;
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
  const offers = (
    <div className="row">
      <button type="button" onClick={() => openTab('Connect')}>
        <Plug />
        Set up a client
      </button>
      <button type="button" onClick={() => openTab('Guide')}>
        <ListChecks />
        Set up your arm
      </button>
    </div>
  );
  return (
    <Empty icon={Inbox} title="Nothing is waiting" action={alone && offers}>
      When an agent asks for a gated call, it appears here, and runs only if you approve it.
    </Empty>
  );
}
