import spawn from 'cross-spawn';
import { isMessage, type Transport } from '../contract/rpc.ts';
import { streamTransport } from './stream.ts';

export interface Program {
  argv: string[];
  cwd: string;
  env: NodeJS.ProcessEnv;
}

/** Runs a stdio server. Its stderr, and whatever on its stdout is not JSON-RPC, go to `output`. */
export function processTransport(
  { argv: [program = '', ...args], cwd, env }: Program,
  output: (text: string) => void,
): Transport {
  const child = spawn(program, args, { cwd, env, detached: process.platform !== 'win32', windowsHide: true });
  const { stdin, stdout, stderr, pid } = child as typeof child & { stdin: object; stdout: object; stderr: object };
  const reap = pid ? reaperFor(pid) : () => {};
  const transport = streamTransport(stdout, stdin, (line) => output(`${line}\n`), isMessage);
  stderr.setEncoding('utf8').on('data', output);
  child.on('error', (error) => output(`Could not run ${program} in ${cwd}: ${error.message}\n`));
  child.on('exit', (code, signal) => {
    if (code !== 0) output(`${program} exited with ${signal ?? `code ${code}`}\n`);
    // A grandchild may hold the pipes open.
    setTimeout(() => stdout.destroy(), 100);
  });
  stdout.on('close', reap);
  const endInput = transport.close;
  transport.close = () => {
    endInput();
    reap();
  };
  return transport;
}

/** Waits for the end of its input, gives the group a second to leave by itself, then ends it. */
const REAPER = 'read _; sleep 1; kill -TERM -$0 && sleep 1 && kill -KILL -$0';

/** Ends a process and all that it started. On POSIX that happens even if this process is killed outright. */
function reaperFor(pid: number): () => void {
  const quiet = { detached: true, windowsHide: true };
  if (process.platform === 'win32') {
    return () => spawn('taskkill', ['/pid', `${pid}`, '/t', '/f'], { ...quiet, stdio: 'ignore' }).unref();
  }
  const reaper = spawn('/bin/sh', ['-c', REAPER, `${pid}`], { ...quiet, stdio: ['pipe', 'ignore', 'ignore'] });
  reaper.on('error', () => {}).unref();
  return () => reaper.stdin?.destroy();
}
