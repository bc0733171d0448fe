import { copyFileSync, cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { openSqlite } from '../../proxy/store/sqlite.ts';
import { firstBreak, linesIn, writeLines } from '../proxy/audit-kit.ts';
import { Lab, textOf } from '../support/lab.ts';

/** Each release's folder, and where its state lay as it was written. */
const RELEASES = {
  // It pinned three tools, ran one, denied one, and saw the third change.
  '0.1.0': ['test/fixtures/version-1', '/tmp/version-1/home/state/d0b0b0c03752'],
  // It ran a tool and an approved move in a scene of its own, indexed its log, and was stopped.
  '0.2.0': ['test/fixtures/release-0.2.0', '/tmp/release-0.2.0/home/state/d812935033c4'],
};

/** The state names its own folder, so that name is all that is changed. */
function releasedLab(release = '0.1.0') {
  const [fixture, writtenAt] = RELEASES[release];
  const lab = new Lab();
  cpSync(fixture, lab.dir, { recursive: true });
  cpSync(join(fixture, 'state'), lab.paths.dir, { recursive: true });
  copyFileSync('test/fixtures/scripted-server.mjs', join(lab.dir, 'scripted-server.mjs'));
  const state = openSqlite(lab.paths.state);
  state
    .prepare('UPDATE facts SET name = replace(name, :old, :now), value = replace(value, :old, :now)')
    .run({ old: writtenAt, now: lab.paths.dir });
  state.close();
  const key = join(lab.paths.dir, 'seal.key');
  writeFileSync(key, JSON.stringify({ ...JSON.parse(readFileSync(key, 'utf8')), log: lab.paths.log }));
  return lab;
}

test('the state that release 0.1.0 stored opens whole, keeps its pins, and is sealed on', async () => {
  const lab = releasedLab();
  const verified = async () =>
    JSON.parse((await lab.cli('audit', 'verify', '--seed', 'seed', '--anchor', 'anchor.jsonl', '--json')).stdout);
  expect(await verified()).toMatchObject({ status: 'intact', records: 14, seals: 2, unsealed: 0, unanchored: 0 });
  const stored = readFileSync(lab.paths.log, 'utf8');

  const operator = await lab.operator();
  const client = await lab.client();
  expect(textOf(await client.call('lab__echo', { word: 'again' }))).toContain('again');
  expect(textOf(await client.call('lab__turn'))).toMatch(/^quarantined/);
  expect(operator.state).toMatchObject({ notices: [] });
  expect(operator.state.config.edit).toBeUndefined();
  expect(Object.fromEntries(operator.state.pins.map(({ tool, status }) => [tool, status]))).toEqual({
    echo: 'pinned',
    wipe: 'pinned',
    turn: 'changed',
  });
  expect(operator.state.pins.find(({ change }) => change).change.pinned.description).toContain('radians');
  const { rows } = await operator.send('timeline', { text: 'größe' });
  expect(rows.map(({ records }) => records.map(({ seq }) => seq))).toEqual([[6, 7]]);
  await client.close();
  await lab.endHost();

  expect(readFileSync(lab.paths.log, 'utf8').slice(0, stored.length)).toBe(stored);
  expect(firstBreak(lab.records())).toBe(0);
  expect(lab.records().filter(({ phase, seq }) => phase === 'pin' && seq > 14)).toEqual([]);
  expect(await verified()).toMatchObject({ status: 'intact', records: lab.records().length, unsealed: 0 });
});

test('a pin that release 0.1.0 stored holds for a schema that is only respelt', async () => {
  const lab = releasedLab();
  const [echo] = JSON.parse(readFileSync(join(lab.dir, 'tools.json'), 'utf8'));
  lab.write('tools.json', JSON.stringify([{ ...echo, inputSchema: { type: ['object'], required: [] } }]));
  expect((await (await lab.client()).call('lab__echo')).isError).toBeUndefined();
});

test('the head that release 0.1.0 stored still exposes a cut tail', async () => {
  const lab = releasedLab();
  writeLines(lab.paths.log, linesIn(lab.paths.log).slice(0, -1));
  expect(await lab.cli('audit', 'verify')).toMatchObject({ code: 2, stdout: expect.stringContaining('stored head') });
});

test('what release 0.2.0 stored opens whole: its config and scene, log, seals, pins, replay and stop', async () => {
  const lab = releasedLab('0.2.0');
  const verified = async () => JSON.parse((await lab.cli('audit', 'verify', '--seed', 'seed', '--json')).stdout);
  expect(await verified()).toMatchObject({ status: 'intact', records: 29, seals: 2, unsealed: 0 });
  const stored = readFileSync(lab.paths.log, 'utf8');

  const [operator, client] = [await lab.operator(), await lab.client()];
  expect(operator.state).toMatchObject({ notices: [], stop: { by: expect.stringMatching(/via terminal$/) } });
  expect(operator.state.config.edit).toBeUndefined();
  const { rows } = await operator.send('timeline', { text: 'move_to_joint_pose', view: 'gated' });
  const ending = rows.flatMap(({ records }) => records).find(({ event }) => event === 'motion_succeeded');
  const replay = await operator.send('cell', { command: 'replay', sha256: JSON.parse(ending.detail).replay });
  expect(replay.measured.at(-1).joints[0]).toBeCloseTo((3 * Math.PI) / 180, 3);

  await operator.send('reset');
  expect(textOf(await client.call('lab__echo', { word: 'again' }))).toContain('again');
  expect((await client.call('arm__describe_cell')).structuredContent).toMatchObject({
    limits: { max_speed: 0.2 },
    keep_out: [{ name: 'aisle' }],
  });
  expect(operator.state.pins.filter(({ status }) => status !== 'pinned')).toEqual([]);
  await client.close();
  await lab.endHost();
  expect(readFileSync(lab.paths.log, 'utf8').slice(0, stored.length)).toBe(stored);
  expect(await verified()).toMatchObject({ status: 'intact', records: lab.records().length, unsealed: 0 });
});
