import { randomUUID } from 'node:crypto';
import type { Cell } from '../contract/cell.ts';
import { type ClientRef, type CommandParams, type Grant, nameAmong } from '../contract/operator.ts';
import type { Approver, Entry } from '../contract/records.ts';
import { messageOf } from '../contract/rpc.ts';

type Request = Pick<CommandParams<'grant'>, 'minutes' | 'scope'> & { client: Grant['client'] };

/** A grant with its giver, who signs each approval under it. */
export interface HeldGrant {
  grant: Grant;
  by: Approver;
}

/** Standing approvals, one a client at most. They live in memory only, so none outlasts its host. */
export class Grants {
  private readonly held = new Map<string, HeldGrant & { timer: NodeJS.Timeout }>();
  /** Counts the events that end every grant, those still being made too. */
  private sweeps = 0;

  constructor(
    private readonly record: (entry: Entry) => void,
    private readonly onchange: () => void,
  ) {}

  list(): Grant[] {
    return [...this.held.values()].map(({ grant }) => grant);
  }

  /** `stillWanted` is asked after the cell has answered. */
  async give(cell: Cell, { client, minutes, scope }: Request, by: Approver, stillWanted: () => boolean): Promise<void> {
    const { sweeps } = this;
    const summary = await cell.describeScope(scope);
    if (sweeps !== this.sweeps || !stillWanted()) throw new Error('Something changed meanwhile. Nothing was granted.');
    this.end((grant) => grant.client.id === client.id, 'replaced', by);
    const id = randomUUID();
    const grant = { id, client, scope, summary, by: by.approver, expiresAt: Date.now() + minutes * 60_000 };
    const timer = setTimeout(() => this.end((one) => one === grant, 'its time was up'), minutes * 60_000).unref();
    this.held.set(client.id, { grant, by, timer });
    const detail = `${summary}, for ${minutes} min (grant ${id})`;
    this.record({ phase: 'system', event: 'grant_given', client: client.name, ...by, detail });
    this.onchange();
  }

  /** The client's grant if it answers the call, and else why the grant that the operator has in mind does not. */
  async covering(client: ClientRef, digest: string | undefined, cell: Cell): Promise<HeldGrant | string | undefined> {
    const held = this.held.get(client.id);
    if (!held) {
      const namesake = this.list().find((grant) => grant.client.name === client.name)?.client;
      return namesake && `It was given to ${nameAmong(namesake, [client])}, which is another client.`;
    }
    if (digest === undefined) return 'A grant answers only the gate on motion itself, and this call has another.';
    const outside = await cell.outsideScope(held.grant.scope, digest).catch(messageOf);
    return outside ?? (this.stands(held) ? held : undefined);
  }

  /** It reads the clock, since a timer does not run while the machine sleeps. */
  stands({ grant }: HeldGrant): boolean {
    return this.held.get(grant.client.id)?.grant === grant && Date.now() < grant.expiresAt;
  }

  endAll(reason: string): void {
    this.sweeps++;
    this.end(() => true, reason);
  }

  end(which: (grant: Grant) => boolean, reason: string, by?: Approver): void {
    for (const { grant, timer } of this.held.values()) {
      if (!which(grant)) continue;
      clearTimeout(timer);
      this.held.delete(grant.client.id);
      const detail = `grant ${grant.id}`;
      this.record({ phase: 'system', event: 'grant_ended', client: grant.client.name, reason, ...by, detail });
      this.onchange();
    }
  }
}
