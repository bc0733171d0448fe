import { Thread } from '../common/worker.ts';
import { tryConnect } from '../proxy/client/join.ts';
import { statePaths } from '../proxy/config/locate.ts';
import type { ConsoleState } from '../proxy/contract/operator.ts';
import { OperatorClient } from '../proxy/contract/operator-client.ts';
import type { Transport } from '../proxy/contract/rpc.ts';
import { streamTransport } from '../proxy/transports/stream.ts';
import type { HostWorker } from './host-worker.ts';

const RETRY_MS = 1000;

/** The app joins a host that is running, and is the host itself otherwise. */
export class Hosting {
  state?: ConsoleState;
  onstate?: (state: ConsoleState) => void;
  private closed = false;
  private own?: Promise<{ close(): Promise<void> }>;

  constructor(private readonly configPath: string) {}

  /** Keeps `state` current, and takes over as the host if the one that it joined goes away. */
  async watch(): Promise<void> {
    const retry = (): unknown => this.closed || setTimeout(() => this.watch().catch(retry), RETRY_MS);
    const state = (state: ConsoleState) => {
      this.state = state;
      this.onstate?.(state);
    };
    const watcher = new OperatorClient(await this.operatorTransport(), { state, closed: retry });
    await watcher.join({ deciding: false, channel: 'desktop' }).catch(() => {});
  }

  async operatorTransport(): Promise<Transport> {
    const { operatorSocket } = statePaths(this.configPath);
    const socket = (await tryConnect(operatorSocket)) ?? (await this.host().then(() => tryConnect(operatorSocket)));
    if (!socket) throw new Error('The host does not answer.');
    return streamTransport(socket, socket);
  }

  async close(): Promise<void> {
    this.closed = true;
    const { own } = this;
    this.own = undefined;
    await (await own)?.close();
  }

  private host(): Promise<unknown> {
    if (this.closed) throw new Error('Interlock is quitting.');
    this.own ??= this.start();
    return this.own;
  }

  /** An error in the thread is thrown in this one, which ends the app: it must not look alive without its host. */
  private async start() {
    // The host runs this executable for our own commands, and names it in clients' configs.
    const env = { ...process.env, ELECTRON_RUN_AS_NODE: '1' };
    const host = new Thread<HostWorker>('host', { env });
    host.worker.on('error', (error) => {
      throw error;
    });
    void host.ended.then(() => {
      this.own = undefined;
    });
    try {
      await host.ask((them) => them.start(this.configPath));
    } catch (error) {
      await host.close();
      throw error;
    }
    return { close: () => host.ask((them) => them.close()).finally(() => host.close()) };
  }
}
