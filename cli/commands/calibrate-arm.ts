import { dirname } from 'node:path';
import { createInterface } from 'node:readline';
import { loadConfig } from '../../proxy/config/load.ts';
import { locateConfig } from '../../proxy/config/locate.ts';
import { type CellSettings, cellSettings } from '../../servers/contract/settings/cell.ts';
import { pathFrom } from '../../servers/drivers/feetech/calibration.ts';
import { Calibrator } from '../../servers/drivers/feetech/calibrator.ts';
import type { GlobalOptions } from '../operator.ts';
import { say } from '../output.ts';

const UNCHANGED = 'Nothing was stored.';

export async function calibrateArm(options: GlobalOptions): Promise<void> {
  const config = locateConfig(options.config);
  const { port, calibration } = (loadConfig(config, cellSettings).settings.cell as CellSettings).feetech;
  const calibrator = await Calibrator.open(port, calibration && pathFrom(dirname(config), calibration));
  const terminal = createInterface({ input: process.stdin });
  const lines = terminal[Symbol.asyncIterator]();
  const ask = async (question: string): Promise<string> => {
    say(question);
    const { done, value } = await lines.next();
    if (done) throw new Error(`The calibration was ended. ${UNCHANGED}`);
    return value.trim().toLowerCase();
  };
  // Ctrl-C ends the next question, and so cannot leave the servos with half a calibration.
  process.on('SIGINT', () => terminal.close());

  try {
    await ask('1. The arm will go limp, and fall unless it is held. Hold it, then press Enter.');
    await calibrator.goLimp();
    await ask(
      '2. Point the arm straight ahead: the upper arm upright, the forearm and the gripper level, and the moving jaw on top. Press Enter.',
    );
    await calibrator.zero();
    await ask(
      "3. Turn each joint but the wrist's roll gently from stop to stop. Open and close the jaw fully. Then press Enter.",
    );
    for (;;) {
      const { joints = [], flaw, failure } = calibrator.view();
      if (failure) throw new Error(failure);
      say(`Swept: ${joints.map(({ name, swept, travel }) => `${name} ${swept}° of about ${travel}°`).join(', ')}.`);
      if (!flaw) break;
      await ask(`${flaw}. Sweep it again, then press Enter.`);
    }

    const { path } = calibrator;
    const answer = await ask(`4. Lay the arm down. Store this in the servos' EEPROM and in ${path}? Type "yes".`);
    if (answer !== 'yes') throw new Error(UNCHANGED);
    const backup = await calibrator.store();
    if (backup) say(`The calibration before this one is kept in ${backup}.`);
    say('The arm is calibrated, and still limp. `interlock check --cell` shows how it stands.');
  } finally {
    terminal.close();
    await calibrator.close();
  }
}
