/** The proxy process of `prove --live`. It serves a staged config, and ends with its parent. */
import { Listener } from '../common/listener.ts';
import { type Staging, staged } from '../proxy/assurance/proof/staging.ts';
import { parseConfig } from '../proxy/config/load.ts';
import { statePaths } from '../proxy/config/locate.ts';
import { serveOperator } from '../proxy/console/channel.ts';
import type { Transport } from '../proxy/contract/rpc.ts';
import { Handshake } from '../proxy/host/handshake.ts';
import { Host } from '../proxy/host/host.ts';
import { streamTransport } from '../proxy/transports/stream.ts';
import { builtins } from './builtins.ts';

export interface ProofHostOrder {
  path: string;
  text: string;
  staging: Staging;
  /** The config whose sockets it listens on. */
  decoy: string;
}

const listen = (path: string, serve: (transport: Transport) => void) =>
  new Listener(path, (socket) => serve(streamTransport(socket, socket))).listen();

process.once('message', async ({ path, text, staging, decoy }: ProofHostOrder) => {
  const paths = statePaths(decoy);
  const host = new Host(staged(parseConfig(path, text, builtins.cell.settings), staging), paths, {}, builtins);
  const handshake = new Handshake(host);
  process.on('disconnect', () => host.close().finally(() => process.exit()));
  await listen(paths.agentSocket, (transport) => handshake.greet(transport));
  await listen(paths.operatorSocket, (transport) => serveOperator(host, transport));
  process.send?.(paths);
});
