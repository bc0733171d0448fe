/** Screens large results away from the host's thread, so that other calls do not wait for one. */

import { Worker } from 'node:worker_threads';
import { type Remote, wrap } from 'comlink';
import nodeEndpoint from 'comlink/dist/esm/node-adapter.mjs';
import { shippedFile } from '../config/shipped.ts';
import { passesUnread } from '../guard/redact.ts';
import { mapStrings, rounded } from '../guard/strings.ts';
import { holdBulk } from '../links/bulk.ts';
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

class ScreenThread {
  private readonly worker = new Worker(shippedFile('#dist/screen-worker.cjs'));
  private readonly remote = wrap<Jobs>(nodeEndpoint(this.worker));
  private readonly waiting = new Set<(error: Error) => void>();
  private readonly idle = setTimeout(() => this.waiting.size || this.end(new Error('idle')), IDLE_MS).unref();

  constructor() {
    this.worker.on('error', (error) => this.end(error));
  }

  run<Answer>(job: (remote: Remote<Jobs>) => Promise<Answer>): Promise<Answer> {
    return new Promise((resolve, reject) => {
      this.waiting.add(reject);
      this.worker.ref();
      job(this.remote)
        .then(resolve, reject)
        .finally(() => {
          this.waiting.delete(reject);
          if (this.waiting.size === 0) this.worker.unref();
          this.idle.refresh();
        });
    });
  }

  private end(cause: Error): void {
    if (thread === this) thread = undefined;
    for (const reject of this.waiting) reject(cause);
    void this.worker.terminate();
  }
}

let thread: ScreenThread | undefined;

export function screenWhereItFits(...job: Parameters<typeof screen>): Screening | Promise<Screening> {
  const [value, rules] = job;
  const size = sizeToRead(value);
  if (size <= (rules.length ? LARGE_FOR_RULES : LARGE)) return screen(...job);
  thread ??= new ScreenThread();
  return thread.run((remote) => remote.screen(...job)).finally(holdBulk(size));
}

export function stillFits(schema: object, value: unknown): Promise<boolean> {
  thread ??= new ScreenThread();
  return thread.run((remote) => remote.fitsSchema(schema, rounded(value)));
}
