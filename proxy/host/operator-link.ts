import type { Socket } from 'node:net';
import type { Link } from '../contract/rpc.ts';
import { streamLink } from '../links/stream-link.ts';
import { haltAhead } from './stop.ts';

/** An operator's end of the host's socket. A stop on it does not wait for the host. */
export function operatorLink(socket: Socket, stopSocket: string): Link {
  const link = streamLink(socket, socket);
  const { send } = link;
  link.send = (message) => {
    if (message.method === 'stop') haltAhead(stopSocket);
    send(message);
  };
  return link;
}
