import type { ConsoleSnapshot, ConsoleState, OperatorEvents } from '../contract/operator.ts';
import { VERSION } from '../contract/version.ts';
import { viewOf } from './waiting-view.ts';

type Part = keyof ConsoleState;
export type StateSources = { [Key in Part]-?: () => ConsoleState[Key] };
export type Subscriber = <Name extends keyof OperatorEvents>(name: Name, event: OperatorEvents[Name]) => void;

/** A chatty server's stderr is sent at most this often. */
const COALESCE_MS = 10;

/** Tells operators what changed. A part of the state is computed only while someone is watching. */
export class Feed {
  private readonly subscribers = new Set<Subscriber>();
  private readonly dirty = new Set<Part>();
  /** Requests that were in an event. A snapshot taken since has each of them that still waits. */
  private readonly sent = new WeakSet<object>();
  private seq = 0;
  newestTelemetry?: { busy: boolean };

  constructor(private readonly sources: StateSources) {}

  subscribe(subscriber: Subscriber): { snapshot: ConsoleSnapshot; unsubscribe(): void } {
    this.subscribers.add(subscriber);
    if (this.newestTelemetry) subscriber('telemetry', this.newestTelemetry);
    const state = this.read(Object.keys(this.sources) as Part[]) as ConsoleState;
    return {
      snapshot: { version: VERSION, seq: this.seq, state },
      unsubscribe: () => this.subscribers.delete(subscriber),
    };
  }

  changed(part: Part): void {
    if (this.subscribers.size === 0) return;
    // A card and a stop go at once.
    if (part === 'approvals' || part === 'stop') setImmediate(() => this.publish());
    else if (this.dirty.size === 0) setTimeout(() => this.publish(), COALESCE_MS);
    this.dirty.add(part);
  }

  telemetry(telemetry: { busy: boolean }): void {
    this.newestTelemetry = telemetry;
    for (const subscriber of this.subscribers) subscriber('telemetry', telemetry);
  }

  /** The last pose of a cell that has closed must not be shown as the next one's. */
  forgetTelemetry(): void {
    this.newestTelemetry = undefined;
  }

  private publish(): void {
    if (this.dirty.size === 0) return;
    const { approvals, ...others } = this.read([...this.dirty]);
    const given = approvals?.map((approval) => (this.sent.has(approval) ? approval.id : approval));
    for (const approval of approvals ?? []) this.sent.add(approval);
    const event = { seq: ++this.seq, patch: { ...others, approvals: given } };
    this.dirty.clear();
    for (const subscriber of this.subscribers) subscriber('changed', event);
  }

  private read(parts: Part[]): Partial<ConsoleState> {
    const state: Partial<ConsoleState> = Object.fromEntries(parts.map((part) => [part, this.sources[part]()]));
    state.approvals &&= state.approvals.map((approval) => viewOf(approval).shown);
    return state;
  }
}
