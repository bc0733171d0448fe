/** The threads beside control's, which do all that takes long. One that dies costs a refusal, and the next call starts another. */
import { SHARE_ENV } from 'node:worker_threads';
import type { Remote } from 'comlink';
import { OnDemand, ThreadEnded } from '../../common/worker.ts';
import { Refusal, revived } from '../contract/refusal.ts';
import type { CellSettings } from '../contract/settings/cell.ts';
import type { Survey } from '../contract/setup.ts';
import type { SurveyWorker } from '../drivers/survey-worker.ts';
import type { PlanningWorker } from '../planning/planning-worker.ts';
import type { CalibrationWorker } from '../vision/calibration-worker.ts';
import type { VisionWorker } from '../vision/vision-worker.ts';

const VISION_IDLE_MS = 60_000;

class CellWorker<Api> extends OnDemand<Api> {
  constructor(
    private readonly job: string,
    idleMs?: number,
  ) {
    super(job, { env: SHARE_ENV, idleMs });
  }

  override ask<Answer>(question: (remote: Remote<Api>) => Promise<Answer>): Promise<Answer> {
    return super.ask(question).catch((error) => {
      // An image codec that has trapped cannot be trusted again.
      const hasTrapped = error.name === 'RuntimeError';
      if (hasTrapped) this.close();
      if (!hasTrapped && !(error instanceof ThreadEnded)) throw revived(error);
      throw new Refusal(
        'busy',
        `Interlock's ${this.job} broke off, and starts afresh (${error.message}).`,
        'Ask again.',
      );
    });
  }
}

export type Planning = CellWorker<PlanningWorker>;
export type Vision = CellWorker<VisionWorker>;

export const planningWorker = (): Planning => new CellWorker('planning');
export const visionWorker = (): Vision => new CellWorker('vision', VISION_IDLE_MS);
export const calibrationWorker = () => new CellWorker<CalibrationWorker>('calibration', VISION_IDLE_MS);

/** A read-only look at an arm, over a connection of its own. */
export function surveyApart(settings: CellSettings, configDir: string): Promise<Survey> {
  const worker = new CellWorker<SurveyWorker>('survey');
  return worker.ask((them) => them.surveyArm(settings, configDir)).finally(() => worker.close());
}
