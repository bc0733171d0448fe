import { MessageChannel } from 'node:worker_threads';
import type { Remote } from 'comlink';
import pLimit from 'p-limit';
import { Thread } from '../../common/worker.ts';
import type { Witness } from '../audit/anchors.ts';
import type { CommandParams } from '../contract/operator.ts';
import type { TimelineStatus, Verification } from '../contract/records.ts';
import { messageOf } from '../contract/rpc.ts';
import type { IndexWorker } from './index-worker.ts';

const FOLLOW_DELAY_MS = 100;

export interface TimelineEvents {
  status(status: TimelineStatus): void;
  verified(verification: Verification): void;
}

/** The host's handle on one indexing thread, which follows the log for as long as it lives. */
export class Timeline {
  private readonly thread: Thread<IndexWorker>;
  private status: TimelineStatus = { revision: 0 };
  private timer?: NodeJS.Timeout;
  private browsing = false;
  private indexing = false;
  private readonly checks = pLimit(1);
  private verifying?: Promise<Verification>;
  private checkingNew = false;
  private ended = false;

  constructor(
    paths: { log: string; index: string },
    private readonly events: TimelineEvents,
  ) {
    const { port1, port2: progress } = new MessageChannel();
    this.thread = new Thread('index', { workerData: { paths, progress }, transferList: [progress] });
    port1.on('message', (status: TimelineStatus) => {
      if (this.ended) return;
      this.status = status;
      events.status(status);
    });
    void this.thread.ended.then((error) => {
      if (error) this.trouble(error);
      this.end();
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
    return this.thread.ask((them) => them.page(query));
  }

  density(spans: number) {
    return this.thread.ask((them) => them.density(spans));
  }

  rows(ids: number[]) {
    return this.thread.ask((them) => them.rows(ids));
  }

  locate(seq: number) {
    return this.thread.ask((them) => them.locate(seq));
  }

  names() {
    return this.thread.ask((them) => them.names());
  }

  wholeArguments(id: number) {
    return this.thread.ask((them) => them.wholeArguments(id));
  }

  export(query: CommandParams<'exportRows'>) {
    return this.thread.ask((them) => them.export(query));
  }

  verify(witnesses: Witness[]): Promise<Verification> {
    this.verifying ??= this.inTurn<Verification>((them) => them.verify(witnesses)).finally(() => {
      this.verifying = undefined;
      this.follow();
    });
    return this.verifying;
  }

  /** The thread ends itself between turns: ending it inside a call into SQLite can abort the process. */
  async close(): Promise<void> {
    if (this.ended) return;
    this.end();
    // It is never answered, since the thread ends.
    await this.thread.ask((them) => them.exit()).catch(() => {});
  }

  private async index(): Promise<void> {
    this.indexing = true;
    await this.thread.ask((them) => them.index()).catch((error) => this.trouble(error));
    this.indexing = false;
  }

  private async verifyNew(): Promise<void> {
    this.checkingNew = true;
    await this.inTurn<Verification | undefined>((them) => them.verifyNew()).catch((error) => this.trouble(error));
    this.checkingNew = false;
  }

  private inTurn<Result extends Verification | undefined>(
    check: (them: Remote<IndexWorker>) => Promise<Result>,
  ): Promise<Result> {
    return this.checks(async () => {
      const verification = await this.thread.ask(check);
      if (verification) this.events.verified(verification);
      return verification;
    });
  }

  private trouble(error: unknown): void {
    if (!this.ended) this.events.status({ ...this.status, problem: messageOf(error) });
  }

  private end(): void {
    this.ended = true;
    clearTimeout(this.timer);
  }
}
