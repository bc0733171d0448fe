import { appendAnchors } from '../../proxy/audit/anchors.ts';
import { defaultKeyPath, KEY_FACT } from '../../proxy/audit/files.ts';
import { createKeys, refuseSecondKey } from '../../proxy/audit/keys.ts';
import { logOf, withLog } from '../../proxy/audit/owners.ts';
import { logExists } from '../../proxy/audit/segments.ts';
import { tryConnect } from '../../proxy/client/join.ts';
import { locateConfig, statePaths } from '../../proxy/config/locate.ts';
import { readFact, recoverState, writeFact } from '../../proxy/store/state.ts';
import type { GlobalOptions } from '../operator.ts';
import { say, sayJson, warn } from '../output.ts';
import { existingLog, type LogOptions } from './audit.ts';

const sealLog = (log: string, keyPath?: string) =>
  withLog(log, {
    keyPath,
    throughHost: (operator) => operator.send('seal', {}),
    atRest: ({ write }) => write((ledger) => ledger.seal()),
  });

export async function setupKeys(options: GlobalOptions & { out: string; state?: string }): Promise<void> {
  const paths = statePaths(locateConfig(options.config));
  const keyPath = options.state ?? defaultKeyPath(paths);
  const { state, loss } = recoverState(paths);
  if (loss) warn(loss);
  try {
    const inUse = readFact(state, KEY_FACT);
    if (inUse) refuseSecondKey(inUse);
    createKeys(options.out, keyPath);
    writeFact(state, KEY_FACT, keyPath);
  } finally {
    state.close();
  }
  say(`Wrote the seed to ${options.out}. Move it off this machine: whoever has it can forge every seal.`);
  const host = await tryConnect(paths.operatorSocket);
  host?.destroy();
  // A log with no seal at all would look stripped of them.
  if (host || logExists(logOf(paths))) await sealLog(logOf(paths));
  say(
    `The sealing key is ${keyPath}. ${host ? 'The running host seals from now on.' : 'Each host seals from now on.'}`,
  );
}

export async function seal(options: LogOptions & { state?: string; anchor?: string }): Promise<void> {
  const log = existingLog(options);
  const head = await sealLog(log, options.state);
  if (options.anchor) await appendAnchors(options.anchor, [head]);
  if (options.json) sayJson({ log, ...head });
  else say(`Sealed ${log} at record ${head.seq}: ${head.hash}`);
}
