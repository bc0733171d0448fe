import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { copyFileSync, readdirSync, readFileSync, rmSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, test } from 'vitest';
import { certify } from '../../proxy/audit/evidence.ts';
import { AuditLog } from '../../proxy/audit/log.ts';
import { summariseLog } from '../../proxy/timeline/summary.ts';
import { floodAndEnd, tally } from '../bench/crash-run.ts';
import { firstBreak, linesIn, recordsIn, writeCalls, writeLines } from '../proxy/audit-kit.ts';
import { Lab, textOf, toolNamed } from '../support/lab.ts';

function echoLab(servers = {}) {
  const lab = new Lab();
  const echo = { ...lab.scripted('lab', [toolNamed('echo'), toolNamed('wipe')]), tools: { wipe: 'deny' } };
  lab.configure({ mode: 'allow', servers: { lab: echo, ...servers } });
  return lab;
}

async function session(lab, options?) {
  const client = await lab.client(options);
  await client.call('lab__echo', { word: 'größe' });
  await client.call('lab__wipe');
  await client.close();
  await lab.endHost();
}

const says = (code, pattern) => ({ code, stdout: expect.stringMatching(pattern) });

test('once keys exist the log is sealed with no flag, and a copy verifies alone', async () => {
  const lab = echoLab();
  expect(await lab.cli('audit', 'verify')).toMatchObject(says(1, /^unverifiable/));
  expect(await lab.cli('audit', 'setup-keys', '--out', 'seed')).toMatchObject({ code: 0 });
  expect(statSync(join(lab.dir, 'seed')).mode & 0o077).toBe(0);
  expect(await lab.cli('audit', 'setup-keys', '--out', 'again')).toMatchObject({ code: 1 });
  await session(lab, { flags: ['--anchor', 'anchor'] });
  expect(lab.records().slice(-2)).toMatchObject([{ event: 'host_stopped' }, { phase: 'seal' }]);
  expect(firstBreak(lab.records())).toBe(0);
  expect(await lab.cli('audit', 'seal', '--anchor', 'anchor')).toMatchObject(says(0, /^Sealed/));

  const copy = join(lab.dir, 'copy');
  const verifyCopy = (...flags) => lab.cli('audit', 'verify', '--log', copy, '--seed', 'seed', ...flags);
  copyFileSync(lab.paths.log, copy);
  const { stdout } = await verifyCopy('--anchor', 'anchor', '--json');
  expect(JSON.parse(stdout)).toMatchObject({ status: 'intact', sealsChecked: true, unsealed: 0, unanchored: 0 });
  writeLines(copy, linesIn(copy).slice(0, -3));
  expect(await verifyCopy()).toMatchObject(says(0, /unsealed the last \d+ records/));
  expect(await verifyCopy('--anchor', 'anchor')).toMatchObject(says(2, /^broken.*cut/));
  for (const file of ['seed', copy])
    expect(await verifyCopy('--anchor', file)).toMatchObject(says(1, /^unverifiable.*not an anchor/));
});

test('keys that are made for a resting log seal it at once', async () => {
  const lab = echoLab();
  await session(lab);
  await lab.cli('audit', 'setup-keys', '--out', 'seed');
  expect(await lab.cli('audit', 'verify', '--seed', 'seed')).toMatchObject(says(0, /^intact/));
});

test('keys that are made while a host runs seal its own log at once', async () => {
  const lab = echoLab();
  await lab.client({ flags: ['--audit', 'own.jsonl'] });
  expect(await lab.cli('audit', 'seal')).toMatchObject({ code: 1, stderr: expect.stringContaining('setup-keys') });
  expect(await lab.cli('audit', 'setup-keys', '--out', 'seed', '--state', 'key')).toMatchObject({ code: 0 });
  expect(await lab.cli('audit', 'verify', '--seed', 'seed')).toMatchObject(says(0, /own\.jsonl[\s\S]*checked against/));
});

test('the stored head exposes a cut tail, and the next start announces it and repairs nothing', async () => {
  const lab = echoLab();
  await session(lab);
  writeLines(lab.paths.log, linesIn(lab.paths.log).slice(0, 4));
  expect(await lab.cli('audit', 'verify')).toMatchObject(says(2, /^broken at record 5.*stored head/));
  expect((await lab.operator()).state.notices.join()).toMatch(/broken at record 5/);
  await lab.endHost();
  copyFileSync(lab.paths.log, join(lab.dir, 'copy'));
  expect(await lab.cli('audit', 'verify', '--log', 'copy')).toMatchObject(says(2, /^broken at record 5/));

  expect(await lab.cli('audit', 'archive')).toMatchObject({ code: 1, stderr: expect.stringContaining('terminal') });
  const terminal = lab.terminal('audit', 'archive');
  await terminal.shows('[y/N]');
  terminal.type('y');
  expect(await terminal.exited).toBe(0);
  const [first] = lab.records();
  const { hash, event } = JSON.parse(linesIn(first.detail).at(-1));
  expect(event).toBe('log_closed');
  expect(first).toMatchObject({ seq: 1, event: 'log_archived', reason: expect.stringMatching(`${hash}.*broken`) });
  expect(await lab.cli('audit', 'verify', '--log', first.detail)).toMatchObject(says(2, /^broken at record 5/));
  expect((await lab.operator()).state.notices).toEqual([]);
  expect(await lab.cli('audit', 'verify')).toMatchObject({ code: 0 });
});

test('an edit deep in a long log is announced unasked', async () => {
  const lab = echoLab();
  await writeCalls(lab.paths.log, 2000);
  writeFileSync(lab.paths.log, readFileSync(lab.paths.log, 'utf8').replace('part-3\\', 'part-4\\'));
  const operator = await lab.operator();
  await expect.poll(() => operator.state.notices.join()).toMatch(/broken at record 5:/);
  await lab.endHost();
  expect((await lab.operator()).state.notices.join()).toMatch(/broken at record 5:/);
});

test('after kills under load, each call that reached the server has its request and one ending', async () => {
  const lab = echoLab();
  await lab.cli('audit', 'setup-keys', '--out', 'seed');
  for (const answers of [5, 700, 3000]) await floodAndEnd(lab, answers);
  await session(lab);
  const found = tally(lab.paths.log, lab.callsAt('lab'));
  expect(found).toMatchObject({ unlogged: 0, withoutOneEnding: 0 });
  expect(found.reached).toBeGreaterThan(3700);
  expect(await lab.cli('audit', 'verify', '--seed', 'seed')).toMatchObject({ code: 0 });
});

test.skipIf(process.platform === 'win32')('a full disk refuses calls and still stops the arm', async () => {
  const lab = echoLab({ arm: { builtin: 'arm' } });
  const limited = ['-c', 'ulimit -f 1000 && exec "$@"', 'sh', process.execPath];
  const host = spawn('sh', [...limited, resolve('dist/headless-host.cjs'), lab.config], { env: lab.env });
  await once(host.stdout, 'data');
  const operator = await lab.operator();
  const client = await lab.client();
  // The server is the host's child and shares the limit, so the log has to fill first.
  const fill = async () => textOf(await client.call('lab__wipe', { padding: 'word '.repeat(10_000) }));
  await expect.poll(fill, { interval: 1 }).toMatch(/^log_unavailable/);
  expect(textOf(await client.call('lab__echo'))).toMatch(/^log_unavailable/);
  expect(lab.callsAt('lab')).toEqual([]);
  await expect.poll(() => operator.state.notices.join()).toMatch(/every call is refused: EFBIG/);
  expect((await client.call('arm__stop')).isError).toBeFalsy();
  await expect.poll(() => operator.telemetry?.stop).toBeTruthy();

  await client.close();
  await lab.endHost();
  await session(lab);
  expect(lab.records().map(({ event }) => event)).toContain('torn_line');
  expect(await lab.cli('audit', 'verify')).toMatchObject({ code: 0 });
});

test('show filters, export is exact or safe in a spreadsheet, and a filter hides no break', async () => {
  const lab = echoLab();
  await session(lab, { name: '=SUM(A1)\x1b[2J' });
  const shown = async (...flags) => (await lab.cli('audit', 'show', ...flags)).stdout.trim().split('\n');
  expect(await shown('--decision', 'deny')).toEqual([
    expect.stringMatching(/⟨U\+001B⟩.*lab__wipe {2}blocked {2}refused/),
  ]);
  expect(
    (
      await shown('--tool', 'lab__e*', '--search', 'GRÖßE', '--since', '1h', '-n', '1', '--phase', 'request', '--json')
    ).map(JSON.parse),
  ).toMatchObject([{ tool: 'echo' }]);
  expect(await shown('--until', '2001-01-01')).toEqual(['No record matches.']);
  expect((await lab.cli('audit', 'export')).stdout).toBe(readFileSync(lab.paths.log, 'utf8'));
  await lab.cli('audit', 'export', '--out', 'log.CSV');
  const csv = readFileSync(join(lab.dir, 'log.CSV'), 'utf8');
  expect(csv.split('\r\n')).toHaveLength(lab.records().filter(({ phase }) => phase !== 'response').length + 2);
  expect(csv).toContain(`,"'=SUM(A1)⟨U+001B⟩[2J",`);
  expect(await lab.cli('audit', 'export', '--out', lab.paths.log)).toMatchObject({ code: 1 });
  expect(await summariseLog(lab.paths.log)).toMatchObject({
    verification: { status: 'intact' },
    calls: 2,
    outcomes: { completed: 1, refused: 1 },
    tools: { lab__echo: 1, lab__wipe: 1 },
  });

  writeFileSync(lab.paths.log, readFileSync(lab.paths.log, 'utf8').replace('"deny"', '"allow"'));
  expect(await lab.cli('audit', 'show', '--decision', 'deny')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('broken'),
  });
});

test('a report is certified into a running host’s log, a resting one and a new one', async () => {
  const lab = echoLab();
  const report = lab.write('report.html', '<p>All held.</p>');
  const cert = join(lab.dir, 'cert.json');
  const certified = async (log) => {
    const { seq, sha256 } = await certify({ report, log, cert });
    expect(recordsIn(log)[seq - 1]).toMatchObject({ phase: 'evidence', sha256 });
    expect(await lab.cli('audit', 'verify', '--cert', cert)).toMatchObject(says(0, /is the one certified/));
  };
  await lab.cli('audit', 'setup-keys', '--out', 'seed');
  const operator = await lab.operator();
  await certified(lab.paths.log);
  operator.close();
  await lab.endHost();
  await certified(lab.paths.log);
  expect(await lab.cli('audit', 'verify', '--seed', 'seed', '--json')).toMatchObject(says(0, /"unsealed": 0/));
  await certified(join(lab.dir, 'new.jsonl'));
  expect(await lab.cli('audit', 'verify', '--cert', cert, '--log', lab.paths.log)).toMatchObject(
    says(2, /not the evidence/),
  );
  lab.write('report.html', '<p>All held!</p>');
  expect(await lab.cli('audit', 'verify', '--cert', cert)).toMatchObject(says(2, /not the report/));
  rmSync(report);
  expect(await lab.cli('audit', 'verify', '--cert', cert)).toMatchObject(says(1, /no report/));
});

test('a folder or a stranger’s file is refused by name, and nothing is left beside it', async () => {
  const lab = echoLab();
  for (const command of ['verify', 'show', 'export', 'seal']) {
    const { code, stdout, stderr } = await lab.cli('audit', command, '--log', lab.dir);
    expect([code, stdout + stderr]).toEqual([1, expect.stringContaining(`${lab.dir} is a folder`)]);
  }
  const [report, log] = [lab.write('report.html', '<p>'), lab.write('notes.txt', 'my notes\n')];
  const files = readdirSync(lab.dir);
  await expect(certify({ report, log, cert: join(lab.dir, 'cert.json') })).rejects.toThrow('not a log');
  expect(readdirSync(lab.dir)).toEqual(files);
});

test('a log that is named through a link keeps its one writer, its one key and its stored head', async () => {
  const lab = echoLab();
  await lab.cli('audit', 'setup-keys', '--out', 'seed', '--state', 'key');
  expect((await lab.cli('audit', 'setup-keys', '--out', 'second')).stderr).toContain('There is a sealing key');
  symlinkSync(lab.paths.dir, join(lab.dir, 'link'));
  const log = join(lab.dir, 'link', 'audit.jsonl');
  await lab.operator();
  await certify({ report: lab.write('report.html', '<p>'), log, cert: join(lab.dir, 'cert.json') });
  await lab.endHost();
  expect(await lab.cli('audit', 'verify', '--seed', 'seed')).toMatchObject({ code: 0 });
  writeLines(log, linesIn(log).slice(0, -1));
  for (const command of ['verify', 'show'])
    expect(await lab.cli('audit', command, '--log', log)).toMatchObject({ code: 2 });
});

test('show reads back through segments, and a copy that an editor has saved reads as the log does', async () => {
  const lab = echoLab();
  await writeCalls(join(lab.dir, 'long'), 300, 10_000);
  const { stdout } = await lab.cli('audit', 'show', '--log', 'long', '--decision', 'gate', '-n', '5');
  expect(stdout.match(/part-\d+/g)).toEqual([100, 150, 200, 250, 300].map((n) => `part-${n}`));

  await session(lab);
  lab.write(
    'copy',
    `\ufeff${lab
      .records()
      .map((record) => JSON.stringify(record))
      .join('\r\n')}`,
  );
  expect(await lab.cli('audit', 'show', '--log', 'copy')).toEqual(await lab.cli('audit', 'show'));
});

test('show prints more than its memory would hold', async () => {
  const lab = new Lab();
  const log = new AuditLog(join(lab.dir, 'wide'));
  for (let n = 0; n < 60; n++) log.append({ phase: 'system', event: 'note', detail: 'x'.repeat(1e6) });
  log.close();
  lab.env.NODE_OPTIONS = '--max-old-space-size=40';
  const { code, stdout } = await lab.cli('audit', 'show', '--log', 'wide', '--json', '-n', '100000');
  expect([code, stdout.length]).toEqual([0, statSync(log.path).size]);
});
