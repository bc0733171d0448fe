// Whatever a client or a server sends, each request is answered and the host lives. FUZZ_RUNS asks for more cases.

import { createServer } from 'node:http';
import { resolve } from 'node:path';
import { json } from 'node:stream/consumers';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Peer } from '../../proxy/contract/rpc.ts';
import { Meta, STATELESS_REVISION } from '../../proxy/revisions/stateless.ts';
import { parseMessage } from '../../proxy/transports/json.ts';
import { streamTransport } from '../../proxy/transports/stream.ts';
import { CELL, Lab, textOf, toolNamed } from '../support/lab.ts';
import { listen } from '../support/loopback.ts';

const SEEDED = { seed: 20270102, numRuns: Number(process.env.FUZZ_RUNS ?? 300), endOnFailure: true };
const GREETING = { protocolVersion: '2025-11-25', capabilities: { roots: {} }, clientInfo: { name: 'odd' } };
const ENVELOPE = { [Meta.version]: STATELESS_REVISION };

const words = (text) => fc.constantFrom(...text.trim().split(/\s+/));
const methods = words(`initialize ping server/discover tools/call tools/list prompts/get prompts/list resources/read
  resources/list resources/templates/list resources/subscribe resources/unsubscribe completion/complete
  logging/setLevel roots/list sampling/createMessage elicitation/create notifications/progress notifications/message
  notifications/cancelled notifications/tools/list_changed notifications/resources/updated`);
const keys = fc.oneof(
  words(`name arguments uri uriTemplate _meta progressToken ref type argument level requestId clientInfo capabilities
    content text structuredContent isError tools prompts resources resourceTemplates inputSchema outputSchema
    annotations description resultType inputRequests inputResponses requestState method params code message data
    toString valueOf constructor __proto__`),
  fc.constantFrom(...Object.values(Meta).slice(1)),
);
const { object, value } = fc.letrec((tie) => ({
  object: fc.dictionary(keys, tie('value'), { maxKeys: 4 }),
  value: fc.oneof(
    { maxDepth: 3 },
    fc.oneof(
      words('lab__echo echo ref/prompt ref/resource text input_required a://b'),
      methods,
      fc.jsonValue({ maxDepth: 0 }),
    ),
    fc.constant({ toString: 1 }),
    tie('object'),
    fc.array(tie('value'), { maxLength: 3 }),
  ),
}));

const hostsStarted = (lab) => lab.records().filter(({ event }) => event === 'host_started').length;
const echoLab = () => {
  const lab = new Lab();
  lab.configure({ mode: 'allow', servers: { lab: { ...lab.scripted('lab', [toolNamed('echo')]), shared: true } } });
  return lab;
};

async function rawClient(lab, greeting?) {
  const { stdout, stdin } = lab.start('run');
  const link = streamTransport(stdout, stdin);
  const peer = new Peer(link, { request: () => ({}) });
  if (greeting) await peer.request('initialize', greeting);
  const ask = (method, params) =>
    peer.request(method, params, { timeoutMs: 20_000 }).catch((error) => {
      // An error that names a JavaScript type is ours, and not the sender's.
      expect(error.code && error.message).not.toMatch(/Cannot (read|convert|destructure)|is not (a function|iterable)/);
    });
  return { link, ask };
}

test.each([
  ['that initializes', GREETING, undefined],
  ['of the stateless revision', undefined, ENVELOPE],
])('a stdio client %s may send anything', async (_name, greeting, envelope) => {
  const lab = echoLab();
  const { link, ask } = await rawClient(lab, greeting);
  await ask('tools/list', { _meta: envelope });
  await fc.assert(
    fc.asyncProperty(methods, object, value, async (method, params, stray) => {
      link.send({ method, params: stray });
      await ask(method, envelope ? { ...params, _meta: { ...params._meta, ...envelope } } : params);
    }),
    SEEDED,
  );
  expect(await ask('tools/call', { name: 'lab__echo', _meta: envelope })).toMatchObject({ content: [{ text: '{}' }] });
  expect(hostsStarted(lab)).toBe(1);
});

test('an HTTP client may send anything', async () => {
  const lab = echoLab();
  const url = await lab.gateway();
  const post = (message, headers) =>
    fetch(url, {
      method: 'POST',
      signal: AbortSignal.timeout(20_000),
      headers: { 'content-type': 'application/json', ...headers },
      body: JSON.stringify({ jsonrpc: '2.0', ...message }),
    });
  const opened = await post({ id: 0, method: 'initialize', params: GREETING }, {});
  const session = { 'mcp-session-id': opened.headers.get('mcp-session-id') };
  const ids = fc.oneof(fc.integer(), fc.double({ noNaN: true }), fc.string({ unit: 'binary', size: 'large' }), value);
  const message = fc.record({ id: ids, method: fc.oneof(methods, value), params: value }, { requiredKeys: [] });
  await fc.assert(
    fc.asyncProperty(message, fc.boolean(), async (sent, stateless) => {
      const mirrored = {
        'mcp-protocol-version': STATELESS_REVISION,
        'mcp-method': JSON.stringify(sent.method)?.replace(/[^\w/]/g, ''),
      };
      const answer = stateless
        ? await post({ ...sent, params: { ...sent.params, _meta: ENVELOPE } }, mirrored)
        : await post(sent, session);
      await answer.text();
      expect(answer.status).toBeLessThan(500);
    }),
    SEEDED,
  );
  const last = await post({ id: 'last', method: 'tools/call', params: { name: 'lab__echo' } }, session);
  expect(await last.json()).toMatchObject({ id: 'last', result: { content: [{ text: '{}' }] } });
  expect(hostsStarted(lab)).toBe(1);
});

test.each(['initializing', 'stateless'])('a server (%s) may send anything', async (revision) => {
  const cmd = [process.execPath, resolve('test/fixtures/odd-server.mjs'), revision];
  const lab = new Lab({ mode: 'allow', servers: { odd: { cmd } } });
  const { ask } = await rawClient(lab, GREETING);
  const call = (script) =>
    ask('tools/call', { name: 'odd__say', arguments: { script: Buffer.from(JSON.stringify(script)).toString('hex') } });
  const script = fc.record({
    before: fc.array(
      fc.oneof(value, fc.record({ id: fc.string(), method: methods, params: value }, { requiredKeys: ['method'] })),
    ),
    answer: fc.oneof(fc.record({ result: value }), fc.record({ error: value })),
    later: fc.array(object, { maxLength: 2 }),
  });
  await fc.assert(
    fc.asyncProperty(script, methods, async (told, next) => {
      await call(told);
      await ask(next, { name: 'odd__say', uri: 'a://b' });
    }),
    SEEDED,
  );
  expect(await call({ before: [], later: [], answer: { result: { content: [] } } })).toEqual({ content: [] });
  expect(hostsStarted(lab)).toBe(1);
});

test('an answer with a very long id is passed on once, and lets the bridge leave', async () => {
  const bridge = echoLab().start('run');
  const id = 'i'.repeat(1000);
  bridge.stdin.end(`${JSON.stringify({ jsonrpc: '2.0', id, method: 'ping' })}\n`);
  expect(await json(bridge.stdout)).toEqual({ jsonrpc: '2.0', id, result: {} });
});

test("a client's open requests are limited in bytes, and small ones still pass", async () => {
  const { ask, link } = await rawClient(echoLab(), GREETING);
  const heard = [];
  const { onmessage } = link;
  link.onmessage = (message) => heard.push(message) && onmessage(message);
  const params = { name: 'lab__echo', arguments: { sleep: 60_000 }, padding: ' '.repeat(50e6) };
  for (const id of ['a', 'b', 'c']) link.send({ jsonrpc: '2.0', id, method: 'tools/call', params });
  expect(await ask('tools/call', { name: 'lab__echo' })).toMatchObject({ content: [{ text: '{}' }] });
  expect(heard[0]).toMatchObject({ id: 'c', error: { message: expect.stringMatching(/^busy.*128 MiB/) } });
});

test.each(['application/json', 'text/event-stream'])('an endless answer in %s is broken off', async (type) => {
  const lab = new Lab();
  const server = createServer(async (request, response) => {
    const { id, method } = request.method === 'POST' ? await json(request) : {};
    const result = {
      initialize: { ...GREETING, capabilities: { tools: {} } },
      'tools/list': { tools: [toolNamed('say')] },
    }[method];
    response.writeHead(id ? 200 : 202, { 'content-type': method === 'tools/call' ? type : 'application/json' });
    if (method !== 'tools/call') return response.end(JSON.stringify({ jsonrpc: '2.0', id, result: result ?? {} }));
    response.write('data: ');
    const more = () => response.write(Buffer.alloc(1 << 20, 'a'), (error) => error || more());
    more();
  });
  lab.configure({ mode: 'allow', servers: { far: { url: await listen(lab, server) } } });
  expect(textOf(await (await lab.client()).call('far__say'))).toMatch(/^outcome_unknown/);
});

test('a client that does not say who it is reaches the arm, which refuses numbers that are too long', async () => {
  const lab = new Lab(CELL);
  const { ask } = await rawClient(lab, {});
  const call = (name, args) => ask('tools/call', { name, arguments: args });
  expect((await call('arm__get_current_pose', {})).structuredContent.stopped).toBe(false);
  const long = parseMessage('{"result":{"structuredContent":[1152921504606846977]}}').result.structuredContent[0];
  for (const args of [{ joints: [long, 0, 0, 0, 0, 0] }, { joints: [0, -90, 90, -90, -90, 0], state_seq: long }]) {
    const refusal = textOf(await call('arm__move_to_joint_pose', args));
    expect(refusal).toMatch(/^limit_exceeded: .*(joint|state_seq)/s);
  }
  expect(lab.records().at(-1).client).toBe('unnamed client');
});
