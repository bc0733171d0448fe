/** What servers offer. They are started and asked for their lists; nothing is called, read or fetched. */
import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import type { Config } from '../config/load.ts';
import { pathsIn } from '../config/locate.ts';
import type { ConnectionSettings } from '../config/settings/connection.ts';
import type { ToolDefinition } from '../contract/calls.ts';
import type { CellProvider } from '../contract/cell.ts';
import {
  ErrorCode,
  type JsonObject,
  messageOf,
  Peer,
  RpcError,
  type Transport,
  unknownMethod,
} from '../contract/rpc.ts';
import type { Checks } from '../policy/checks.ts';
import { openTransport } from '../relay/open-transport.ts';
import { greetServer } from '../revisions/any-server.ts';
import { IMPLEMENTATION, LISTINGS, type ListMethod, listAll } from '../revisions/protocol.ts';
import { portTransport } from '../transports/port.ts';
import type { ServerEntry } from './client-config.ts';

const OUTPUT_LINES = 5;
const OUTPUT_KEPT = 8000;

export interface Offering {
  name: string;
  /** Why it could not be listed. */
  problem?: string;
  instructions?: string;
  tools: ToolDefinition[];
  prompts: JsonObject[];
  resources: JsonObject[];
}

type Opener = (settings: ConnectionSettings, output: (text: string) => void) => Promise<Transport>;

export async function inScratch<Result>(work: (folder: string) => Promise<Result>): Promise<Result> {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'interlock-')));
  return work(folder).finally(() => rmSync(folder, { recursive: true, force: true, maxRetries: 3 }));
}

/** The config's cell, with nothing behind it but the simulator. */
export const simulated = ({ settings }: Config): object => ({ ...(settings.cell as object), driver: 'sim' });

export const listServers = (servers: ServerEntry[], configDir: string): Promise<Offering[]> =>
  Promise.all(
    servers.map((server) =>
      offeringOf(server, (settings, output) => openTransport(settings, { configDir, env: process.env }, output)),
    ),
  );

export function listConfigured(checks: Checks, provider: CellProvider, only?: string[]): Promise<Offering[]> {
  const { config } = checks;
  const configDir = dirname(config.path);
  const servers = Object.entries(config.settings.servers).filter(([name]) => only?.includes(name) ?? true);
  return inScratch(async (stateDir) => {
    const { stopSocket, robots: robotsDir } = pathsIn(stateDir);
    const options = { settings: simulated(config), configDir, stateDir, stopSocket, robotsDir };
    let cell: ReturnType<CellProvider['open']> | undefined;
    const opener =
      (name: string): Opener =>
      async (settings, output) => {
        if (!settings.builtin)
          return openTransport(settings, { name, configDir, env: checks.environmentFor(name, process.env) }, output);
        cell ??= provider.open(options, {
          telemetry() {},
          withdrawn() {},
          async happened() {},
          stopped: async () => [],
        });
        return portTransport(cell.connect(settings.builtin));
      };
    return Promise.all(servers.map(([name, settings]) => offeringOf({ name, settings }, opener(name)))).finally(() =>
      cell?.close(),
    );
  });
}

function answerServer(method: string): object {
  if (method === 'ping') return {};
  if (method === 'roots/list') return { roots: [] };
  throw unknownMethod(method);
}

/** Some servers show a tool only to a client that could serve it. */
const CLIENT = { capabilities: { roots: {}, sampling: {}, elicitation: {} }, clientInfo: IMPLEMENTATION };

async function offeringOf(server: ServerEntry, open: Opener): Promise<Offering> {
  const nothing = { name: server.name, tools: [], prompts: [], resources: [] };
  if ('problem' in server) return { ...nothing, problem: server.problem };
  const { settings } = server;
  const timeoutMs = settings.connect_timeout_seconds * 1000;
  let output = '';
  let peer: Peer | undefined;
  try {
    const transport = await open(settings, (text) => {
      // Whole or not at all: half a secret would no longer be recognised.
      if (output.length < OUTPUT_KEPT) output += text;
    });
    peer = new Peer(transport, { request: answerServer });
    const overHttp = settings.url !== undefined;
    const { channel, greeting } = await greetServer(peer, CLIENT, { overHttp, timeoutMs, ask: answerServer });
    const offered = async (method: ListMethod) => {
      if (!greeting.capabilities?.[LISTINGS[method].capability]) return [];
      return listAll(channel, method, timeoutMs).catch((error) => {
        if (error instanceof RpcError && error.code === ErrorCode.methodNotFound && method !== 'tools/list') return [];
        throw error;
      });
    };
    return {
      name: server.name,
      instructions: greeting.instructions,
      tools: (await offered('tools/list')).filter((tool): tool is ToolDefinition => typeof tool.name === 'string'),
      prompts: await offered('prompts/list'),
      resources: [...(await offered('resources/list')), ...(await offered('resources/templates/list'))],
    };
  } catch (error) {
    const said = output.trim().split('\n').slice(-OUTPUT_LINES).join('\n');
    return { ...nothing, problem: [messageOf(error), said].filter(Boolean).join('\n') };
  } finally {
    peer?.close();
  }
}
