import { userInfo } from 'node:os';
import { type Resting, storedHeads, withLog } from '../../proxy/audit/owners.ts';
import { logExists, refuseFolder } from '../../proxy/audit/segments.ts';
import { Verifier } from '../../proxy/audit/verify.ts';
import { Operators } from '../../proxy/operators/operators.ts';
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
    throughHost: () =>
      Promise.reject(
        new Error(
          'A host is writing the log. Archive it in the console, under Audit, or close its clients and console first.',
        ),
      ),
    atRest: (resting) => beginAnew(log, resting),
  });
}

async function beginAnew(log: string, { owner, write }: Resting): Promise<void> {
  const { path, status, wasSealed } = await write(async (ledger) => {
    await ledger.written();
    const verification = await new Verifier(log, { witnesses: storedHeads(log) }).run();
    const operators = owner && new Operators(owner.paths, owner.state, ledger, () => {}).publicKeys;
    const by = { approver: `${userInfo().username} via terminal` };
    return ledger.archive(verification.status, () => ({ by, operators }));
  });
  say(`The old log, which is ${status}, now lies at ${path}.`);
  if (wasSealed) say('Keep its seed and anchor file with it. Run `interlock audit setup-keys` for the new log.');
}
