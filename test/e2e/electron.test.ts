import { execFile } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { _electron } from '@playwright/test';
import { expect, test } from 'vitest';
import { fileInBundle, isConsoleUrl } from '../../electron/hardening.ts';
import { Hosting } from '../../electron/hosting.ts';
import { OperatorClient } from '../../proxy/contract/operator-client.ts';
import { cellSettings } from '../../servers/contract/settings/cell.ts';
import { button, openTab, see } from '../support/console.ts';
import { CELL, Lab } from '../support/lab.ts';

const installed = 'node_modules/electron/path.txt';
const executablePath =
  process.env.ELECTRON_BINARY ??
  (existsSync(installed) && resolve('node_modules/electron/dist', readFileSync(installed, 'utf8')));
const hasDisplay = process.platform !== 'linux' || process.env.DISPLAY;

test('the app joins a running host, and approves, replays and exports a move', async ({ skip }) => {
  skip(!executablePath || !hasDisplay, 'there is no Electron (set ELECTRON_BINARY) or no display');
  const lab = new Lab(CELL);
  const client = await lab.client();
  const args = [
    '--no-sandbox',
    '--ignore-gpu-blocklist',
    '--use-angle=swiftshader',
    resolve('dist/electron-main.cjs'),
    '--config',
    lab.config,
  ];
  const app = await _electron.launch({ executablePath, args, env: lab.env });
  lab.cleanups.push(() => process.kill(-app.process().pid, 'SIGKILL'));
  const page = await app.firstWindow();
  await see(page.getByText('Connected', { exact: true })).toBeVisible();
  await see(page.locator('canvas').first()).toBeVisible();
  expect(await page.evaluate(() => [typeof require, typeof process, window.open('about:blank')])).toEqual([
    'undefined',
    'undefined',
    null,
  ]);

  await client.call('arm__get_current_pose');
  const move = client.call('arm__move_to_joint_pose', { joints: [20, -90, 90, -90, -90, 0] });
  await button(page, 'Approve').click();
  await move;
  await expect
    .poll(async () => (await client.call('arm__get_current_pose')).structuredContent.joints[0])
    .toBeCloseTo(20, 1);
  expect(lab.records().find(({ phase }) => phase === 'approval').approver).toMatch(/via desktop$/);

  await (await openTab(page, 'Audit'))
    .getByRole('row')
    .filter({ hasText: /test client.*move_to_joint_pose/ })
    .click();
  await see(page.getByRole('region', { name: 'Replay' })).toContainText(/Succeeded.*Off its path/);
  const exported = join(lab.dir, 'export.csv');
  // In place of the system's Save dialog.
  await app.evaluate((_electron, path) => {
    const { session } = process.mainModule.require('electron');
    session.defaultSession.once('will-download', (_event, item) => item.setSavePath(path));
  }, exported);
  await button(page, 'Export CSV').click();
  await expect
    .poll(() => existsSync(exported) && readFileSync(exported, 'utf8'))
    .toMatch(/test client.*move_to_joint_pose/);

  // A request brings back a window that was closed.
  const isVisible = (close = false) =>
    app.evaluate((_electron, close) => {
      const [window] = process.mainModule.require('electron').BrowserWindow.getAllWindows();
      if (close) window.close();
      return window.isVisible();
    }, close);
  expect(await isVisible(true)).toBe(false);
  const asking = client.call('arm__set_speed_mode', { mode: 'high' });
  await expect.poll(() => isVisible()).toBe(true);
  await button(page, 'Deny').click();
  await asking;

  // With a client connected, closing the window leaves the app running, and its Stop working.
  const destroyed = await app.evaluate(() => {
    const { BrowserWindow, Menu } = process.mainModule.require('electron');
    BrowserWindow.getAllWindows()[0].close();
    Menu.getApplicationMenu().items[0].submenu.items[0].click();
    return BrowserWindow.getAllWindows().map((window) => window.isDestroyed());
  });
  expect(destroyed).toEqual([false]);
  await expect.poll(() => lab.records().find(({ event }) => event === 'stop')?.approver).toMatch(/via menu$/);
  expect(
    await app.evaluate(() =>
      process.mainModule.require('electron').globalShortcut.isRegistered('CommandOrControl+Alt+.'),
    ),
  ).toBe(true);
});

test("the cell takes a frame in Electron's own process, with no native image code", async ({ skip }) => {
  skip(!executablePath || !hasDisplay, 'there is no Electron (set ELECTRON_BINARY) or no display');
  const { dir, env, paths } = new Lab();
  const options = { settings: cellSettings.parse({}), configDir: dir, stateDir: dir, stopSocket: paths.stopSocket };
  const { stdout, stderr } = await promisify(execFile)(
    executablePath,
    ['--no-sandbox', resolve('test/fixtures/electron-camera.cjs')],
    { env: { ...env, CELL_OPTIONS: JSON.stringify(options) }, timeout: 60_000, killSignal: 'SIGKILL' },
  );
  expect(JSON.parse(/^RESULT (.*)/m.exec(stdout)?.[1] ?? '{}'), stderr).toMatchObject({
    frame: { result: { structuredContent: { width: 640, height: 480 } } },
    view: { result: { content: [{ type: 'text' }, { type: 'image', mimeType: 'image/jpeg' }] } },
    native: null,
  });
  expect(stderr).not.toMatch(/GLib.*CRITICAL/);
});

test("an entry that the app writes for a client runs the app's executable as Node", async () => {
  const lab = new Lab(CELL);
  const hosting = new Hosting(lab.config);
  lab.cleanups.push(() => hosting.close());
  const window = new OperatorClient(await hosting.operatorTransport());
  expect(JSON.stringify(await window.send('listClients', {}))).toContain('ELECTRON_RUN_AS_NODE');
});

test('the custom scheme serves the bundle and nothing else', () => {
  const bundle = resolve('/app/console');
  expect(fileInBundle(bundle, 'interlock://console/assets/a.js')).toBe(resolve(bundle, 'assets/a.js'));
  // `URL` leaves an encoded slash alone, so these reach the guard with their `..` still in them.
  for (const path of ['..%2fsecret', 'assets%2F..%2F..%2Fsecret', '..%2fconsole-beside/a.js', '%2e%2e%2fsecret'])
    expect(fileInBundle(bundle, `interlock://console/${path}`), path).toBeUndefined();
  expect(fileInBundle(bundle, 'interlock://console/a%20b%.js')).toBe(resolve(bundle, 'a b%.js'));
  expect(fileInBundle(bundle, 'interlock://elsewhere/index.html')).toBeUndefined();
  expect(['other://console/', 'https://console/', 'nonsense'].filter(isConsoleUrl)).toEqual([]);
});

test("the app's hosting serves clients itself when no host runs, and lets them go when it quits", async () => {
  const lab = new Lab(CELL);
  const hosting = new Hosting(lab.config);
  lab.cleanups.push(() => hosting.close());
  await hosting.watch();
  const window = new OperatorClient(await hosting.operatorTransport());
  await window.join({ deciding: true, channel: 'desktop' });
  const client = await lab.client();
  await client.call('arm__get_current_pose');
  const move = client.call('arm__move_to_joint_pose', { joints: [20, -90, 90, -90, -90, 0], speed: 0.01 });
  await expect.poll(() => hosting.state.approvals).toHaveLength(1);
  await window.send('approve', hosting.state.approvals[0]);
  await move;

  await hosting.close();
  await expect.poll(async () => (await client.call('arm__get_current_pose')).structuredContent?.stopped).toBe(true);
  expect(lab.records().filter(({ event }) => event === 'host_started')).toHaveLength(2);
});
