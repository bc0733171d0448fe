import { readdirSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import sharp from 'sharp';
import { expect, test } from 'vitest';
import { CELL, Lab, textOf, toolNamed } from '../support/lab.ts';

const sloppy = (script) => ({
  cmd: [process.execPath, resolve('test/fixtures/sloppy-server.mjs'), JSON.stringify(script)],
});
const labWith = (servers) => new Lab({ mode: 'allow', servers: { ...CELL.servers, ...servers } });
const namesOf = (items) => items.map(({ name }) => name);
const viewOf = (operator, server) => operator.state.servers.find(({ name }) => name === server);

test("a server's JSON log lines go to its stderr view, and it works all the same", async () => {
  const noise = [
    { id: 1, level: 'info' },
    { id: 1, error: 'disk is slow' },
    { id: 1, result: 'cached' },
    { id: 1, method: 'GET' },
    { id: 1, jsonrpc: '2.0', level: 'debug' },
    null,
    [7],
  ];
  const lab = labWith({ noisy: sloppy({ noise }) });
  const [operator, client] = [await lab.operator(), await lab.client()];
  expect(textOf(await client.call('noisy__echo'))).toBe('done');
  expect((await client.call('arm__get_current_pose')).isError).toBeFalsy();
  await expect.poll(() => viewOf(operator, 'noisy').stderr).toContain('{"id":1,"level":"info"}');
  expect(viewOf(operator, 'noisy').status).toBe('running');
});

test('a malformed greeting or listing harms only its own server', async () => {
  const lab = labWith({
    nothing: sloppy({ results: { initialize: null } }),
    word: sloppy({ results: { initialize: 'hello' } }),
    mistyped: sloppy({ results: { initialize: { capabilities: 7, instructions: {} } } }),
    unlisted: sloppy({ results: { 'tools/list': null } }),
    empty: sloppy({ results: { 'prompts/list': null, 'resources/list': { resources: 7 }, 'tools/call': null } }),
  });
  const [operator, client] = [await lab.operator(), await lab.client()];
  expect(namesOf((await client.listTools()).tools)).toEqual(expect.arrayContaining(['arm__stop', 'empty__echo']));
  expect((await client.listPrompts()).prompts).not.toEqual([]);
  expect((await client.listResources()).resources).not.toEqual([]);
  expect((await client.call('empty__echo')).isError).toBe(true);
  await expect.poll(() => viewOf(operator, 'nothing').problem).toContain('its greeting is not an object');
  await expect.poll(() => viewOf(operator, 'unlisted').problem).toContain('tools/list is not an object');
});

test('an item that a client would reject is left out of the shared listing, and the operator is told why', async () => {
  const output = (more) => ({
    outputSchema: { type: 'object', $defs: { n: { type: 'number' } }, properties: { a: more } },
  });
  const tools = [
    toolNamed('sound', output({ anyOf: [{ $ref: '#/$defs/n' }, { type: 'string', pattern: '^a' }] })),
    toolNamed('a', { description: 5 }),
    toolNamed('b', { inputSchema: null }),
    toolNamed('c', { inputSchema: { type: 'string' } }),
    toolNamed('d', { annotations: { readOnlyHint: 'yes' } }),
    toolNamed('e', output({ $ref: '#/nowhere' })),
    toolNamed('f', output({ type: 'text' })),
    toolNamed('g', output({ type: 'string', pattern: '(' })),
  ];
  const results = {
    'tools/list': { tools },
    'prompts/list': { prompts: [{ name: 'sound' }, { name: 'a', arguments: 'none' }, { name: 'b', _meta: 'none' }] },
    'resources/list': { resources: [{ uri: 'odd://sound', name: 'odd__sound' }, { uri: 'odd://nameless' }] },
    'resources/templates/list': { resourceTemplates: [{ uriTemplate: 'odd://{x}', name: 7 }] },
  };
  const lab = labWith({ odd: sloppy({ results }) });
  const [operator, client] = [await lab.operator(), await lab.client()];
  const lists = [
    (await client.listTools()).tools,
    (await client.listPrompts()).prompts,
    (await client.listResources()).resources,
  ];
  for (const items of lists) {
    expect(namesOf(items).filter((name) => name.startsWith('odd__'))).toEqual(['odd__sound']);
    expect(items.length).toBeGreaterThan(1);
  }
  expect((await client.listResourceTemplates()).resourceTemplates).not.toEqual([]);
  await expect.poll(() => viewOf(operator, 'odd').stderr).toMatch(/"a" is left out of tools\/list.*description/);
});

test('the host takes and shows a frame with no native image code', async ({ skip }) => {
  skip(process.platform !== 'linux', 'it reads /proc');
  const lab = labWith({});
  lab.configure({ mode: 'allow', servers: { ...CELL.servers, child: lab.scripted('child', [toolNamed('echo')]) } });
  const client = await lab.client();
  const { frame_id, path } = (await client.call('camera__capture_frame_ref')).structuredContent;
  const { content } = await client.call('camera__get_frame', { frame_id, max_size: 160, region: [160, 120, 320, 240] });
  const ours = await sharp(Buffer.from(content[1].data, 'base64')).raw().toBuffer();
  const expected = await sharp(path)
    .extract({ left: 160, top: 120, width: 320, height: 240 })
    .resize(160)
    .raw()
    .toBuffer();
  expect(ours.length).toBe(expected.length);
  expect(ours.reduce((sum, value, at) => sum + Math.abs(value - expected[at]), 0) / ours.length).toBeLessThan(3);

  const [server] = JSON.parse(textOf(await client.call('child__echo', { spawn: true })));
  const host = /^PPid:\s*(\d+)/m.exec(readFileSync(`/proc/${server}/status`, 'utf8'))[1];
  const libraries = readFileSync(`/proc/${host}/maps`, 'utf8');
  expect(libraries).toMatch(/sqlite/);
  expect(libraries).not.toMatch(/libvips|sharp/);
});

test('no bundle loads sharp, and the lock file names no registry', () => {
  const bundles = readdirSync('dist', { recursive: true }).filter((name) => name.endsWith('.cjs'));
  expect(bundles.filter((name) => /["']sharp["']|libvips/.test(readFileSync(join('dist', name), 'utf8')))).toEqual([]);
  expect(readFileSync('package-lock.json', 'utf8')).not.toMatch(/"resolved": "http/);
});
