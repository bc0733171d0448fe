import { once } from 'node:events';
import { createServer } from 'node:http';
import { resolve } from 'node:path';
import { text } from 'node:stream/consumers';
import { ElicitRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { expect, test } from 'vitest';
import { Backlog, Reply } from '../../proxy/gateway/reply.ts';
import { Meta, STATELESS_REVISION } from '../../proxy/revisions/stateless.ts';
import { answerTo } from '../fixtures/verbatim-server.mjs';
import { Lab, textOf, toolNamed } from '../support/lab.ts';
import { listen } from '../support/loopback.ts';

const VERBATIM = { cmd: [process.execPath, resolve('test/fixtures/verbatim-server.mjs')] };
const IDS =
  '{"ids":[1790000000123456789,1790000000123456790,-9223372036854775807],"note":"\\"[1790000000123456789]","x":0.5,"y":[1234567890.123456789012,1e400,-1E-400,0.10000000000000001]}';

const greeting = { protocolVersion: '2025-11-25', capabilities: {}, clientInfo: { name: 'raw', version: '1' } };
const INITIALIZE = JSON.stringify({ jsonrpc: '2.0', id: 0, method: 'initialize', params: greeting });
const callOf = (name, args, meta = {}) =>
  `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"${name}","arguments":${args},"_meta":${JSON.stringify(meta)}}}`;
const post = (url, body, headers = {}) =>
  fetch(url, { method: 'POST', body, headers: { 'content-type': 'application/json', ...headers } });

test('numbers that a double cannot hold reach a server and come back exactly, by every route', async () => {
  const lab = new Lab();
  const remote = createServer(async (request, response) => {
    const body = await text(request);
    if (!body.includes('"id"')) return response.writeHead(request.method === 'POST' ? 202 : 405).end();
    if (request.url === '/json') response.writeHead(200, { 'content-type': 'application/json' }).end(answerTo(body));
    else response.writeHead(200, { 'content-type': 'text/event-stream' }).end(`data: ${answerTo(body)}\n\n`);
  });
  const base = await listen(lab, remote);
  const tools = { echo: { action: 'allow', arguments: { ids: { items: { type: 'integer' } } } } };
  const servers = { piped: { ...VERBATIM, tools }, json: { url: `${base}/json` }, events: { url: `${base}/events` } };
  lab.configure({ mode: 'allow', servers });
  const url = await lab.gateway();
  const session = { 'mcp-session-id': (await post(url, INITIALIZE)).headers.get('mcp-session-id') };
  for (const name of ['piped__echo', 'json__echo', 'events__echo']) {
    const stateless = { 'mcp-protocol-version': STATELESS_REVISION, 'mcp-method': 'tools/call', 'mcp-name': name };
    const answers = [
      await post(url, callOf(name, IDS), session),
      await post(url, callOf(name, IDS, { [Meta.version]: STATELESS_REVISION }), stateless),
    ];
    for (const answer of answers) expect(await answer.text()).toContain(`"structuredContent":${IDS}`);
  }
  const [request, response] = lab.records().filter(({ call_id }) => call_id);
  expect(request.arguments).toContain('1790000000123456790');
  expect(response.result).toContain(IDS);

  const deep = await post(url, callOf('piped__echo', `{"a":${'['.repeat(1e5)}${']'.repeat(1e5)}}`), session);
  expect([deep.status, (await deep.json()).error.message]).toEqual([400, expect.stringContaining('256 levels')]);
});

test('a redaction never leaves a result that its client rejects', async () => {
  const lab = new Lab();
  const properties = { card: { type: 'number' }, note: { type: 'string' }, mail: { type: 'string', format: 'email' } };
  const tool = toolNamed('echo', { outputSchema: { type: 'object', properties } });
  lab.configure({ mode: 'allow', guards: { redact_emails: true }, servers: { lab: lab.scripted('lab', [tool]) } });
  const client = await lab.client();
  await client.listTools();
  const give = (structuredContent) => client.call('lab__echo', { reply: { content: [], structuredContent } });
  const card = `4${'1'.repeat(15)}`;
  expect(await give({ note: card })).toEqual({ content: [], structuredContent: { note: '[REDACTED:card_number]' } });
  for (const [data, told] of [
    [{ card: Number(card) }, '{"card":"[REDACTED:card_number]"}'],
    [{ mail: 'ann@lab.example' }, '{"mail":"[REDACTED:email]"}'],
  ]) {
    const result = await give(data);
    expect(result.structuredContent).toBeUndefined();
    expect(textOf(result)).toMatch(/^The call did run/);
    expect(textOf(result)).toContain(told);
  }
});

test('a password that a person types reaches the server, and not the log', async () => {
  const lab = new Lab({ mode: 'allow', servers: { lab: VERBATIM } });
  const password = ['sun', 'flower'].join('');
  const prepare = (client) =>
    client.setRequestHandler(ElicitRequestSchema, () => ({ action: 'accept', content: { password } }));
  const client = await lab.client({ capabilities: { elicitation: {} }, prepare });
  expect((await client.call('lab__echo', { ask: 'Sign in.' })).typed).toBe(password.length);
  const log = JSON.stringify(lab.records());
  expect(log).toContain('[REDACTED:password]');
  expect(log).not.toContain(password);
});

test('subscriptions are limited, and a new host gets only those that stand', async () => {
  const lab = new Lab({ mode: 'allow', servers: { lab: VERBATIM } });
  const client = await lab.client();
  const subscribe = (name) => client.subscribeResource({ uri: `note://${name}` }).catch(({ message }) => message);
  expect(await subscribe('x'.repeat(5000))).toContain('4096 characters');
  const answers = [];
  for (let from = 0; from < 4010; from += 10)
    answers.push(...(await Promise.all(Array.from({ length: 10 }, (_, n) => subscribe(from + n)))));
  expect(answers.filter((answer) => `${answer}`.includes('busy: you have 4000'))).toHaveLength(10);
  for (let n = 1; n < 4000; n++) await client.unsubscribeResource({ uri: `note://${n}` });
  await lab.endHost();
  const before = lab.records().length;
  await expect.poll(() => subscribe('last')).toEqual({});
  const asked = () =>
    lab
      .records()
      .slice(before)
      .flatMap(({ phase, tool }) => (phase === 'request' ? tool : []));
  await expect.poll(() => asked().sort()).toEqual(['note://0', 'note://last']);
});

test('a call that is cut off by the end of input still gets an answer', async () => {
  const lab = new Lab();
  lab.configure({ mode: 'allow', servers: { lab: lab.scripted('lab', [toolNamed('echo')]) } });
  const { stdin, stdout } = lab.start('run');
  stdin.end(`${INITIALIZE}\n${callOf('lab__echo', '{"sleep":60000}')}\n`);
  const [, answer] = (await text(stdout)).trim().split('\n');
  expect(textOf(JSON.parse(answer).result)).toMatch(/^outcome_unknown: Your input ended/);
});

test('a stdio client that does not read is disconnected at 256 MiB', async () => {
  const lab = new Lab({ mode: 'allow', servers: { lab: VERBATIM } });
  const { stdin, stderr } = lab.start('run');
  stdin.on('error', () => {}).write(`${INITIALIZE}\n`);
  // An answer repeats its request's id.
  for (let n = 0; n < 36; n++) stdin.write(`{"jsonrpc":"2.0","id":"${'x'.repeat(2 ** 23 + n)}","method":"ping"}\n`);
  expect(await text(stderr)).toContain('256 MiB unread');
});

test('event streams that nobody reads are broken off at 256 MiB together', async () => {
  const server = createServer();
  const url = await listen(new Lab(), server);
  const backlog = new Backlog();
  const streams = [];
  for (let n = 0; n < 2; n++) {
    const unread = fetch(url).catch(() => {});
    const [, response] = await once(server, 'request');
    streams.push({ unread, response, reply: new Reply(response, backlog) });
  }
  const message = { method: 'notifications/message', params: { data: 'x'.repeat(2 ** 20) } };
  let megabytes = 0;
  while (megabytes < 400 && !streams[0].response.destroyed) streams[megabytes++ % 2].reply.send(message);
  expect(megabytes).toBe(256);
  expect(streams[1].response.destroyed).toBe(true);
});
