import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { hash } from 'node:crypto';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { join, resolve } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { firstBreak, linesIn, writeLines } from '../proxy/audit-kit.ts';
import { CELL, CLI, Lab, textOf, toolNamed } from '../support/lab.ts';

/** `echo` is allowed and `write` is gated. */
function gatedLab(more = {}) {
  const lab = new Lab();
  const server = { ...lab.scripted('lab', [toolNamed('echo'), toolNamed('write')]), tools: { write: 'gate' } };
  lab.configure({ mode: 'allow', ...more, servers: { lab: server, ...more.servers } });
  return lab;
}

const QUIET = { reply: { content: [] } };

describe('a log that another program changes while the host runs', () => {
  async function disturbed(disturb) {
    const lab = gatedLab();
    const [client, operator] = [await lab.client(), await lab.operator()];
    await client.call('lab__echo', { word: 'before' });
    disturb(lab.paths);
    await client.call('lab__echo', { word: 'after' });
    const lines = linesIn(lab.paths.log);
    const after = lines.filter((line) => line.includes('\\"after')).map((line) => JSON.parse(line).phase);
    expect(after).toEqual(['request', 'response']);
    await expect.poll(() => operator.state.notices.join()).toContain('Another program');
    return { lab, lines };
  }

  test.for([
    ['saved by rename', ({ log }) => execFileSync('sed', ['-i.bak', 's/absent/x/', log])],
    ['deleted', ({ log }) => fs.rmSync(log)],
    ['rotated', ({ log }) => [fs.renameSync(log, `${log}.1`), fs.writeFileSync(log, '')]],
  ])('loses nothing when it is %s', async ([, disturb]) => {
    const { lab } = await disturbed(disturb);
    expect(firstBreak(lab.records())).toBe(0);
    expect(lab.records().filter(({ event }) => event === 'log_restored')).toHaveLength(1);
  });

  test.for([
    ['cut inside a line', ({ log }) => fs.truncateSync(log, fs.statSync(log).size - 30)],
    ['emptied', ({ log }) => fs.truncateSync(log)],
    ['added to', ({ log }) => fs.appendFileSync(log, 'a note')],
  ])('goes on with whole records when it is %s', async ([, disturb]) => {
    const { lab, lines } = await disturbed(disturb);
    expect(lines.join()).toContain('"event":"chain_broken"');
    expect(await lab.cli('audit', 'verify')).toMatchObject({ code: 2 });
  });

  test('shows an edit, and keeps the file as it was', async () => {
    const { lab } = await disturbed(({ log }) => execFileSync('sed', ['-i.bak', 's/before/edited/', log]));
    expect(await lab.cli('audit', 'verify')).toMatchObject({ code: 2, stdout: expect.stringContaining('edited') });
    const copy = fs.readdirSync(lab.paths.dir).find((name) => name.includes('.replaced-'));
    expect(fs.readFileSync(join(lab.paths.dir, copy), 'utf8')).toBe(fs.readFileSync(`${lab.paths.log}.bak`, 'utf8'));
  });

  test('refuses calls while it cannot be put back, and is put back with no call to prompt it', async () => {
    const lab = gatedLab();
    const client = await lab.client();
    await client.call('lab__echo');
    fs.rmSync(lab.paths.log);
    fs.mkdirSync(lab.paths.log);
    expect(textOf(await client.call('lab__echo'))).toMatch(/^log_unavailable/);
    fs.rmdirSync(lab.paths.log);
    await expect.poll(() => lab.records().flatMap(({ outcome }) => outcome ?? [])).toContain('completed');
    expect([firstBreak(lab.records()), lab.callsAt('lab').length]).toEqual([0, 1]);
  });
});

describe('invariant 3: synced before it leaves', () => {
  async function withSlowSync(more?) {
    const lab = gatedLab(more);
    lab.env.HOLD_SYNC = join(lab.dir, 'hold');
    lab.cleanups.push(() => fs.rmSync(lab.env.HOLD_SYNC, { force: true }));
    lab.env.NODE_OPTIONS = `--require ${JSON.stringify(resolve('test/fixtures/slow-sync.cjs'))}`;
    return { lab, client: await lab.client(), operator: await lab.operator() };
  }

  test('a gated call waits for the sync of its approval, and is refused if that fails', async () => {
    const { lab, client, operator } = await withSlowSync();
    for (const [ending, answer] of [
      [() => lab.write('hold', 'fail'), /^log_unavailable/],
      [() => fs.rmSync(lab.env.HOLD_SYNC), /^\{\}$/],
    ]) {
      fs.rmSync(lab.env.HOLD_SYNC, { force: true });
      const call = client.call('lab__write');
      await operator.nextCard();
      lab.write('hold', '');
      await operator.approveNext();
      // The server takes calls in order, so one that had left would be there before this one.
      await client.call('lab__echo');
      expect(lab.callsAt('lab').map(({ name }) => name)).not.toContain('write');
      ending();
      expect(textOf(await call)).toMatch(answer);
    }
  });

  test('a move that needs no approval waits for the sync of its request', async () => {
    const arm = { builtin: 'arm', tools: { '*': 'allow', release: 'allow' } };
    const { lab, client } = await withSlowSync({ ...CELL, servers: { arm } });
    await client.call('arm__get_current_pose');
    lab.write('hold', '');
    const call = client.call('arm__release');
    const ofCall = () => lab.records().filter(({ tool, call_id }) => call_id && tool === 'release');
    await expect.poll(ofCall).not.toEqual([]);
    await delay(1000);
    expect(ofCall()).toMatchObject([{ phase: 'request', decision: 'allow' }]);
    fs.rmSync(lab.env.HOLD_SYNC);
    expect((await call).isError).toBeFalsy();
  });
});

test('what was approved is kept whole and redacted, and an edit to any part shows', async () => {
  const lab = gatedLab();
  const [client, operator] = [await lab.client(), await lab.operator()];
  const content = `${'größe 🦾 "word"\n'.repeat(400_000)}the tail`;
  const call = client.call('lab__write', { content, password: 'sunflower', ...QUIET });
  await operator.approveNext();
  await call;
  const { call_id, arguments_digest } = lab.records().find(({ phase }) => phase === 'request');
  const { stdout } = await lab.cli('audit', 'show', '--call', call_id, '--arguments');
  expect(hash('sha256', stdout)).toBe(arguments_digest);
  expect(stdout === JSON.stringify({ content, password: '[REDACTED:password]', ...QUIET })).toBe(true);
  expect((await lab.cli('audit', 'export', '--call', call_id)).stdout.includes('the tail')).toBe(true);
  expect(await lab.cli('audit', 'verify')).toMatchObject({ code: 0 });
  const phasesOfRow = async () =>
    (await operator.send('timeline', { view: 'gated', search: '', limit: 5 })).rows.map(({ records }) =>
      records.map(({ phase }) => phase),
    );
  await expect.poll(phasesOfRow).toEqual([['request', 'approval', 'response']]);

  await client.close();
  await lab.endHost();
  fs.writeFileSync(lab.paths.log, fs.readFileSync(lab.paths.log, 'utf8').replace('the tail', 'the nail'));
  expect(await lab.cli('audit', 'verify')).toMatchObject({ code: 2 });
  expect(await lab.cli('audit', 'show', '--call', call_id, '--arguments')).toMatchObject({ code: 1, stdout: '' });
});

test.runIf(process.platform === 'linux')(
  'an approval that does not fit on the disk runs nothing, and is written once it does',
  async () => {
    const lab = gatedLab();
    const host = spawn(process.execPath, [resolve('dist/headless-host.cjs'), lab.config], { env: lab.env });
    await once(host.stdout, 'data');
    const [client, operator] = [await lab.client(), await lab.operator()];
    const call = client.call('lab__write', { content: 'word '.repeat(600_000), ...QUIET });
    await operator.nextCard();
    const limitFiles = (bytes) => execFileSync('prlimit', [`--pid=${host.pid}`, `--fsize=${bytes}:`]);
    limitFiles(2e6);
    await operator.approveNext();
    expect(textOf(await call)).toMatch(/^log_unavailable/);
    limitFiles('unlimited');
    await expect.poll(() => lab.records().at(-1).outcome).toBe('refused');
    expect([firstBreak(lab.records()), lab.callsAt('lab')]).toEqual([0, []]);
  },
);

test.for([
  ['whole', () => {}, 'refused'],
  ['cut before an approval', (log) => writeLines(log, linesIn(log).slice(0, -1)), 'unknown'],
])('after a crash with the log %s, a call is "not run" only if that is certain', async ([, damage, waited]) => {
  const lab = gatedLab();
  const [client, operator] = [await lab.client(), await lab.operator()];
  client.call('lab__write', { sleep: 60_000 }).catch(() => {});
  await operator.nextCard();
  client.call('lab__write').catch(() => {});
  await expect.poll(() => operator.state.approvals).toHaveLength(2);
  await operator.approveNext();
  await expect.poll(() => lab.callsAt('lab')).toHaveLength(1);
  await expect.poll(async () => (await lab.cli('audit', 'verify', '--json')).stdout).toContain('"unanchored": 0');
  await lab.endHost('SIGKILL');
  await client.close();
  damage(lab.paths.log);
  await lab.operator();
  const endings = () => lab.records().flatMap(({ outcome }) => outcome ?? []);
  await expect.poll(endings).toEqual(['unknown', waited]);
});

test.for(['SIGTERM', 'SIGKILL'])('verify, show and export read a read-only folder after %s', async (signal) => {
  const lab = gatedLab();
  const client = await lab.client();
  await client.call('lab__echo');
  await expect.poll(async () => (await lab.cli('audit', 'verify', '--json')).stdout).toContain('"unanchored": 0');
  await lab.endHost(signal);
  await client.close();
  const { dir, state } = lab.paths;
  // A backup leaves this out.
  fs.rmSync(`${state}-shm`, { force: true });
  execFileSync('chmod', ['-R', 'a-w', dir]);
  lab.cleanups.push(() => execFileSync('chmod', ['-R', 'u+w', dir]));
  const files = fs.readdirSync(dir);
  // Root would write all the same.
  const asUser = process.getuid() === 0 ? ['setpriv', '--bounding-set=-dac_override'] : ['env'];
  const audit = (...args) =>
    spawnSync(asUser[0], [...asUser.slice(1), process.execPath, CLI, 'audit', ...args], {
      cwd: lab.dir,
      env: lab.env,
      encoding: 'utf8',
    });
  expect(audit('verify')).toMatchObject({ status: 0, stdout: expect.stringContaining('stored head') });
  for (const command of ['show', 'export'])
    expect(audit(command)).toMatchObject({ status: 0, stdout: expect.stringContaining('echo') });
  expect(fs.readdirSync(dir)).toEqual(files);
});

test('a password that is typed into a form reaches the server, but neither the card nor the log', async () => {
  const lab = gatedLab();
  const [client, operator] = [await lab.client(), await lab.operator()];
  const call = client.call('lab__write', { element: 'Password', ref: 'e5', text: 'sunflower' });
  expect((await operator.nextCard()).arguments).toMatchObject({ element: 'Password', text: '[REDACTED:password]' });
  await operator.approveNext();
  await call;
  expect(lab.callsAt('lab')).toMatchObject([{ arguments: { text: 'sunflower' } }]);
  expect(fs.readFileSync(lab.paths.log, 'utf8')).not.toContain('sunflower');
});

test('the arm takes a number with more digits than a double has', async () => {
  const lab = new Lab({ ...CELL, servers: { arm: { builtin: 'arm', tools: { check_move: 'allow' } } } });
  const bridge = lab.start('run');
  let answers = '';
  bridge.stdout.on('data', (chunk) => {
    answers += chunk;
  });
  const params = { protocolVersion: '2025-11-25', capabilities: {}, clientInfo: { name: 'raw', version: '1' } };
  bridge.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', id: 0, method: 'initialize', params })}\n`);
  await expect.poll(() => answers).toContain('serverInfo');
  const call = '{"name":"arm__check_move","arguments":{"position":[0.5,0.10000000000000001,0.3]}}';
  bridge.stdin.write(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":${call}}\n`);
  await expect.poll(() => lab.records().flatMap(({ outcome }) => outcome ?? [])).toEqual(['completed']);
});
