import type { CallRefusal } from '../contract/calls.ts';
import type { CommandParams, EndedRequest, PendingApproval } from '../contract/operator.ts';
import type { Approver } from '../contract/records.ts';
import type { Caller } from '../contract/rpc.ts';
import type { ToolCall } from './tool-scope.ts';

export const MAX_PENDING_PER_CLIENT = 8;
/** How long a request that has expired can be taken up again. */
const RESUME_MS = 120_000;
const ENDED_KEPT = 20;
const WITHDRAWALS_KEPT = 32;

export type Answer = { by: Approver; refusal?: undefined } | { by?: Approver; refusal: CallRefusal };

export type ApprovalRequest = Omit<PendingApproval, 'requestedAt' | 'expiresAt' | 'twin'>;

/** What makes two requests the same. These hold secrets' digests, and so stay in the host. */
export interface Likeness {
  /** The same call, from any client: approving both does it twice. */
  call: string;
  /** The same card: one client's same call, under the same policy and with the same plan. */
  card: string;
  /** The call itself, if a grant may be made from it. */
  grantable?: ToolCall;
  /** Why its tool's pin no longer lets it run. */
  unpinned?(): CallRefusal | undefined;
}

/** A refusal that nobody chose, with its cause in a sentence for the operator. */
export interface Voiding extends CallRefusal {
  why: string;
}

const NO_OPERATOR: Voiding = {
  code: 'no_operator',
  reason:
    'This call needs approval and no operator is connected. Ask the user to open `interlock console`, then call again.',
  why: 'No operator was connected.',
};

const CALLER_LEFT: Voiding = {
  code: 'approval_expired',
  reason: 'The caller left before an operator answered.',
  why: 'The client stopped waiting.',
};

export const POLICY_CHANGED: Voiding = {
  code: 'policy_denied',
  reason: 'The policy changed while the call waited. Call again.',
  why: 'An edit to the config was accepted.',
};

const expiredAfter = (seconds: number): Voiding => ({
  code: 'approval_expired',
  reason: `No operator answered within ${seconds} s, so nothing ran. They may still be reading: repeat the same call once or twice, and it continues on the same card. After that, ask the user.`,
  why: `Nobody answered within ${seconds} s.`,
});

const TWIN_WAITS = 'An identical request is waiting too. Approving both runs it twice.';
const TWIN_APPROVED = 'An identical request was approved while this one waited. Approving this runs it again.';

const isPlannedAs = ({ builtin, preview }: ApprovalRequest, digests: string[]) =>
  builtin && preview !== undefined && digests.includes(preview.digest);

interface Card {
  approval: PendingApproval;
  likeness: Likeness;
}

/** One queue for all clients and channels. The first answer wins, and anything but a yes is a no. */
export class ApprovalQueue {
  private readonly waiting = new Map<string, Card & { settle(answer: Answer): void }>();
  /** Cards whose call has expired. They cannot be approved, and a repeat of the call takes one over. */
  private readonly lapsed = new Map<string, Card & { timer: NodeJS.Timeout }>();
  private endings: EndedRequest[] = [];
  /** A plan may be withdrawn between its preview and its card. */
  private stalePlans: { digests: string[]; voiding: Voiding }[] = [];
  private operators = 0;
  private readonly watchers = new Set<() => void>();

  constructor(
    onchange: () => void,
    private readonly onunattended?: () => void,
  ) {
    this.watch(onchange);
  }

  watch(onchange: () => void): () => void {
    this.watchers.add(onchange);
    return () => this.watchers.delete(onchange);
  }

  pending(): PendingApproval[] {
    return [...this.waiting.values()].map(({ approval }) => approval);
  }

  /** The newest requests to have left the queue, newest first. */
  ended(): EndedRequest[] {
    return this.endings.map((ending) => ({ ...ending, resumable: this.lapsed.has(ending.id) }));
  }

  /** A request that an operator may be reading. */
  shown(id: string): PendingApproval {
    return (this.lapsed.get(id) ?? this.find(id)).approval;
  }

  grantable(id: string): ToolCall | undefined {
    return this.find(id).likeness.grantable;
  }

  get attended(): boolean {
    return this.operators > 0;
  }

  /** Counts an operator as present until the returned function is called. */
  attend(): () => void {
    this.operators++;
    return () => {
      if (--this.operators > 0) return;
      this.voidAll(NO_OPERATOR);
      this.onunattended?.();
    };
  }

  ask(request: ApprovalRequest, likeness: Likeness, caller: Caller, timeoutSeconds: number): Promise<Answer> {
    const stale = this.stalePlans.find(({ digests }) => isPlannedAs(request, digests))?.voiding;
    const refusal = this.operators === 0 ? NO_OPERATOR : (stale ?? this.overCap(request.client.id));
    if (refusal) return Promise.resolve({ refusal });
    if (caller.cancelled) return Promise.resolve({ refusal: CALLER_LEFT });
    const id = this.takeOver(likeness) ?? request.id;
    return new Promise((resolve) => {
      const settle = (answer: Answer) => {
        clearTimeout(timer);
        resolve(answer);
      };
      const timeoutMs = timeoutSeconds * 1000;
      const timer = setTimeout(() => this.lapse(id, expiredAfter(timeoutSeconds), 'expired'), timeoutMs);
      // A later call may have taken the card over by then.
      caller.oncancel = () => this.waiting.get(id)?.settle === settle && this.lapse(id, CALLER_LEFT, 'withdrawn');
      const requestedAt = Date.now();
      const approval = { ...request, id, requestedAt, expiresAt: requestedAt + timeoutMs };
      this.waiting.set(id, { approval, likeness, settle });
      this.markTwins(likeness);
      this.changed();
    });
  }

  approve({ id, digest, confirmed }: CommandParams<'approve'>, by: Approver): void {
    const { approval } = this.find(id);
    if (digest !== approval.digest) throw new Error('This is not the request that was shown.');
    // A timer does not run while the machine sleeps.
    if (Date.now() > approval.expiresAt) throw new Error('This request has expired.');
    if (approval.preview?.risk === 'high' && !confirmed) throw new Error('A high-risk request must be confirmed.');
    this.end(id, { by }, 'approved', `By ${by.approver}.`);
  }

  deny({ id, reason }: CommandParams<'deny'>, by: Approver): void {
    const why = reason?.trim() ? `The operator's reason: ${reason.trim()}` : 'Do not repeat it unchanged.';
    this.end(
      id,
      { by, refusal: { code: 'operator_denied', reason: `Nothing ran. ${why}` } },
      'denied',
      `By ${by.approver}.`,
    );
  }

  /** Refuses the requests that can no longer run. None of them can be taken up again. */
  voidAll(voiding: Voiding, which: (approval: PendingApproval) => boolean = () => true): void {
    for (const approval of this.pending().filter(which))
      this.end(approval.id, { refusal: voiding }, 'voided', voiding.why);
    this.forgetLapsed(which);
  }

  /** Refuses the requests whose tool has changed since they were made. */
  voidUnpinned(): void {
    for (const [id, { likeness }] of [...this.waiting]) {
      const refusal = likeness.unpinned?.();
      if (refusal) this.end(id, { refusal }, 'voided', "Its tool's definition changed.");
    }
  }

  /** The cell has withdrawn these plans. */
  voidStale(digests: string[], why: string): void {
    const reason = `${why} The preview is out of date, so nothing ran. Read the state again, then ask again.`;
    const voiding: Voiding = { code: 'stale_state', reason, why };
    this.stalePlans = [{ digests, voiding }, ...this.stalePlans].slice(0, WITHDRAWALS_KEPT);
    this.voidAll(voiding, (approval) => isPlannedAs(approval, digests));
  }

  forgetLapsed(which: (approval: PendingApproval) => boolean): void {
    for (const [id, { approval, timer }] of this.lapsed) {
      if (!which(approval)) continue;
      clearTimeout(timer);
      this.lapsed.delete(id);
      this.changed();
    }
  }

  private lapse(id: string, voiding: Voiding, how: EndedRequest['how']): void {
    const { approval, likeness } = this.find(id);
    const forget = (which: PendingApproval) => this.forgetLapsed((one) => one === which);
    const others = [...this.lapsed.values()].filter((card) => card.approval.client.id === approval.client.id);
    for (const oldest of others.slice(0, 1 - MAX_PENDING_PER_CLIENT)) forget(oldest.approval);
    this.lapsed.set(id, { approval, likeness, timer: setTimeout(forget, RESUME_MS, approval).unref() });
    this.end(id, { refusal: voiding }, how, voiding.why);
  }

  private takeOver({ card }: Likeness): string | undefined {
    const id = [...this.lapsed].findLast(([, { likeness }]) => likeness.card === card)?.[0];
    this.forgetLapsed((approval) => approval.id === id);
    this.endings = this.endings.filter((ending) => ending.id !== id);
    return id;
  }

  private end(id: string, answer: Answer, how: EndedRequest['how'], why: string): void {
    const { approval, likeness, settle } = this.find(id);
    const { client, server, tool, builtin, preview } = approval;
    this.waiting.delete(id);
    const summary = builtin ? preview?.summary : undefined;
    const ending = { id, client, server, tool, summary, how, why, at: Date.now(), resumable: false };
    this.endings = [ending, ...this.endings].slice(0, ENDED_KEPT);
    this.markTwins(likeness, how === 'approved');
    this.changed();
    settle(answer);
  }

  /** An approval is replaced and never changed, since operators are sent each one once. */
  private markTwins({ call }: Likeness, oneWasApproved = false): void {
    const twins = [...this.waiting.values()].filter(({ likeness }) => likeness.call === call);
    for (const card of twins) {
      const ran = oneWasApproved || card.approval.twin === TWIN_APPROVED;
      const twin = ran ? TWIN_APPROVED : twins.length > 1 ? TWIN_WAITS : undefined;
      if (twin !== card.approval.twin) card.approval = { ...card.approval, twin };
    }
  }

  private changed(): void {
    for (const watcher of this.watchers) watcher();
  }

  private overCap(clientId: string): CallRefusal | undefined {
    if (this.pending().filter(({ client }) => client.id === clientId).length < MAX_PENDING_PER_CLIENT) return;
    return {
      code: 'busy',
      reason: `${MAX_PENDING_PER_CLIENT} of your calls already wait for approval. Wait for those first.`,
    };
  }

  private find(id: string) {
    const found = this.waiting.get(id);
    if (!found) throw new Error('This request is no longer waiting.');
    return found;
  }
}
