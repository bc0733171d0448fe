/** The cell's thread: physics, planning, the camera, and each client's arm and camera server. */

import { Console } from 'node:console';
import { type MessagePort, parentPort, workerData } from 'node:worker_threads';
import { expose, wrap } from 'comlink';
import nodeEndpoint from 'comlink/dist/esm/node-adapter.mjs';
import { LRUCache } from 'lru-cache';
import type { StopRequest } from '../common/stop.ts';
import { factOf } from './contract/refusal.ts';
import { Chores } from './control/chores.ts';
import { Station } from './control/station.ts';
import { armServer } from './mcp/arm/server.ts';
import { cameraServer } from './mcp/camera/server.ts';
import { portTransport } from './mcp/port-transport.ts';
import type { CellEvents, CellOptions } from './provider.ts';

// Libraries chat on the console, and stdout may be carrying MCP.
globalThis.console = new Console(process.stderr);

const { options, eventPort } = workerData as { options: CellOptions; eventPort: MessagePort };
const events = wrap<CellEvents & { flushed(): void }>(nodeEndpoint(eventPort));
const station = new Station(options, events);

// A stop comes straight here, past a host thread that may be busy.
void station.control.listen(options.stopSocket);

/** By client: its camera server notes there what it was given, for its arm server to show. */
const sights = new LRUCache<string, { frameId?: string }>({ max: 1000, memoMethod: () => ({}) });

const load = async () => ({ ...(await import('./control/commands.ts')), cell: await station.cell() });

/** An operator is told what happened, without the advice that is meant for a model. */
const forOperator = <Result>(work: (loaded: Awaited<ReturnType<typeof load>>) => Result) =>
  load()
    .then(work)
    .catch((error) => Promise.reject(new Error(factOf(error))));

const api = {
  connect(server: string, port: MessagePort, client?: string) {
    const sight = sights.memo(client ?? 'shared');
    const served = server === 'arm' ? armServer(station, sight, { client }) : cameraServer(station, sight);
    return served.connect(portTransport(port, Boolean(options.alone)));
  },
  stop: (request: StopRequest) => station.control.stop(request),
  awaitHost(awaits: boolean) {
    station.control.awaitsHost = awaits;
  },
  reset: (by: string) => station.reset(by),
  command: (command: object, by: string) => forOperator(({ cell, runCommand }) => runCommand(cell, command, by)),
  describeScope: (scope: object) => forOperator(({ cell, describeScope }) => describeScope(cell, scope)),
  outsideScope: (scope: object, digest: string) =>
    load().then(({ cell, outsideScope }) => outsideScope(cell, scope, digest)),
  describeRecovery: (digest: string) => forOperator(({ cell, describeRecovery }) => describeRecovery(cell, digest)),
  recover: (digest: string) => forOperator(({ cell }) => void cell.execute(digest)),
  /** Rejects if the model's files cannot be used, and otherwise gives the collision geometry that they lack. */
  inspect() {
    const chores = new Chores();
    return chores.ask((them) => them.inspect(options.settings, options.configDir)).finally(() => chores.close());
  },
  async close(why?: string) {
    await station.close(why);
    await events.flushed();
  },
};

export type CellWorker = typeof api;
expose(api, nodeEndpoint(parentPort as MessagePort));
