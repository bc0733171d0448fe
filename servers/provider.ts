/** The cell as a host sees it. This runs on the host's thread, and so loads nothing heavy. */

import { MessageChannel } from 'node:worker_threads';
import { transfer } from 'comlink';
import type { CellEvents } from '../common/cell.ts';
import type { Source } from '../common/sources.ts';
import type { StopRequest } from '../common/stop.ts';
import { answerOn, Thread } from '../common/worker.ts';
import type { CellWorker } from './cell-worker.ts';
import type { Telemetry } from './contract/console.ts';
import { type CellSettings, cellSettings, namesFiles } from './contract/settings/cell.ts';
import type { CellOptions, Design } from './control/options.ts';
import { checklistOf, describeSetup, surveyDraft, usbCameras } from './setup.ts';

/** A host has had `cellSettings` check the settings, and does not know their type. */
type Opaque<Options> = Omit<Options, 'settings'> & { settings: unknown };

const MOVES = {
  move_to_joint_pose: ['joints', 'speed'],
  move_to_cartesian_pose: ['position', 'rpy', 'speed'],
  move_to_named_pose: ['name', 'speed'],
};

const roles = {
  arm: {
    get_current_pose: 'read',
    get_task_status: 'read',
    describe_cell: 'read',
    move_to_joint_pose: 'actuate',
    move_to_cartesian_pose: 'actuate',
    move_to_named_pose: 'actuate',
    run_sequence: 'sequence',
    set_speed_mode: 'actuate',
    check_move: 'read',
    grasp: 'actuate',
    release: 'actuate',
    set_gripper: { does: { grasp: ['force'], release: ['width'] } },
    move_to: { does: MOVES },
    pick: { does: { ...MOVES, grasp: ['force'] } },
    place: { does: { ...MOVES, release: [] } },
    stop: 'stop',
  },
  camera: { look: 'read', capture_frame_ref: 'read', get_frame: 'read', locate: 'read', detect_objects: 'read' },
} as const;

function open(options: Opaque<CellOptions>, events: CellEvents<Telemetry>) {
  const { port1: eventSink, port2: eventPort } = new MessageChannel();
  // Events arrive in order, so an answer to `flushed` means that all before it were heard.
  answerOn(eventSink, Object.assign(Object.create(events), { flushed() {} }));
  const thread = new Thread<CellWorker>('cell', { workerData: { options, eventPort }, transferList: [eventPort] });
  // A host must not look alive without its cell. Its clients' bridges start a new one.
  thread.worker.on('error', (error) => {
    throw error;
  });
  const ask = thread.ask.bind(thread);
  return {
    isReal: (options.settings as CellSettings).driver !== 'sim',
    connect(server: string, client?: string) {
      const { port1, port2 } = new MessageChannel();
      ask((cell) => cell.connect(server, transfer(port2, [port2]), client)).catch(() => port1.close());
      return port1;
    },
    stop: (request: StopRequest) => ask((cell) => cell.stop(request)),
    awaitHost: (awaits: boolean) => void ask((cell) => cell.awaitHost(awaits)).catch(() => {}),
    reset: (by: string) => ask((cell) => cell.reset(by)),
    command: (command: object, by: string) => ask((cell) => cell.command(command, by)),
    describeScope: (scope: object) => ask((cell) => cell.describeScope(scope)),
    outsideScope: (scope: object, digest: string) => ask((cell) => cell.outsideScope(scope, digest)),
    describeRecovery: (digest: string) => ask((cell) => cell.describeRecovery(digest)),
    recover: (digest: string) => ask((cell) => cell.recover(digest)),
    revise: (design: Opaque<Design>, why: string) => ask((cell) => cell.revise(design as Design, why)),
    survey: () => ask((cell) => cell.survey()),
    calibrateArm: (step: string, by: string) => ask((cell) => cell.calibrateArm(step, by)),
    armCalibration: () => ask((cell) => cell.armCalibration()),
    async close(why?: string) {
      await ask((cell) => cell.close(why));
      await thread.close();
      eventSink.close();
    },
  };
}

export const cellProvider = {
  settings: cellSettings,
  roles,
  open,
  namesFiles: (settings: unknown) => namesFiles(settings as CellSettings),
  describeSetup: (settings: unknown) => describeSetup(settings as CellSettings),
  checklist: (settings: unknown, configDir: string, sources: Source[]) =>
    checklistOf(settings as CellSettings, configDir, sources),
  survey: (settings: unknown, configDir: string) => surveyDraft(settings as CellSettings, configDir),
  findCameras: usbCameras,
  inspect: async (settings: unknown, configDir: string) =>
    (await import('./control/inspect.ts')).inspectCell(settings as CellSettings, configDir),
};
