import { fork } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { McpError, ResultSchema } from '@modelcontextprotocol/sdk/types.js';
import type { VenueOpener } from '../../proxy/assurance/proof/venue.ts';
import { tryConnect } from '../../proxy/client/join.ts';
import type { StatePaths } from '../../proxy/config/locate.ts';
import { shippedFile } from '../../proxy/config/shipped.ts';
import { RpcError } from '../../proxy/contract/rpc.ts';
import { IMPLEMENTATION } from '../../proxy/revisions/protocol.ts';
import { streamTransport } from '../../proxy/transports/stream.ts';
import type { ProofHostOrder } from '../proof-host.ts';

const scriptOf = (name: string) => shippedFile(`#dist/${name}.cjs`);

function rethrowAsOurs(error: unknown): never {
  throw error instanceof McpError ? new RpcError(error.code, error.message.replace(/^MCP error \S+ /, '')) : error;
}

/** The SDK's client, on `interlock run`, on a host in a process of its own. */
export const overProcesses: VenueOpener = async ({ path, text }, staging, scratch) => {
  // A bridge starts a host if it finds none. Given an empty config, that host could reach nothing.
  const decoy = join(scratch, 'empty.yaml');
  writeFileSync(decoy, '');
  const env = { ...process.env, INTERLOCK_HOME: scratch };
  const host = fork(scriptOf('proof-host'), { env, stdio: ['ignore', 'ignore', 'inherit', 'ipc'] });
  const exited = once(host, 'exit');
  host.send({ path, text, staging, decoy } satisfies ProofHostOrder);
  const [paths] = await Promise.race([once(host, 'message'), exited.then(() => [])]);
  const socket = paths && (await tryConnect((paths as StatePaths).operatorSocket));
  if (!socket) throw new Error('The proxy process did not start.');
  return {
    log: (paths as StatePaths).log,
    operator: streamTransport(socket, socket),
    async connect() {
      const client = new Client(IMPLEMENTATION);
      const args = [scriptOf('interlock'), 'run', '--config', decoy];
      await client.connect(new StdioClientTransport({ command: process.execPath, args, env }));
      return {
        request: (method, params) => client.request({ method, params }, ResultSchema).catch(rethrowAsOurs),
        close: () => client.close(),
      };
    },
    async close() {
      if (host.connected) host.disconnect();
      await exited;
    },
  };
};
