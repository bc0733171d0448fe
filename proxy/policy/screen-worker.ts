import { runInNewContext } from 'node:vm';
import { serve } from '../../common/worker.ts';
import { loadAjv } from '../patterns/engines.ts';
import { screen } from './inbound.ts';

const PATIENCE_MS = 2000;

/** False also where that cannot be told. The schema is a server's and may be slow. */
function fitsSchema(schema: object, value: unknown): boolean {
  const { Ajv, addFormats } = loadAjv();
  const ajv = addFormats(new Ajv({ meta: false, validateSchema: false, strict: false, logger: false }));
  const fits = () => ajv.validate({ ...schema, $async: false }, value);
  try {
    return runInNewContext('fits()', { fits }, { timeout: PATIENCE_MS });
  } catch {
    return false;
  }
}

const jobs = { screen, fitsSchema };
export type Jobs = typeof jobs;

serve(jobs);
