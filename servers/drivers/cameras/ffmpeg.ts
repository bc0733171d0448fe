/** Runs ffmpeg so that it cannot outlive this thread, and says what its failures mean. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Socket } from 'node:net';
import { text } from 'node:stream/consumers';
import { childEnvironment } from '../../../common/environment.ts';
import { CellError } from '../../contract/refusal.ts';

const NOT_INSTALLED = 127;
const QUESTION_MS = 8000;

/**
 * An ffmpeg that waits on a frozen camera never notices that its reader has gone, and would hold the device for ever.
 * So this stands between. The system closes its stdin when the thread or the process ends, however that happens.
 */
const KEEPER = `
const child = require('node:child_process').spawn('ffmpeg', process.argv.slice(1), { stdio: ['ignore', 1, 2], windowsHide: true });
const end = () => child.kill('SIGKILL');
child.on('error', () => process.exit(${NOT_INSTALLED})).on('exit', (code) => process.exit(code ?? 1));
process.stdin.on('close', end).on('error', end).resume();
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, end);
`;

/** It does not keep this process alive. `ended` gives the exit code, once the device is free and all is read. */
export function startFfmpeg(args: string[]) {
  // Windows would otherwise look for ffmpeg in the current folder first.
  const env = childEnvironment(process.env, { ELECTRON_RUN_AS_NODE: '1', NoDefaultCurrentDirectoryInExePath: '1' });
  const keeper = spawn(process.execPath, ['-e', KEEPER, '--', '-hide_banner', ...args], { env, windowsHide: true });
  const { stdin, stdout, stderr } = keeper;
  for (const handle of [keeper, stdin, stdout, stderr]) (handle as Socket).unref();
  const ended = once(keeper, 'close').then(
    ([code]) => code as number | null,
    () => null,
  );
  return { stdout, stderr, ended, end: (): void => void stdin.destroy() };
}

/** All that ffmpeg prints. Its exit code says little: a listing ends as a failure. */
export async function askFfmpeg(args: string[]): Promise<string> {
  const { stdout, stderr, ended, end } = startFfmpeg(args);
  const timer = setTimeout(end, QUESTION_MS);
  const [out, log, code] = await Promise.all([text(stdout), text(stderr), ended]).finally(() => clearTimeout(timer));
  if (code !== NOT_INSTALLED) return out + log;
  throw new CellError(
    'USB cameras need ffmpeg, which is not on the PATH. Install it (`apt install ffmpeg`, `brew install ffmpeg` or `winget install ffmpeg`), and start Interlock again.',
  );
}

const PRIVACY = "Allow it under Camera in the system's privacy settings";

const MEANINGS: [RegExp, string][] = [
  [
    /resource busy|already in use|Could not run (graph|filter)/i,
    'Another program is using it. Close that program, or the other Interlock.',
  ],
  [
    /Permission denied|not permitted|not authorized|Cannot use |Unable to BindToObject/i,
    `Interlock may not open it. ${PRIVACY}, or on Linux add this user to the group video.`,
  ],
  [/No space left on device/i, 'Its USB bus is full. Give it a smaller size, or a port on another bus.'],
  [
    /not supported by the device|Could not set video options/i,
    'It does not offer this size and fps. Give others, or leave them out.',
  ],
  [
    /Not a video capture device|Inappropriate ioctl/i,
    'That device gives no video. `interlock cameras` lists those that do.',
  ],
  [
    /not on whitelist|Invalid data found/i,
    'ffmpeg cannot read it. A video must be an MP4, MOV, MKV, WebM or AVI file.',
  ],
  [/No such device|Could not find video device/i, 'It has been unplugged. Plug it in again.'],
];

export const FROZEN = 'It has frozen. Unplug it, and plug it in again.';
export const SILENT = `It opens, and sends nothing. ${PRIVACY}, or unplug it and plug it in again.`;

/** Why an ffmpeg that printed `log` has ended, and what to do. */
export function meaningOf(log: string): string {
  const known = MEANINGS.find(([sign]) => sign.test(log))?.[1];
  const last = log.trim().split('\n').at(-1)?.trim().slice(0, 200);
  return known ?? `ffmpeg has ended${last ? ` (${last})` : ''}. See whether the camera is plugged in.`;
}
