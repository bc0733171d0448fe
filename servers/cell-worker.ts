/** Control's thread: the stop, the driver, and each client's arm and camera server. Nothing here takes long. */

import { type MessagePort, workerData } from 'node:worker_threads';
import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js';
import { LRUCache } from 'lru-cache';
import type { CellEvents } from '../common/cell.ts';
import type { StopRequest } from '../common/stop.ts';
import { callOver, serve } from '../common/worker.ts';
import type { Telemetry } from './contract/console.ts';
import { factOf } from './contract/refusal.ts';
import type { CalibrationSession } from './control/commissioning.ts';
import type { CellOptions, Design } from './control/options.ts';
import { Station } from './control/station.ts';
import { armServer } from './mcp/arm/server.ts';
import { cameraServer } from './mcp/camera/server.ts';

const { options, eventPort } = workerData as { options: CellOptions; eventPort: MessagePort };
const events = callOver<CellEvents<Telemetry> & { flushed(): void }>(eventPort);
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

const commissioning = () => import('./control/commissioning.ts');
let armCalibration: Promise<CalibrationSession> | undefined;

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
  recover: (digest: string) => forOperator(({ cell, recover }) => recover(cell, digest)),
  revise: (design: Design, why: string) => station.revise(design, why),
  survey: async () => (await commissioning()).survey(station),
  async calibrateArm(step: string, by: string) {
    armCalibration ??= commissioning().then(({ CalibrationSession }) => new CalibrationSession(station));
    await (await armCalibration).take(step, by);
  },
  armCalibration: async () => (await armCalibration)?.view() ?? null,
  async close(why?: string) {
    await (await armCalibration)?.close();
    await station.close(why);
    await events.flushed();
  },
};

export type CellWorker = typeof api;
serve(api);

/** With `tagged`, a message carries in `during` the request that it belongs to, which HTTP needs to pick its stream. */
function portTransport(port: MessagePort, tagged: boolean): Transport {
  const transport: Transport = {
    async start() {
      port.on('message', (message) => transport.onmessage?.(message));
      port.on('close', () => transport.onclose?.());
    },
    send: async (message, options) =>
      port.postMessage(tagged ? { ...message, during: options?.relatedRequestId } : message),
    close: async () => port.close(),
  };
  return transport;
}
