/** The bus's own process: `serialport` kills a process whose worker thread uses it, and this one outlives a host that dies. */
import { setTimeout as delay } from 'node:timers/promises';
import { serveParent } from '../../../common/worker.ts';
import type { Trajectory } from '../../contract/console.ts';
import { Bus } from './bus.ts';
import { Calibrator } from './calibrator.ts';
import { type ArmSearch, findArm } from './discovery.ts';
import { STATE } from './registers.ts';
import { type Bounds, type LoopSettings, ServoLoop } from './servo-loop.ts';
import { Servos } from './servos.ts';

const LAST_HOLD_MS = 1000;

let loop: ServoLoop | undefined;
const running = () => loop as ServoLoop;
let calibrator: Calibrator | undefined;
const calibrating = () => calibrator as Calibrator;
let storing: Promise<unknown> | undefined;

const api = {
  findPort: async (search: ArmSearch) => (await findArm(search)).port,
  async open(search: ArmSearch, settings: LoopSettings) {
    const found = await findArm(search);
    const servos = new Servos(await Bus.open(found.port));
    const states = await servos.read(STATE);
    loop = new ServoLoop(servos, found.stored, states, settings);
    return { ...found, states };
  },
  report: () => running().report(),
  proveObedience: () => running().proveObedience(),
  follow: (trajectory: Trajectory, bounds: Bounds) => running().follow(trajectory, bounds),
  grip: (goal: number, closes: boolean, newtonMetres: number) => running().grip(goal, closes, newtonMetres),
  hold: () => running().hold(),
  goLimp: () => running().goLimp(),
  async beginSweep(port?: string, path?: string) {
    calibrator = await Calibrator.open(port, path);
    await calibrator.goLimp();
  },
  zeroSweep: () => calibrating().zero(),
  sweepView: () => calibrating().view(),
  async storeSweep() {
    storing = calibrating().store();
    await storing;
    return calibrating().path;
  },
};

/** The torque stays on, since without it the arm would drop. */
async function holdAndExit(): Promise<void> {
  await storing?.catch(() => {});
  await Promise.race([loop?.hold().catch(() => {}), delay(LAST_HOLD_MS)]);
  process.exit();
}

for (const ending of ['disconnect', 'SIGINT', 'SIGTERM', 'SIGHUP']) process.on(ending, holdAndExit);

export type FeetechProcess = typeof api;
serveParent(api);
