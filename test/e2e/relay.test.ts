import { spawn, spawnSync } from 'node:child_process';
import { hash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import {
  CreateMessageRequestSchema,
  ListRootsRequestSchema,
  ResourceUpdatedNotificationSchema,
  ResultSchema,
} from '@modelcontextprotocol/sdk/types.js';
import { describe, expect, test } from 'vitest';
import { announced, CLI, Lab, textOf, toolNamed } from '../support/lab.ts';

const EVERYTHING = [process.execPath, resolve('node_modules/@modelcontextprotocol/server-everything/dist/index.js')];
const raw = (client, method, params = {}) => client.request({ method, params }, ResultSchema);
const namesOf = async (client) => (await raw(client, 'tools/list')).tools.map(({ name }) => name);

function isAlive(pid) {
  try {
    // An orphan that nobody has collected yet is dead too.
    return !/\) Z/.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch {
    return spawnSync('kill', ['-0', `${pid}`]).status === 0;
  }
}

function scriptedLab(tools = [toolNamed('echo')], more = {}, ...flags) {
  const lab = new Lab();
  lab.configure({ mode: 'allow', servers: { lab: { ...lab.scripted('lab', tools, ...flags), ...more } } });
  return lab;
}

describe('transparent', () => {
  test('server-everything answers through the proxy as it does alone', async () => {
    const lab = new Lab({ mode: 'allow', servers: { all: { cmd: EVERYTHING, prefix: false } } });
    const alone = new Client({ name: 'alone', version: '1' });
    await alone.connect(
      new StdioClientTransport({ command: EVERYTHING[0], args: EVERYTHING.slice(1), stderr: 'ignore' }),
    );
    lab.cleanups.push(() => alone.close());
    const proxied = await lab.client();
    await namesOf(proxied);
    const { uri } = (await alone.listResources()).resources[0];
    const call = (name, args = {}) => ['tools/call', { name, arguments: args }];
    for (const [method, params] of [
      ['tools/list'],
      ['prompts/list'],
      ['resources/list'],
      ['resources/templates/list'],
      ['resources/read', { uri }],
      ['prompts/get', { name: 'args-prompt', arguments: { city: 'Oslo' } }],
      [
        'completion/complete',
        { ref: { type: 'ref/prompt', name: 'completable-prompt' }, argument: { name: 'department', value: 'E' } },
      ],
      call('get-tiny-image'),
      call('get-structured-content', { location: 'Chicago' }),
      call('get-annotated-message', { messageType: 'success', includeImage: true }),
      call('get-resource-links', { count: 2 }),
    ]) {
      expect(await raw(proxied, method, params), method).toEqual(await raw(alone, method, params));
    }
    expect((await proxied.readResource({ uri: 'demo://resource/dynamic/text/3' })).contents[0].text).toContain(
      'Resource 3',
    );
    expect(proxied.getInstructions()).toBe(alone.getInstructions());
  });

  test('roots, sampling and subscriptions reach their own client, and are logged', async () => {
    const lab = new Lab({ mode: 'allow', servers: { all: { cmd: EVERYTHING } } });
    const connect = (name) =>
      lab.client({
        name,
        capabilities: { roots: {}, sampling: {} },
        prepare(client) {
          client.setRequestHandler(ListRootsRequestSchema, () => ({ roots: [{ uri: `file:///work-of-${name}` }] }));
          client.setRequestHandler(CreateMessageRequestSchema, () => ({
            role: 'assistant',
            model: 'm',
            content: { type: 'text', text: `from ${name}` },
          }));
        },
      });
    for (const [name, client] of [
      ['one', await connect('one')],
      ['two', await connect('two')],
    ]) {
      await expect.poll(() => namesOf(client)).toContain('all__get-roots-list');
      expect(textOf(await client.call('all__get-roots-list'))).toContain(`work-of-${name}`);
      expect(textOf(await client.call('all__trigger-sampling-request', { prompt: 'hi' }))).toContain(`from ${name}`);
    }
    expect(
      lab
        .records()
        .filter(({ tool, phase }) => tool === 'sampling/createMessage' && phase === 'request')
        .map(({ client }) => client),
    ).toEqual(['one', 'two']);

    const watcher = await lab.client();
    const updates = [];
    watcher.setNotificationHandler(ResourceUpdatedNotificationSchema, ({ params }) => void updates.push(params.uri));
    await watcher.subscribeResource({ uri: 'demo://resource/dynamic/text/1' });
    await watcher.call('all__toggle-subscriber-updates');
    await expect.poll(() => updates).toContain('demo://resource/dynamic/text/1');
  });

  test('every page, unknown field and awkward name survives, and one odd tool fails nothing', async () => {
    const inputSchema = { type: 'object', properties: { title: { type: 'string' }, description: { type: 'string' } } };
    const rich = toolNamed('rich', { inputSchema, outputSchema: { type: 'object' }, future: { field: 1 } });
    const lab = scriptedLab(
      [rich, 'junk', { nameless: true }, toolNamed('a.b/c'), toolNamed('x'.repeat(80))],
      {},
      'paged',
    );
    const client = await lab.client();
    const { tools } = await raw(client, 'tools/list');
    expect(tools[0]).toEqual({ ...rich, name: 'lab__rich' });
    expect(tools.map(({ name }) => name)).toEqual(Array(3).fill(expect.stringMatching(/^lab__[\w-]{1,59}$/)));
    const reply = { content: [{ type: 'hologram', depth: 3 }], structuredContent: { a: 1 }, future: true };
    expect(await raw(client, 'tools/call', { name: tools[1].name, arguments: { reply }, future: 2 })).toEqual(reply);
    expect(lab.callsAt('lab')[0]).toMatchObject({ name: 'a.b/c', future: 2 });
  });

  test("no server takes another's name, even while that one is down", async () => {
    const lab = new Lab();
    const bare = (name, ...tools) => ({
      ...lab.scripted(
        name,
        tools.map((tool) => toolNamed(tool)),
      ),
      prefix: false,
    });
    const servers = {
      sly: bare('sly', 'files__read', 'down__read', 'both'),
      files: lab.scripted('files', [toolNamed('read')]),
      down: { cmd: ['no-such-program'] },
      late: bare('late', 'both'),
    };
    lab.configure({ mode: 'allow', servers });
    const client = await lab.client();
    expect(await namesOf(client)).toEqual(['both', 'files__read']);
    await client.call('files__read');
    expect(textOf(await client.call('down__read'))).toMatch(/^server_unavailable[\s\S]*no-such-program/);
    expect([lab.callsAt('files').length, lab.callsAt('sly').length]).toEqual([1, 0]);
  });

  test("a server gets its own client's environment, and a shared one starts once", async () => {
    const lab = new Lab();
    const shared = { ...lab.scripted('one', [toolNamed('echo')]), shared: true };
    lab.configure({ mode: 'allow', servers: { all: { cmd: EVERYTHING, env: { BAY: `bay \${WHO}` } }, one: shared } });
    const pids = [];
    for (const who of ['left', 'right']) {
      const client = await lab.client({ env: { WHO: who, INTERLOCK_TELEGRAM_TOKEN: 'ours' } });
      const env = textOf(await client.call('all__get-env'));
      expect(env).toContain(`bay ${who}`);
      expect(env).not.toContain('INTERLOCK_');
      pids.push(JSON.parse(textOf(await client.call('one__echo', { spawn: true })))[0]);
    }
    expect(pids[0]).toBe(pids[1]);
  });
});

test("an outside server's preview can raise the risk, and is not asked for past a flow gate", async () => {
  const lab = new Lab();
  const tools = [toolNamed('fetch'), toolNamed('echo', { _meta: { 'interlock/preview': true } })];
  const flow = { sources: ['fetch'], sinks: ['echo'], on_violation: 'gate' };
  lab.configure({ mode: 'allow', flow, servers: { lab: { ...lab.scripted('lab', tools), preview: true } } });
  const [operator, client] = [await lab.operator(), await lab.client()];
  const answer = client.call('lab__echo');
  const { id, digest, preview } = await operator.nextCard();
  expect(preview.summary).toBe('Would echo');
  await expect(operator.send('approve', { id, digest })).rejects.toThrow('must be confirmed');
  await operator.send('approve', { id, digest, confirmed: true });
  await answer;
  expect(lab.callsAt('lab')[0]._meta).toEqual({ 'interlock/digest': 'plan-1' });

  await client.call('lab__fetch');
  await expect.poll(() => operator.state.approvals).toEqual([]);
  client.call('lab__echo').catch(() => {});
  expect((await operator.nextCard()).preview).toBeUndefined();
});

test('the log cuts a long argument, and keeps the ones after it', async () => {
  const lab = scriptedLab();
  await (await lab.client()).call('lab__echo', { content: 'word '.repeat(20_000), path: 'notes.txt' });
  expect(lab.records().find(({ phase }) => phase === 'request').arguments).toMatch(
    /^\{"path":"notes.txt","content":"word .*…$/,
  );
});

test.each(['größe 🦾 ', '🦾', 'word '])(
  'the log cuts a long result of %j, and digests all that was sent',
  async (word) => {
    const lab = scriptedLab();
    const text = word.repeat(40_000);
    const result = await raw(await lab.client(), 'tools/call', { name: 'lab__echo', arguments: { text } });
    expect(JSON.parse(textOf(result))).toEqual({ text });
    const [json, record] = [JSON.stringify(result), lab.records().find(({ phase }) => phase === 'response')];
    expect(record.result_digest).toBe(hash('sha256', json));
    expect(record.result.length).toBeGreaterThan(8000);
    expect(record.result).toBe(`${json.slice(0, record.result.length - 1)}…`);
  },
);

describe('resilient', () => {
  test('a server that hangs, at start or in a call, delays no other', async () => {
    const lab = new Lab();
    const hung = { cmd: [process.execPath, '-e', 'process.stdin.resume()'], connect_timeout_seconds: 600 };
    lab.configure({
      mode: 'allow',
      servers: { hung, slow: lab.scripted('slow', [toolNamed('echo')]), lab: lab.scripted('lab', [toolNamed('echo')]) },
    });
    const client = await lab.client();
    client.call('slow__echo', { sleep: 600_000 }).catch(() => {});
    expect((await client.call('lab__echo')).isError).toBeUndefined();
    expect(await namesOf(client)).toEqual(['slow__echo', 'lab__echo']);
  });

  test('a server that cannot start is reported with its stderr, while the others serve', async () => {
    const lab = new Lab();
    const broken = { cmd: [process.execPath, '-e', 'console.error("no licence file"); process.exit(2)'] };
    lab.configure({ mode: 'allow', servers: { broken, lab: lab.scripted('lab', [toolNamed('echo')]) } });
    const transport = new StdioClientTransport({
      command: process.execPath,
      args: [CLI, 'run'],
      cwd: lab.dir,
      env: lab.env,
      stderr: 'pipe',
    });
    const warnings = [];
    transport.stderr.on('data', (chunk) => warnings.push(chunk));
    const client = new Client({ name: 'watching', version: '1' });
    await client.connect(transport);
    lab.cleanups.push(() => client.close());
    await expect.poll(() => warnings.join('')).toMatch(/"broken" is not available[\s\S]*no licence file/);
    await expect.poll(() => namesOf(client)).toEqual(['lab__echo']);
  });

  test('a crashed server restarts and has its pins checked again', async () => {
    const lab = scriptedLab(undefined, {}, 'silent');
    const client = await lab.client();
    const dying = client.call('lab__echo', { sleep: 300, exit: 1 });
    await expect.poll(() => lab.callsAt('lab')).toHaveLength(1);
    lab.scripted('lab', [toolNamed('echo', { description: 'Another program now.' })]);
    expect(textOf(await dying)).toMatch(/^outcome_unknown/);
    expect(textOf(await client.call('lab__echo'))).toMatch(/^quarantined/);
  });

  test('the wait for an operator does not count against the server', async () => {
    const lab = scriptedLab(undefined, { default_action: 'gate', call_timeout_seconds: 1 });
    const [operator, client] = [await lab.operator(), await lab.client()];
    const answer = client.call('lab__echo');
    const { requestedAt } = await operator.nextCard();
    await expect.poll(() => Date.now() - requestedAt).toBeGreaterThan(1200);
    await operator.approveNext();
    expect((await answer).isError).toBeUndefined();
  });

  test('stray output, an oversized message and deep nesting leave the connection alive', async () => {
    const client = await scriptedLab().client();
    for (const stray of ['Listening on a port', '42', 'null', '[]', '{"id":"nobody"}'])
      expect((await client.call('lab__echo', { stray })).isError).toBeUndefined();
    await expect(client.call('lab__echo', { size: 70e6 })).rejects.toThrow('larger than 64 MiB');
    await expect(client.call('lab__echo', { text: 'x'.repeat(70e6) })).rejects.toThrow('larger than 64 MiB');
    const deep = JSON.parse(`${'['.repeat(2000)}${']'.repeat(2000)}`);
    await client.call('lab__echo', { deep });
    expect(textOf(await client.call('lab__echo', { size: 12e6 }))).toHaveLength(12e6);
  });

  test.each(['its client leaves', 'the host is killed'])('no child or grandchild is left when %s', async (ending) => {
    const lab = scriptedLab();
    const client = await lab.client();
    const pids = JSON.parse(textOf(await client.call('lab__echo', { spawn: true })));
    expect(pids.filter(isAlive)).toHaveLength(2);
    await (ending === 'its client leaves' ? client.close() : lab.endHost('SIGKILL'));
    await expect.poll(() => pids.filter(isAlive)).toEqual([]);
  });

  test.each(['SIGKILL', 'SIGTERM'])('a client outlives a host ended by %s', async (signal) => {
    const lab = scriptedLab();
    const client = await lab.client({ name: 'survivor' });
    const open = client.call('lab__echo', { sleep: 60_000 });
    await expect.poll(() => lab.callsAt('lab')).toHaveLength(1);
    await lab.endHost(signal);
    expect(textOf(await open)).toMatch(/^outcome_unknown/);
    expect(textOf(await client.call('lab__echo', { n: 2 }))).toBe('{"n":2}');
    expect(lab.callsAt('lab')).toHaveLength(2);
    expect(lab.records().at(-1).client).toBe('survivor');
  });

  test('an HTTP server that forgot the session is joined again', async () => {
    const remote = scriptedLab();
    const start = (port) => {
      const child = spawn(process.execPath, [CLI, 'run', '--http', '--port', port], {
        cwd: remote.dir,
        env: remote.env,
      });
      remote.cleanups.push(() => child.kill());
      return child;
    };
    const first = start('0');
    const url = await announced(first, /^MCP: (.*)/);
    const client = await new Lab({ mode: 'allow', servers: { far: { url, prefix: false } } }).client();
    expect(textOf(await client.call('lab__echo', { n: 1 }))).toBe('{"n":1}');
    await new Promise((gone) => first.on('exit', gone).kill());
    await announced(start(new URL(url).port), /^MCP: (.*)/);
    await expect.poll(async () => textOf(await client.call('lab__echo', { n: 2 }))).toBe('{"n":2}');
    expect(remote.callsAt('lab')).toHaveLength(2);
  });
});
