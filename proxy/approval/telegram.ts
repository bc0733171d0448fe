import { randomUUID } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';
import { Api, InputFile } from 'grammy';
import type { CallbackQuery } from 'grammy/types';
import type { ApprovalSettings } from '../config/settings/approval.ts';
import type { PendingApproval } from '../contract/operator.ts';
import { messageOf } from '../contract/rpc.ts';
import type { ApprovalQueue } from './queue.ts';
import { CONSOLE_ONLY, describe } from './wording.ts';

const LONG_POLL_SECONDS = 25;
const RETRY_MS = 3000;
/** Telegram takes 4,096 characters. The rest is room for our own last lines. */
const MAX_SHOWN = 3800;

const SIGN_IN_ONLY = 'This needs a signed-in operator, so it can be approved only at the console or a terminal.';

interface Post {
  approval: PendingApproval;
  /** In the buttons' data. Nothing else can answer this request. */
  nonce: string;
  text: string;
  approvable: boolean;
  sent: Promise<number | undefined>;
  outcome?: string;
}

export interface TelegramOwner {
  approvals: ApprovalQueue;
  /** Whether only a signed-in operator may approve it, which nobody in a chat is. */
  needsSignIn(approval: PendingApproval): boolean;
  pictureOf(approval: PendingApproval): Promise<Uint8Array | undefined>;
  /** Hears when the channel fails, and with nothing when it works again. */
  report(problem: string | undefined): void;
}

/** Approvals in a Telegram chat. It counts as an operator only while Telegram answers. */
export class TelegramChannel {
  private readonly api: Api;
  private readonly chat: string;
  private readonly posts = new Map<string, Post>();
  private readonly closing = new AbortController();
  private leave?: () => void;

  constructor(
    private readonly settings: ApprovalSettings,
    private readonly token: string,
    private readonly owner: TelegramOwner,
  ) {
    this.api = new Api(token, { apiRoot: settings.api_url.replace(/\/$/, ''), timeoutSeconds: LONG_POLL_SECONDS + 10 });
    // A chat takes about one message a second, which a burst of requests exceeds. Telegram then says how long to wait.
    this.api.config.use(async (send, ...call) => {
      for (let waited = 0; ; ) {
        const answer = await send(...call);
        const seconds = answer.ok ? undefined : answer.parameters?.retry_after;
        if (!seconds || waited + seconds > settings.timeout || this.closing.signal.aborted) return answer;
        waited += seconds;
        await delay(seconds * 1000, undefined, { ref: false });
      }
    });
    this.chat = settings.chat_id ?? '';
    // The host's first call may come before Telegram's first answer. If that is a failure, the call is denied.
    this.leave = owner.approvals.attend();
    this.closing.signal.onabort = owner.approvals.watch(() => this.sync());
    void this.poll();
  }

  close(): void {
    this.closing.abort();
    this.leave?.();
    this.leave = undefined;
  }

  /** Brings the chat in line with the queue. */
  private sync(): void {
    const pending = this.owner.approvals.pending();
    for (const [id, post] of this.posts) {
      // One that has gained or lost a twin is posted again, with that warning.
      if (pending.includes(post.approval)) continue;
      this.posts.delete(id);
      const closed = `${post.text}\n\n${post.outcome ?? 'No longer waiting.'}`;
      // Editing without a keyboard removes the buttons, which are dead in any case.
      post.sent
        .then((message) => (message ? this.api.editMessageText(this.chat, message, closed) : undefined))
        .catch(() => {});
    }
    if (this.leave) for (const approval of pending) if (!this.posts.has(approval.id)) this.post(approval);
  }

  private post(approval: PendingApproval): void {
    const whole = describe(approval);
    const tooLong =
      whole.length > MAX_SHOWN
        ? 'This is too long to show here, so it can be approved only at the console.'
        : undefined;
    const unsigned = this.owner.needsSignIn(approval) ? SIGN_IN_ONLY : undefined;
    const caveat = approval.preview?.risk === 'high' ? CONSOLE_ONLY : (unsigned ?? tooLong);
    const text = caveat ? `${whole.slice(0, MAX_SHOWN).replace(/\p{Surrogate}$/u, '')}\n\n${caveat}` : whole;
    const nonce = randomUUID();
    const buttons = [...(caveat ? [] : ['Approve']), 'Deny'].map((label) => ({
      text: label,
      callback_data: `${label} ${nonce}`,
    }));
    const send = async () => {
      const picture = await this.owner.pictureOf(approval);
      if (picture) await this.api.sendPhoto(this.chat, new InputFile(picture, 'move.png'));
      // No parse mode, so that an agent's text stays text; and no preview, which would fetch its links.
      const options = { reply_markup: { inline_keyboard: [buttons] }, link_preview_options: { is_disabled: true } };
      const { message_id } = await this.api.sendMessage(this.chat, text, options);
      if (this.leave) this.owner.report(undefined);
      return message_id;
    };
    const sent = send().catch((error) => void this.fail(error, ({ id }) => id === approval.id));
    this.posts.set(approval.id, { approval, nonce, text, approvable: !caveat, sent });
  }

  private async poll(): Promise<void> {
    const { signal } = this.closing;
    let offset: number | undefined;
    while (!signal.aborted) {
      try {
        const asked = {
          offset,
          timeout: this.leave ? LONG_POLL_SECONDS : 0,
          allowed_updates: ['callback_query' as const],
        };
        // grammY types the signal by its own polyfill.
        const updates = await this.api.getUpdates(asked, signal as never);
        if (!this.leave && !signal.aborted) this.recover();
        for (const { update_id, callback_query } of updates) {
          offset = update_id + 1;
          if (callback_query) this.pressed(callback_query);
        }
      } catch (error) {
        if (signal.aborted) return;
        if (this.leave) this.fail(error, ({ id }) => this.posts.has(id));
        this.leave?.();
        this.leave = undefined;
        await delay(RETRY_MS, undefined, { ref: false });
      }
    }
  }

  private pressed({ id, from, message, data }: CallbackQuery): void {
    const [label, nonce] = `${data}`.split(' ');
    const users = this.settings.user_ids.length ? this.settings.user_ids : [this.chat];
    const post = [...this.posts.values()].find((candidate) => candidate.nonce === nonce);
    let answer = label === 'Approve' ? 'Approved' : 'Denied';
    try {
      if (`${message?.chat.id}` !== this.chat || !users.includes(`${from.id}`))
        throw new Error('You may not answer here.');
      if (!post) throw new Error('This request is no longer waiting.');
      if (label === 'Approve' && !post.approvable) throw new Error('This can be approved only at the console.');
      if (label === 'Approve' && this.owner.needsSignIn(post.approval)) throw new Error(SIGN_IN_ONLY);
      const { approvals } = this.owner;
      const by = { approver: `${from.username ?? from.first_name} (${from.id}) via telegram` };
      // The answer closes the post at once.
      post.outcome = `${answer} by ${from.first_name}.`;
      if (label === 'Approve')
        approvals.approve({ id: post.approval.id, digest: post.approval.digest, confirmed: false }, by);
      else approvals.deny({ id: post.approval.id }, by);
    } catch (error) {
      if (post) post.outcome = undefined;
      answer = messageOf(error);
    }
    this.api.answerCallbackQuery(id, { text: answer }).catch(() => {});
  }

  private recover(): void {
    this.leave = this.owner.approvals.attend();
    this.owner.report(undefined);
    this.sync();
  }

  private fail(error: unknown, which: (approval: PendingApproval) => boolean): void {
    this.owner.report(messageOf(error).replaceAll(this.token, '…'));
    this.owner.approvals.voidAll(
      {
        code: 'no_operator',
        reason: 'The operator could not be reached on Telegram, so nothing ran. Tell the user.',
        why: 'Telegram could not be reached.',
      },
      which,
    );
  }
}
