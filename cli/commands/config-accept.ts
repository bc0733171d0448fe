import { createPatch } from 'diff';
import { asOperator, confirm, type GlobalOptions, requireTerminal, signIn } from '../operator.ts';
import { say } from '../output.ts';

export async function acceptConfig(options: GlobalOptions): Promise<void> {
  requireTerminal('Accepting a config');
  await asOperator(options, async (operator, state) => {
    const { path, edit } = state.config;
    if (!edit) return say(`${path} is in force as it stands.`);
    if (edit.problem) throw new Error(edit.problem);
    if (edit.path) say(`The config is now ${edit.path}, and its relative paths start from there.`);
    say(createPatch(path, edit.before, edit.after, undefined, undefined, { stripTrailingCr: true }));
    if (!(await confirm('Put this in force?'))) return;
    await signIn(operator, state);
    await operator.send('acceptConfig', { digest: edit.digest });
    say('Accepted.');
  });
}
