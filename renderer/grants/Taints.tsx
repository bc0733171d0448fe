import type { Taint } from '../../proxy/contract/calls.ts';
import type { ClientRef } from '../../proxy/contract/operator.ts';
import { visible } from '../../proxy/contract/visible.ts';
import { describeTaint } from '../../proxy/contract/words.ts';
import { ClientName } from '../approvals/ClientName.tsx';
import { send } from '../host/connection.ts';
import { useHost } from '../host/stores.ts';
import { ArmedButton } from '../ui/ArmedButton.tsx';

/** The call that tainted a client, as it stands now. `was` is what a card was gated by. */
export function TaintOf({ client, was }: { client: ClientRef; was: Taint }) {
  const live = useHost(({ state }) => state?.clients.find(({ id }) => id === client.id));
  const taint = live?.taint;
  return (
    <div className="taint">
      <p>{visible(describeTaint(taint ?? was))}</p>
      {taint ? (
        <ArmedButton
          subject={`${taint.callId} ${taint.later}`}
          onPress={() => send('clearTaint', { client: client.id, callId: taint.callId, later: taint.later })}
        >
          Clear taint
        </ArmedButton>
      ) : (
        live && <p className="muted">Cleared since. This call still needs your answer.</p>
      )}
    </div>
  );
}

/** Where `flow` denies, there is no card to clear a taint from. */
export function Taints() {
  const clients = useHost(({ state }) => state?.clients) ?? [];
  if (!clients.some(({ taint }) => taint)) return null;
  return (
    <section className="pane" aria-label="Tainted clients">
      <h2 className="caption">Tainted clients</h2>
      <dl className="particulars">
        {clients.flatMap(({ taint, ...client }) =>
          taint
            ? [
                <dt key={client.id}>
                  <ClientName client={client} />
                </dt>,
                <dd key={`${client.id} taint`}>
                  <TaintOf client={client} was={taint} />
                </dd>,
              ]
            : [],
        )}
      </dl>
    </section>
  );
}
