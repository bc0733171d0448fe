/** The detached host that `interlock run` and the other commands start when none is running. */

import type { StartReport } from '../proxy/client/join.ts';
import { messageOf } from '../proxy/contract/rpc.ts';
import { startHost } from '../proxy/start.ts';
import { Locked } from '../proxy/store/lock.ts';
import { builtins } from './builtins.ts';

const LINGER_MS = 3000;

const [configPath = '', flags = '{}'] = process.argv.slice(2);
const report = (outcome: StartReport) => process.stdout.on('error', () => {}).write(JSON.stringify(outcome));

let linger: NodeJS.Timeout | undefined;
let leaving = false;

function onconnections(count: number): void {
  clearTimeout(linger);
  if (count === 0) linger = setTimeout(leave, LINGER_MS);
}

async function leave(): Promise<void> {
  if (leaving) return;
  leaving = true;
  await (await started).close();
  process.exit();
}

const started = startHost({ configPath, flags: JSON.parse(flags), builtins, onconnections, onlost: leave });
started.then(
  () => {
    process.on('SIGTERM', leave).on('SIGINT', leave);
    onconnections(0);
    report({ status: 'ready' });
  },
  (error) => {
    report(error instanceof Locked ? { status: 'locked' } : { status: 'failed', problem: messageOf(error) });
    process.stdout.end(() => process.exit(1));
  },
);
