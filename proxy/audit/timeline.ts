import { MessageChannel, Worker } from 'node:worker_threads';
import { type Remote, wrap } from 'comlink';
import nodeEndpoint from 'comlink/dist/esm/node-adapter.mjs';
import { shippedFile } from '../config/shipped.ts';
import type { CommandParams } from '../contract/operator.ts';
import type { TimelineStatus, Verification } from '../contract/records.ts';
import { messageOf } from '../contract/rpc.ts';
import type { Witness } from './anchors.ts';
import type { IndexWorker } from './index-worker.ts';

const FOLLOW_DELAY_MS = 100;

export interface TimelineEvents {
  status(status: TimelineStatus): void;
  verified(verification: Verification): void;
}

/** The host's handle on one indexing thread, which follows the log for as long as it lives. */
export class Timeline {
  private readonly worker: Worker;
  private readonly remote: Remote<IndexWorker>;
  /** Rejected when the thread has gone, so that nobody waits for it for ever. */
  private readonly pending = new Set<(error: Error) => void>();
  private status: TimelineStatus = { revision: 0 };
  private timer?: NodeJS.Timeout;
  private browsing = false;
  private indexing = false;
  private checks: Promise<unknown> = Promise.resolve();
  private verifying?: Promise<Verification>;
  private checkingNew = false;
  private ended?: Error;

  constructor(
    paths: { log: string; index: string },
    private readonly events: TimelineEvents,
  ) {
    const { port1, port2: progress } = new MessageChannel();
    const script = shippedFile('#dist/index-worker.cjs');
    this.worker = new Worker(script, { workerData: { paths, progress }, transferList: [progress] });
    this.remote = wrap<IndexWorker>(nodeEndpoint(this.worker));
    port1.on('message', (status: TimelineStatus) => {
      if (this.ended) return;
      this.status = status;
      events.status(status);
    });
    this.worker.on('error', (error) => {
      this.trouble(error);
      this.end(error);
    });
  }

  follow(): void {
    if (this.ended) return;
    this.timer ??= setTimeout(() => {
      this.timer = undefined;
      if (this.indexing || this.checkingNew) this.follow();
      if (this.browsing && !this.indexing) void this.index();
      if (!this.checkingNew) void this.verifyNew();
    }, FOLLOW_DELAY_MS);
  }

  page(query: CommandParams<'timeline'>) {
    this.browsing = true;
    this.follow();
    return this.ask(this.remote.page(query));
  }

  density(spans: number) {
    return this.ask(this.remote.density(spans));
  }

  rows(ids: number[]) {
    return this.ask(this.remote.rows(ids));
  }

  locate(seq: number) {
    return this.ask(this.remote.locate(seq));
  }

  names() {
    return this.ask(this.remote.names());
  }

  wholeArguments(id: number) {
    return this.ask(this.remote.wholeArguments(id));
  }

  export(query: CommandParams<'exportRows'>) {
    return this.ask(this.remote.export(query));
  }

  verify(witnesses: Witness[]): Promise<Verification> {
    this.verifying ??= this.inTurn<Verification>(() => this.remote.verify(witnesses)).finally(() => {
      this.verifying = undefined;
      this.follow();
    });
    return this.verifying;
  }

  /** The thread ends itself between turns: ending it inside a call into SQLite can abort the process. */
  async close(): Promise<void> {
    if (this.ended) return;
    this.end(new Error('The timeline was closed.'));
    void this.remote.exit();
    await new Promise((resolve) => this.worker.once('exit', resolve));
  }

  private async index(): Promise<void> {
    this.indexing = true;
    await this.ask(this.remote.index()).catch((error) => this.trouble(error));
    this.indexing = false;
  }

  private async verifyNew(): Promise<void> {
    this.checkingNew = true;
    await this.inTurn<Verification | undefined>(() => this.remote.verifyNew()).catch((error) => this.trouble(error));
    this.checkingNew = false;
  }

  private inTurn<Result extends Verification | undefined>(check: () => Promise<Result>): Promise<Result> {
    const turn = this.checks.then(async () => {
      const verification = await this.ask(check());
      if (verification) this.events.verified(verification);
      return verification;
    });
    this.checks = turn.catch(() => {});
    return turn;
  }

  private ask<Answer>(answer: Promise<Answer>): Promise<Answer> {
    return new Promise((resolve, reject) => {
      if (this.ended) reject(this.ended);
      this.pending.add(reject);
      answer.then(resolve, reject).finally(() => this.pending.delete(reject));
    });
  }

  private trouble(error: unknown): void {
    if (!this.ended) this.events.status({ ...this.status, problem: messageOf(error) });
  }

  private end(error: Error): void {
    this.ended = error;
    clearTimeout(this.timer);
    for (const reject of this.pending) reject(error);
  }
}
