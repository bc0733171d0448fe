import type { EndedRequest } from '../../proxy/contract/operator.ts';
import { visible } from '../../proxy/contract/visible.ts';
import { useHost } from '../host/stores.ts';
import { useNow } from '../ui/hooks.ts';
import { sentence, shortTime } from '../ui/words.ts';
import { ClientName } from './ClientName.tsx';
import { wasAnsweredHere } from './words.ts';

const SHOWN_MS = 300_000;

/** Why requests left the queue without this operator's answer, newest first. */
export function Ended({ most, except }: { most: number; except?: string }) {
  const ended = useHost(({ state }) => state?.ended) ?? [];
  const now = useNow(5000);
  const shown = ended.filter(({ id, at }) => id !== except && !wasAnsweredHere(id) && now - at < SHOWN_MS);
  return (
    <ul className="ended" aria-label="Requests that have gone" aria-live="polite">
      {shown.slice(0, most).map((request) => (
        <Line key={request.id} {...request} />
      ))}
    </ul>
  );
}

function Line({ how, why, at, client, server, tool, summary }: EndedRequest) {
  const what = visible(summary ?? `Call ${tool} on ${server}`);
  return (
    <li title={what}>
      <p>
        <strong>{sentence(how)}</strong> at {shortTime(at)}. {visible(why)}
      </p>
      <p className="muted">
        <ClientName client={client} />: {what}
      </p>
    </li>
  );
}
