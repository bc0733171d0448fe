import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { buffer, json } from 'node:stream/consumers';
import { setTimeout as delay } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { CELL, Lab, textOf, toolNamed } from '../support/lab.ts';
import { listen } from '../support/loopback.ts';

const gated = (lab) => ({ lab: { ...lab.scripted('lab', [toolNamed('echo')]), default_action: 'gate' } });

describe('the terminal', () => {
  test('approves and denies on a real pty, and shows outside text as text', async () => {
    const lab = new Lab();
    lab.configure({ servers: gated(lab) });
    expect(await lab.cli('approvals')).toMatchObject({ code: 1, stderr: expect.stringContaining('terminal') });
    const client = await lab.client({ name: 'sly\u001b[2J' });
    const terminal = lab.terminal('approvals');
    await terminal.shows('Waiting for requests');

    const approved = client.call('lab__echo', { n: 1 });
    await terminal.shows('sly⟨U+001B⟩[2J asks for lab / echo');
    await delay(600);
    terminal.type('y');
    expect(textOf(await approved)).toBe('{"n":1}');

    const denied = client.call('lab__echo', { n: 2 });
    await terminal.shows('n: 2');
    terminal.type('n not today');
    expect(textOf(await denied)).toMatch(/^operator_denied.*not today/);
    expect(
      lab
        .records()
        .filter(({ phase }) => phase === 'approval')
        .map(({ approver }) => approver),
    ).toEqual(Array(2).fill(expect.stringMatching(/via terminal$/)));
  });

  test('an edited config is announced, and takes effect only when accepted', async () => {
    const lab = new Lab();
    const server = lab.scripted('lab', [toolNamed('echo')]);
    lab.configure({ servers: { lab: server } });
    const client = await lab.client();
    lab.configure({
      servers: {
        lab: { ...server, default_action: 'allow' },
        added: { ...lab.scripted('added', [toolNamed('echo')]), default_action: 'allow' },
      },
    });
    expect(textOf(await client.call('lab__echo'))).toMatch(/^policy_denied/);
    expect((await lab.cli('run')).stderr).toContain('has an edit that is not in force');
    expect((await lab.cli('config', 'accept')).code).toBe(1);

    const terminal = lab.terminal('config', 'accept');
    await terminal.shows('[y/N]');
    expect(terminal.screen).toMatch(/\+ +default_action: allow/);
    terminal.type('y');
    await terminal.shows('Accepted');
    for (const name of ['lab__echo', 'added__echo']) expect(textOf(await client.call(name))).toBe('{}');
  });
});

test('a secret typed into the config reaches neither the diff nor the database', async () => {
  const lab = new Lab();
  const servers = gated(lab);
  lab.configure({ servers });
  const operator = await lab.operator();
  lab.configure({ servers: { lab: { ...servers.lab, env: { DOOR_TOKEN: 'open the north door' } } } });
  await expect.poll(() => operator.state.config.edit?.after).toContain('DOOR_TOKEN: [REDACTED');
  await operator.send('acceptConfig', { digest: operator.state.config.edit.digest });
  await lab.endHost();
  expect(readFileSync(lab.paths.state, 'latin1')).toMatch(/DOOR_TOKEN: \[REDACTED/);
  expect(readFileSync(lab.paths.state, 'latin1')).not.toContain('north door');
});

describe('Telegram', () => {
  const TOKEN = ['1', 'not-a-real-token'].join(':');

  /** The Bot API's methods that we use, after its documentation. */
  async function botApi(lab, config) {
    const bot = { sent: [], updates: [], failing: '', crowded: 0 };
    let lastUpdate = 0;
    const api_url = await listen(
      lab,
      createServer(async (request, response) => {
        const [, token, method] = /^\/bot(.*)\/(\w+)$/.exec(request.url);
        const body = method === 'sendPhoto' ? { bytes: await buffer(request) } : await json(request);
        const reply = (status, answer) =>
          response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(answer));
        if (token !== TOKEN || bot.failing === method)
          return reply(401, { ok: false, error_code: 401, description: 'Unauthorized' });
        if (method === 'sendMessage' && bot.crowded-- > 0)
          return reply(429, { ok: false, error_code: 429, description: 'Too Many', parameters: { retry_after: 1 } });
        if (method !== 'getUpdates')
          return reply(200, { ok: true, result: { message_id: bot.sent.push({ method, ...body }) } });
        const unseen = () => bot.updates.filter(({ update_id }) => update_id >= (body.offset ?? 0));
        for (let waited = 0; waited < 25 && body.timeout && !unseen().length; waited++) await delay(20);
        reply(200, { ok: true, result: unseen() });
      }),
    );
    lab.env.INTERLOCK_TELEGRAM_TOKEN = TOKEN;
    lab.configure({ ...config, approval: { channel: 'telegram', chat_id: '-100', user_ids: [7], api_url } });
    const of = (method) => bot.sent.filter((sent) => sent.method === method);
    return Object.assign(bot, {
      of,
      async message(index) {
        await expect.poll(() => of('sendMessage').length).toBeGreaterThan(index);
        const message = of('sendMessage')[index];
        return {
          ...message,
          buttons: Object.fromEntries(
            message.reply_markup.inline_keyboard[0].map((key) => [key.text, key.callback_data]),
          ),
        };
      },
      async press(data, { user = 7, chat = -100 } = {}) {
        const id = `${++lastUpdate}`;
        bot.updates.push({
          update_id: lastUpdate,
          callback_query: { id, data, from: { id: user, first_name: 'Operator' }, message: { chat: { id: chat } } },
        });
        const answer = () => of('answerCallbackQuery').find(({ callback_query_id }) => callback_query_id === id)?.text;
        await expect.poll(answer).toBeDefined();
        return answer();
      },
    });
  }

  test('a request waits out a rate limit, and its message then says who answered', async () => {
    const lab = new Lab();
    const bot = await botApi(lab, { servers: gated(lab) });
    bot.crowded = 1;
    const answer = (await lab.client()).call('lab__echo', { n: 1 });
    await bot.press((await bot.message(0)).buttons.Approve);
    expect(textOf(await answer)).toBe('{"n":1}');
    await expect.poll(() => bot.of('editMessageText')[0]?.text).toMatch(/Approved by Operator\.$/);
  });

  test('only the configured chat and users count, and each button works once', async () => {
    const lab = new Lab();
    const bot = await botApi(lab, { servers: gated(lab) });
    const client = await lab.client();
    const answer = client.call('lab__echo', { note: '<b>*hi*</b>' });
    const { text, parse_mode, buttons, chat_id } = await bot.message(0);
    expect({ text, parse_mode, chat_id }).toEqual({
      text: expect.stringContaining('note: "<b>*hi*</b>"'),
      parse_mode: undefined,
      chat_id: '-100',
    });
    expect(await bot.press(buttons.Approve, { user: 8 })).toMatch(/may not/);
    expect(await bot.press(buttons.Approve, { chat: -200 })).toMatch(/may not/);
    expect(lab.callsAt('lab')).toEqual([]);
    expect(await bot.press(buttons.Approve)).toBe('Approved');
    expect((await answer).isError).toBeUndefined();

    const next = client.call('lab__echo');
    const second = await bot.message(1);
    expect(await bot.press(buttons.Approve)).toMatch(/no longer/);
    await bot.press(second.buttons.Deny);
    expect(textOf(await next)).toMatch(/^operator_denied/);
    expect(lab.records().find(({ phase }) => phase === 'approval').approver).toBe('Operator (7) via telegram');
    expect(JSON.stringify(lab.records())).not.toContain(TOKEN);
  });

  test('the first answer wins across channels', async () => {
    const lab = new Lab();
    const bot = await botApi(lab, { servers: gated(lab) });
    const [client, operator] = [await lab.client(), await lab.operator()];
    const answer = client.call('lab__echo');
    const { buttons } = await bot.message(0);
    await operator.send('deny', { id: (await operator.nextCard()).id });
    expect(await bot.press(buttons.Approve)).toMatch(/no longer/);
    expect(textOf(await answer)).toMatch(/^operator_denied/);
    await expect.poll(() => bot.of('editMessageText')).toHaveLength(1);
  });

  test.each(['sendMessage', 'getUpdates'])('a failure of %s denies', async (method) => {
    const lab = new Lab();
    const bot = await botApi(lab, { servers: gated(lab) });
    const client = await lab.client();
    bot.failing = method;
    expect(textOf(await client.call('lab__echo'))).toMatch(/^no_operator/);
    expect(lab.callsAt('lab')).toEqual([]);
  });

  test('the console says so for as long as Telegram fails', async () => {
    const lab = new Lab();
    const bot = await botApi(lab, { servers: gated(lab) });
    await lab.client();
    const operator = await lab.operator();
    bot.failing = 'getUpdates';
    await expect.poll(() => operator.state.notices).toEqual([expect.stringMatching(/^Telegram.*Unauthorized/)]);
    bot.failing = '';
    await expect.poll(() => operator.state.notices).toEqual([]);
  });

  test('a move comes with a picture, and a high-risk request cannot be approved here', async () => {
    const lab = new Lab();
    const bot = await botApi(lab, CELL);
    const client = await lab.client();
    await client.call('arm__get_current_pose');
    const move = client.call('arm__move_to_joint_pose', { joints: [20, -90, 90, -90, -90, 0] });
    const { buttons, text } = await bot.message(0);
    expect(text).toContain('joints: [20,-90,90,-90,-90,0] °');
    expect(bot.of('sendPhoto')[0].bytes.includes('PNG\r\n')).toBe(true);
    await bot.press(buttons.Deny);
    await move;

    client.call('arm__set_speed_mode', { mode: 'high' }).catch(() => {});
    const risky = await bot.message(1);
    expect(Object.keys(risky.buttons)).toEqual(['Deny']);
    expect(await bot.press(risky.buttons.Deny.replace('Deny', 'Approve'))).toMatch(/only at the console/);
  });
});

test('a collector gets a span and a metric for a call, without its arguments', async () => {
  const lab = new Lab();
  const received = {};
  const collector = createServer(async (request, response) => {
    received[request.url] = await json(request);
    received.tenant = request.headers.tenant;
    response.end('{}');
  });
  lab.configure({
    mode: 'allow',
    telemetry: { endpoint: await listen(lab, collector), headers: { tenant: `lab-\${TENANT}` } },
    servers: { lab: lab.scripted('lab', [toolNamed('echo')]) },
  });
  await (await lab.client({ env: { TENANT: 'north' } })).call('lab__echo', { note: 'stays here' });
  await lab.endHost();
  const [span] = received['/v1/traces'].resourceSpans[0].scopeSpans[0].spans;
  expect(received.tenant).toBe('lab-north');
  expect(span.name).toBe('lab echo');
  expect(span.attributes).toContainEqual({ key: 'interlock.outcome', value: { stringValue: 'completed' } });
  expect(received['/v1/metrics'].resourceMetrics[0].scopeMetrics[0].metrics.map(({ name }) => name)).toContain(
    'interlock.call.duration',
  );
  expect(JSON.stringify(received)).not.toContain('stays here');
});
