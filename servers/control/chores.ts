import { once, setMaxListeners } from 'node:events';
import { createRequire } from 'node:module';
import { SHARE_ENV, Worker } from 'node:worker_threads';
import { type Remote, wrap } from 'comlink';
import nodeEndpoint from 'comlink/dist/esm/node-adapter.mjs';
import { unlessAborted } from '../drivers/waiting.ts';
import type { ChoresWorker } from './chores-worker.ts';

/** A thread beside the cell's. It starts when it is first asked, and again if it has ended. */
export class Chores {
  private thread?: { worker: Worker; remote: Remote<ChoresWorker>; ended: AbortSignal };
  private open = 0;
  private idle?: NodeJS.Timeout;

  /** With `idleMs`, a thread without work ends after that long, and does not keep the process alive. */
  constructor(private readonly idleMs?: number) {}

  ask<Value>(work: (remote: Remote<ChoresWorker>) => Promise<Value>): Promise<Value> {
    if (!this.thread || this.thread.ended.aborted) {
      const script = createRequire(import.meta.url).resolve('#dist/chores-worker.cjs');
      const [worker, end] = [new Worker(script, { env: SHARE_ENV }), new AbortController()];
      const abort = (why: unknown) => end.abort(why instanceof Error ? why : new Error('The cell has closed.'));
      // Each open request listens for the end.
      setMaxListeners(0, end.signal);
      once(worker, 'exit').then(abort, abort);
      this.thread = { worker, remote: wrap(nodeEndpoint(worker)), ended: end.signal };
    }
    const { worker, remote, ended } = this.thread;
    clearTimeout(this.idle);
    this.open++;
    worker.ref();
    return unlessAborted(work(remote), ended).finally(() => {
      if (--this.open || this.idleMs === undefined) return;
      this.thread?.worker.unref();
      this.idle = setTimeout(() => this.close(), this.idleMs).unref();
    });
  }

  close(): void {
    void this.thread?.worker.terminate();
    this.thread = undefined;
  }
}
