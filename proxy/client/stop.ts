/** The one way to ask for a stop. It needs no host: the terminal, the tray, the page and each bridge all call it. */

import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { userInfo } from 'node:os';
import { text } from 'node:stream/consumers';
import { setTimeout as delay } from 'node:timers/promises';
import { attempt, Latch } from '../../common/latch.ts';
import type { StopOutcome, StopRequest } from '../../common/stop.ts';
import { CONFIRM_MS, WATCH_MS } from '../../common/stop-control.ts';
import type { StatePaths } from '../config/locate.ts';
import { Commanded, notTold } from '../store/commanded.ts';
import { Locked, lock } from '../store/lock.ts';
import { tryConnect } from './join.ts';

const ANSWER_MS = CONFIRM_MS + 2000;
/** Time for a host whose folder was deleted to notice, and listen again. */
const RESTORING_MS = 5 * WATCH_MS;

export const userVia = (channel: string): string => `${userInfo().username} via ${channel}`;

/** Never rejects. With no host to hear it, the stop is latched for the next one, which logs it. */
export async function sendStop(paths: StatePaths, by: string, id: string = randomUUID()): Promise<StopOutcome> {
  try {
    return (await tellControl(paths, { id, by })) ?? (await latchWithoutHost(paths, { id, by }));
  } catch (error) {
    // A host that hangs is likely to be killed next, with the request unread.
    attempt(() => latchOnDisk(paths, { id, by }));
    return { halted: false, problems: [`The stop was not confirmed (${(error as Error).message}).`] };
  }
}

function latchOnDisk({ dir }: StatePaths, request: Required<StopRequest>): Latch {
  const latch = new Latch(dir);
  if (!latch.unlogged.some(({ id }) => id === request.id)) latch.set({ ...request, at: Date.now() });
  latch.passToKnownRobots();
  return latch;
}

async function tellControl({ stopSocket }: StatePaths, request: StopRequest): Promise<StopOutcome | undefined> {
  const socket = await tryConnect(stopSocket);
  if (!socket) return undefined;
  socket.setTimeout(ANSWER_MS, () => socket.destroy(new Error('the host does not answer')));
  socket.write(JSON.stringify(request));
  const [status, ...problems] = (await text(socket).catch(unlessSilent)).split('\n');
  // A host that is just leaving hangs up without a word.
  return status ? { halted: status === 'stopped', problems } : undefined;
}

function unlessSilent(error: NodeJS.ErrnoException): string {
  if (error.code) return '';
  throw error;
}

async function latchWithoutHost(paths: StatePaths, request: Required<StopRequest>): Promise<StopOutcome> {
  const latch = latchOnDisk(paths, request);
  for (let waited = 0; waited < patienceFor(paths); waited += WATCH_MS) {
    await delay(WATCH_MS);
    const outcome = await tellControl(paths, request);
    if (outcome) return outcome;
  }
  const problems = [
    isHeld(paths.lock) && 'A host is running, and does not answer.',
    latch.isMoving && 'The host ended during a move, so the arm was not seen to come to rest.',
    ...new Commanded(paths.dir).names.map(notTold),
    !latch.isStored && `The stop could not be stored in ${paths.dir}.`,
  ];
  return { halted: false, problems: problems.filter((problem) => problem !== false) };
}

/** How long to wait for a host that may be starting, or restoring its sockets. */
function patienceFor(paths: StatePaths): number {
  if (!existsSync(paths.lock)) return RESTORING_MS;
  return isHeld(paths.lock) ? CONFIRM_MS : 0;
}

function isHeld(lockPath: string): boolean {
  try {
    if (existsSync(lockPath)) lock(lockPath)();
    return false;
  } catch (error) {
    if (error instanceof Locked) return true;
    throw error;
  }
}
