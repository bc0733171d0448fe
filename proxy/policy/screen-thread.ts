/** Screens large results away from the host's thread, so that other calls do not wait for one. */

import { OnDemand } from '../../common/worker.ts';
import { passesUnread } from '../guard/redact.ts';
import { mapStrings, rounded } from '../guard/strings.ts';
import { holdBulk } from '../transports/bulk.ts';
import { type Screening, screen } from './inbound.ts';
import type { Jobs } from './screen-worker.ts';

const LARGE = 128 * 1024;
/** RE2 is much slower than the guards, so results that it must read leave the thread sooner. */
const LARGE_FOR_RULES = 8 * 1024;
const COST_OF_A_STRING = 32;
const IDLE_MS = 30_000;

function sizeToRead(value: unknown): number {
  let size = 0;
  mapStrings(value, {
    text(text, key, holder) {
      if (!passesUnread(text, key, holder)) size += text.length + COST_OF_A_STRING;
      return text;
    },
    key(key) {
      size += key.length;
      return key;
    },
  });
  return size;
}

const thread = new OnDemand<Jobs>('screen', { idleMs: IDLE_MS });

export function screenWhereItFits(...job: Parameters<typeof screen>): Screening | Promise<Screening> {
  const [value, rules] = job;
  const size = sizeToRead(value);
  if (size <= (rules.length ? LARGE_FOR_RULES : LARGE)) return screen(...job);
  return thread.ask((remote) => remote.screen(...job)).finally(holdBulk(size));
}

export function stillFits(schema: object, value: unknown): Promise<boolean> {
  return thread.ask((remote) => remote.fitsSchema(schema, rounded(value)));
}
