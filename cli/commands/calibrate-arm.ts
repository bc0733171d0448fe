import { copyFileSync, existsSync, mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as delay } from 'node:timers/promises';
import writeFileAtomic from 'write-file-atomic';
import { loadConfig } from '../../proxy/config/load.ts';
import { locateConfig } from '../../proxy/config/locate.ts';
import { type CellSettings, cellSettings } from '../../servers/contract/settings/cell.ts';
import { SERVOS } from '../../servers/contract/settings/feetech.ts';
import { Bus, findBoards } from '../../servers/drivers/feetech/bus.ts';
import {
  type Calibration,
  findCalibrations,
  flawOf,
  lerobotFolders,
  mismatchOf,
  pathFrom,
} from '../../servers/drivers/feetech/calibration.ts';
import { NO_BOARD } from '../../servers/drivers/feetech/discovery.ts';
import { STATE, type Stored, TICKS_PER_DEGREE } from '../../servers/drivers/feetech/registers.ts';
import { Servos } from '../../servers/drivers/feetech/servos.ts';
import { Sweep, storeCalibration } from '../../servers/drivers/feetech/sweep.ts';
import type { GlobalOptions } from '../operator.ts';
import { say } from '../output.ts';

const READ_MS = 10;
const UNCHANGED = 'Nothing was stored.';

async function onlyBoard(): Promise<string> {
  const [port, ...others] = await findBoards();
  if (!port) throw new Error(NO_BOARD);
  if (others.length) throw new Error(`There are boards on ${port} and ${others.join(', ')}. Unplug the leader arm.`);
  return port;
}

/** The arm's own file if it has one, so that LeRobot's stays right. Otherwise a new one, which replaces no other arm's. */
function fileFor(stored: Stored[]): string {
  const own = findCalibrations().find(({ calibration }) => !mismatchOf(calibration, stored));
  for (let count = 1; ; count++) {
    const path = own?.path ?? join(lerobotFolders()[0] as string, `interlock${count > 1 ? `-${count}` : ''}.json`);
    if (own || !existsSync(path)) return path;
  }
}

const spansOf = (calibration: Calibration) =>
  SERVOS.filter((name) => name !== 'wrist_roll')
    .map(
      (name) =>
        `${name} ${Math.round((calibration[name].range_max - calibration[name].range_min) / TICKS_PER_DEGREE)}°`,
    )
    .join(', ');

/** A person moves the arm. This switches its torque off, and never on. */
export async function calibrateArm(options: GlobalOptions): Promise<void> {
  const config = locateConfig(options.config);
  const { feetech } = loadConfig(config, cellSettings).settings.cell as CellSettings;
  const servos = new Servos(await Bus.open(feetech.port ?? (await onlyBoard())));
  const terminal = createInterface({ input: process.stdin });
  const lines = terminal[Symbol.asyncIterator]();
  const ask = async (question: string): Promise<string> => {
    say(question);
    const { done, value } = await lines.next();
    if (done) throw new Error(`The calibration was ended. ${UNCHANGED}`);
    return value.trim().toLowerCase();
  };
  const positions = async () => (await servos.read({ position: STATE.position })).map(({ position }) => position);

  try {
    const stored = await servos.identify();
    const path = feetech.calibration ? pathFrom(dirname(config), feetech.calibration) : fileFor(stored);
    await ask('1. The arm will go limp, and fall unless it is held. Hold it, then press Enter.');
    await servos.set(
      STATE.torque,
      SERVOS.map(() => 0),
    );
    await ask(
      '2. Point the arm straight ahead: the upper arm upright, the forearm and the gripper level, and the moving jaw on top. Press Enter.',
    );
    const sweep = new Sweep(stored, await positions());
    let question =
      "3. Turn each joint but the wrist's roll gently from stop to stop. Open and close the jaw fully. Then press Enter.";
    for (;;) {
      const pressed = ask(question).then(() => true);
      while (!(await Promise.race([pressed, delay(READ_MS)]))) sweep.note(await positions());
      say(`Swept: ${spansOf(sweep.calibration)}.`);
      const flaw = flawOf(sweep.calibration);
      if (!flaw) break;
      question = `${flaw}. Sweep it again, then press Enter.`;
    }

    const answer = await ask(`4. Lay the arm down. Store this in the servos' EEPROM and in ${path}? Type "yes".`);
    if (answer !== 'yes') throw new Error(UNCHANGED);
    mkdirSync(dirname(path), { recursive: true });
    if (existsSync(path)) {
      copyFileSync(path, `${path}.bak`);
      say(`The calibration before this one is kept in ${path}.bak.`);
    }
    await writeFileAtomic(path, `${JSON.stringify(sweep.calibration, null, 4)}\n`);
    await storeCalibration(servos, stored, sweep.calibration);
    say('The arm is calibrated, and still limp. `interlock check --cell` shows how it stands.');
  } finally {
    terminal.close();
    await servos.bus.close();
  }
}
