import type { Transport } from '../contract/rpc.ts';
import { isStateless } from './stateless.ts';
import { StatelessClient } from './stateless-client.ts';

/** Hands `admit` a transport that opens with `initialize`, whichever revision the client's first message is in. */
export function admitAnyRevision(transport: Transport, admit: (transport: Transport) => void): void {
  transport.onmessage = (first) => {
    if (first && isStateless(first)) {
      const client = new StatelessClient();
      admit(client.transport);
      client.attach(transport);
      transport.onclose = () => client.close();
    } else {
      admit(transport);
    }
    transport.onmessage?.(first);
  };
}
