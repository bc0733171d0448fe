import { z } from 'zod';

const telegramId = z
  .union([z.string(), z.int()])
  .transform(String)
  .pipe(z.string().regex(/^-?\d+$/, 'must be a numeric Telegram id'));

export const approvalSettings = z
  .strictObject({
    // Most clients give up on a call after 60 s.
    timeout: z.number().positive().max(86_400).default(50).describe('Seconds until a request expires'),
    channel: z
      .enum(['console', 'cli', 'telegram'])
      .default('console')
      .describe('The console and the terminal always work; telegram adds a chat'),
    bot_token_env: z.string().optional().describe("The environment variable that holds the bot's token"),
    bot_token: z.never('keep the token out of the config: put it in INTERLOCK_TELEGRAM_TOKEN').optional(),
    poll_interval: z.number().optional().describe("Warden's key. It has no effect, since answers arrive at once"),
    chat_id: telegramId.optional(),
    user_ids: z.array(telegramId).default([]).describe('Who may answer. In a private chat, its owner'),
    api_url: z
      .url({ protocol: /^https?$/ })
      .default('https://api.telegram.org')
      .describe('For a Bot API server of your own'),
  })
  .refine(({ channel, chat_id }) => channel !== 'telegram' || chat_id, {
    path: ['channel'],
    error: 'telegram needs a chat_id',
  })
  .refine(({ chat_id, user_ids }) => !chat_id?.startsWith('-') || user_ids.length, {
    path: ['chat_id'],
    error: 'a group needs user_ids, or anyone in it could approve',
  });

export type ApprovalSettings = z.output<typeof approvalSettings>;

/** Where the bot's token may be. The second default is Warden's, whose configs rely on it. */
export const tokenVariables = ({ bot_token_env }: ApprovalSettings): string[] =>
  bot_token_env ? [bot_token_env] : ['INTERLOCK_TELEGRAM_TOKEN', 'WARDEN_TELEGRAM_TOKEN'];
