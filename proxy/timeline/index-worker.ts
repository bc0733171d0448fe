/** The thread that indexes, searches and verifies the log, in short turns so that a query never waits long. */

import { setPriority } from 'node:os';
import { setImmediate as breathe, setTimeout as delay } from 'node:timers/promises';
import { type MessagePort, workerData } from 'node:worker_threads';
import { serve } from '../../common/worker.ts';
import type { Witness } from '../audit/anchors.ts';
import { bytesAfter } from '../audit/segments.ts';
import { Verifier } from '../audit/verify.ts';
import type { CommandParams } from '../contract/operator.ts';
import type { TimelineStatus, Verification } from '../contract/records.ts';
import { LogBrowser } from './browser.ts';
import { breaksIn } from './rows.ts';

const REPORT_EVERY_MS = 200;
const NICENESS = 5;
/** A log that grows by more bytes a millisecond than this is a flood of calls, which indexing must not slow. */
const FLOOD_RATE = 2000;
const MEASURE_EVERY_MS = 20;
/** Between two batches in a flood. The newest rows come straight from the log meanwhile. */
const FLOOD_PAUSE_MS = 200;

const { paths, progress } = workerData as { paths: { log: string; index: string }; progress: MessagePort };
const browser = new LogBrowser(paths);
const status: Omit<TimelineStatus, 'revision'> = {};
let verifier: Verifier | undefined;
let verified: Verification | undefined;
let reportedAt = 0;

// Only Linux gives each thread a priority of its own; elsewhere this would slow the whole host.
if (process.platform === 'linux') {
  try {
    setPriority(NICENESS);
  } catch {
    // The process is nicer than that already.
  }
}

const reportIsDue = () => performance.now() - reportedAt >= REPORT_EVERY_MS;

function report(change: Partial<TimelineStatus>): void {
  Object.assign(status, change);
  reportedAt = performance.now();
  progress.postMessage({ ...status, revision: browser.revision });
}

let measured = { at: performance.now(), bytes: bytesAfter(paths.log), flooded: false };

function flooded(): boolean {
  const at = performance.now();
  if (at - measured.at < MEASURE_EVERY_MS) return measured.flooded;
  const bytes = bytesAfter(paths.log);
  measured = { at, bytes, flooded: bytes - measured.bytes > FLOOD_RATE * (at - measured.at) };
  return measured.flooded;
}

const api = {
  page: (query: CommandParams<'timeline'>) => browser.page(query),
  density: (spans: number) => browser.density(spans),
  rows: (ids: number[]) => browser.rows(ids),
  locate: (seq: number) => browser.locate(seq),
  names: () => browser.names(),
  wholeArguments: (id: number) => browser.wholeArguments(id),
  export: (query: CommandParams<'exportRows'>) => browser.export(query, breaksIn(verified)),

  async index(): Promise<void> {
    try {
      while (browser.advance()) {
        const pause = flooded();
        if (reportIsDue()) report({ indexing: browser.behind ? 1 - browser.backlog / measured.bytes : undefined });
        await (pause ? delay(FLOOD_PAUSE_MS) : breathe());
      }
    } finally {
      report({ indexing: undefined });
    }
  },

  /** Checks the whole log. */
  async verify(witnesses: Witness[]): Promise<Verification> {
    verifier = new Verifier(paths.log, { witnesses });
    const verification = await verifier.run((verifying) => reportIsDue() && report({ verifying }));
    browser.distrustIndex(verification.status === 'broken');
    verified = verification;
    report({ verifying: undefined });
    return verification;
  },

  /** Checks what was written since the last check. */
  async verifyNew() {
    verified = await verifier?.run();
    return verified;
  },

  exit(): void {
    browser.close();
    process.exit();
  },
};

export type IndexWorker = typeof api;
serve(api);
