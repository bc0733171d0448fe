import { existsSync, mkdirSync, rmSync } from 'node:fs';
import type { Socket } from 'node:net';
import { dirname } from 'node:path';
import { identityOf, Listener } from '../common/listener.ts';
import { WATCH_MS } from '../common/stop-control.ts';
import { lockFileOf } from './audit/files.ts';
import { refuseFolder } from './audit/segments.ts';
import { acceptedConfig } from './config/accepted.ts';
import { loadConfig } from './config/load.ts';
import { noteConfig, statePaths } from './config/locate.ts';
import { serveOperator } from './console/channel.ts';
import type { HostFlags } from './contract/handshake.ts';
import { ErrorCode, type Transport } from './contract/rpc.ts';
import { withFiles } from './host/config-edit.ts';
import { Handshake } from './host/handshake.ts';
import { type Builtins, Host } from './host/host.ts';
import { Locked, lock } from './store/lock.ts';
import { streamTransport } from './transports/stream.ts';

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
  /** The host cannot go on, and must be closed. Its clients then start a new one. */
  onlost(): void;
}

/** Starts a config's host, with one socket for agents and another for operators. Throws `Locked` if one runs. */
export async function startHost(options: HostOptions): Promise<RunningHost> {
  const { configPath, flags, builtins, onconnections, onlost } = options;
  const paths = statePaths(configPath);
  const file = loadConfig(configPath, builtins.cell.settings);
  const locks = [new LockFile(paths.lock)];
  const release = () => locks.splice(0).forEach((held) => void held.release());
  let host: Host;
  try {
    noteConfig(configPath);
    const { movedFrom, ...config } = acceptedConfig(file, paths, builtins.cell.settings);
    // Two configs can name one log.
    locks.push(lockLog(flags.audit ?? paths.log));
    // The files of a first config's model are trusted with it.
    host = new Host(
      config.sources ? config : await withFiles(config, builtins.cell),
      paths,
      flags,
      builtins,
      configPath,
    );
    if (movedFrom) host.logMove(movedFrom);
  } catch (error) {
    release();
    throw error;
  }

  await host.ready;
  const handshake = new Handshake(host);
  const sockets = new Set<Socket>();
  const listenerAt = (path: string, serve: (transport: Transport) => void) =>
    new Listener(path, (socket) => {
      sockets.add(socket);
      onconnections?.(sockets.size);
      socket.on('close', () => {
        sockets.delete(socket);
        onconnections?.(sockets.size);
      });
      const error = { code: ErrorCode.parse, message: 'The line is not JSON.' };
      const transport = streamTransport(socket, socket, () => transport.send({ jsonrpc: '2.0', id: null, error }));
      serve(transport);
    });
  const listeners = [
    listenerAt(paths.agentSocket, (transport) => handshake.greet(transport)),
    listenerAt(paths.operatorSocket, (transport) => serveOperator(host, transport)),
  ];
  await Promise.all(listeners.map((listener) => listener.listen()));

  const watch = setInterval(() => {
    if (restoreFolder(host, locks, listeners)) return;
    clearInterval(watch);
    onlost();
  }, WATCH_MS).unref();

  return {
    host,
    async close() {
      clearInterval(watch);
      for (const listener of listeners) listener.close();
      await host.close();
      release();
      for (const socket of sockets) socket.destroy();
    },
  };
}

/** Puts back what has been deleted from the state folder. Returns whether the host can go on. */
function restoreFolder(host: Host, locks: LockFile[], listeners: Listener[]): boolean {
  const { paths, audit } = host;
  try {
    for (const held of locks) held.renew();
    for (const listener of listeners) if (listener.isLost) listener.listen().catch(() => {});
    if (existsSync(paths.state)) return true;
    host.log.append({
      phase: 'system',
      event: 'state_restored',
      reason: `${paths.state} was deleted, and is put back.`,
    });
    host.configWatch.restore();
    host.operators.restore();
    noteConfig(host.checks.config.path);
    for (const suffix of ['-wal', '-shm']) rmSync(paths.state + suffix, { force: true });
    audit.state.prepare('VACUUM INTO ?').run(paths.state);
    // This host would go on writing to the deleted file.
    return false;
  } catch (error) {
    // A full disk may pass. A second host will not.
    return !(error instanceof Locked);
  }
}

/** A lock on a deleted file keeps nobody out, so it can be taken again. */
class LockFile {
  release = () => {};
  private identity?: string;

  constructor(private readonly path: string) {
    this.take();
  }

  renew(): void {
    if (identityOf(this.path) === this.identity) return;
    mkdirSync(dirname(this.path), { recursive: true, mode: 0o700 });
    this.take();
  }

  private take(): void {
    const { release } = this;
    this.release = lock(this.path);
    this.identity = identityOf(this.path);
    release();
  }
}

function lockLog(path: string): LockFile {
  refuseFolder(path);
  try {
    return new LockFile(lockFileOf(path));
  } catch (cause) {
    throw new Error(`Cannot write ${path}: its folder is missing, or the host of another config is writing it.`, {
      cause,
    });
  }
}
