import { memo, useEffect, useRef, useState } from 'react';
import {
  type BlockedTool,
  CHANGE_KINDS,
  type ChangeKind,
  groupChanges,
  mayGoTogether,
  shownVersion,
  type ToolView,
} from '../../proxy/contract/tools.ts';
import { visible } from '../../proxy/contract/visible.ts';
import { send } from '../host/connection.ts';
import { useConnected } from '../host/stores.ts';
import { ArmedButton } from '../ui/ArmedButton.tsx';
import { counted } from '../ui/words.ts';
import { Change } from './Change.tsx';
import { changeKey, useReviewed } from './reviewed.ts';

/** A diff costs far more to draw than a row. */
const CHANGES_A_PAGE = 10;

interface Filter {
  server: string;
  kind: ChangeKind;
}

/** Those that need an approval of their own come first, and those kept blocked last. */
const rankOf = (pin: BlockedTool) => (pin.change.keptBlocked ? 2 : mayGoTogether(pin) ? 1 : 0);

/** The blocked tools: an overview, each one's diff, and a way to approve the reviewed ones together. */
export const Changes = memo(function Changes({ pins }: { pins: ToolView[] }) {
  const [filter, setFilter] = useState<Filter>();
  const servers = groupChanges(pins);
  const all = servers
    .flatMap(({ groups }) => groups.flatMap(({ tools }) => tools))
    .sort((a, b) => rankOf(a) - rankOf(b));
  if (all.length === 0) return null;
  const chosen = all.filter(({ server, change }) => server === filter?.server && change.kind === filter.kind);
  const active = chosen.length ? filter : undefined;
  const amongOthers = all.length > 1;
  return (
    <section className="changes" aria-label="Blocked tools">
      {amongOthers && (
        <section className="overview" aria-label="Overview">
          <h2>{counted(all.length, 'blocked tool')}</h2>
          {servers.map(({ server, groups }) => {
            const removed = pins.filter((pin) => pin.server === server && pin.status === 'removed').length;
            return (
              <fieldset key={server} aria-label={`Changes in ${visible(server)}`}>
                <strong>{visible(server)}</strong>
                <span className="chips">
                  {groups.map(({ kind, tools }) => {
                    const pressed = active?.server === server && active.kind === kind;
                    return (
                      <button
                        key={kind}
                        type="button"
                        className={CHANGE_KINDS[kind].alone ? 'waiting' : undefined}
                        aria-pressed={pressed}
                        onClick={() => setFilter(pressed ? undefined : { server, kind })}
                      >
                        {CHANGE_KINDS[kind].label} <b>{tools.length}</b>
                      </button>
                    );
                  })}
                  {removed > 0 && <span className="muted">Removed {removed}</span>}
                </span>
              </fieldset>
            );
          })}
        </section>
      )}
      <Cards key={JSON.stringify(active)} pins={active ? chosen : all} amongOthers={amongOthers} />
      {amongOthers && <Together pins={all.filter(mayGoTogether)} />}
    </section>
  );
});

/** Draws another page as the end of the last one comes into view. */
function Cards({ pins, amongOthers }: { pins: BlockedTool[]; amongOthers: boolean }) {
  const [shown, setShown] = useState(CHANGES_A_PAGE);
  const end = useRef<HTMLParagraphElement>(null);
  const more = pins.length - shown;
  useEffect(() => {
    if (more <= 0 || !end.current) return;
    const observer = new IntersectionObserver((entries) => {
      if (entries.some(({ isIntersecting }) => isIntersecting)) setShown(shown + CHANGES_A_PAGE);
    });
    observer.observe(end.current);
    return () => observer.disconnect();
  }, [shown, more]);
  return (
    <>
      {pins.slice(0, shown).map((pin) => (
        <Change key={`${pin.server}/${pin.tool}`} pin={pin} amongOthers={amongOthers} />
      ))}
      {more > 0 && (
        <p ref={end} className="muted">
          {more} more
        </p>
      )}
    </>
  );
}

function Together({ pins }: { pins: BlockedTool[] }) {
  const keys = useReviewed();
  const connected = useConnected();
  if (pins.length === 0) return null;
  const reviewed = pins.filter((pin) => changeKey(pin) in keys);
  return (
    <footer className="together row">
      <span className="grow">
        <strong>
          {reviewed.length} of {pins.length} reviewed.
        </strong>{' '}
        <span className="muted">A change counts once its whole diff has been in view.</span>
      </span>
      <ArmedButton
        subject={reviewed.map(changeKey).join()}
        blocked={!connected || reviewed.length === 0}
        onPress={() => send('approvePins', { pins: reviewed.map(shownVersion) })}
      >
        Re-approve {reviewed.length} reviewed
      </ArmedButton>
    </footer>
  );
}
