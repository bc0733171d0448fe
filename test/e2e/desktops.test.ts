/** What the desktop app does on systems that these tests do not run on. */
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { addressOf, Listener } from '../../common/listener.ts';
import { APP_ID, attentionFor, isWayland, STOP_SHORTCUT, stopItem } from '../../electron/platform.ts';
import afterSign from '../../scripts/console-executable.mjs';
import { causeOf } from '../../servers/drivers/cause.ts';
import { Lab } from '../support/lab.ts';

test('the Stop shortcut is advertised only where it is known to work', () => {
  const shown = (registered, env, pressed = false) =>
    stopItem({ registered, wayland: isWayland('linux', env), pressed }).accelerator;
  const [x11, xwayland] = [{ DISPLAY: ':0' }, { DISPLAY: ':0', XDG_SESSION_TYPE: 'wayland' }];
  expect([shown(true, x11), shown(true, xwayland, true)]).toEqual([STOP_SHORTCUT, STOP_SHORTCUT]);
  expect([shown(false, x11), shown(true, xwayland), shown(true, { WAYLAND_DISPLAY: 'w' })].filter(Boolean)).toEqual([]);
});

test('a request is noticed without a notification, and the app has one identity', () => {
  expect(attentionFor({ focused: false, visible: false, minimized: false })).toMatchObject({ reveal: true });
  expect(attentionFor({ focused: false, visible: false, minimized: true })).toMatchObject({
    reveal: false,
    flash: true,
  });
  const { appId, mac } = parse(readFileSync('electron-builder.yml', 'utf8'));
  expect([appId, JSON.parse(readFileSync('package.json', 'utf8')).desktopName]).toEqual([APP_ID, `${APP_ID}.desktop`]);
  expect(mac.extendInfo).toHaveProperty('NSLocalNetworkUsageDescription');
});

test("macOS's refusal of the local network is named", () => {
  const failed = new Error('fetch failed', { cause: { message: '', code: 'EHOSTUNREACH' } });
  expect(causeOf(failed, 'darwin')).toContain('Local Network');
  expect(causeOf(failed, 'linux')).toBe('EHOSTUNREACH');
});

test("Windows' command line runs a copy of the app that is a console program", () => {
  const { dir } = new Lab();
  const app = Buffer.alloc(512);
  app.writeUInt32LE(0x80, 0x3c);
  app.write('PE\0\0', 0x80);
  app[0xdc] = 2;
  writeFileSync(join(dir, 'Interlock.exe'), app);
  afterSign({ electronPlatformName: 'win32', appOutDir: dir });
  const [, name] = /\\([\w-]+\.exe)/.exec(readFileSync('electron/launchers/interlock.cmd', 'utf8'));
  expect([...readFileSync(join(dir, name))]).toEqual([...app].with(0xdc, 3));
});

test('a pipe has a new name each time, and is not trusted once its listener has gone', async () => {
  const { dir } = new Lab();
  // Sockets in this folder stand in for the names that Windows' users share.
  const [path, pipes] = [join(dir, 'stop.sock'), `${dir}/`];
  const listener = new Listener(path, (socket) => socket.end('ours'), pipes);
  await listener.listen();
  const first = addressOf(path, pipes);
  await listener.listen();
  expect(addressOf(path, pipes)).not.toBe(first);
  expect(await text(connect(addressOf(path, pipes)))).toBe('ours');
  listener.close();
  expect([existsSync(path), addressOf(path, pipes)]).toEqual([false, undefined]);
  writeFileSync(path, JSON.stringify({ pipe: first, pid: spawnSync('true').pid }));
  expect(addressOf(path, pipes)).toBeUndefined();
});
