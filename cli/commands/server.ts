import { userInfo } from 'node:os';
import { dirname } from 'node:path';
import { loadConfig } from '../../proxy/config/load.ts';
import { locateConfig, type StatePaths, statePaths } from '../../proxy/config/locate.ts';
import type { Cell } from '../../proxy/contract/cell.ts';
import { type Link, Peer } from '../../proxy/contract/rpc.ts';
import type { Welcome } from '../../proxy/host/flags.ts';
import { listenAt } from '../../proxy/host/listen.ts';
import { streamLink } from '../../proxy/links/stream-link.ts';
import { Locked, lock } from '../../proxy/store/lock.ts';
import { cellProvider } from '../../servers/cell/provider.ts';
import type { GlobalOptions } from '../operator.ts';
import { say, warn } from '../output.ts';

/** Holds the config's lock until the process ends, so that no host shares the arm. */
export async function serve(options: GlobalOptions & { http?: boolean; port?: number }, device: string): Promise<void> {
  const configPath = locateConfig(options.config);
  const paths = statePaths(configPath);
  const settings = loadConfig(configPath, cellProvider.settings).settings.cell;
  const release = lockCell(paths, configPath);
  const cell = cellProvider.open(
    { settings, configDir: dirname(configPath), stateDir: paths.dir, stopSocket: paths.stopSocket, alone: true },
    {
      telemetry() {},
      stopped() {},
      withdrawn() {},
      happened: ({ event, by, detail }) => warn([event, by, detail].filter(Boolean).join(': ')),
    },
  );
  const missing = await cell.inspect();
  if (missing.length) warn(`Nothing can move without ${missing.join(', ')}.`);
  await standInForHost(paths, cell, `\`interlock server ${device}\` is serving ${configPath} alone. End it first.`);

  const accept = (link: Link, onclose?: () => void) => {
    const port = cell.connect(device);
    port.on('message', ({ during, ...message }) => link.send(message, during));
    link.onmessage = (message) => port.postMessage(message);
    link.onclose = () => {
      port.close();
      onclose?.();
    };
  };
  await new Promise<void>((end, fail) => {
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.once(signal, () => end());
    if (!options.http) return accept(streamLink(process.stdin, process.stdout), end);
    import('../../proxy/gateway/http-server.ts')
      .then(({ serveMcpOverHttp }) =>
        serveMcpOverHttp({ host: '127.0.0.1', port: options.port ?? 0 }, (link) => accept(link)),
      )
      .then(({ url }) => say(`MCP: ${url}`), fail);
  });
  await cell.close();
  release();
  process.exit();
}

function lockCell(paths: StatePaths, configPath: string): () => void {
  try {
    return lock(paths.lock);
  } catch (error) {
    if (!(error instanceof Locked)) throw error;
    throw new Error(
      `The cell of ${configPath} is in use. Share it through \`interlock run\`, or give another --config.`,
    );
  }
}

/** Answers `interlock reset`, and tells whoever else looks for the host why there is none. */
async function standInForHost(paths: StatePaths, cell: Cell, excuse: string): Promise<void> {
  const listen = (path: string, answer: (link: Link) => void) =>
    listenAt(path, (socket) => answer(streamLink(socket, socket)));
  await listen(paths.agentSocket, (link) => {
    link.onmessage = () => {
      link.send({ jsonrpc: '2.0', id: null, result: { error: excuse } satisfies Welcome });
      link.close();
    };
  });
  await listen(paths.operatorSocket, (link) => {
    new Peer(link, {
      request(method, { deciding, command }) {
        if (method === 'hello' && !deciding) return { seq: 0, state: {} };
        if (method === 'cell' && command === 'latch') return cell.command({ command }, 'terminal');
        if (method === 'reset') return cell.reset(`${userInfo().username} via terminal`);
        throw new Error(excuse);
      },
    });
  });
}
