import { once } from 'node:events';
import { createRequire } from 'node:module';
import { SHARE_ENV, Worker } from 'node:worker_threads';
import { type Remote, wrap } from 'comlink';
import nodeEndpoint from 'comlink/dist/esm/node-adapter.mjs';
import { unlessAborted } from '../drivers/waiting.ts';
import type { ChoresWorker } from './chores-worker.ts';

/** A thread beside the cell's. It starts when it is first asked, and again if it has ended. */
export class Chores {
  private thread?: { worker: Worker; remote: Remote<ChoresWorker>; ended: AbortSignal };

  ask<Value>(work: (remote: Remote<ChoresWorker>) => Promise<Value>): Promise<Value> {
    if (!this.thread || this.thread.ended.aborted) {
      const script = createRequire(import.meta.url).resolve('#dist/chores-worker.cjs');
      const [worker, end] = [new Worker(script, { env: SHARE_ENV }), new AbortController()];
      const abort = (why: unknown) => end.abort(why instanceof Error ? why : new Error('The cell has closed.'));
      once(worker, 'exit').then(abort, abort);
      this.thread = { worker, remote: wrap(nodeEndpoint(worker)), ended: end.signal };
    }
    return unlessAborted(work(this.thread.remote), this.thread.ended);
  }

  close(): void {
    void this.thread?.worker.terminate();
    this.thread = undefined;
  }
}
