import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { linesIn, rechain, recordsIn, writeLines } from '../proxy/audit-kit.ts';
import { button, openConsole, openTab, press, see } from '../support/console.ts';
import { CELL, Lab, toolNamed } from '../support/lab.ts';

test('seals are set up only with the saved seed, and the log is archived under a running host', async () => {
  const lab = new Lab(CELL);
  const page = await openConsole(lab);
  await openTab(page, 'Audit');
  await see(page.getByText('Not sealed', { exact: true })).toBeVisible();
  await button(page, 'Log…').click();
  const [download] = await Promise.all([page.waitForEvent('download'), button(page, 'Save a seed').click()]);
  const seed = join(lab.dir, 'seed.json');
  await download.saveAs(seed);
  expect(lab.records().map(({ phase }) => phase)).not.toContain('seal');
  await page.getByLabel('The saved seed').setInputFiles(seed);
  await see(page.getByText('The log is being sealed')).toBeVisible();
  await button(page, 'Archive the log…').click();
  await press(button(page, 'Archive now'));
  await see(page.getByText('The old log, which is intact')).toBeVisible();
  await see(page.getByText('Not sealed', { exact: true })).toBeVisible();
  const [first] = lab.records();
  expect(first).toMatchObject({ seq: 1, event: 'log_archived' });
  expect(await lab.cli('audit', 'verify', '--log', first.detail, '--seed', seed)).toMatchObject({ code: 0 });
  expect(await lab.cli('audit', 'verify')).toMatchObject({ code: 0 });
});

test('verify checks signatures across an archive, and lists each break', async () => {
  const lab = new Lab();
  lab.configure({ servers: { s: { ...lab.scripted('s', [toolNamed('pay')]), tools: { '*': 'gate' } } } });
  const [client, operator] = [await lab.client(), await lab.operator()];
  await operator.send('addOperator', { name: 'Ada', passphrase: 'correct horse' });
  await expect((await lab.operator()).send('archiveLog')).rejects.toThrow('Sign in');
  await operator.send('archiveLog');
  for (const n of [1, 2]) await Promise.all([client.call('s__pay', { n }), operator.approveNext()]);
  const copy = lab.write('copy.jsonl', readFileSync(lab.paths.log));
  const [records, lines] = [recordsIn(copy), linesIn(copy)];
  const verify = async () => JSON.parse((await lab.cli('audit', 'verify', '--json', '--log', copy)).stdout);
  expect(await verify()).toMatchObject({ status: 'intact', signatures: { signed: 2, operators: [{ name: 'Ada' }] } });

  const [one, two] = records.filter(({ phase }) => phase === 'approval');
  const { signature: _, ...stripped } = two;
  for (const [changed, record, problem] of [
    [{ ...two, signature: one.signature }, two.seq, /does not hold/],
    [stripped, two.seq, /no operator has signed/],
    [{ ...records[one.seq - 2], arguments: '{}' }, one.seq, /does not hold/],
  ]) {
    rechain(copy, records.with(changed.seq - 1, changed));
    expect((await verify()).breaks).toEqual([{ record, problem: expect.stringMatching(problem) }]);
  }
  writeLines(copy, lines.with(two.seq - 1, lines[two.seq - 1].replace('Ada', 'Eve')).toSpliced(1, 1));
  expect(await verify()).toMatchObject({ record: 2, breaks: [{ record: 2, found: 3 }, { record: two.seq }] });
});
