import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import { Latch } from '../../common/latch.ts';
import { Listener } from '../../common/listener.ts';
import { digestOf } from '../../common/sources.ts';
import { userVia } from '../../proxy/client/stop.ts';
import { acceptedConfig, HOW_TO_ACCEPT, storeAccepted } from '../../proxy/config/accepted.ts';
import { loadConfig } from '../../proxy/config/load.ts';
import { locateConfig, noteConfig, type StatePaths, statePaths } from '../../proxy/config/locate.ts';
import { stableJson } from '../../proxy/contract/canonical.ts';
import type { CellHandle } from '../../proxy/contract/cell.ts';
import type { Welcome } from '../../proxy/contract/handshake.ts';
import { Peer, type Transport } from '../../proxy/contract/rpc.ts';
import { VERSION } from '../../proxy/contract/version.ts';
import { Locked, lock } from '../../proxy/store/lock.ts';
import { streamTransport } from '../../proxy/transports/stream.ts';
import { cellProvider } from '../../servers/provider.ts';
import type { GlobalOptions } from '../operator.ts';
import { say, warn } from '../output.ts';

/** Holds the config's lock until the process ends, so that no host shares the arm. */
export async function serve(options: GlobalOptions & { http?: boolean; port?: number }, device: string): Promise<void> {
  const configPath = locateConfig(options.config);
  const paths = statePaths(configPath);
  const file = loadConfig(configPath, cellProvider.settings);
  const release = lockCell(paths, configPath);
  noteConfig(configPath);
  if (existsSync(paths.operatorsMarker))
    throw new Error(`${configPath} has named operators, whom this would bypass. Serve it with \`interlock run\`.`);
  const config = acceptedConfig(file, paths, cellProvider.settings);
  const { cell: settings } = config.settings;
  const configDir = dirname(config.path);
  const edited = new Error(`The cell in ${configPath} has been edited. ${HOW_TO_ACCEPT}`);
  if (stableJson(settings) !== stableJson(file.settings.cell)) throw edited;
  const inspection = file.lineOf(['cell']) ? await cellProvider.inspect(settings, configDir) : undefined;
  const { problem, loads = true, sources = [] } = inspection ?? {};
  if (!loads) throw new Error(problem);
  const files = digestOf(sources);
  if (files !== digestOf(config.sources ?? sources)) throw edited;
  if (problem) warn(problem);
  storeAccepted(paths, { ...config, sources });
  const { dir: stateDir, stopSocket, robots: robotsDir } = paths;
  const cell = cellProvider.open(
    { settings, configDir, files, stateDir, stopSocket, robotsDir, alone: true },
    {
      telemetry() {},
      stopped: async () => [],
      happened: async ({ event, by, detail }) => warn([event, by, detail].filter(Boolean).join(': ')),
      withdrawn() {},
    },
  );
  await standInForHost(paths, cell, `\`interlock server ${device}\` is serving ${configPath} alone. End it first.`);

  const accept = (transport: Transport, onclose?: () => void) => {
    const port = cell.connect(device);
    port.on('message', ({ during, ...message }) => transport.send(message, during));
    transport.onmessage = (message) => port.postMessage(message);
    transport.onclose = () => {
      port.close();
      onclose?.();
    };
  };
  await new Promise<void>((end, fail) => {
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.once(signal, () => end());
    if (!options.http) return accept(streamTransport(process.stdin, process.stdout), end);
    import('../../proxy/gateway/http-server.ts')
      .then(({ serveMcpOverHttp }) =>
        serveMcpOverHttp({ host: '127.0.0.1', port: options.port ?? 0 }, (transport) => accept(transport)),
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
async function standInForHost(paths: StatePaths, cell: CellHandle, excuse: string): Promise<void> {
  const listen = (path: string, answer: (transport: Transport) => void) =>
    new Listener(path, (socket) => answer(streamTransport(socket, socket))).listen();
  await listen(paths.agentSocket, (transport) => {
    transport.onmessage = () => {
      transport.send({ jsonrpc: '2.0', id: null, result: { error: excuse } satisfies Welcome });
      transport.close();
    };
  });
  await listen(paths.operatorSocket, (transport) => {
    new Peer(transport, {
      request(method, { deciding }) {
        if (method === 'hello' && !deciding)
          return {
            version: VERSION,
            seq: 0,
            state: { stop: new Latch(paths.dir).stop, operators: { required: false } },
          };
        if (method === 'reset') return cell.reset(userVia('terminal'));
        throw new Error(excuse);
      },
    });
  });
}
