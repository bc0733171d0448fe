// A long sealed log. With LOGS=FOLDER it is kept there, with its index, for the next run.
import { copyFileSync, existsSync, linkSync, mkdirSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { createKeys } from '../../../proxy/audit/keys.ts';
import { Ledger } from '../../../proxy/audit/ledger.ts';
import { closedSegments, segmentPath } from '../../../proxy/audit/segments.ts';
import { openState } from '../../../proxy/store/state.ts';
import { RowIndex } from '../../../proxy/timeline/row-index.ts';
import { logCall, scratch } from '../../proxy/audit-kit.ts';

export const at = scratch((remove) => process.on('exit', remove));

export async function bigLog(records) {
  const dir = join(process.env.LOGS ?? at('logs'), `${records}`);
  const [log, seed, key, index] = ['log', 'seed', 'key', 'index.db'].map((name) => join(dir, name));
  if (!existsSync(seed)) {
    rmSync(dir, { recursive: true, force: true });
    mkdirSync(dir, { recursive: true });
    createKeys(`${seed}.new`, key);
    const ledger = new Ledger(log, { key: () => ({ path: key, required: true }) });
    for (let n = 1; n <= records / 2; n++) {
      logCall(ledger, n);
      if (n % 200 === 0) await new Promise(setImmediate);
    }
    await ledger.finish();
    renameSync(`${seed}.new`, seed);
  }
  return {
    log,
    seed,
    /** Makes it the log of a config. Closed segments never change, so they are shared. */
    placeAt(paths) {
      for (const segment of closedSegments(log)) linkSync(segmentPath(log, segment), segmentPath(paths.log, segment));
      copyFileSync(log, paths.log);
      openState(paths.state).close();
    },
    indexAt(paths) {
      const rows = new RowIndex(index, log);
      while (rows.advance());
      rows.close();
      copyFileSync(index, paths.index);
    },
  };
}
