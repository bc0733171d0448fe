import { randomUUID } from 'node:crypto';
import type { CellHandle } from '../contract/cell.ts';
import {
  type ClientRef,
  type CommandParams,
  type Grant,
  nameAmong,
  type PendingApproval,
  type ToolTerms,
} from '../contract/operator.ts';
import type { Approver, LogEntry } from '../contract/records.ts';
import { messageOf } from '../contract/rpc.ts';
import { describeScope, outsideScope, scopeFor, type ToolCall, type ToolScope } from './tool-scope.ts';

const MAX_PER_CLIENT = 64;

type Request = Pick<CommandParams<'grant'>, 'minutes' | 'scope'> & { client: Grant['client'] };

/** A grant with its giver, who signs each approval under it. */
export interface HeldGrant {
  grant: Grant;
  by: Approver;
  /** Absent in a grant of moves. */
  tool?: ToolScope;
}

/** Standing approvals: a client's moves under one at most, and its calls to outside tools. None outlasts its host. */
export class Grants {
  private readonly held = new Map<string, HeldGrant & { timer: NodeJS.Timeout }>();
  /** Counts the events that end every grant, those still being made too. */
  private sweeps = 0;

  constructor(
    private readonly record: (entry: LogEntry) => void,
    private readonly onchange: () => void,
  ) {}

  list(): Grant[] {
    return [...this.held.values()].map(({ grant }) => grant);
  }

  /** `stillWanted` is asked after the cell has answered. */
  async give(
    cell: CellHandle,
    { client, minutes, scope }: Request,
    by: Approver,
    stillWanted: () => boolean,
  ): Promise<void> {
    const { sweeps } = this;
    const summary = await cell.describeScope(scope);
    if (sweeps !== this.sweeps || !stillWanted()) throw new Error('Something changed meanwhile. Nothing was granted.');
    this.end(({ grant, tool }) => grant.client.id === client.id && !tool, 'replaced', by);
    this.hold({ client, scope, summary }, minutes, by);
  }

  /** Answers a card for longer. Nothing is granted if `approve` throws, and nothing approved if the terms are wrong. */
  giveFor(
    card: PendingApproval,
    call: ToolCall | undefined,
    terms: ToolTerms,
    by: Approver,
    approve: () => void,
  ): void {
    if (!call) throw new Error('This request can be approved only once.');
    const { client } = card;
    const tool = scopeFor(call, terms);
    if (this.of(client).length >= MAX_PER_CLIENT)
      throw new Error(`A client can hold ${MAX_PER_CLIENT} grants. Revoke one first.`);
    approve();
    this.hold({ client, summary: describeScope(tool, card.arguments) }, terms.minutes, by, tool);
  }

  /** The client's grant that answers a call to an outside tool, and else why its newest for that tool does not. */
  coveringTool(client: ClientRef, call: ToolCall, whyNever?: string): HeldGrant | string | undefined {
    let outside: string | undefined;
    for (const held of this.of(client)) {
      if (held.tool?.server !== call.server || held.tool.tool !== call.tool || !this.stands(held)) continue;
      outside = whyNever ?? outsideScope(held.tool, call);
      if (!outside) return held;
    }
    return outside;
  }

  /** The client's grant if it answers the move, and else why the grant that the operator has in mind does not. */
  async covering(
    client: ClientRef,
    digest: string | undefined,
    cell: CellHandle,
  ): Promise<HeldGrant | string | undefined> {
    const held = this.of(client).find(({ grant }) => grant.scope);
    if (!held?.grant.scope) {
      const namesake = this.list().find((grant) => grant.scope && grant.client.name === client.name)?.client;
      return namesake && `It was given to ${nameAmong(namesake, [client])}, which is another client.`;
    }
    if (digest === undefined) return 'A grant answers only the gate on motion itself, and this call has another.';
    const outside = await cell.outsideScope(held.grant.scope, digest).catch(messageOf);
    return outside ?? (this.stands(held) ? held : undefined);
  }

  /** It reads the clock, since a timer does not run while the machine sleeps. */
  stands({ grant }: HeldGrant): boolean {
    return this.held.has(grant.id) && Date.now() < grant.expiresAt;
  }

  endAll(reason: string): void {
    this.sweeps++;
    this.end(() => true, reason);
  }

  end(which: (held: HeldGrant) => boolean, reason: string, by?: Approver): void {
    for (const held of this.held.values()) {
      if (!which(held)) continue;
      const { grant, timer } = held;
      clearTimeout(timer);
      this.held.delete(grant.id);
      const detail = `grant ${grant.id}`;
      this.record({ phase: 'system', event: 'grant_ended', client: grant.client.name, reason, ...by, detail });
      this.onchange();
    }
  }

  private of(client: ClientRef): HeldGrant[] {
    return [...this.held.values()].filter(({ grant }) => grant.client.id === client.id);
  }

  private hold(given: Pick<Grant, 'client' | 'scope' | 'summary'>, minutes: number, by: Approver, tool?: ToolScope) {
    const id = randomUUID();
    const grant = { id, ...given, by: by.approver, expiresAt: Date.now() + minutes * 60_000 };
    const timer = setTimeout(
      () => this.end((held) => held.grant === grant, 'its time was up'),
      minutes * 60_000,
    ).unref();
    this.held.set(id, { grant, by, tool, timer });
    const detail = `${grant.summary}, for ${minutes} min (grant ${id})`;
    this.record({ phase: 'system', event: 'grant_given', client: grant.client.name, ...by, detail, pin: tool?.pin });
    this.onchange();
  }
}
