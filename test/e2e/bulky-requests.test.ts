import { setTimeout as delay } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { viewOf } from '../../proxy/host/waiting-view.ts';
import { button, openConsole, see } from '../support/console.ts';
import { CELL, Lab, textOf, toolNamed } from '../support/lab.ts';

function gatedLab(others = {}) {
  const lab = new Lab();
  const servers = { ...others, lab: { ...lab.scripted('lab', [toolNamed('save')]), tools: { '*': 'gate' } } };
  lab.configure({ servers });
  return lab;
}

test.each([
  ['lines', { text: 'A line.\n'.repeat(50_000), path: 'a' }],
  ['one line of paired characters', { text: `x${'😀'.repeat(100_000)}`, path: 'a' }],
  ['a list', { rows: Array.from({ length: 30_000 }, (_, n) => ({ n })), path: 'a' }],
  ['many arguments', Object.fromEntries(Array.from({ length: 20_000 }, (_, n) => [`name ${n}`, n]))],
  ['a long name', { ['n'.repeat(100_000)]: 1, path: 'a' }],
  ['two that fit only alone', { a: 'a'.repeat(31_000), b: 'b'.repeat(3000), c: 'c'.repeat(30_000) }],
])('a request with %s is sent small, and its pieces make it whole', (_, given) => {
  const { shown, pieces } = viewOf({ arguments: given });
  expect(JSON.stringify(shown).length).toBeLessThan(50_000);
  expect(pieces.flat().every((piece) => piece.isWellFormed())).toBe(true);
  const fetched = shown.bulky.map(({ name, json, ending }, place) => {
    const text = pieces[place].join('') + ending;
    const value = json ? JSON.parse(text) : text;
    return name === undefined ? value : { [name]: value };
  });
  expect(Object.assign({}, shown.arguments, ...fetched)).toEqual(given);
});

test('requests of 70 MB in all leave the console connected, and one is read to its end and approved', async () => {
  const lab = gatedLab();
  let received = 0;
  const weigh = (page) =>
    page.on('websocket', (socket) =>
      socket.on('framereceived', ({ payload }) => {
        received = Math.max(received, payload.length);
      }),
    );
  const page = await openConsole(lab, {}, weigh);
  const client = await lab.client();
  const text = `The first line.\n${'A line of a long document, with some words in it.\n'.repeat(200_000)}The last line.`;
  const calls = Array.from({ length: 7 }, () => client.call('lab__save', { text, size: 5 }).catch(() => {}));
  await see(page.getByRole('article')).toHaveCount(7);
  const card = page.locator('.card');
  await see(card.locator('.arguments dt')).toHaveText(['size', 'text (10,000,030 characters, with the middle folded)']);
  await see(card.getByText('The first line.')).toBeInViewport();
  await see(button(card, 'Read on to approve')).toBeVisible();
  await button(card, 'Show the next of 99 folded parts').click();
  await expect.poll(async () => (await card.locator('.piece').allTextContents()).join('')).toBe(text.slice(0, 200_066));
  await card.getByLabel('Request').press('End');
  await see(button(card, 'Approve')).toBeEnabled();
  await see(card.getByText('The last line.')).toBeInViewport();
  await page.keyboard.press('Alt+Shift+A');
  await Promise.race(calls);
  expect(lab.callsAt('lab').map((call) => call.arguments.text === text)).toEqual([true]);
  expect(received).toBeLessThan(1_000_000);
});

test("a terminal shows a long argument whole and a move's figures, and each answer before the next request", async () => {
  const lab = gatedLab(CELL.servers);
  const terminal = lab.terminal('approvals');
  await terminal.shows('Waiting for requests');
  const client = await lab.client();
  await client.call('arm__get_current_pose');
  const text = Array.from({ length: 10_000 }, (_, n) => `line ${n}\n`).join('');
  const saving = client.call('lab__save', { text, size: 5 });
  await terminal.shows('Expires in');
  expect(terminal.screen).toContain(`Argument "text" of the request below: ${JSON.stringify(text)}`);
  void client.call('arm__move_to_joint_pose', { joints: [20, -90, 90, -90, -90, 0] }).catch(() => {});
  await delay(600);
  terminal.type('y');
  expect(textOf(await saving)).toBe('word ');
  await terminal.shows('mm/s');
  expect(terminal.screen).toMatch(
    /Approved\..*It takes 1\.\d s, at up to 2\d\d mm\/s\. The .* within 2\d\d mm of the red cup/s,
  );

  const reset = lab.terminal('reset');
  await reset.shows('The arm is not stopped.');
});
