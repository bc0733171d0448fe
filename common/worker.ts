/** The one way to start a worker thread or a process of our own, call it, and survive its death. */
import { type ChildProcess, fork } from 'node:child_process';
import { Console } from 'node:console';
import type { EventEmitter } from 'node:events';
import { createRequire } from 'node:module';
import { type MessagePort, parentPort, Worker, type WorkerOptions } from 'node:worker_threads';
import { expose, type Remote, type TransferHandler, transferHandlers, wrap } from 'comlink';
import nodeEndpoint from 'comlink/dist/esm/node-adapter.mjs';

/** What a call is rejected with when its thread has gone. */
export class ThreadEnded extends Error {}

// Comlink would keep only an error's name, message and stack.
const errors = transferHandlers.get('throw') as TransferHandler<{ value: unknown }, unknown>;
transferHandlers.set('throw', {
  ...errors,
  serialize({ value }: { value: unknown }) {
    if (!(value instanceof Error)) return errors.serialize({ value });
    const fields = Object.fromEntries(Object.entries(value).filter(([, field]) => typeof field === 'string'));
    return [{ isError: true, value: { ...fields, name: value.name, message: value.message, stack: value.stack } }, []];
  },
});

export const answerOn = (port: MessagePort, api: object): void => expose(api, nodeEndpoint(port));
export const callOver = <Api>(port: MessagePort | Worker): Remote<Api> => wrap<Api>(nodeEndpoint(port));

/** Makes this thread answer its parent's calls. */
export function serve(api: object): void {
  // Libraries chat on the console, and stdout may be carrying MCP.
  globalThis.console = new Console(process.stderr);
  answerOn(parentPort as MessagePort, api);
}

/** Comlink's channel between a process and its child. What is sent after either has gone is dropped. */
const channelOf = (end: ChildProcess | NodeJS.Process) =>
  nodeEndpoint({
    postMessage: (message: object) => (end as ChildProcess).send(message, () => {}),
    on: end.on.bind(end),
    off: end.off.bind(end),
  });

/** Makes this process answer the calls of the `Subprocess` that started it. */
export const serveParent = (api: object): void => expose(api, channelOf(process));

const builtPath = (name: string) => createRequire(import.meta.url).resolve(`#dist/${name}.cjs`);

/** Something that runs beside us and takes calls, which are rejected once it has gone. */
class Callee<Api> {
  /** Resolves when it has gone: with the error that ended it, if one did. */
  readonly ended: Promise<Error | undefined>;
  private readonly waiting = new Set<(error: Error) => void>();
  private gone?: ThreadEnded;

  constructor(
    what: string,
    life: EventEmitter,
    private readonly remote: Remote<Api>,
  ) {
    this.ended = new Promise((resolve) => {
      const end = (error?: Error) => {
        this.gone ??= new ThreadEnded(error?.message ?? `The ${what} has ended.`);
        for (const reject of this.waiting) reject(this.gone);
        resolve(error);
      };
      life.once('error', end).once('exit', () => end());
    });
  }

  get isAlive(): boolean {
    return !this.gone;
  }

  ask<Answer>(question: (remote: Remote<Api>) => Promise<Answer>): Promise<Answer> {
    if (this.gone) return Promise.reject(this.gone);
    return new Promise((resolve, reject) => {
      this.waiting.add(reject);
      question(this.remote)
        .then(resolve, reject)
        .finally(() => this.waiting.delete(reject));
    });
  }
}

/** One life of the thread that `NAME-worker.ts` is the source of. */
export class Thread<Api> extends Callee<Api> {
  readonly worker: Worker;

  constructor(name: string, options?: WorkerOptions) {
    const worker = new Worker(builtPath(`${name}-worker`), options);
    super(`${name} thread`, worker, callOver(worker));
    this.worker = worker;
  }

  async close(): Promise<void> {
    await this.worker.terminate();
  }
}

/** One life of the process that `NAME-process.ts` is the source of. It ends itself when its channel closes. */
export class Subprocess<Api> extends Callee<Api> {
  private readonly child: ChildProcess;

  constructor(name: string) {
    // Windows kills a child that is not detached along with its parent, before it can tidy up.
    const child = fork(builtPath(`${name}-process`), {
      detached: true,
      env: { ...process.env, ELECTRON_RUN_AS_NODE: '1' },
      execArgv: [],
      serialization: 'advanced',
      stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
    });
    super(`${name} process`, child, wrap<Api>(channelOf(child)));
    this.child = child;
  }

  close(): void {
    if (this.child.connected) this.child.disconnect();
  }
}

/** A thread that keeps nothing of value. It starts when it is asked, and again if it has ended. */
export class OnDemand<Api> {
  private thread?: Thread<Api>;
  private open = 0;
  private idle?: NodeJS.Timeout;

  /** Without work it does not keep the process alive, and with `idleMs` it ends after that long. */
  constructor(
    private readonly name: string,
    private readonly options: WorkerOptions & { idleMs?: number } = {},
  ) {}

  ask<Answer>(question: (remote: Remote<Api>) => Promise<Answer>): Promise<Answer> {
    if (!this.thread?.isAlive) this.thread = new Thread(this.name, this.options);
    clearTimeout(this.idle);
    this.open++;
    this.thread.worker.ref();
    return this.thread.ask(question).finally(() => --this.open || this.rest());
  }

  close(): void {
    void this.thread?.close();
    this.thread = undefined;
  }

  private rest(): void {
    const { idleMs } = this.options;
    this.thread?.worker.unref();
    if (idleMs) this.idle = setTimeout(() => this.close(), idleMs).unref();
  }
}
