import { readFileSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { factsOf } from '../../proxy/contract/row-facts.ts';
import { openSqlite } from '../../proxy/store/sqlite.ts';
import { LogBrowser } from '../../proxy/timeline/browser.ts';
import { linesIn, rechain, recordsIn, writeCalls, writeLines } from '../proxy/audit-kit.ts';
import { accessible, button, openConsole, press, see } from '../support/console.ts';
import { CELL, Lab, toolNamed } from '../support/lab.ts';

const turn = (degrees, speed = 0.25) => ({ joints: [degrees, -90, 90, -90, -90, 0], speed });
const SLOW = turn(80, 0.005);

async function askToMove(client, move, options?) {
  await client.call('arm__get_current_pose');
  return client.call('arm__move_to_joint_pose', move, options);
}

/** The lines of a CSV, as objects. Its texts hold no line breaks. */
function csvRows(text) {
  const cellsOf = (line) =>
    [...`${line},`.matchAll(/("(?:[^"]|"")*"|[^,]*),/g)].map(([, cell]) =>
      cell.replace(/^"|"$/g, '').replaceAll('""', '"'),
    );
  const [names, ...lines] = text.replace('\ufeff', '').trimEnd().split('\r\n').map(cellsOf);
  return lines.map((cells) => Object.fromEntries(names.map((name, at) => [name, cells[at]])));
}

async function saved(page, name) {
  const [download] = await Promise.all([page.waitForEvent('download'), button(page, name).click()]);
  return readFileSync(await download.path(), 'utf8');
}

test('each call ends as it really did, alike in the filters, the search, the CSV and the command line', async () => {
  const lab = new Lab({ ...CELL, approval: { timeout: 2 } });
  const client = await lab.client();
  await askToMove(client, turn(1));
  let operator = await lab.operator();
  const approved = async (move) => {
    const asked = askToMove(client, move);
    await operator.approveNext();
    await asked;
  };
  const refusedBy = async (cause, options?) => {
    const asked = askToMove(client, turn(2), options).catch(() => {});
    await cause(await operator.nextCard());
    await asked;
    await expect.poll(() => operator.state.approvals).toEqual([]);
  };
  const logged = (name) => expect.poll(() => lab.records().some(({ event }) => event === name)).toBe(true);
  await approved(turn(5));
  await logged('motion_succeeded');
  await refusedBy(({ id }) => operator.send('deny', { id, reason: 'My hand. Call me.' }));
  await refusedBy(() => {});
  const leaving = new AbortController();
  await refusedBy(() => leaving.abort(), { signal: leaving.signal });
  await refusedBy(() => lab.stop());
  await operator.send('reset');
  await approved(SLOW);
  await lab.stop();
  await logged('motion_stopped');
  await expect.poll(() => operator.send('reset').then(() => operator.telemetry.moving, String)).toBe(false);
  await approved(SLOW);
  // The index has the move as open when the host dies.
  expect(factsOf((await operator.send('timeline', { view: 'gated' })).rows[0]).outcome).toBe('started');
  await lab.endHost('SIGKILL');
  await expect.poll(async () => (await client.call('arm__get_current_pose')).isError).toBeUndefined();
  operator = await lab.operator();

  const exported = async (filter) => {
    const { header, text } = await operator.send('exportRows', { ...filter, format: 'csv' });
    return header + text;
  };
  const csv = await exported({ view: 'gated' });
  const moves = csvRows(csv);
  expect(moves.map(({ decision, outcome, reason }) => [decision, outcome, reason])).toEqual([
    ['no_operator', 'refused', 'This call needs approval and no operator is connected.'],
    ['approved', 'succeeded', ''],
    ['denied', 'refused', 'My hand. Call me.'],
    ['expired', 'refused', expect.stringMatching(/^No operator answered[^.]*\.$/)],
    ['caller_left', 'cancelled', 'The caller left before an operator answered.'],
    ['voided', 'refused', 'The arm was stopped, so this move is void.'],
    ['approved', 'stopped', 'Stopped (the test).'],
    ['approved', 'cut_short', 'The host went away before it recorded how this ended.'],
  ]);
  expect((await lab.cli('audit', 'export', '--view', 'gated', '--format', 'csv')).stdout).toBe(csv);
  const found = async (filter) =>
    csvRows(await exported({ tool: 'move_to_joint_pose', ...filter })).map(({ seq }) =>
      moves.findIndex((move) => move.seq === seq),
    );
  expect(await found({ view: 'problems' })).toEqual([0, 2, 3, 4, 5, 6, 7]);
  expect(await found({ decision: 'denied' })).toEqual([2]);
  expect(await found({ decision: 'approved', outcome: 'stopped' })).toEqual([6]);
  expect(await found({ text: 'Cut short' })).toEqual([7]);
  expect(await found({ text: 'Voided' })).toEqual([5]);
  const { stdout } = await lab.cli('audit', 'show', '--outcome', 'cut_short');
  expect(stdout).toMatch(/^ +\d+ .*arm__move_to_joint_pose {2}approved .* cut_short [^\n]*\n$/);
});

test('an index of release 0.2 is rebuilt; a clock set back hides no row; a tampered row is found and marked', async () => {
  const lab = new Lab();
  const paths = { log: `${lab.dir}/log`, index: `${lab.dir}/index` };
  await writeCalls(paths.log, 20);
  const at = (minute) => Date.UTC(2027, 0, 1, 0, minute);
  // Call n is at minute n, but call 5 is a year ahead.
  const minuteOf = (seq) => (Math.ceil(seq / 2) === 5 ? 525_600 : Math.ceil(seq / 2));
  rechain(paths.log, recordsIn(paths.log), (record) => ({
    ...record,
    ts: new Date(at(minuteOf(record.seq))).toISOString(),
  }));
  const lines = linesIn(paths.log).map((line) => line.replace('part-12', 'part-xx'));
  writeLines(paths.log, lines.toSpliced(30, 2));
  openSqlite(paths.index)
    .exec(`CREATE TABLE rows (n INTEGER PRIMARY KEY, id, time, places, views, problem, open_call);
      CREATE TABLE progress (only INTEGER PRIMARY KEY, segment, offset, hash); PRAGMA user_version = 2`)
    .close();
  const browser = new LogBrowser(paths);
  lab.cleanups.push(() => browser.close());
  const query = { view: 'all', text: '', limit: 3 };
  const seqsOf = (filter) => browser.page({ ...query, ...filter }).rows.map(({ records }) => records[0].seq);
  expect(seqsOf({ since: at(4), until: at(7) })).toEqual([13, 11, 7]);
  expect(seqsOf({ since: at(4), until: at(9), client: 'agent 1' })).toEqual([13, 7]);
  expect(seqsOf({ view: 'problems' })).toEqual([33, 23]);
  expect([24, 32].map((seq) => browser.locate(seq).row.records[0].seq)).toEqual([23, 33]);

  const marks = ['Record 23 does not match its hash.', 'Record 33 does not follow the line before it.'];
  const { header, text } = browser.export({ ...query, limit: 100, format: 'csv' });
  expect(csvRows(header + text).flatMap(({ tampered }) => tampered || [])).toEqual(marks);
  const { code, stdout } = await lab.cli('audit', 'export', '--log', 'log', '--search', 'part-xx');
  expect([code, stdout]).toEqual([2, `${JSON.stringify({ tampered: marks[0] })}\n${lines[22]}\n${lines[23]}\n`]);
});

test('a supervisor narrows 4,000 records to one client’s refusals in a period, and saves an incident', async () => {
  const lab = new Lab();
  const gated = { ...lab.scripted('lab', [toolNamed('write')]), tools: { write: 'gate' } };
  lab.configure({ ...CELL, servers: { ...CELL.servers, lab: gated } });
  await lab.cli('audit', 'setup-keys', '--out', 'seed');
  await writeCalls(lab.paths.log, 2000);
  // A call every 10 s, from 08:00 on.
  const timeOf = ({ seq }) => new Date(Date.UTC(2026, 11, 1, 8) + seq * 5000).toISOString();
  rechain(lab.paths.log, recordsIn(lab.paths.log), (record) => ({ ...record, ts: timeOf(record) }));
  const page = await openConsole(lab, { timezoneId: 'UTC' });
  const rows = page.locator('.rows tbody tr');
  const field = (name) => page.getByLabel(name, { exact: true });

  await button(page, 'Filters').click();
  await see(rows.nth(15)).toBeInViewport({ ratio: 1 });
  await see(field('Arm state')).toBeInViewport();
  await field('Client').selectOption('agent 1');
  await field('Outcome').selectOption('Refused');
  await see(rows).toHaveCount(7);
  await field('From').fill('2026-12-01 09:00');
  await field('To').fill('2026-12-01 12:00');
  await field('To').press('Enter');
  const parts = [388, 679, 970, 1261].map((n) => `part-${n}`);
  await see(rows).toContainText(parts.toReversed());
  await see(rows).toHaveCount(4);
  const csv = csvRows(await saved(page, 'Export CSV'));
  expect(csv.map((row) => /part-\d+/.exec(row.arguments)[0])).toEqual(parts);
  await button(page, 'Clear').click();
  const strip = await page.getByRole('slider', { name: 'Jump through time' }).boundingBox();
  await page.mouse.move(strip.x + strip.width * 0.3, strip.y + 10);
  await page.mouse.down();
  await page.mouse.move(strip.x + strip.width * 0.6, strip.y + 10);
  await page.mouse.up();
  for (const end of ['From', 'To']) await see(field(end)).toHaveValue(/^\d{4}-/);
  await button(page, 'Clear').click();

  const name = '<img src=x onerror=alert(1)>';
  const client = await lab.client({ name });
  const content = `${'word '.repeat(20_000)}the tail`;
  const [writing, operator] = [client.call('lab__write', { content }), await lab.operator()];
  await rows.filter({ hasText: /write.*Waiting/ }).click();
  await page.locator('.rows').evaluate((list) => list.scrollTo(0, 600));
  await see(button(page, 'Latest')).toBeVisible();
  await operator.approveNext();
  await writing;
  await see(field('Details')).toContainText(/Approved.*Completed/s);
  expect((await saved(page, 'Save whole arguments')) === JSON.stringify({ content })).toBe(true);
  await button(page, 'Latest').click();

  await client.call('camera__capture_frame_ref');
  const moving = askToMove(client, turn(40));
  await press(button(page, 'Approve'));
  await moving;
  await rows.filter({ hasText: /move_to_joint_pose.*Succeeded/ }).click();
  await see(page.getByText('Off its target')).toBeInViewport();
  await see(page.getByAltText('Camera frame')).toBeInViewport({ ratio: 1 });
  await accessible(page);
  writeFileSync(`${lab.dir}/incident.html`, await saved(page, 'Save incident'));
  await page.goto(`file://${lab.dir}/incident.html`);
  await see(page.getByRole('main')).toContainText(name);
  await see(page.getByRole('main')).toContainText(/Approved.*via browser.*Peak speed\d+ mm\/s.*J1.*40\.0°40\.0°/s);
  const drawn = (images) => images.map(({ naturalWidth }) => naturalWidth > 0);
  expect(await page.locator('img').evaluateAll(drawn)).toEqual([true, true, true]);
});
