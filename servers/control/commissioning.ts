/** The guide's work on a real arm. None of it needs the cell to have loaded, since an arm that is being set up may not let it. */

import pLimit from 'p-limit';
import { Subprocess } from '../../common/worker.ts';
import { factOf } from '../contract/refusal.ts';
import { BEING_CALIBRATED, type Survey, type SweepView, sweepStep } from '../contract/setup.ts';
import { factsOf } from '../drivers/arm-facts.ts';
import { pathFrom } from '../drivers/feetech/calibration.ts';
import type { FeetechProcess } from '../drivers/feetech/feetech-process.ts';
import { HardwareDriver } from '../drivers/hardware-driver.ts';
import type { Station } from './station.ts';
import { surveyApart } from './workers.ts';

/** A robot that takes a second connection gets a read-only one, which also reviews its settings. */
export async function survey(station: Station): Promise<Survey> {
  const { settings, configDir } = station.options;
  if (settings.driver !== 'feetech' && !(settings.driver === 'mcp' && settings.mcp?.cmd))
    return surveyApart(settings, configDir);
  try {
    const { driver, model } = await station.cell();
    if (!(driver instanceof HardwareDriver)) throw new Error('The cell is simulated.');
    return factsOf(driver.connection, model.robot);
  } catch (error) {
    return { facts: {}, problems: [factOf(error)] };
  }
}

/** An SO-101's calibration, in the bus's own process. */
export class CalibrationSession {
  private bus?: Subprocess<FeetechProcess>;
  private readonly inTurn = pLimit(1);

  constructor(private readonly station: Station) {}

  view(): Promise<SweepView | null> {
    return this.inTurn(async () => (await this.bus?.ask((them) => them.sweepView())) ?? null);
  }

  take(input: string, by: string): Promise<void> {
    const step = sweepStep.parse(input);
    return this.inTurn(async () => {
      if (step === 'begin') return this.begin(by);
      if (step === 'cancel') return this.end();
      if (!this.bus) throw new Error('No calibration has been begun.');
      if (step === 'zero') return this.bus.ask((them) => them.zeroSweep());
      const path = await this.bus.ask((them) => them.storeSweep());
      void this.station.events.happened({ event: 'arm_calibrated', by, detail: path });
      return this.end();
    });
  }

  /** Lets a step that is being written to the servos finish. */
  close(): Promise<void> {
    return this.inTurn(() => this.end());
  }

  private async begin(by: string): Promise<void> {
    const { station } = this;
    const { settings, configDir } = station.options;
    const { port, calibration } = settings.feetech;
    if (settings.driver !== 'feetech') throw new Error('Only an SO-101 is calibrated by hand.');
    await this.end();
    try {
      await station.keepUnloaded(BEING_CALIBRATED);
      this.bus = new Subprocess<FeetechProcess>('feetech');
      await this.bus.ask((them) => them.beginSweep(port, calibration && pathFrom(configDir, calibration)));
    } catch (error) {
      await this.end();
      throw new Error(`The calibration cannot begin (${factOf(error)}).`);
    }
    void station.events.happened({ event: 'recovery', by, detail: 'Let the arm go limp, to calibrate it' });
  }

  private async end(): Promise<void> {
    this.bus?.close();
    await this.bus?.ended;
    this.bus = undefined;
    this.station.unloadedBecause = undefined;
  }
}
