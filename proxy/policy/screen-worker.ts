import { serve } from '../../common/worker.ts';
import { screen } from './inbound.ts';
import { fitsSchema } from './output-schema.ts';

const jobs = { screen, fitsSchema };
export type Jobs = typeof jobs;

serve(jobs);
