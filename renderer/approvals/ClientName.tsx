import { type ClientRef, nameAmong } from '../../proxy/contract/operator.ts';
import { visible } from '../../proxy/contract/visible.ts';
import { useHost } from '../host/stores.ts';

export function ClientName({ client }: { client: ClientRef }) {
  return visible(useHost(({ state }) => nameAmong(client, state?.clients ?? [])));
}
