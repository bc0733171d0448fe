import type { Refusal } from '../contract/calls.ts';
import type { CommandParams, PendingApproval } from '../contract/operator.ts';
import type { Approver } from '../contract/records.ts';
import type { Caller } from '../contract/rpc.ts';

export const MAX_PENDING_PER_CLIENT = 8;

export type Answer = { by: Approver; refusal?: undefined } | { by?: Approver; refusal: Refusal };

export type ApprovalRequest = Omit<PendingApproval, 'requestedAt' | 'expiresAt'>;

const NO_OPERATOR: Refusal = {
  code: 'no_operator',
  reason:
    'This call needs approval and no operator is connected. Ask the user to open `interlock console`, then call again.',
};

const CALLER_LEFT: Refusal = { code: 'approval_expired', reason: 'The caller left before an operator answered.' };

export const POLICY_CHANGED: Refusal = {
  code: 'policy_denied',
  reason: 'The policy changed while the call waited. Call again.',
};

/** One queue for all clients and channels. The first answer wins, and anything but a yes is a no. */
export class ApprovalQueue {
  private readonly waiting = new Map<string, { approval: PendingApproval; settle(answer: Answer): void }>();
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

  shown(id: string): PendingApproval {
    return this.find(id).approval;
  }

  get attended(): boolean {
    return this.operators > 0;
  }

  /** Counts an operator as present until the returned function is called. */
  attend(): () => void {
    this.operators++;
    return () => {
      if (--this.operators > 0) return;
      this.refuseAll(NO_OPERATOR);
      this.onunattended?.();
    };
  }

  ask(request: ApprovalRequest, caller: Caller, timeoutSeconds: number): Promise<Answer> {
    const refusal = this.operators === 0 ? NO_OPERATOR : this.overCap(request.client.id);
    if (refusal) return Promise.resolve({ refusal });
    if (caller.cancelled) return Promise.resolve({ refusal: CALLER_LEFT });
    return new Promise((resolve) => {
      const settle = (answer: Answer) => {
        if (!this.waiting.delete(request.id)) return;
        clearTimeout(timer);
        this.changed();
        resolve(answer);
      };
      const reason = `No operator answered within ${timeoutSeconds} s, so nothing ran. Ask the user before calling again.`;
      const timeoutMs = timeoutSeconds * 1000;
      const timer = setTimeout(() => settle({ refusal: { code: 'approval_expired', reason } }), timeoutMs);
      caller.oncancel = () => settle({ refusal: CALLER_LEFT });
      const requestedAt = Date.now();
      this.waiting.set(request.id, {
        approval: { ...request, requestedAt, expiresAt: requestedAt + timeoutMs },
        settle,
      });
      this.changed();
    });
  }

  approve({ id, digest, confirmed }: CommandParams<'approve'>, by: Approver): void {
    const { approval, settle } = this.find(id);
    if (digest !== approval.digest) throw new Error('This is not the request that was shown.');
    // A timer does not run while the machine sleeps.
    if (Date.now() > approval.expiresAt) throw new Error('This request has expired.');
    if (approval.preview?.risk === 'high' && !confirmed) throw new Error('A high-risk request must be confirmed.');
    settle({ by });
  }

  deny({ id, reason }: CommandParams<'deny'>, by: Approver): void {
    const why = reason?.trim() ? `The operator's reason: ${reason.trim()}` : 'Do not repeat it unchanged.';
    this.find(id).settle({ by, refusal: { code: 'operator_denied', reason: `Nothing ran. ${why}` } });
  }

  refuseAll(refusal: Refusal, which: (approval: PendingApproval) => boolean = () => true): void {
    for (const { approval, settle } of this.waiting.values()) if (which(approval)) settle({ refusal });
  }

  private changed(): void {
    for (const watcher of this.watchers) watcher();
  }

  private overCap(clientId: string): Refusal | undefined {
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
