import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { accessible, button, consoleAddress, openConsole, openTab, press, see } from '../support/console.ts';
import { CELL, Lab, textOf, toolNamed } from '../support/lab.ts';

const MOVE = 'arm__move_to_cartesian_pose';
const events = (lab, name) => lab.records().filter(({ event }) => event === name);

async function askToMove(client, position = [0.45, -0.1, 0.3]) {
  await client.call('arm__get_current_pose');
  return client.call(MOVE, { position });
}

function countDraws() {
  window.draws = 0;
  const { clear } = WebGL2RenderingContext.prototype;
  WebGL2RenderingContext.prototype.clear = function (mask) {
    window.draws++;
    clear.call(this, mask);
  };
}

test('a sequence is scrubbed, approved from the keyboard, and replayed with its frame', async () => {
  const lab = new Lab(CELL);
  const page = await openConsole(lab, { reducedMotion: 'reduce' }, (page) => page.addInitScript(countDraws));
  const [client, other] = await Promise.all([lab.client(), lab.client({ name: 'other' })]);
  await client.call('camera__capture_frame_ref');
  await Promise.all([client, other].map((one) => one.call('arm__get_current_pose')));
  const move = { tool: 'move_to_cartesian_pose', arguments: { position: [0.45, -0.1, 0.3] } };
  const grips = [{ tool: 'grasp', arguments: { force: 30 } }, { tool: 'release' }];
  const answer = client.call('arm__run_sequence', { steps: [move, ...grips, ...grips] });
  const card = page.getByRole('article', { name: 'run_sequence' });
  await see(card.getByRole('listitem')).toHaveText([
    /straight line.*0.45, -0.1, 0.3 m/,
    /Close the gripper/,
    /Open the gripper/,
    /Close.*30 N/,
    /Open/,
  ]);
  await see(card.getByRole('row', { name: 'J1' })).toContainText(/0°-\d+°/);
  await see(page.getByText('The agent last saw this')).toBeVisible();
  await see(page).toHaveTitle('(1) Interlock');
  await see(button(card, 'More below')).toBeVisible();
  await see(button(card, 'Approve')).toBeEnabled();
  await accessible(page);

  // Telemetry keeps coming, as the clock shows, and none of it is drawn.
  const draws = () => page.evaluate(() => window.draws);
  const drawsInASecond = async () => {
    const [before, left] = [await draws(), await card.getByRole('timer').textContent()];
    await see(card.getByRole('timer')).not.toHaveText(left);
    return (await draws()) - before;
  };
  await expect.poll(drawsInASecond).toBe(0);
  const still = await draws();
  await page.getByRole('slider', { name: 'Time in the move' }).press('Home');
  await see(card.locator('[aria-current]')).toContainText('straight line');
  await expect.poll(draws).toBeGreaterThan(still);

  const place = await button(card, 'Approve').boundingBox();
  const second = askToMove(other, [0.4, 0.2, 0.3]);
  lab.configure({ ...CELL, mode: 'allow' });
  await see(button(page, 'Review')).toBeVisible();
  await see(button(page, 'Show the edit')).toBeVisible();
  expect(await button(card, 'Approve').boundingBox()).toEqual(place);
  await page.keyboard.press('Alt+Shift+N');
  await see(page.getByRole('heading', { name: /Move the tool/ })).toBeVisible();
  await see(page.getByText('The agent last saw this')).toBeHidden();
  await page.keyboard.press('Alt+Shift+D');
  expect(textOf(await second)).toMatch(/^operator_denied/);
  await see(button(card, 'Approve')).toBeEnabled();
  await page.keyboard.press('Alt+Shift+A');
  expect((await answer).isError).toBeUndefined();

  await page
    .getByRole('row')
    .filter({ hasText: /test client.*run_sequence/ })
    .click();
  await see(page.getByRole('region', { name: 'Replay' })).toContainText(/Succeeded.*Off its path\d\.\d mm/);
  await see(page.getByAltText('Camera frame')).toBeVisible();
  const switching = client.call('arm__set_speed_mode', { mode: 'high' });
  await see(page.getByRole('region', { name: 'Replay' })).toBeHidden();
  await button(page, 'Deny').click();
  await switching;
  await see(button(page, 'Back to live')).toBeVisible();
  await client.call('arm__get_current_pose');
  const homing = client.call('arm__move_to_named_pose', { name: 'home' });
  await press(button(page, 'Approve'));
  await homing;
  await see(page.getByText('Nothing is waiting')).toBeVisible();
  await see(page.getByRole('region', { name: 'Replay' })).toBeHidden();
  await page.keyboard.press('Alt+Shift+S');
  await see(page.getByLabel('Arm state')).toHaveText('Stopped');
});

const estimated = (text) => text.replaceAll('"peakSpeed":', '"estimate":true,"peakSpeed":');

/** Stands between the page and its host, to play a cell that the simulation is not. */
function tap() {
  const wire = {
    telemetry: (telemetry) => telemetry,
    estimates: false,
    async install(page) {
      await page.addInitScript(() => {
        HTMLCanvasElement.prototype.getContext = () => null;
      });
      await page.routeWebSocket(/operator/, (socket) => {
        socket.connectToServer().onMessage((text) => {
          const message = JSON.parse(text);
          if (message.method !== 'telemetry') return socket.send(wire.estimates ? estimated(text) : text);
          const params = wire.telemetry(message.params);
          if (params) socket.send(JSON.stringify({ ...message, params }));
        });
      });
    },
  };
  return wire;
}

test('without WebGL, in light: an old pose or a lost host disables Approve; grants and recovery work', async () => {
  const lab = new Lab(CELL);
  const wire = tap();
  const page = await openConsole(lab, { colorScheme: 'light' }, wire.install);
  const client = await lab.client();
  await see(page.getByText('No 3D view')).toBeVisible();
  const first = askToMove(client);
  await see(button(page, 'Approve')).toBeEnabled();
  await see(page.getByRole('article')).not.toContainText('estimate');
  wire.telemetry = () => undefined;
  await see(page.getByText(/Pose is \d+ s old/)).toBeVisible();
  await see(button(page, 'Approve')).toBeDisabled();

  wire.telemetry = (telemetry) => ({ ...telemetry, simulated: false, fault: 'The brake is on.' });
  for (const text of ['Real arm', 'This moves the real arm', 'Fault: The brake is on.'])
    await see(page.getByText(text, { exact: true })).toBeVisible();
  for (const name of ['Run demo', 'Nudge arm']) await see(button(page, name)).toBeHidden();
  await button(page, 'Grant moves…').click();
  await accessible(page);
  wire.telemetry = (telemetry) => telemetry;
  await button(page, 'Grant').click();
  await see(page.getByLabel('Active grants')).toContainText('Granted to test client');
  await button(page, 'Approve').click();
  await first;
  const moves = (count) => expect.poll(() => events(lab, 'motion_succeeded').length).toBe(count);
  await moves(1);
  expect((await askToMove(client, [0.45, 0, 0.3])).isError).toBeUndefined();
  await moves(2);

  await openTab(page, 'Teach');
  await see(page.getByLabel('Arm state')).toHaveText('At rest');
  await button(page, 'Jog Z plus').click();
  await moves(3);
  await see(page.getByText('0.310 m')).toBeVisible();
  await see(page.getByLabel('Arm state')).toHaveText('At rest');
  await button(page, 'Go home').click();
  await accessible(page);
  await press(button(page, 'Move'));
  await moves(4);
  expect(events(lab, 'recovery').map(({ detail }) => detail)).toEqual(['Jog +10 mm along Z', 'Go home']);

  await button(page, 'Revoke').click();
  await see(page.getByLabel('Active grants')).toBeHidden();
  wire.estimates = true;
  const guessed = askToMove(client);
  await see(page.getByRole('article')).toContainText('This preview is an estimate');
  await see(button(page, 'Grant moves…')).toBeHidden();
  await button(page, 'Deny').click();
  await guessed;
  await client.call('arm__get_current_pose');
  client.call('arm__set_speed_mode', { mode: 'high' }).catch(() => {});
  await button(page, 'Approve').click();
  await see(button(page, 'Confirm')).toBeEnabled();
  page.host.kill('SIGKILL');
  await see(page.getByText('Disconnected')).toBeVisible();
  await see(button(page, 'Confirm')).toBeDisabled();
  await button(page, 'Theme: system').click();
  await button(page, 'Theme: light').click();
  await see(page.locator('html')).toHaveCSS('color-scheme', 'dark');
  const before = page.url();
  await page.goto(await consoleAddress(lab));
  expect(new URL(page.url()).port).not.toBe(new URL(before).port);
  await see(button(page, 'Theme: dark')).toBeVisible();
});

test('a cell that cannot load says why, stops and resets, and is mended by an accepted edit', async () => {
  const lab = new Lab({ ...CELL, cell: { urdf: 'missing.urdf' } });
  const page = await openConsole(lab);
  await see(page.getByRole('region', { name: 'Arm' })).toContainText(/could not be loaded.*missing\.urdf/);
  await button(page, 'Stop').click();
  await see(button(page, 'Reset')).toBeVisible();
  await accessible(page);
  await button(page, 'Reset').click();
  await see(button(page, 'Reset')).toBeHidden();

  lab.configure({ ...CELL, mode: 'lenient' });
  await button(page, 'Show the edit').click();
  await see(page.getByRole('article', { name: 'Edit to the config' })).toContainText('mode: is not a known value');
  await see(button(page, 'Accept')).toBeDisabled();
  lab.configure(CELL);
  await press(button(page, 'Accept'));
  await see(page.getByLabel('Arm state')).toHaveText('At rest');
});

/** A model that calls one tool, and then gives up. */
async function scriptedModel(lab) {
  const server = createServer(async (request, response) => {
    const answered = (await json(request)).messages.some(({ role }) => role === 'tool');
    const call = { id: '1', type: 'function', function: { name: 'lab__echo', arguments: '{"note":"one\\ntwo"}' } };
    const message = answered ? { content: 'That is all.' } : { content: 'Calling echo.', tool_calls: [call] };
    response.setHeader('content-type', 'application/json');
    response.end(JSON.stringify({ choices: [{ message, finish_reason: answered ? 'stop' : 'tool_calls' }] }));
  });
  await new Promise((listening) => server.listen(0, '127.0.0.1', listening));
  lab.cleanups.push(() => void server.close());
  return `http://127.0.0.1:${server.address().port}/v1`;
}

test('an operator runs a task, inspects tools, scans, and connects a client', async () => {
  const lab = new Lab();
  lab.env = {
    PATH: process.env.PATH,
    HOME: lab.dir,
    USERPROFILE: lab.dir,
    APPDATA: lab.dir,
    INTERLOCK_HOME: lab.env.INTERLOCK_HOME,
    INTERLOCK_BASE_URL: await scriptedModel(lab),
    INTERLOCK_MODEL: 'scripted',
  };
  const servers = { lab: { ...lab.scripted('lab', [toolNamed('echo')]), tools: { echo: 'gate' } } };
  const crashing = { cmd: [process.execPath, '-e', 'console.error("no licence"); process.exit(1)'] };
  lab.configure({ servers: { ...servers, crashing } });
  const page = await openConsole(lab);
  await openTab(page, 'Agent');
  await page.getByLabel('Task', { exact: true }).fill('Say hello');
  await button(page, 'Run task').click();
  await see(page.getByRole('article')).toContainText(/Task agent.*note \(2 lines\)one\stwo/);
  await accessible(page);
  await button(page, 'Approve').click();
  await see(page.getByRole('region', { name: 'Conversation' })).toContainText('That is all.');
  expect(lab.callsAt('lab')).toHaveLength(1);
  expect(events(lab, 'task_given')).toMatchObject([{ detail: 'Say hello' }]);

  lab.scripted('lab', [toolNamed('echo', { description: 'Runs a shell\u200b command.' })]);
  await (await lab.client()).listTools();
  const tools = await openTab(page, 'Tools');
  await see(tools.getByRole('article')).toContainText(/Gains the capability EXECUTE.*⟨U\+200B⟩/);
  await see(tools.getByLabel('Health of crashing')).toContainText(/Failed.*no licence/);
  await tools.getByLabel('Server lab').getByText('echo', { exact: true }).click();
  await see(tools.getByLabel('Pin history').getByRole('listitem')).toHaveText([/Quarantined/, /Pinned/]);
  await accessible(page);

  const scan = (await openTab(page, 'Assurance')).getByLabel('Scan');
  await button(scan, 'Run scan').click();
  await see(scan).toContainText(/Failed: 1 high.*crashing/s);
  const [download] = await Promise.all([page.waitForEvent('download'), button(scan, 'Save as HTML').click()]);
  expect(readFileSync(await download.path(), 'utf8')).toMatch(/<html.*crashing/s);

  const file = join(lab.dir, '.cursor', 'mcp.json');
  mkdirSync(join(lab.dir, '.cursor'));
  writeFileSync(file, JSON.stringify({ mcpServers: { notes: { command: 'notes-server' } } }));
  const cursor = (await openTab(page, 'Connect')).getByRole('listitem', { name: 'Cursor' });
  await see(cursor).toContainText(file);
  await button(cursor, 'Connect').click();
  await see(cursor).toContainText(/Set up.*Restart Cursor/);
  await openTab(page, 'Config');
  await openTab(page, 'Connect');
  await see(cursor).toContainText(/Backup: .*\.bak/);
  await accessible(page);
  expect(Object.keys(JSON.parse(readFileSync(file, 'utf8')).mcpServers)).toEqual(['notes', 'interlock']);

  await cursor.getByRole('checkbox', { name: /behind Interlock: notes/ }).check();
  await see(cursor).toContainText(/Runs notes-server.*Every call to them will ask/);
  await accessible(page);
  await button(cursor, 'Import').click();
  await see(cursor).toContainText('Accept the edit under Config to serve notes.');
  expect(Object.keys(JSON.parse(readFileSync(file, 'utf8')).mcpServers)).toEqual(['interlock']);
  await see((await openTab(page, 'Config')).locator('.added', { hasText: 'notes-server' })).toBeVisible();
  await openTab(page, 'Connect');
  await button(cursor, 'Undo').click();
  await see(cursor).toContainText('It has notes back.');
  expect(readFileSync(file, 'utf8')).toBe('{"mcpServers":{"notes":{"command":"notes-server"}}}');
});
