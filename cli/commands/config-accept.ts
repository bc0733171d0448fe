import { createPatch } from 'diff';
import type { ConsoleState } from '../../proxy/contract/operator.ts';
import { asOperator, confirm, type GlobalOptions, requireTerminal, signIn } from '../operator.ts';
import { say } from '../output.ts';

const sayPatch = (path: string, before: string, after: string) =>
  say(createPatch(path, before, after, undefined, undefined, { stripTrailingCr: true }));

export async function acceptConfig(options: GlobalOptions): Promise<void> {
  requireTerminal('Accepting a config');
  await asOperator(options, async (operator, state) => {
    const { path, edit } = (await operator.send('reviewConfig', {})) as ConsoleState['config'];
    if (!edit) return say(`${path} is in force as it stands.`);
    if (edit.problem) throw new Error(edit.problem);
    if (edit.path) say(`The config is now ${edit.path}, and its relative paths start from there.`);
    if (edit.changesText) sayPatch(path, edit.before, edit.after);
    for (const { path, change, before = '', after } of edit.files)
      if (after === undefined) say(`${path}: ${change}`);
      else sayPatch(path, before, after);
    if (!(await confirm('Put this in force?'))) return;
    await signIn(operator, state);
    await operator.send('acceptConfig', { digest: edit.digest });
    say('Accepted.');
  });
}
