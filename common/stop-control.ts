/**
 * Where every stop ends. It runs in the cell's thread, or in the host's if the config has no cell.
 *
 * On its socket a caller sends a `StopRequest` as JSON. The first line back comes at once: `stopped`, or `latched` if
 * nothing here can move. Each further line names something that was not seen to stop.
 */

import { randomUUID } from 'node:crypto';
import type { Socket } from 'node:net';
import { setTimeout as delay } from 'node:timers/promises';
import { Latch, requestIn, type UnloggedStop } from './latch.ts';
import { Listener } from './listener.ts';
import { protective, type StopEvents, type StopRequest } from './stop.ts';

export const HOST_GONE = protective('the host went away during a move');

/** How often a host makes sure that it can still be reached. */
export const WATCH_MS = 100;
export const CONFIRM_MS = 3000;
const CLOSING_MS = 1000;
const IDS_KEPT = 1000;
const HOST_SILENT = 'The host does not answer, so robots behind other servers may not have been told to stop.';

export interface Stoppable {
  /** Whether there is anything here that moves. */
  moves(): boolean;
  halt(by: string): void;
  /** Called once the latch has been set or cleared. */
  changed(): void;
  /** Resolves once it is seen at rest, or with the reason why it was not. */
  confirm(): Promise<string | undefined>;
}

export class StopControl {
  readonly latch: Latch;
  /** Whether the config has other servers, so that a stop is complete only when the host has answered. */
  awaitsHost = false;
  private readonly seen = new Set<string>();
  private othersStopped?: Promise<string[]>;
  private logging: Promise<unknown> = Promise.resolve();
  private listener?: Listener;
  private watch?: NodeJS.Timeout;

  constructor(
    stateDir: string,
    private readonly events: StopEvents,
    private readonly target: Stoppable,
  ) {
    this.latch = new Latch(stateDir);
  }

  /** Takes up what happened while no host ran: stops that are not logged yet, and a move that a crash cut short. */
  resume(): void {
    const { stop, unlogged } = this.latch;
    for (const late of unlogged) this.log(late, `Asked for at ${new Date(late.at).toISOString()}.`);
    if (!stop) return void (this.latch.isMoving && this.stop({ by: HOST_GONE }));
    if (unlogged.length) this.target.halt(stop.by);
    this.othersStopped = this.events.stopped(stop);
  }

  stop({ id = randomUUID(), by }: StopRequest): void {
    if (this.seen.has(id)) return;
    this.target.halt(by);
    const request = { id, by, at: Date.now() };
    this.latch.set(request);
    this.log(request);
    this.othersStopped = this.events.stopped(this.latch.stop);
    this.target.changed();
  }

  reset(by: string): void {
    if (!this.latch.stop) return;
    this.latch.clear();
    void this.events.happened({ event: 'reset', by });
    void this.events.stopped(null);
    this.target.changed();
  }

  /** What was not seen to stop. */
  async unconfirmed(): Promise<string[]> {
    const silent = () => delay(CONFIRM_MS, [HOST_SILENT], { ref: false });
    const others = this.awaitsHost ? Promise.race([this.othersStopped, silent()]) : undefined;
    const unstored =
      this.latch.stop && !this.latch.isStored && 'The disk did not take the stop: a restart would lift it.';
    return [await this.target.confirm(), await others, unstored].flat().filter((problem) => !!problem) as string[];
  }

  /** Obeys a stop that another process has latched, and restores a latch that was deleted. */
  refresh(): void {
    const found = this.latch.refresh();
    if (found) this.stop({ id: found.id && !this.seen.has(found.id) ? found.id : undefined, by: found.by });
  }

  async listen(socketPath: string): Promise<void> {
    const listener = new Listener(socketPath, (socket) => this.serve(socket));
    this.listener = listener;
    await listener.listen();
    this.watch = setInterval(() => {
      this.refresh();
      if (!listener.isLost) return;
      if (!this.latch.stop && this.target.moves())
        this.stop({ by: protective("the host's socket was deleted, so Stop could not have reached the arm") });
      // Tried again at the next look.
      listener.listen().catch(() => {});
    }, WATCH_MS).unref();
  }

  async close(): Promise<void> {
    clearInterval(this.watch);
    this.listener?.close();
    await Promise.race([this.logging, delay(CLOSING_MS, undefined, { ref: false })]);
  }

  private serve(socket: Socket): void {
    socket.on('error', () => {});
    socket.once('data', async (bytes) => {
      this.stop(requestIn(parsed(bytes)));
      socket.write(this.target.moves() ? 'stopped' : 'latched');
      socket.end((await this.unconfirmed()).map((problem) => `\n${problem.replaceAll('\n', ' ')}`).join(''));
    });
  }

  private log({ id, by }: UnloggedStop, detail?: string): void {
    this.seen.add(id);
    if (this.seen.size > IDS_KEPT) this.seen.delete(this.seen.values().next().value as string);
    this.logging = this.events.happened({ event: 'stop', by, detail }).then(() => this.latch.logged(id));
  }
}

function parsed(bytes: Buffer): StopRequest | undefined {
  try {
    return JSON.parse(bytes.toString());
  } catch {
    return undefined;
  }
}
