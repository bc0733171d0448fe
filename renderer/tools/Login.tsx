import { useRef, useState } from 'react';
import type { ServerView } from '../../proxy/contract/tools.ts';
import { ask, complain, send } from '../host/connection.ts';
import { useConnected } from '../host/stores.ts';

/** Logs in to a remote server, or out of it. */
export function Login({ server: { name: server, login } }: { server: ServerView }) {
  const connected = useConnected();
  const [address, setAddress] = useState<string>();
  const newest = useRef(0);
  async function logIn() {
    const attempt = ++newest.current;
    const begun = await send('beginLogin', { server });
    if (!begun || attempt !== newest.current) return;
    setAddress(begun.address);
    // In the app this is refused, and the host opens the browser.
    window.open(begun.address, '_blank', 'noopener,noreferrer');
    const failure = await ask('finishLogin', { server }).then(
      () => undefined,
      (error: unknown) => error,
    );
    if (attempt !== newest.current) return;
    setAddress(undefined);
    if (failure) complain(failure);
  }
  if (login === 'stored') {
    return (
      <button type="button" disabled={!connected} onClick={() => send('logOut', { server })}>
        Log out
      </button>
    );
  }
  return (
    login && (
      <>
        {address && (
          <a href={address} target="_blank" rel="noreferrer">
            Finish at {new URL(address).host}
          </a>
        )}
        <button type="button" disabled={!connected} onClick={logIn}>
          Log in
        </button>
      </>
    )
  );
}
