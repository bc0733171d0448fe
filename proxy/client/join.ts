/** Reaching a config's host from another process. The bridge loads this, so it imports almost nothing. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync } from 'node:fs';
import { connect, type Socket } from 'node:net';
import type { Readable } from 'node:stream';
import { setTimeout as delay } from 'node:timers/promises';
import { addressOf } from '../../common/listener.ts';
import { statePaths } from '../config/locate.ts';
import { shippedFile } from '../config/shipped.ts';
import type { HostFlags } from '../contract/handshake.ts';

const PATIENCE_MS = 30_000;
const RETRY_MS = 50;

/** What a headless host writes to its stdout, once. `locked` means that another is starting or leaving. */
export type StartReport = { status: 'ready' | 'locked' } | { status: 'failed'; problem: string };

export async function tryConnect(path: string): Promise<Socket | undefined> {
  const address = addressOf(path);
  if (!address) return undefined;
  const socket = connect(address);
  return once(socket, 'connect').then(
    () => socket,
    () => undefined,
  );
}

/** Connects to the config's host, and starts a headless one if none runs. */
export async function joinHost(configPath: string, role: 'agentSocket' | 'operatorSocket', flags: HostFlags = {}) {
  const paths = statePaths(configPath);
  const deadline = Date.now() + PATIENCE_MS;
  while (Date.now() < deadline) {
    const socket = await tryConnect(paths[role]);
    if (socket) return socket;
    const report = await spawnHost(configPath, flags, paths.hostOutput);
    if (report.status === 'failed') throw new Error(report.problem);
    if (report.status === 'locked') await delay(RETRY_MS);
  }
  throw new Error(`The host of ${configPath} holds its lock but does not answer. See ${paths.hostOutput}.`);
}

async function spawnHost(configPath: string, flags: HostFlags, outputPath: string): Promise<StartReport> {
  const script = shippedFile('#dist/headless-host.cjs');
  const output = openSync(outputPath, 'a', 0o600);
  const child = spawn(process.execPath, [script, configPath, JSON.stringify(flags)], {
    detached: true,
    windowsHide: true,
    stdio: ['ignore', 'pipe', output],
  });
  closeSync(output);
  child.unref();
  const stdout = child.stdout as Readable;
  const report = await Promise.race([once(stdout, 'data'), once(stdout, 'end')]);
  stdout.destroy();
  return report.length
    ? JSON.parse(report[0])
    : { status: 'failed', problem: `The host crashed at start. See ${outputPath}.` };
}
