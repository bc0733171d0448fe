import { ClientName } from '../approvals/ClientName.tsx';
import { AnswerButton } from '../ui/AnswerButton.tsx';
import './grants.css';
import { visible } from '../../proxy/contract/visible.ts';
import { send } from '../host/connection.ts';
import { useHost } from '../host/stores.ts';
import { Countdown } from '../ui/Countdown.tsx';

export function ActiveGrants() {
  const grants = useHost(({ state }) => state?.grants) ?? [];
  if (grants.length === 0) return null;
  return (
    <ul className="active-grants" aria-label="Active grants">
      {grants.map(({ id, client, scope, summary, by, expiresAt }) => (
        <li key={id} title={`${visible(summary)}. Granted by ${visible(by)}`}>
          <div className="row">
            <strong className="grow">
              Granted to <ClientName client={client} />
            </strong>
            <Countdown until={expiresAt} />
            <AnswerButton onPress={() => send('revoke', { id })}>Revoke</AnswerButton>
          </div>
          <p className={scope ? undefined : 'of-tool'}>{visible(summary)}</p>
        </li>
      ))}
    </ul>
  );
}
