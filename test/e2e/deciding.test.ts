import { setTimeout as delay } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { accessible, button, openConsole, openTab, press, see } from '../support/console.ts';
import { CELL, Lab, textOf, toolNamed } from '../support/lab.ts';

const REGION = { min: [0.3, -0.3, 0.1], max: [0.6, 0.3, 0.6] };

function gated(more = {}) {
  const lab = new Lab();
  const bank = { ...lab.scripted('bank', [toolNamed('pay')]), default_action: 'gate' };
  lab.configure({ ...CELL, servers: { ...CELL.servers, bank }, ...more });
  return lab;
}

async function askToMove(client, args = {}) {
  await client.call('arm__get_current_pose');
  return client.call('arm__move_to_cartesian_pose', { position: [0.45, -0.1, 0.3], ...args });
}

test('a plan that goes stale is answered at once, and leaves a line and the next card', async () => {
  const lab = gated();
  const [page, operator, client] = [await openConsole(lab), await lab.operator(), await lab.client()];
  const move = askToMove(client);
  await operator.nextCard();
  const payment = client.call('bank__pay', { amount: 5 });
  await see(button(page, 'Review')).toBeVisible();
  await operator.send('cell', { command: 'nudgeArm', joint: 0, by: 0.1 });
  expect(textOf(await move)).toMatch(/^stale_state: The arm moved\..*ask again/);
  await see(page.getByLabel('Requests that have gone')).toContainText(/Voided at .* The arm moved\./);
  await press(button(page, 'Approve'));
  expect((await payment).isError).toBeUndefined();
});

test('a repeat of an expired request takes over its card, and nothing is approved between', async () => {
  const lab = gated({ approval: { timeout: 3 } });
  const [page, operator, client] = [await openConsole(lab), await lab.operator(), await lab.client()];
  const args = { note: 'A line.\n'.repeat(300) };
  const first = client.call('bank__pay', args);
  const expired = await operator.nextCard();
  const body = page.getByLabel('Request', { exact: true });
  await body.press('End');
  const scrolled = await body.evaluate(({ scrollTop }) => scrollTop);
  expect(textOf(await first)).toMatch(/^approval_expired.*repeat the same call/);
  await see(page.getByRole('article')).toContainText('Nobody answered within 3 s.');
  await see(button(page, 'Approve')).toBeDisabled();
  await expect(operator.send('approve', expired)).rejects.toThrow('no longer waiting');

  const second = client.call('bank__pay', args);
  const resumed = await operator.nextCard();
  expect(resumed.id).toBe(expired.id);
  await expect(operator.send('approve', expired)).rejects.toThrow('not the request that was shown');
  await see(button(page, 'Deny')).toBeVisible();
  expect(await body.evaluate(({ scrollTop }) => scrollTop)).toBe(scrolled);
  await operator.send('approve', resumed);
  await second;
  expect(lab.callsAt('bank')).toHaveLength(1);
});

test('only the same call of the same client takes a card over', async () => {
  const lab = gated({ approval: { timeout: 0.3 } });
  const [operator, client, other] = [await lab.operator(), await lab.client(), await lab.client()];
  const cardsAfter = async (call) => {
    await call;
    await delay(50);
    return operator.state.ended.length;
  };
  expect(await cardsAfter(client.call('bank__pay', { amount: 5, to: 'a' }))).toBe(1);
  expect(await cardsAfter(client.call('bank__pay', { to: 'a', amount: 5 }))).toBe(1);
  expect(await cardsAfter(client.call('bank__pay', { amount: 6, to: 'a' }))).toBe(2);
  expect(await cardsAfter(other.call('bank__pay', { amount: 5, to: 'a' }))).toBe(3);
  const { seq } = (await client.call('arm__get_current_pose')).structuredContent;
  expect(await cardsAfter(askToMove(client, { state_seq: seq }))).toBe(4);
  expect(await cardsAfter(askToMove(client))).toBe(4);
  await operator.send('cell', { command: 'nudgeArm', joint: 0, by: 0.1 });
  await expect.poll(() => operator.state.ended[0].resumable).toBe(false);
});

test('identical requests are marked as twins, also once one has been approved', async () => {
  const lab = gated();
  const [operator, client] = [await lab.operator(), await lab.client()];
  for (const amount of [5, 5, 6]) client.call('bank__pay', { amount }).catch(() => {});
  const twins = () => operator.state.approvals.map(({ twin }) => twin?.split('. ')[0]);
  await expect.poll(twins).toEqual([...Array(2).fill('An identical request is waiting too'), undefined]);
  await operator.approveNext();
  expect(twins()).toEqual(['An identical request was approved while this one waited', undefined]);
});

test('a reload keeps the waiting request and the grant, and a closed page ends both', async () => {
  const lab = gated();
  const [page, client] = [await openConsole(lab), await lab.client()];
  const watcher = await lab.operator({ deciding: false });
  const scope = { speed: 0.1, region: REGION, gripper: false };
  await watcher.send('grant', { client: watcher.state.clients[0].id, minutes: 5, scope });
  const payment = client.call('bank__pay');
  await see(button(page, 'Deny')).toBeVisible();
  await page.reload();
  await see(button(page, 'Deny')).toBeVisible();
  expect(watcher.state.grants).toHaveLength(1);
  await page.close();
  expect(textOf(await payment)).toMatch(/^no_operator/);
  await expect.poll(() => watcher.state.grants).toEqual([]);
});

test('a crowded queue leaves the card its room, tells namesakes apart, and says why no grant answered', async () => {
  const lab = gated();
  const [page, operator] = [await openConsole(lab), await lab.operator()];
  const [one, two, three] = [await lab.client(), await lab.client(), await lab.client()];
  await expect.poll(() => operator.state.clients.map(({ number }) => number)).toEqual([1, 2, 3]);
  for (const { id } of operator.state.clients.slice(0, 2))
    await operator.send('grant', { client: id, minutes: 5, scope: { speed: 0.05, region: REGION, gripper: false } });
  const waiting = [
    () => askToMove(two, { speed: 0.2 }),
    () => askToMove(three, { speed: 0.04 }),
    () => askToMove(one, { position: [0.45, -0.4, 0.3], speed: 0.04 }),
    () => one.call('bank__pay'),
  ];
  const answers = [];
  for (const [index, ask] of waiting.entries()) {
    answers.push(ask().catch(() => {}));
    await expect.poll(() => operator.state.approvals).toHaveLength(index + 1);
  }
  expect(operator.state.approvals.map(({ outsideGrant }) => outsideGrant)).toEqual([
    expect.stringMatching(/^This move reaches \d+ mm\/s, and the grant allows 50\.$/),
    'It was given to test client #1, which is another client.',
    'The tool leaves its box along Y.',
    undefined,
  ]);
  expect(lab.records().filter(({ client_number }) => client_number === 2)).not.toEqual([]);
  expect((await lab.cli('audit', 'show')).stdout).toContain('test client #2');
  await see(page.locator('.card')).toContainText(/test client #2.*Outside the grant.*allows 50/);
  expect((await page.locator('.card-body').boundingBox()).height).toBeGreaterThan(200);
  await accessible(page);

  await button(page, '2 grants in force').click();
  await see(button(page, 'Revoke').first()).toBeInViewport();

  // Each second press would have met the next item.
  await button(page, 'Revoke').first().dblclick();
  await see(button(page.locator('.card'), 'Deny')).toBeEnabled();
  await page.evaluate(async () => {
    const deny = () => dispatchEvent(new KeyboardEvent('keydown', { key: 'D', altKey: true, shiftKey: true }));
    const card = document.querySelector('.card');
    const replaced = new MutationObserver(() => card.isConnected || (replaced.disconnect() ?? deny()));
    replaced.observe(document.body, { childList: true, subtree: true });
    deny();
  });
  expect(textOf(await answers[0])).toMatch(/^operator_denied/);
  await see(button(page, 'Approve')).toBeEnabled();
  expect([operator.state.grants.length, operator.state.approvals.length]).toEqual([1, 3]);
});

test('the keyboard keeps its place from Approve to Confirm, and passes to the next card', async () => {
  const lab = gated();
  const [page, client] = [await openConsole(lab), await lab.client()];
  const switching = client.call('arm__set_speed_mode', { mode: 'high' });
  await see(button(page, 'Approve')).toBeEnabled();
  client.call('bank__pay').catch(() => {});
  await see(button(page, 'Review')).toBeVisible();
  await button(page, 'Approve').press('Enter');
  await see(button(page, 'Confirm')).toBeEnabled();
  await see(button(page, 'Confirm')).toBeFocused();
  await page.keyboard.press('Enter');
  expect((await switching).isError).toBeUndefined();
  await see(page.getByRole('article', { name: 'pay' }).getByLabel('Request')).toBeFocused();
});

test('an operator ends high speed, and jogs a pressing arm free, one press at a time', async () => {
  const lab = gated();
  const [page, operator, client] = [await openConsole(lab), await lab.operator(), await lab.client()];
  const confirmed = async (call) => {
    await operator.send('approve', { ...(await operator.nextCard()), confirmed: true });
    await call;
    await expect.poll(() => operator.state.approvals).toEqual([]);
  };
  await confirmed(client.call('arm__set_speed_mode', { mode: 'high' }));
  await press(button(page, 'End high speed'));
  await confirmed(askToMove(client, { position: [0.45, 0, 0.03], rpy: [180, 0, -90] }));
  await expect.poll(() => lab.records().at(-1).event).toBe('motion_succeeded');
  await operator.send('cell', { command: 'nudgeArm', joint: 1, by: 0.09 });
  await see(page.getByLabel('Arm state')).toHaveText('Pressing');
  const recovery = await openTab(page, 'Teach');
  await button(recovery, 'Jog Z plus').evaluate((jog) => [jog.click(), jog.click()]);
  await see(recovery).toContainText('that press did nothing');
  await see(page.getByLabel('Arm state')).toHaveText('At rest');
  expect(lab.records().filter(({ event }) => event === 'recovery')).toHaveLength(1);
});

test('after a Deny the demo says where it had got to, and the fullest top bar fits', async () => {
  const lab = gated();
  const [page, operator] = [await openConsole(lab), await lab.operator()];
  const said = page.getByLabel('Built-in agent');
  await button(page, 'Run demo').click();
  await operator.send('deny', await operator.nextCard());
  await see(said).toContainText('That request was denied. It had got to: asking to put the cup in the tray.');
  await button(page, 'Operators').click();
  const fields = { Name: 'Wilhelmina Featherstonehaugh', Passphrase: 'correct horse', 'Once more': 'correct horse' };
  for (const [label, text] of Object.entries(fields)) await page.getByLabel(label, { exact: true }).fill(text);
  await button(page, 'Add operator').click();
  await button(page, 'Stop').click();
  for (const name of [fields.Name, 'Reset', 'Stop']) await see(button(page, name)).toBeInViewport({ ratio: 1 });
  expect((await said.boundingBox()).width).toBeGreaterThan(100);
});
