/** Where a proof's host runs. */
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { MessageChannel } from 'node:worker_threads';
import type { Config } from '../../config/load.ts';
import { pathsIn } from '../../config/locate.ts';
import { serveOperator } from '../../console/channel.ts';
import { type JsonObject, Peer, type Transport } from '../../contract/rpc.ts';
import { type Builtins, Host } from '../../host/host.ts';
import { IMPLEMENTATION } from '../../revisions/protocol.ts';
import { portTransport } from '../../transports/port.ts';
import { type Staging, staged } from './staging.ts';

export interface ProofClient {
  request(method: string, params?: JsonObject): Promise<JsonObject>;
  close(): unknown;
}

export interface Venue {
  log: string;
  operator: Transport;
  /** A new client, with no history. */
  connect(): Promise<ProofClient>;
  close(): Promise<void>;
}

export type VenueOpener = (config: Config, staging: Staging, scratch: string) => Promise<Venue>;

function transportTo(serve: (transport: Transport) => unknown): Transport {
  const { port1, port2 } = new MessageChannel();
  serve(portTransport(port2));
  return portTransport(port1);
}

/** A host in this process, with its own log, pins and latch in the scratch folder. */
export const inProcess =
  (builtins: Builtins): VenueOpener =>
  async (config, staging, scratch) => {
    const dir = join(scratch, 'proof');
    mkdirSync(dir);
    const host = new Host(staged(config, staging), pathsIn(dir), {}, builtins);
    return {
      log: host.log.path,
      operator: transportTo((transport) => serveOperator(host, transport)),
      async connect() {
        const peer = new Peer(transportTo((transport) => host.clients.admit(transport)));
        await peer.request('initialize', { capabilities: {}, clientInfo: IMPLEMENTATION });
        return peer;
      },
      close: () => host.close(),
    };
  };
