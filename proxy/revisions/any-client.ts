import type { Transport } from '../contract/rpc.ts';
import { isStateless } from './stateless.ts';
import { StatelessClient } from './stateless-client.ts';

/** Hands `admit` a link that opens with `initialize`, whichever revision the client's first message is in. */
export function admitAnyRevision(link: Transport, admit: (link: Transport) => void): void {
  link.onmessage = (first) => {
    if (first && isStateless(first)) {
      const client = new StatelessClient();
      admit(client.link);
      client.attach(link);
      link.onclose = () => client.close();
    } else {
      admit(link);
    }
    link.onmessage?.(first);
  };
}
