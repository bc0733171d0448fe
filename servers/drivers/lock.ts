/** One Interlock to a robot on this computer, whatever the config or the user. The system frees it on a crash. */
import { hash } from 'node:crypto';
import { lookup } from 'node:dns/promises';
import { once } from 'node:events';
import { closeSync, constants, openSync } from 'node:fs';
import { createServer } from 'node:net';
import { adviceIn, causeOf } from './cause.ts';
import type { RealArm } from './controller.ts';

/** macOS takes an advisory lock as it opens a file. Node has no name for the flag. */
const O_EXLOCK = 0x20;

/** Every number that a host goes by, so that its name and its address meet the same lock. */
export async function addressesOf(host: string, rest: string | number): Promise<string[]> {
  const found = await lookup(host.replace(/^\[|\]$/g, ''), { all: true });
  return [...new Set(found.map(({ address }) => `${address} ${rest}`))];
}

async function take(address: string): Promise<() => void> {
  const name = `interlock-robot-${hash('sha256', address).slice(0, 32)}`;
  if (process.platform === 'darwin') {
    const file = openSync(`/tmp/${name}`, constants.O_CREAT | constants.O_NONBLOCK | O_EXLOCK, 0o644);
    return () => closeSync(file);
  }
  const server = createServer((socket) => socket.destroy()).unref();
  await once(server.listen(process.platform === 'win32' ? `\\\\.\\pipe\\${name}` : `\0${name}`), 'listening');
  return () => server.close();
}

export const findArm = (arm: RealArm): Promise<string[]> =>
  arm.addresses().catch((error) => {
    throw new Error(`Cannot find ${arm.name} (${causeOf(error)}). ${adviceIn(error) ?? arm.advice}`);
  });

/** Holds the arm until `signal` aborts. */
export async function lockArm(arm: RealArm, signal: AbortSignal): Promise<void> {
  for (const address of await findArm(arm)) {
    const release = await take(address).catch((error) => {
      if (error.code !== 'EADDRINUSE' && error.code !== 'EAGAIN') throw error;
      throw new Error(`Another Interlock on this computer is using ${arm.name}. End it first, or share its config.`);
    });
    signal.addEventListener('abort', release);
  }
}
