import { copyFileSync, cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { openSqlite } from '../../proxy/store/sqlite.ts';
import { firstBreak, linesIn, writeLines } from '../proxy/audit-kit.ts';
import { Lab, textOf } from '../support/lab.ts';

/** Release 0.1.0 wrote this folder: it pinned three tools, ran one, denied one, and saw the third change. */
const FIXTURE = 'test/fixtures/version-1';
const WRITTEN_AT = '/tmp/version-1/home/state/d0b0b0c03752';

/** The state names its own folder, so that name is all that is changed. */
function releasedLab() {
  const lab = new Lab();
  cpSync(FIXTURE, lab.dir, { recursive: true });
  cpSync(join(FIXTURE, 'state'), lab.paths.dir, { recursive: true });
  copyFileSync('test/fixtures/scripted-server.mjs', join(lab.dir, 'scripted-server.mjs'));
  const state = openSqlite(lab.paths.state);
  state
    .prepare('UPDATE facts SET name = replace(name, :old, :now), value = replace(value, :old, :now)')
    .run({ old: WRITTEN_AT, now: lab.paths.dir });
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
