/** Invariant 7: no edit, crash, restart, upgrade or moved folder lifts a stop, a quarantine, a taint or a gate. */
import { execFileSync } from 'node:child_process';
import { hash } from 'node:crypto';
import { cpSync, existsSync, mkdirSync, readFileSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { stringify } from 'yaml';
import { CELL, Lab, textOf, toolNamed } from '../support/lab.ts';

const HOW = /interlock config accept/;
const TURN = { joints: [5, -90, 90, -90, -90, 0] };

const armWith = (action, cell = CELL.cell) => ({ servers: { arm: { builtin: 'arm', tools: { '*': action } } }, cell });
const digestOf = (lab) => hash('sha256', readFileSync(lab.config));

async function turn(client, args = TURN) {
  // A call that was on its way to a host that died has no answer.
  await expect.poll(async () => (await client.call('arm__get_current_pose')).isError).toBeFalsy();
  return client.call('arm__move_to_joint_pose', args);
}

function echoLab(entry, more = {}) {
  const lab = new Lab();
  const server = lab.scripted('lab', [toolNamed('echo'), toolNamed('send')]);
  const edit = (entry, more = {}, servers = {}) =>
    lab.configure({ servers: { lab: { ...server, ...entry }, ...servers }, ...more });
  edit(entry, more);
  return Object.assign(lab, { edit });
}

describe('an edit that nobody has accepted', () => {
  const gated = { servers: { arm: { builtin: 'arm' } }, cell: CELL.cell };

  test.each(['SIGTERM', 'SIGKILL'])('opens no gate, even after the host ends by %s', async (signal) => {
    const lab = new Lab(gated);
    const client = await lab.client();
    lab.configure(armWith('allow'));
    await lab.endHost(signal);
    expect(textOf(await turn(client))).toMatch(/^no_operator.*interlock config accept/);

    const terminal = lab.terminal('config', 'accept');
    await terminal.shows('Put this in force?');
    terminal.type('y');
    await terminal.shows('Accepted.');
    expect((await turn(client)).structuredContent.task_id).toBeDefined();
  });

  test('opens no gate when the copy of the accepted config is lost, or the state is that of 0.2.0', async () => {
    const lab = echoLab({ default_action: 'gate', env: { API_TOKEN: 'k3Jx9QzLw8Vb2RtY' } });
    const client = await lab.client();
    for (const [action, refusal] of [
      ['gate', /^no_operator(?!.*accept)/],
      ['allow', /^no_operator.*accept/],
    ]) {
      await lab.endHost();
      rmSync(lab.paths.accepted);
      lab.edit({ default_action: action, env: { API_TOKEN: 'k3Jx9QzLw8Vb2RtY' } });
      expect(textOf(await client.call('lab__echo'))).toMatch(refusal);
      expect(readFileSync(lab.paths.accepted, 'utf8')).toContain('k3Jx9QzLw8Vb2RtY');
    }
  });

  test('is not seen in an unchanged config of 0.2.0 that holds a private key', async () => {
    const key = [
      '-----BEGIN PRIVATE KEY-----',
      'MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7',
      '-----END PRIVATE KEY-----',
      '',
    ];
    const lab = echoLab({ env: { KEY: key.join('\n') }, default_action: 'gate' });
    const client = await lab.client();
    await lab.endHost();
    rmSync(lab.paths.accepted);
    expect(textOf(await client.call('lab__echo'))).toMatch(/^no_operator(?!.*accept)/);
  });

  test('tightens at once: actions, limits, results and a removed server', async () => {
    const lab = echoLab({ default_action: 'allow' });
    const client = await lab.client();
    const answer = async (args = {}) => textOf(await client.call('lab__echo', args));
    expect(await answer()).toBe('{}');
    lab.edit({ tools: { echo: 'deny' } });
    expect(await answer()).toMatch(/^policy_denied.*interlock config accept/);
    lab.edit({ tools: { echo: { action: 'allow', rate_limit: { calls: 1 } } } });
    expect([await answer(), await answer()]).toEqual(['{}', expect.stringMatching(/^rate_limited/)]);
    const hide = (direction) => ({ rules: [{ match: { direction, contains: 'plum' }, action: 'redact' }] });
    lab.edit({ default_action: 'allow' }, hide('result'));
    expect(await answer({ fruit: 'plum' })).not.toContain('plum');
    lab.edit({ default_action: 'allow' }, hide('request'));
    expect(await answer({ fruit: 'plum' })).toMatch(/^policy_denied/);
    lab.configure({ mode: 'allow' });
    expect(await answer()).toMatch(/no longer names this server/);
    expect(lab.callsAt('lab')).toHaveLength(3);
  });

  test('that denies a call which already waits outweighs its approval', async () => {
    const lab = echoLab({ default_action: 'gate' });
    const [operator, client] = [await lab.operator(), await lab.client()];
    const answer = client.call('lab__echo');
    await operator.nextCard();
    lab.edit({ default_action: 'deny' });
    await operator.approveNext();
    expect(textOf(await answer)).toMatch(/^policy_denied/);
    expect(lab.callsAt('lab')).toEqual([]);
  });

  test('starts no server that only it names', async () => {
    const lab = echoLab({ default_action: 'allow' });
    await lab.client();
    await lab.endHost();
    const trace = join(lab.dir, 'started');
    lab.edit({ default_action: 'allow' }, {}, { added: { cmd: ['touch', trace], default_action: 'allow' } });
    const [operator, client] = [await lab.operator(), await lab.client()];
    await expect(client.call('added__anything')).rejects.toThrow(HOW);
    await expect(operator.send('assure', { check: 'scan' })).rejects.toThrow('not in force');
    expect(existsSync(trace)).toBe(false);
    await operator.send('acceptConfig', { digest: digestOf(lab) });
    await expect.poll(() => existsSync(trace)).toBe(true);
  });

  test('to the cell, or one that cannot be read, blocks motion and nothing else', async () => {
    const lab = new Lab(armWith('allow'));
    const [operator, client] = [await lab.operator(), await lab.client()];
    const jog = await operator.send('cell', { command: 'planRecovery', recovery: { kind: 'turn', joint: 0, by: 1 } });
    for (const edit of [armWith('allow', { ...CELL.cell, limits: { max_speed: 1 } }), 'servers: [']) {
      lab.configure(edit);
      expect(textOf(await turn(client))).toMatch(/^policy_denied: Nothing moves.*interlock config accept/);
      await expect(operator.send('recover', jog)).rejects.toThrow('Accept or undo');
      expect((await client.call('arm__get_current_pose')).structuredContent.joints[0]).toBeCloseTo(0, 1);
    }
    lab.configure(armWith('allow'));
    expect((await turn(client)).isError).toBeUndefined();
  });

  test("cannot widen the arm that is served alone, or drop the gateway's auth", async () => {
    const auth = {
      resource: 'http://127.0.0.1/mcp',
      issuer: 'http://127.0.0.1:1/',
      jwks_uri: 'http://127.0.0.1:1/jwks',
    };
    const lab = new Lab({ ...CELL, auth });
    await lab.operator();
    await lab.endHost();
    lab.configure({ ...CELL, cell: { limits: { max_speed: 1 } } });
    for (const command of ['server arm', 'run --http --port 0'])
      expect(await lab.cli(...command.split(' '))).toMatchObject({ code: 1, stderr: expect.stringMatching(HOW) });
  });
});

test('an edit to the cell that is accepted during a move says so in the log', async () => {
  const lab = new Lab(armWith('allow'));
  const [operator, client] = [await lab.operator(), await lab.client()];
  await turn(client, { joints: TURN.joints.with(0, 90), speed: 0.005 });
  lab.configure(armWith('allow', { limits: { max_speed: 0.1 } }));
  await operator.send('acceptConfig', { digest: digestOf(lab) });
  await expect
    .poll(() => lab.records().filter(({ event }) => event === 'stop'))
    .toMatchObject([{ approver: expect.stringContaining('an edit to the cell was accepted') }]);
});

test('`run --accept` puts exactly the named config in force', async () => {
  const lab = echoLab({ default_action: 'gate' });
  const first = digestOf(lab);
  expect(await lab.cli('run', '--accept', '0'.repeat(64))).toMatchObject({ code: 1 });
  expect(existsSync(lab.paths.accepted)).toBe(false);
  await lab.client();
  lab.edit({ default_action: 'allow' });
  const answerUnder = async (digest) =>
    textOf(await (await lab.client({ flags: ['--accept', digest] })).call('lab__echo'));
  expect(await answerUnder(first)).toMatch(/^no_operator/);
  expect(await answerUnder(digestOf(lab))).toBe('{}');
  expect(lab.records().filter(({ event }) => event === 'policy_loaded')).toMatchObject([{ approver: 'run --accept' }]);
});

test.each(['SIGTERM', 'SIGKILL'])("a client's taint and rate counts outlast a host that ends by %s", async (signal) => {
  const lab = echoLab(
    { tools: { echo: { action: 'allow', rate_limit: { calls: 2, per_seconds: 600 } }, send: 'allow' } },
    { flow: { sources: ['echo'], sinks: ['send'] } },
  );
  const client = await lab.client();
  for (let call = 0; call < 2; call++) {
    expect(textOf(await client.call('lab__echo'))).toBe('{}');
    await lab.endHost(signal);
    await expect.poll(async () => textOf(await client.call('lab__send'))).toMatch(/^flow_violated.*lab__echo/);
  }
  expect(textOf(await client.call('lab__echo'))).toMatch(/^rate_limited/);
  expect(textOf(await (await lab.client()).call('lab__send'))).toBe('{}');
});

test('a bridge does not join the host of an older release', async () => {
  const lab = new Lab(CELL);
  const welcome = '{"jsonrpc":"2.0","id":null,"result":{"stopTools":[],"notices":[]}}\n';
  const older = createServer((socket) => socket.once('data', () => socket.write(welcome))).listen(
    lab.paths.agentSocket,
  );
  lab.cleanups.push(() => older.close());
  expect(await lab.cli('run')).toMatchObject({ code: 1, stderr: expect.stringContaining('older Interlock') });
});

describe("a config's stop, pins and log follow it", () => {
  /** A project whose arm is stopped, and whose one outside tool has changed since it was pinned. */
  async function project(name = 'before/interlock.yaml') {
    const lab = new Lab();
    mkdirSync(join(lab.dir, 'before'));
    const server = { ...lab.scripted('lab', [toolNamed('echo')], 'silent'), default_action: 'allow' };
    const config = lab.write(
      'before/interlock.yaml',
      stringify({ ...CELL, servers: { ...CELL.servers, lab: server } }),
    );
    if (name !== 'before/interlock.yaml') symlinkSync(config, join(lab.dir, name));
    const clientOf = async (path) => lab.client({ flags: ['--config', join(lab.dir, path)] });
    const client = await clientOf(name);
    await client.listTools();
    await client.call('arm__stop');
    lab.scripted('lab', [toolNamed('echo', { description: 'Changed.' })]);
    const rest = async () => {
      await client.close();
      await lab.endHost();
    };
    const holdsAt = async (path) => {
      const client = await clientOf(path);
      const log = (await lab.cli('audit', 'show', '--config', path, '--phase', 'request')).stdout;
      const { stopped } = (await client.call('arm__get_current_pose')).structuredContent;
      return [stopped, textOf(await client.call('lab__echo')).startsWith('quarantined'), log.includes('stop')];
    };
    return { lab, rest, holdsAt, at: (path) => join(lab.dir, path) };
  }

  test.each(['at rest', 'while its host runs'])('when its folder is renamed %s', async (when) => {
    const { lab, rest, holdsAt, at } = await project();
    if (when === 'at rest') await rest();
    renameSync(at('before'), at('after'));
    expect(await holdsAt('after/interlock.yaml')).toEqual([true, true, true]);
    expect((await lab.cli('audit', 'show', '--config', 'after/interlock.yaml')).stdout).toContain('config_moved');

    // A copy, even in its old place, is another config.
    cpSync(at('after'), at('before'), { recursive: true });
    expect(await holdsAt('before/interlock.yaml')).toEqual([false, false, false]);
  });

  test('when the file or its folder is renamed, also with an edit', async () => {
    const { lab, rest, holdsAt, at } = await project();
    await rest();
    renameSync(at('before/interlock.yaml'), at('before/cell.yaml'));
    expect(await holdsAt('before/cell.yaml')).toEqual([true, true, true]);
    await lab.endHost();
    renameSync(at('before'), at('after'));
    execFileSync('sed', ['-i', '1i # A note', at('after/cell.yaml')]);
    expect(await holdsAt('after/cell.yaml')).toEqual([true, true, true]);
    await lab.endHost();
    renameSync(at('after/cell.yaml'), at('after/bench.yaml'));
    execFileSync('sed', ['-i', '1i # Another', at('after/bench.yaml')]);
    expect(await holdsAt('after/bench.yaml')).toEqual([true, true, true]);
  });

  test('when a link to it is saved with `sed -i`', async () => {
    const { rest, holdsAt, at } = await project('link.yaml');
    await rest();
    execFileSync('sed', ['-i', '1i # A note', at('link.yaml')]);
    expect(await holdsAt('link.yaml')).toEqual([true, true, true]);
    expect(await holdsAt('before/interlock.yaml')).toEqual([true, true, true]);
  });
});

describe('a preview by an outside server', () => {
  const previewed = [toolNamed('echo', { _meta: { 'interlock/preview': true } })];

  test.each([
    [undefined, 'preview', undefined],
    [true, 'high_risk', 'Would echo'],
  ])('with preview: %s', async (preview, ruleId, summary) => {
    const lab = new Lab();
    lab.configure({ servers: { lab: { ...lab.scripted('lab', previewed), default_action: 'allow', preview } } });
    const [operator, client] = [await lab.operator(), await lab.client()];
    const answer = client.call('lab__echo', { word: 'private' });
    const card = await operator.nextCard();
    expect([card.decision.ruleId, card.preview?.summary]).toEqual([ruleId, summary]);
    await operator.send('deny', card);
    await answer;
    expect(existsSync(join(lab.dir, 'lab.json.previews'))).toBe(preview === true);
  });
});

test("a constraint holds for the default that a tool's schema gives", async () => {
  const lab = new Lab();
  const inputSchema = { type: 'object', properties: { speed: { default: 0.25 }, force: { default: 5 } } };
  const limits = { speed: { maximum: 0.1 }, force: { maximum: 10 } };
  const server = lab.scripted('lab', [toolNamed('echo', { inputSchema })]);
  lab.configure({ servers: { lab: { ...server, tools: { echo: { action: 'allow', arguments: limits } } } } });
  const client = await lab.client();
  expect(textOf(await client.call('lab__echo'))).toMatch(/^constraint_violated: .*speed must be <= 0.1.*left out/);
  expect(textOf(await client.call('lab__echo', { speed: 0.1 }))).toBe('{"speed":0.1}');
});

test('a constraint holds for the speed that a move will really have, in a sequence too', async () => {
  const limited = { action: 'allow', arguments: { speed: { maximum: 0.1 } } };
  const lab = new Lab({
    ...CELL,
    servers: { arm: { builtin: 'arm', tools: { '*': 'allow', move_to_joint_pose: limited } } },
  });
  const client = await lab.client();
  expect(textOf(await turn(client))).toMatch(/^constraint_violated: The argument speed must be <= 0.1/);
  const steps = [{ tool: 'move_to_joint_pose', arguments: TURN }];
  expect(textOf(await client.call('arm__run_sequence', { steps }))).toMatch(/^constraint_violated: Step 1/);
  expect((await turn(client, { ...TURN, speed: 0.1 })).isError).toBeUndefined();
});

test('an edit whose cell cannot load says why, and cannot be accepted', async () => {
  const lab = new Lab(CELL);
  const operator = await lab.operator();
  lab.configure({ ...CELL, cell: { scene: 'obstacle' } });
  await expect(operator.send('acceptConfig', { digest: digestOf(lab) })).rejects.toThrow('obstacle');
  await expect.poll(() => operator.state.config.edit?.problem).toContain('cell.scene');
});
