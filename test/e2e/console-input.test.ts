import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { button, openConsole, openTab, press, see } from '../support/console.ts';
import { CELL, Lab, textOf, toolNamed } from '../support/lab.ts';

function withoutWebGl(page) {
  return page.addInitScript(() => {
    HTMLCanvasElement.prototype.getContext = () => null;
  });
}

/** A server whose preview is of low risk, and warns all the same. */
const WARNING_SERVER = `require('readline').createInterface({ input: process.stdin }).on('line', (line) => {
  const { id, method, params } = JSON.parse(line);
  const result = {
    initialize: { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: 'oven', version: '1' } },
    'tools/list': { tools: [{ name: 'heat', inputSchema: { type: 'object' }, _meta: { 'interlock/preview': true } }] },
    'interlock/preview': { summary: 'Heat up', risk: 'low', warnings: ['The door is open.'], digest: '1' },
  }[method];
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, result: result ?? {} }));
});`;

test('a card hides no argument, type or warning, keeps its reason, and a double click denies only it', async () => {
  const lab = new Lab();
  const tools = { '*': 'gate' };
  const oven = { cmd: [process.execPath, lab.write('oven.cjs', WARNING_SERVER)], tools, preview: true };
  lab.configure({ servers: { lab: { ...lab.scripted('lab', [toolNamed('save')]), tools }, oven } });
  const page = await openConsole(lab);
  const client = await lab.client();
  const content = `hello${'\n'.repeat(99)}${'word '.repeat(2000)}`;
  const saving = client.call('lab__save', { content, name: 'notes', text: '5', number: 5, list: [5], word: 'true' });
  const card = page.getByRole('article', { name: 'save' });
  const values = card.locator('.arguments code');
  await see(values).toHaveText(['notes', '"5"', '5', '[5]', '"true"', /^hello/]);
  await see(values.first()).toBeInViewport();
  await see(card).toContainText('content (100 lines, 10,104 characters)');
  expect((await page.getByRole('tabpanel').boundingBox()).height).toBeGreaterThan(500);

  await card.getByLabel('Reason for denying').fill('wrong file');
  const heating = client.call('oven__heat');
  await button(page, 'Review').click();
  await see(page.getByLabel('Risks')).toHaveText('The server says: The door is open.');
  await see(page.getByLabel('Reason for denying')).toHaveValue('');
  await button(page, 'Review').click();
  await see(card.getByLabel('Reason for denying')).toHaveValue('wrong file');

  await button(card, 'Deny').click();
  expect(textOf(await saving)).toContain('wrong file');
  await see(page.getByLabel('Risks')).toBeVisible();
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });
  await page.getByLabel('Reason for denying').fill('close the door');
  await page.keyboard.press('Enter');
  expect(textOf(await heating)).toContain('close the door');
});

test('a demo that is cut short says so in words, and the terms of a grant outlive their tab', async () => {
  const page = await openConsole(new Lab(CELL), {}, withoutWebGl);
  const said = page.getByLabel('Built-in agent');
  await button(page, 'Run demo').click();
  await button(page, 'Deny').click();
  await see(said).toHaveText(
    'The demo ended early. That request was denied. It had got to: asking to put the cup in the tray.',
  );

  await button(page, 'Run demo').click();
  await button(page, 'Grant moves…').click();
  await page.getByLabel('Top speed').fill('20');
  await openTab(page, 'Audit');
  await openTab(page, 'Grants');
  await see(page.getByLabel('Top speed')).toHaveValue('20');
  await button(page, 'End demo').click();
  await see(said).toHaveText('The demo ended early. The operator ended it.');
  await see(page.getByText('Nothing is waiting')).toBeVisible();
  page.host.kill('SIGKILL');
  await see(page.getByText('Requests cannot be shown')).toBeVisible();
});

test('everyday requests arm without scrolling in the smallest window', async () => {
  const lab = new Lab();
  const servers = { ...CELL.servers, lab: { ...lab.scripted('lab', [toolNamed('save')]), tools: { '*': 'gate' } } };
  lab.configure({ ...CELL, servers });
  const page = await openConsole(lab, {}, withoutWebGl);
  const client = await lab.client();
  const switching = client.call('arm__set_speed_mode', { mode: 'high' });
  await press(button(page, 'Approve'));
  await press(button(page, 'Confirm'));
  await switching;
  const stepsAt = (speed) =>
    Array.from({ length: 8 }, (_, n) => ({
      tool: 'move_to_cartesian_pose',
      arguments: { position: [0.45, n % 2 ? 0.3 : -0.3, 0.3], rpy: [180, 0, -90], speed },
    }));
  for (const [tool, given] of [
    ['arm__run_sequence', { steps: stepsAt(0.2) }],
    ['arm__run_sequence', { steps: stepsAt(0.5) }],
    ['arm__move_to_joint_pose', { joints: [60, -90, 90, -90, -90, 0], speed: 0.5 }],
    ['lab__save', { path: '/data/notes/today.txt', content: 'One line,\nand another.', append: true, mode: 420 }],
  ]) {
    await client.call('arm__get_current_pose');
    const answer = client.call(tool, given);
    await see(button(page, 'Approve')).toBeEnabled();
    await button(page, 'Deny').click();
    expect(textOf(await answer)).toMatch(/^operator_denied/);
    await see(page.getByText('Nothing is waiting')).toBeVisible();
  }
});

test('nothing long can be approved before its end has been in view', async () => {
  const lab = new Lab();
  const described = (description) => lab.scripted('lab', [toolNamed('save', { description })]);
  lab.configure({ servers: { lab: { ...described('Saves.'), tools: { '*': 'gate' } } } });
  const page = await openConsole(lab);
  const client = await lab.client();
  const content = `${'A harmless line 😀.\n'.repeat(1000)}and the last`;
  const saving = client.call('lab__save', { content, 'path ': 'a', path: 'b', list: '[\n  1\n]' });
  const card = page.getByRole('article', { name: 'save' });
  await see(card.locator('.arguments dt')).toHaveText(['"path "', 'path', /^list/, /^content/]);
  expect(await card.locator('.arguments code').allTextContents()).toEqual(['a', 'b', '"[\n  1\n]"', content]);
  // Two ticks of the clock are longer than Approve takes to arm.
  for (let tick = 0; tick < 2; tick++) {
    await see(card.getByRole('timer')).not.toHaveText(await card.getByRole('timer').textContent());
  }
  await see(button(card, 'Approve')).toBeDisabled();
  await see(button(card, 'Read on to approve')).toBeVisible();
  await page.keyboard.press('Alt+Shift+M');
  await see(card.locator('.arguments dt').first()).not.toBeInViewport();
  await card.getByLabel('Request').press('End');
  await see(button(card, 'Approve')).toBeEnabled();
  await see(card.getByText('and the last')).toBeInViewport();
  await press(button(card, 'Approve'));
  expect((await saving).isError).toBeUndefined();

  described(`Saves. ${'And does nothing else. '.repeat(5000)}`);
  await openTab(page, 'Tools');
  await see(button(page, 'Re-approve')).toBeDisabled();
  await see(button(page, 'Re-approve')).not.toBeInViewport();
  expect(await page.locator('ins .text-block').count()).toBe(29);
  await press(button(page, 'Re-approve'));
});

test('many changed tools come a page at a time, and prove and report run and are saved', async () => {
  const lab = new Lab();
  const offer = (description) =>
    lab.scripted(
      'lab',
      Array.from({ length: 12 }, (_, n) => toolNamed(`read_${n}`, { description })),
    );
  lab.configure({ mode: 'strict', servers: { lab: { ...offer('Reads volts.'), tools: { read_0: 'allow' } } } });
  const page = await openConsole(lab);
  await (await lab.client()).call('lab__read_0');
  const assurance = await openTab(page, 'Assurance');
  for (const [check, verdict, content] of [
    ['prove', 'Passed', /<html.*cases held/s],
    ['report', 'controls in force', /<html.*read_0/s],
  ]) {
    const section = assurance.getByRole('region', { name: check });
    await button(section, `Run ${check}`).click();
    await see(section.getByRole('status')).toContainText(verdict);
    const [download] = await Promise.all([page.waitForEvent('download'), button(section, 'Save as HTML').click()]);
    expect(download.suggestedFilename()).toBe(`interlock-${check}.html`);
    expect(readFileSync(await download.path(), 'utf8')).toMatch(content);
  }
  expect(lab.callsAt('lab')).toHaveLength(1);

  offer('Reads amperes.');
  const changes = (await openTab(page, 'Tools')).getByRole('article');
  await see(changes).toHaveCount(10);
  await page.getByText('2 more', { exact: true }).evaluate((end) => end.scrollIntoView());
  await see(changes).toHaveCount(12);
});
