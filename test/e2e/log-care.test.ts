import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { linesIn, rechain, recordsIn, writeLines } from '../proxy/audit-kit.ts';
import { button, openConsole, openTab, press, see } from '../support/console.ts';
import { CELL, Lab, toolNamed } from '../support/lab.ts';

const ADA = { name: 'Ada', passphrase: 'correct horse' };

function gated() {
  const lab = new Lab();
  lab.configure({ servers: { s: { ...lab.scripted('s', [toolNamed('pay')]), tools: { '*': 'gate' } } } });
  return lab;
}

test('a signed-in operator sets up seals, only with the saved seed, and archives under a running host', async () => {
  const lab = gated();
  const page = await openConsole(lab);
  await (await lab.operator()).send('addOperator', ADA);
  const panel = page.locator('#log-care');
  await openTab(page, 'Audit');
  await see(page.getByText('Not sealed', { exact: true })).toBeVisible();
  await button(page, 'Log…').click();
  await button(page, 'Save a seed').click();
  await see(panel).toBeHidden();
  await page.getByLabel('Passphrase').fill(ADA.passphrase);
  await page.keyboard.press('Enter');
  await see(button(page, 'Ada')).toBeVisible();
  await button(page, 'Log…').click();
  const [download] = await Promise.all([page.waitForEvent('download'), button(page, 'Save a seed').click()]);
  const seed = join(lab.dir, 'seed.json');
  await download.saveAs(seed);
  await page.getByLabel('The saved seed').setInputFiles(lab.config);
  await see(panel.getByRole('alert')).toContainText('seed');
  expect(lab.records().map(({ phase }) => phase)).not.toContain('seal');
  await page.getByLabel('The saved seed').setInputFiles(seed);
  await see(page.getByText('The log is being sealed')).toBeVisible();
  await button(page, 'Archive the log…').click();
  await press(button(page, 'Archive now'));
  await see(page.getByText('The old log, which is intact')).toBeVisible();
  await see(page.getByText('Not sealed', { exact: true })).toBeVisible();
  const [first] = lab.records();
  expect(first).toMatchObject({ seq: 1, event: 'log_archived', approver: 'Ada via browser' });
  const namingAda = { code: 0, stdout: expect.stringContaining('operator Ada') };
  expect(await lab.cli('audit', 'verify', '--log', first.detail, '--seed', seed)).toMatchObject(namingAda);
  expect(await lab.cli('audit', 'verify')).toMatchObject(namingAda);
});

test('the console announces a second break, and links each to its row, even one whose hashes hold', async () => {
  const lab = gated();
  const [page, client, operator] = [await openConsole(lab), await lab.client(), await lab.operator()];
  await operator.send('addOperator', ADA);
  for (const n of [1, 2]) await Promise.all([client.call('s__pay', { n }), operator.approveNext()]);
  const details = page.getByLabel('Details', { exact: true });
  await page.locator('.rows tbody tr').filter({ hasText: 'n: 2' }).click();
  await see(details).toContainText(/Ada via terminal, signed.*Completed/s);

  // The last approval gets another's signature, and the chain is recomputed.
  const records = lab.records();
  const [one, two] = records.filter(({ phase }) => phase === 'approval');
  const forged = lab.write('forged.jsonl', '');
  rechain(forged, records.with(two.seq - 1, { ...two, signature: one.signature }));
  const edit = async (from) => {
    const lines = linesIn(from);
    writeFileSync(lab.paths.log, lines.with(0, lines[0].replace('host_started', 'host_stopped')).join('\n'), {
      flag: 'r+',
    });
    await button(page, 'Verify').click();
  };
  await edit(lab.paths.log);
  await see(page.locator('.banners')).toContainText('broken at record 1:');
  await edit(forged);
  await see(page.locator('.banners')).toContainText(`also broken at record ${two.seq}`);
  for (const [seq, fault] of [
    [1, 'does not match its hash'],
    [two.seq, 'does not hold'],
  ]) {
    await button(page, 'Log…').click();
    await button(page, `Record ${seq}`).click();
    await see(details).toContainText(fault);
    await see(page.locator('.rows [aria-selected=true]')).toContainText('Broken');
  }
  const [download] = await Promise.all([page.waitForEvent('download'), button(page, 'Save incident').click()]);
  expect(readFileSync(await download.path(), 'utf8')).toMatch(/Do not rely.*Broken at record 1:.*Broken at record/s);
});

test('verify checks signatures across an archive, and lists each break', async () => {
  const lab = gated();
  const [client, operator] = [await lab.client(), await lab.operator()];
  await operator.send('addOperator', ADA);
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
    expect((await lab.cli('audit', 'export', '--format', 'csv', '--log', copy)).stdout).toMatch(problem);
  }
  writeLines(copy, lines.with(two.seq - 1, lines[two.seq - 1].replace('Ada', 'Eve')).toSpliced(1, 1));
  expect(await verify()).toMatchObject({ record: 2, breaks: [{ record: 2, found: 3 }, { record: two.seq }] });
});

test('the log is not archived in the middle of a move', async () => {
  const lab = new Lab({ ...CELL, servers: { arm: { builtin: 'arm', tools: { '*': 'allow' } } } });
  const [client, operator] = [await lab.client(), await lab.operator()];
  await client.call('arm__get_current_pose');
  await client.call('arm__move_to_joint_pose', { joints: [90, -90, 90, -90, -90, 0], speed: 0.005 });
  await expect(operator.send('archiveLog')).rejects.toThrow('The arm is moving');
});
