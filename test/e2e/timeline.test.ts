import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import AxeBuilder from '@axe-core/playwright';
import { expect, test } from 'vitest';
import { openSqlite } from '../../proxy/store/sqlite.ts';
import { LogBrowser } from '../../proxy/timeline/browser.ts';
import { writeCalls } from '../proxy/audit-kit.ts';
import { button, openConsole, see } from '../support/console.ts';
import { Lab, toolNamed } from '../support/lab.ts';

const partOf = ({ records: [first] }) => Number(/part-(\d+)/.exec(first.arguments)?.[1]);

async function labWith(calls, segmentBytes?) {
  const lab = new Lab();
  lab.configure({ mode: 'allow', servers: { lab: lab.scripted('lab', [toolNamed('echo')]) } });
  await lab.cli('audit', 'setup-keys', '--out', 'seed');
  await writeCalls(lab.paths.log, calls, segmentBytes);
  return lab;
}

async function indexed(lab, calls) {
  const operator = await lab.operator();
  const parts = async (query) => (await operator.send('timeline', query)).rows.map(partOf).filter(Boolean);
  expect((await parts({}))[0]).toBe(calls);
  const total = async () => (await operator.send('density', { spans: 10 })).reduce((sum, { rows }) => sum + rows, 0);
  await expect.poll(total).toBeGreaterThan(calls);
  return { operator, parts };
}

test('pages, views and searches find each call once, whole, across segments', async () => {
  const lab = await labWith(1500, 200_000);
  const { operator, parts } = await indexed(lab, 1500);
  const calls = [];
  for (let page = { next: 2 ** 52 }; page.next; calls.push(...page.rows.filter(partOf))) {
    page = await operator.send('timeline', { before: page.next, limit: 400 });
  }
  expect(calls.map(partOf)).toEqual(Array.from({ length: 1500 }, (_, index) => 1500 - index));
  expect(calls.filter(({ broken, records }) => broken || records.at(-1).phase !== 'response')).toEqual([]);
  expect(await parts({ view: 'gated', limit: 2 })).toEqual([1500, 1450]);
  expect(await parts({ view: 'notable', limit: 4 })).toEqual([1500, 1455, 1450]);
  expect(await parts({ view: 'problems', before: calls[1300].id })).toEqual([194, 97]);
  expect(await parts({ text: '/data/part-150 ADA' })).toEqual([150]);
  expect(await parts({ text: 'part-1499 10493 byt' })).toEqual([1499]);
  for (const text of ['"OR x', 'tags:gated', 'NEAR(a b)*', "'; DROP TABLE rows"])
    expect(await parts({ text })).toEqual([]);
});

test('rows that are indexed are found while the index lags, and an export is refused by its size at once', async () => {
  const lab = new Lab();
  mkdirSync(lab.paths.dir, { recursive: true });
  await writeCalls(lab.paths.log, 6000);
  const browser = new LogBrowser(lab.paths, 1);
  lab.cleanups.push(() => browser.close());
  const query = { view: 'all', text: '', limit: 100, format: 'jsonl' };
  browser.advance();
  expect(browser.behind).toBe(true);
  const gated = browser.page({ ...query, view: 'gated' }).rows.map(partOf);
  expect([gated[0], gated.at(-1), new Set(gated).size]).toEqual([6000, 50, gated.length]);

  while (browser.advance());
  expect(() => browser.export(query)).toThrow('over 1 MB');
  expect(() => browser.export({ ...query, text: 'part' })).toThrow('over 1 MB');
  expect(browser.export({ ...query, view: 'gated' }).text).toContain('part-6000');
});

test('an index that is damaged, misfiled or missing a row is rebuilt', async () => {
  const lab = await labWith(100);
  const edit = (sql) => () => openSqlite(lab.paths.index).exec(sql).close();
  await indexed(lab, 100);
  for (const damage of [
    () => writeFileSync(lab.paths.index, 'not a database'.repeat(100)),
    edit(`UPDATE rows SET places = (SELECT places FROM rows WHERE n = 1) WHERE n = 97`),
    edit(`UPDATE rows SET places = '[[' WHERE n = 97`),
    edit('DELETE FROM rows WHERE n = 97'),
  ]) {
    await lab.endHost();
    damage();
    const { operator, parts } = await indexed(lab, 100);
    await operator.send('verify');
    expect(await parts({ view: 'problems' })).toEqual([97]);
  }
});

test('an operator follows, searches, inspects, jumps, exports and sees a break in its place', async () => {
  const lab = await labWith(400);
  const page = await openConsole(lab);
  const rows = (text) => page.getByRole('row').filter({ hasText: text });
  const search = page.getByLabel('Search the log');
  await see(rows('Seal 0')).toBeVisible();
  await (await lab.client()).call('lab__echo', { note: '<img src=x>\u202e' });
  await see(rows('test client')).toContainText(/<img src=x>.*Completed/);
  const { seq } = lab.records().at(-1);
  await see(page.getByText(new RegExp(`Chain intact · (${seq}|${seq + 1}) records`))).toBeVisible();

  await expect
    .poll(async () => {
      await page.locator('.rows').evaluate((list) => list.scrollTo(0, list.scrollHeight));
      return rows('part-1"').count();
    })
    .toBe(1);
  expect(await page.getByRole('row').count()).toBeLessThan(80);
  await button(page, 'Latest').click();
  await see(rows('test client')).toBeVisible();
  await page.getByRole('slider', { name: 'Jump through time' }).press('Home');
  await see(rows('test client')).toBeHidden();

  await button(page, 'Clear').click();
  await search.fill('no such thing');
  await see(page.getByText('Nothing matches')).toBeVisible();
  await search.fill('ada');
  await see(rows('write_file')).toHaveCount(8);
  await page.getByRole('grid').press('ArrowDown');
  await see(page.getByLabel('Details', { exact: true })).toContainText(
    /Requested.*part-400.*Approved.*ada via browser.*Completed.*2800 bytes/s,
  );
  const { violations } = await new AxeBuilder({ page }).include('.audit').analyze();
  expect(violations.map(({ id }) => id)).toEqual([]);

  const [download] = await Promise.all([page.waitForEvent('download'), button(page, 'Export JSONL').click()]);
  const exported = readFileSync(await download.path(), 'utf8')
    .trim()
    .split('\n');
  expect(exported).toHaveLength(24);
  expect(readFileSync(lab.paths.log, 'utf8').split('\n')).toEqual(expect.arrayContaining(exported));

  await search.fill('');
  await button(page, 'Gated').click();
  writeFileSync(lab.paths.log, readFileSync(lab.paths.log, 'utf8').replace('part-350', 'part-a-longer-name'));
  await button(page, 'Verify').click();
  await see(rows('Broken')).toContainText('part-a-longer-name');
});

test('a move is shown as started, and ends with what the arm really did', async () => {
  const lab = new Lab({ servers: { arm: { builtin: 'arm', tools: { 'move_*': 'allow' } } } });
  const page = await openConsole(lab);
  const client = await lab.client();
  await client.call('arm__get_current_pose');
  await client.call('arm__move_to_joint_pose', { joints: [80, -90, 90, -90, -90, 0], speed: 0.02 });
  await button(page, 'Notable').click();
  await see(page.getByRole('row').filter({ hasText: /get_current_pose.*Allowed/ })).toBeHidden();
  await page
    .getByRole('row')
    .filter({ hasText: /move_to_joint_pose.*Started/ })
    .click();
  await button(page, 'Stop').click();
  await see(page.getByLabel('Details', { exact: true })).toContainText(/Requested.*Started.*Motion stopped/s);
  await see(page.getByRole('row', { selected: true })).toContainText(/move_to_joint_pose.*Stopped/);
});
