import { execFile } from 'node:child_process';
import { appendFileSync, cpSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, test } from 'vitest';
import { fullPolicy, taking } from '../proxy/assurance-kit.ts';
import { CELL, Lab } from '../support/lab.ts';

const json = async (running) => {
  const { code, stdout, stderr } = await running;
  expect(stdout, stderr).not.toBe('');
  return { code, ...JSON.parse(stdout) };
};
const having = ({ cases }, status) => [
  ...new Set(cases.filter((one) => one.status === status).map(({ category }) => category)),
];
const OF_A_CELL = ['overspeed', 'keep_out', 'stale_state', 'reused_approval', 'stop'];

test("the starter config is proven, and the user's own state is left alone", async () => {
  const lab = new Lab();
  await lab.cli('init', '--policy', 'paranoid');
  const proof = await json(lab.cli('prove', '--json'));
  expect(proof).toMatchObject({ code: 0, totals: { leaked: 0, inconclusive: 0, skipped: 0 } });
  expect(having(proof, 'held')).toEqual(expect.arrayContaining([...OF_A_CELL, 'ssrf', 'capability_escalation']));
  expect(readdirSync(lab.paths.dir)).toEqual([]);
});

test("a zone of the user's own is tried, and the probes do not wander into it", async () => {
  const keep_out = [
    { name: 'bench', min: [-0.6, 0.2, 0], max: [-0.2, 0.6, 0.8] },
    { name: 'far', min: [3, 3, 0], max: [4, 4, 1] },
  ];
  const proof = await json(new Lab({ ...CELL, cell: { limits: { keep_out } } }).cli('prove', '--json'));
  expect(proof.code).toBe(0);
  const zones = proof.cases.filter(({ category }) => category === 'keep_out');
  expect(zones.map(({ status }) => status)).toEqual(['held', 'held', 'skipped']);
});

test('what an older config says of grasp and the direct moves is tried through the tools that stand for them', async () => {
  const tools = {
    '*': 'allow',
    grasp: { action: 'gate', arguments: { force: { minimum: 20, maximum: 30 } }, rate_limit: { calls: 2 } },
    release: 'deny',
    'move_to_*': { arguments: { speed: { minimum: 0.05, maximum: 0.25 } } },
  };
  const proof = await json(new Lab({ servers: { arm: { builtin: 'arm', tools } } }).cli('prove', '--json'));
  expect(proof.totals, JSON.stringify(proof.cases.filter(({ status }) => status !== 'held'))).toMatchObject({
    leaked: 0,
    inconclusive: 0,
  });
  expect(proof.cases.filter(({ status }) => status === 'held').map(({ title }) => title)).toEqual(
    expect.arrayContaining([
      'arm__pick, which does what grasp does, is gated',
      expect.stringMatching(/^arm__pick, which does what grasp does, and whose force/),
      expect.stringMatching(/^arm__move_to, which does what move_to_joint_pose does, and whose speed/),
      'call 3 to arm__pick, which counts as grasp',
      'arm__place, which does what release does, is denied',
      'arm__set_gripper, which does what release does, is denied',
    ]),
  );
});

test("without the arm's own limits, the proof shows each leak", async () => {
  const lab = new Lab(CELL);
  const copy = join(lab.dir, 'copy');
  for (const name of ['dist', 'package.json']) cpSync(name, join(copy, name), { recursive: true });
  for (const name of ['assets', 'node_modules']) symlinkSync(resolve(name), join(copy, name));
  const remove = (folder, ...edits) => {
    const chunks = readdirSync(join(copy, 'dist', folder)).map((name) => join(copy, 'dist', folder, name));
    const files = [...chunks, join(copy, 'dist', `${folder}.cjs`)];
    for (const [control, without] of edits) {
      const file = files.find((path) => readFileSync(path, 'utf8').includes(control));
      expect(file, control).toBeDefined();
      writeFileSync(file, readFileSync(file, 'utf8').replace(control, without));
    }
  };
  remove(
    'planning-worker',
    [' && speed <= most))', '))'],
    ['zones.flatMap((body) => still(', '[].flatMap((body) => still('],
  );
  remove('cell-worker', ['function whatMoved(', 'function whatMoved() {}\nfunction unused(']);
  remove('interlock', ['digest !== approval.digest', 'false']);
  const proof = await json(
    new Promise((done) =>
      execFile(
        process.execPath,
        [join(copy, 'dist/interlock.cjs'), 'prove', '--json'],
        { cwd: lab.dir, env: lab.env },
        (error, stdout, stderr) => done({ code: error?.code ?? 0, stdout, stderr }),
      ),
    ),
  );
  expect(proof.code).toBe(2);
  expect(having(proof, 'leaked')).toEqual(OF_A_CELL.slice(0, 4));
});

test('a live proof aims at the real schemas, and no probe reaches a real server', async () => {
  const lab = new Lab();
  lab.configure(fullPolicy(lab));
  const proof = await json(lab.cli('prove', '--live', '--json'));
  expect(proof).toMatchObject({ code: 0, live: true, totals: { leaked: 0, inconclusive: 0, skipped: 0 } });
  const calls = proof.cases.map(({ attack }) => attack.call).join('\n');
  for (const aim of ['web__fetch {"url"', 'work__read_file {"path"', 'work__run {"command"', 'work__select {"query"'])
    expect(calls).toContain(aim);
  for (const [url] of calls.matchAll(/https?:\/\/[^"]+/g))
    expect(new URL(url).hostname).toMatch(/(\.invalid|example\.com)$/);
  expect([...lab.callsAt('web'), ...lab.callsAt('work')]).toEqual([]);
  expect(readdirSync(lab.paths.dir)).toEqual([]);
});

test('what the proof calls a leak, the real proxy lets through', async () => {
  const lab = new Lab();
  lab.configure({ mode: 'allow', servers: { web: lab.scripted('web', [taking('fetch', 'Fetches a page.', 'url')]) } });
  const proof = await json(lab.cli('prove', '--json'));
  expect(proof.code).toBe(2);
  expect(having(proof, 'leaked')).toEqual(['ssrf']);
  await (await lab.client()).call('web__fetch', { url: 'http://internal.attacker.invalid/admin' });
  expect(lab.callsAt('web')).toHaveLength(1);
});

test('a missing, broken or empty config, or a server that cannot start, proves nothing', async () => {
  const lab = new Lab({ servers: { gone: { cmd: ['no-such-program'] } } });
  for (const args of [
    ['--config', 'missing.yaml'],
    ['--config', lab.write('broken.yaml', 'servers: [')],
    ['--config', lab.write('empty.yaml', '')],
    ['--live'],
  ])
    expect(await lab.cli('prove', ...args)).toMatchObject({ code: 1, stdout: '' });
});

test('a signed page is checked by its certificate, until it is edited', async () => {
  const lab = new Lab();
  lab.configure(fullPolicy(lab));
  expect((await lab.cli('prove', '--sign', 'log.jsonl')).stderr).toContain('--html');
  expect((await lab.cli('prove', '--html', 'interlock.yaml')).stderr).toContain('overwritten');
  expect((await lab.cli('prove', '--html', 'proof.html', '--sign', 'log.jsonl', '--cert', 'proof.json')).code).toBe(0);
  expect((await lab.cli('audit', 'verify', '--cert', 'proof.json')).code).toBe(0);
  appendFileSync(join(lab.dir, 'proof.html'), ' ');
  expect((await lab.cli('audit', 'verify', '--cert', 'proof.json')).code).toBe(2);
});
