import { serve } from '../../common/worker.ts';
import { surveyArm } from './survey.ts';

const api = { surveyArm };

export type SurveyWorker = typeof api;
serve(api);
