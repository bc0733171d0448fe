/** The cell as a host sees it. This runs on the host's thread, and so loads nothing heavy. */

import { createRequire } from 'node:module';
import { MessageChannel, Worker } from 'node:worker_threads';
import { expose, transfer, wrap } from 'comlink';
import nodeEndpoint from 'comlink/dist/esm/node-adapter.mjs';
import type { StopEvents, StopRequest } from '../common/stop.ts';
import type { CellWorker } from './cell-worker.ts';
import type { Telemetry } from './contract/console.ts';
import { type CellSettings, cellSettings } from './contract/settings/cell.ts';

export interface CellOptions {
  settings: CellSettings;
  configDir: string;
  stateDir: string;
  stopSocket: string;
  /** Where real robots' stops are kept, for all configs. */
  robotsDir: string;
  /** Whether clients reach the servers directly, with no proxy to preview and approve their calls. */
  alone?: boolean;
}

export interface CellEvents extends StopEvents {
  telemetry(telemetry: Telemetry): void;
  /** Previews that can no longer run, and why, in a sentence for an operator. */
  withdrawn(digests: string[], why: string): void;
}

const roles = {
  arm: {
    get_current_pose: 'read',
    get_task_status: 'read',
    move_to_joint_pose: 'actuate',
    move_to_cartesian_pose: 'actuate',
    move_to_named_pose: 'actuate',
    run_sequence: 'sequence',
    set_speed_mode: 'actuate',
    check_move: 'read',
    grasp: 'actuate',
    release: 'actuate',
    stop: 'stop',
  },
  camera: { capture_frame_ref: 'read', get_frame: 'read', locate: 'read', detect_objects: 'read' },
} as const;

function open(options: Omit<CellOptions, 'settings'> & { settings: unknown }, events: CellEvents) {
  const { port1: eventSink, port2: eventPort } = new MessageChannel();
  // Events arrive in order, so an answer to `flushed` means that all before it were heard.
  expose(Object.assign(Object.create(events), { flushed() {} }), nodeEndpoint(eventSink));
  const script = createRequire(import.meta.url).resolve('#dist/cell-worker.cjs');
  const worker = new Worker(script, { workerData: { options, eventPort }, transferList: [eventPort] });
  const remote = wrap<CellWorker>(nodeEndpoint(worker));
  // A host must not look alive without its cell. Its clients' bridges start a new one.
  worker.on('error', (error) => {
    throw error;
  });
  return {
    isReal: (options.settings as CellSettings).driver !== 'sim',
    connect(server: string, client?: string) {
      const { port1, port2 } = new MessageChannel();
      void remote.connect(server, transfer(port2, [port2]), client);
      return port1;
    },
    stop: (request: StopRequest) => remote.stop(request),
    awaitHost: (awaits: boolean) => void remote.awaitHost(awaits),
    reset: (by: string) => remote.reset(by),
    command: (command: object, by: string) => remote.command(command, by),
    describeScope: (scope: object) => remote.describeScope(scope),
    outsideScope: (scope: object, digest: string) => remote.outsideScope(scope, digest),
    describeRecovery: (digest: string) => remote.describeRecovery(digest),
    recover: (digest: string) => remote.recover(digest),
    inspect: () => remote.inspect(),
    async close(why?: string) {
      await remote.close(why);
      await worker.terminate();
      eventSink.close();
    },
  };
}

const inspect = async (settings: unknown, configDir: string) =>
  (await import('./control/inspect.ts')).inspectCell(settings, configDir);

export const cellProvider = { settings: cellSettings, roles, open, inspect };
