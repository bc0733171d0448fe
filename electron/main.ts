import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { app, dialog, protocol } from 'electron';
import { sendStop, userVia } from '../proxy/client/stop.ts';
import { locateConfig, statePaths } from '../proxy/config/locate.ts';
import { messageOf } from '../proxy/contract/rpc.ts';
import { SCHEME } from './hardening.ts';
import { Hosting } from './hosting.ts';
import { APP_ID, isWayland, WAYLAND_FEATURES } from './platform.ts';
import { Presence } from './presence.ts';
import { openWindow, serveBundle } from './window.ts';

protocol.registerSchemesAsPrivileged([{ scheme: SCHEME, privileges: { standard: true, secure: true } }]);

if (process.platform === 'win32') app.setAppUserModelId(APP_ID);
if (isWayland(process.platform, process.env)) {
  const given = app.commandLine.getSwitchValue('enable-features');
  app.commandLine.appendSwitch('enable-features', [given || [], WAYLAND_FEATURES].flat().join());
}

async function main(): Promise<void> {
  const { values } = parseArgs({ args: process.argv, options: { config: { type: 'string' } }, strict: false });
  const configPath = locateConfig(values.config as string | undefined);
  const paths = statePaths(configPath);
  // Electron keys its lock by this folder, which makes it one window a config.
  app.setPath('userData', join(paths.dir, 'desktop'));
  if (!app.requestSingleInstanceLock()) return app.exit();
  await app.whenReady();

  const hosting = new Hosting(configPath);
  // A bad config is reported before a window opens.
  await hosting.watch();
  serveBundle();
  const stop = (channel: string) => sendStop(paths, userVia(channel));
  const window = openWindow(
    () => hosting.operatorTransport(),
    () => stop('desktop'),
  );
  const presence = new Presence(stop, window);
  hosting.onstate = (state) => presence.show(state);

  let quitting = false;
  // Hidden, the console still counts as an operator, and a request brings it back.
  window.on('close', (event) => {
    if (quitting || !hosting.state?.clients.length) return;
    event.preventDefault();
    window.hide();
  });
  app.on('second-instance', () => window.show()).on('activate', () => window.show());
  app.on('window-all-closed', () => app.quit());
  app.on('before-quit', () => {
    quitting = true;
  });
  app.once('will-quit', (event) => {
    event.preventDefault();
    void hosting.close().finally(() => app.exit());
  });
}

// Electron's default is a dialog that blocks this thread, which would leave a host that answers nobody.
process.on('uncaughtException', (error) => {
  console.error(error);
  app.exit(1);
});

main().catch((error) => {
  console.error(`interlock: ${messageOf(error)}`);
  dialog.showErrorBox('Interlock cannot start', messageOf(error));
  app.exit(1);
});
