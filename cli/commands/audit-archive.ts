import { existsSync, mkdirSync, renameSync, rmSync } from 'node:fs';
import { userInfo } from 'node:os';
import { basename, join } from 'node:path';
import { breakFact, checkpointFact, KEY_FACT } from '../../proxy/audit/files.ts';
import { readKey } from '../../proxy/audit/keys.ts';
import { type Resting, storedHeads, withLog } from '../../proxy/audit/owners.ts';
import { closedSegments, logExists, refuseFolder, segmentPath } from '../../proxy/audit/segments.ts';
import { Verifier } from '../../proxy/audit/verify.ts';
import { forgetFact } from '../../proxy/store/state.ts';
import { confirm, requireTerminal } from '../operator.ts';
import { say } from '../output.ts';
import { chosenLog, type LogOptions } from './audit.ts';

export async function archive(options: LogOptions): Promise<void> {
  requireTerminal('Archiving the log');
  const log = chosenLog(options);
  refuseFolder(log);
  if (!logExists(log) && storedHeads(log).length === 0) throw new Error(`There is no log at ${log}.`);
  if (!(await confirm('Close this log for good, destroy its sealing key, and begin a new chain?'))) return;
  await withLog(log, {
    throughHost: () => Promise.reject(new Error('A host is writing the log. Close its clients and console first.')),
    atRest: (resting) => beginAnew(log, resting),
  });
}

async function beginAnew(log: string, { state, keyPath, write }: Resting): Promise<void> {
  const last = await write(async (ledger) => ledger).then(({ head }) => head);
  const { status } = await new Verifier(log, { witnesses: storedHeads(log) }).run();
  const ownKey = keyPath && existsSync(keyPath) && readKey(keyPath).log === log;
  const folder = `${log}.archive-${new Date().toISOString().replaceAll(':', '')}`;
  mkdirSync(folder, { mode: 0o700 });
  const files = [...closedSegments(log).map((segment) => segmentPath(log, segment)), log, `${log}.torn`];
  for (const file of files.filter(existsSync)) renameSync(file, join(folder, basename(file)));
  if (ownKey) rmSync(keyPath);
  if (state)
    for (const fact of [checkpointFact(log), breakFact(log), ...(ownKey ? [KEY_FACT] : [])]) forgetFact(state, fact);
  const archived = join(folder, basename(log));
  await write((ledger) =>
    ledger.attest({
      phase: 'system',
      event: 'log_archived',
      approver: `${userInfo().username} via terminal`,
      reason: `The log before this one ended at record ${last.seq} with ${last.hash}, and was ${status}.`,
      detail: archived,
    }),
  );
  say(`The old log, which is ${status}, now lies at ${archived}.`);
  if (ownKey) say('Keep its seed and anchor file with it. Run `interlock audit setup-keys` for the new log.');
}
