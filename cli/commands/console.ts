import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { dirname } from 'node:path';
import open from 'open';
import { serveConsole } from '../../proxy/client/browser-console.ts';
import { joinHost } from '../../proxy/client/join.ts';
import { locateConfig } from '../../proxy/config/locate.ts';
import { shippedFile } from '../../proxy/config/shipped.ts';
import { messageOf } from '../../proxy/contract/rpc.ts';
import { asOperator, type GlobalOptions } from '../operator.ts';
import { say, warn } from '../output.ts';

const DOWNLOAD_PATIENCE_MS = 180_000;
/** An app that fails this soon never opened its window. */
const LAUNCH_MS = 10_000;

export const hasDisplay = () =>
  process.platform !== 'linux' || Boolean(process.env.DISPLAY || process.env.WAYLAND_DISPLAY);

export async function openConsole(options: GlobalOptions & { browser?: boolean; open: boolean }): Promise<void> {
  const configPath = locateConfig(options.config);
  if (!options.browser && options.open && hasDisplay()) {
    try {
      return await runDesktopApp(configPath);
    } catch (error) {
      warn(`The desktop app cannot run here (${messageOf(error)}), so the console opens in a browser.`);
    }
  }
  // Held open, so that the host and its simulation outlast a reload of the page.
  (await joinHost(configPath, 'operatorSocket')).on('error', () => {});
  preloadSimulation(configPath);
  const address = await serveConsole(configPath);
  say(`Console: ${address}`);
  if (options.open && hasDisplay()) await open(address).catch((error) => warn(messageOf(error)));
}

/** It loads while the browser starts. The page asks again, and shows what went wrong. */
function preloadSimulation(config: string): void {
  asOperator(
    { config },
    (operator, { hasCell, hasRealArm }) => hasCell && !hasRealArm && operator.send('cell', { command: 'limits' }),
  ).catch(() => {});
}

async function runDesktopApp(configPath: string): Promise<void> {
  const main = shippedFile('#dist/electron-main.cjs');
  const { ELECTRON_RUN_AS_NODE: _leakedFromAnEditor, ...env } = process.env;
  // The installed app's launcher runs this under the app's own executable, which needs no script.
  const [executable, ...args] = process.versions.electron
    ? [process.execPath.replace(/interlock-cli\.exe$/i, 'Interlock.exe')]
    : [process.env.ELECTRON_BINARY ?? installedElectron(dirname(main)), main];
  const launchedAt = Date.now();
  const [code] = await once(spawn(executable, [...args, '--config', configPath], { env, stdio: 'inherit' }), 'exit');
  if (code !== 0 && Date.now() - launchedAt < LAUNCH_MS) throw new Error('it exited at start');
  process.exitCode = code === 0 ? 0 : 1;
}

/** Asking the package for its path downloads the binary on first use, so another process asks. */
function installedElectron(cwd: string): string {
  const asked = spawnSync(process.execPath, ['-p', 'require("electron")'], {
    cwd,
    encoding: 'utf8',
    timeout: DOWNLOAD_PATIENCE_MS,
  });
  const path = asked.stdout.trim().split('\n').at(-1);
  if (asked.status !== 0 || !path) throw new Error('Electron is not installed and could not be downloaded');
  return path;
}
