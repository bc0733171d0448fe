import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { ApprovalQueue } from '../../../proxy/approval/queue.ts';
import { TelegramChannel } from '../../../proxy/approval/telegram.ts';
import { fuzz } from './support.ts';

const bot = vi.hoisted(() => ({}));

vi.mock('grammy', () => ({
  Api: class {
    config = { use() {} };
    getUpdates = () => new Promise((deliver) => Object.assign(bot, { deliver }));
    sendMessage = async (_chat, _text, options) => bot.sent(options.reply_markup.inline_keyboard[0][0].callback_data);
    editMessageText = async () => {};
    answerCallbackQuery = async () => bot.answered();
  },
}));

const REQUEST = { id: 'r', digest: 'd', client: { id: 'c', name: 'c' }, arguments: {}, decision: {} };

function open() {
  const approvals = new ApprovalQueue(() => {});
  const report = vi.fn();
  const settings = { api_url: '', chat_id: '-100', user_ids: ['7'] };
  const channel = new TelegramChannel(settings, 'token', {
    approvals,
    report,
    needsSignIn: () => false,
    pictureOf: async () => {},
  });
  const button = () =>
    new Promise((done) => {
      bot.sent = (data) => done(data) ?? { message_id: 1 };
    });
  return { approvals, channel, report, button, ask: () => approvals.ask(REQUEST, {}, {}, 60) };
}

test('nothing but the right button, pressed by the right user in the right chat, approves', async () => {
  const other = fc.oneof(fc.constantFrom(undefined, null, 8, -200, '', {}), fc.string());
  const or = (right) => fc.oneof({ arbitrary: fc.constant(right), weight: 2 }, { arbitrary: other, weight: 1 });
  const edits = fc.constantFrom(
    ...[(data) => data, (data) => data, () => 'Approve', () => undefined, () => 5],
    (data) => data.slice(0, -1),
    (data) => data.toLowerCase(),
    (data) => ` ${data}`,
  );
  const only = fc.asyncProperty(or(7), or(-100), edits, async (user, chat, edit) => {
    const { channel, report, button, ask } = open();
    const [shown, answer] = [button(), ask()];
    const data = edit(await shown);
    const callback_query = { id: '1', data, from: user && { id: user }, message: chat && { chat: { id: chat } } };
    await new Promise((answered) => Object.assign(bot, { answered }).deliver([{ update_id: 1, callback_query }]));
    channel.close();
    expect(!(await answer).refusal).toBe(`${user}` === '7' && chat === -100 && data === (await shown));
    expect(report.mock.calls.flat().filter(Boolean)).toEqual([]);
  });
  await fuzz(200, only);
});

test('a failure to send is reported until a message gets through', async () => {
  const { channel, report, button, ask } = open();
  bot.sent = () => Promise.reject(new Error('Too Many Requests for token'));
  expect((await ask()).refusal.code).toBe('no_operator');
  expect(report).toHaveBeenLastCalledWith('Too Many Requests for …');
  button();
  ask();
  await expect.poll(() => report.mock.lastCall).toEqual([undefined]);
  channel.close();
});
