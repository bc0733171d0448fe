/** The proxy process of `prove --live`. It serves a staged config, and ends with its parent. */
import { Listener } from '../common/listener.ts';
import { type Staging, staged } from '../proxy/assurance/proof/staging.ts';
import { parseConfig } from '../proxy/config/load.ts';
import { statePaths } from '../proxy/config/locate.ts';
import type { Link } from '../proxy/contract/rpc.ts';
import { Host } from '../proxy/host/host.ts';
import { serveOperator } from '../proxy/host/operator.ts';
import { Reception } from '../proxy/host/reception.ts';
import { streamLink } from '../proxy/links/stream-link.ts';
import { builtins } from './builtins.ts';

export interface ProofHostOrder {
  path: string;
  text: string;
  staging: Staging;
  /** The config whose sockets it listens on. */
  decoy: string;
}

const listen = (path: string, serve: (link: Link) => void) =>
  new Listener(path, (socket) => serve(streamLink(socket, socket))).listen();

process.once('message', async ({ path, text, staging, decoy }: ProofHostOrder) => {
  const paths = statePaths(decoy);
  const host = new Host(staged(parseConfig(path, text, builtins.cell.settings), staging), paths, {}, builtins);
  const reception = new Reception(host);
  process.on('disconnect', () => host.close().finally(() => process.exit()));
  await listen(paths.agentSocket, (link) => reception.greet(link));
  await listen(paths.operatorSocket, (link) => serveOperator(host, link));
  process.send?.(paths);
});
