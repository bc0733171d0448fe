// Floods a host from a process of its own, so that the one that measures stays quiet.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { greetHost } from '../../../proxy/client/bridge.ts';
import { Peer } from '../../../proxy/contract/rpc.ts';
import { streamTransport } from '../../../proxy/transports/stream.ts';
import { INITIALIZE, smallPayload } from './rig.ts';

const self = fileURLToPath(import.meta.url);

/** Each client calls without pause, and one more asks for 10 MB results. Returns how to end it. */
export async function floodFrom(config, clients) {
  const child = fork(self, [config, `${clients}`]);
  await once(child, 'message');
  return () => child.kill() && once(child, 'exit');
}

async function flood(config, call) {
  const socket = await greetHost(config, { env: process.env, flags: {} }, console.error);
  const peer = new Peer(streamTransport(socket, socket));
  await peer.request('initialize', INITIALIZE);
  await peer.request('tools/call', call(0));
  void (async () => {
    for (let n = 1; ; n++) await peer.request('tools/call', call(n));
  })();
}

if (process.argv[1] === self) {
  const [config, clients] = process.argv.slice(2);
  for (let n = 0; n < Number(clients); n++) await flood(config, (n) => ({ name: 'echo', arguments: smallPayload(n) }));
  await flood(config, () => ({ name: 'read', arguments: { size: 10e6 } }));
  process.on('disconnect', () => process.exit()).send('flooding');
}
