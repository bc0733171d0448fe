import type { Socket } from 'node:net';
import { lockFileOf } from '../audit/files.ts';
import { refuseFolder } from '../audit/segments.ts';
import { loadConfig } from '../config/load.ts';
import { statePaths } from '../config/locate.ts';
import { ErrorCode, type Link } from '../contract/rpc.ts';
import { streamLink } from '../links/stream-link.ts';
import { lock } from '../store/lock.ts';
import type { HostFlags } from './flags.ts';
import { type Builtins, Host } from './host.ts';
import { listenAt } from './listen.ts';
import { serveOperator } from './operator.ts';
import { Reception } from './reception.ts';

export interface RunningHost {
  host: Host;
  close(): Promise<void>;
}

export interface HostOptions {
  configPath: string;
  flags: HostFlags;
  builtins: Builtins;
  /** Hears how many clients and operators are connected to the sockets. */
  onconnections?(count: number): void;
}

/** Starts a config's host, with one socket for agents and another for operators. Throws `Locked` if one runs. */
export async function startHost({ configPath, flags, builtins, onconnections }: HostOptions): Promise<RunningHost> {
  const paths = statePaths(configPath);
  const config = loadConfig(configPath, builtins.cell.settings);
  const releases = [lock(paths.lock)];
  const release = () => releases.splice(0).forEach((free) => void free());
  let host: Host;
  try {
    // Two configs can name one log.
    releases.push(lockLog(flags.audit ?? paths.log));
    host = new Host(config, paths, flags, builtins);
  } catch (error) {
    release();
    throw error;
  }

  await host.outlets.follow();
  const reception = new Reception(host);
  const sockets = new Set<Socket>();
  const listen = (path: string, serve: (link: Link) => void) =>
    listenAt(path, (socket) => {
      sockets.add(socket);
      onconnections?.(sockets.size);
      socket.on('close', () => {
        sockets.delete(socket);
        onconnections?.(sockets.size);
      });
      const error = { code: ErrorCode.parse, message: 'The line is not JSON.' };
      const link = streamLink(socket, socket, () => link.send({ jsonrpc: '2.0', id: null, error }));
      serve(link);
    });
  const servers = await Promise.all([
    listen(paths.agentSocket, (link) => reception.greet(link)),
    listen(paths.operatorSocket, (link) => serveOperator(host, link)),
  ]);

  return {
    host,
    async close() {
      for (const server of servers) server.close();
      await host.close();
      release();
      for (const socket of sockets) socket.destroy();
    },
  };
}

function lockLog(path: string): () => void {
  refuseFolder(path);
  try {
    return lock(lockFileOf(path));
  } catch (cause) {
    throw new Error(`Cannot write ${path}: its folder is missing, or the host of another config is writing it.`, {
      cause,
    });
  }
}
