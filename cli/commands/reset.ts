import { asOperator, type GlobalOptions, requireTerminal, signIn } from '../operator.ts';
import { say } from '../output.ts';

export async function reset(options: GlobalOptions): Promise<void> {
  requireTerminal('A reset');
  await asOperator(options, async (operator, state) => {
    if (!state.stop) return say('The arm is not stopped.');
    await signIn(operator, state);
    await operator.send('reset', {});
    say('The stop is released. Nothing was moved.');
  });
}
