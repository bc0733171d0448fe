import { asOperator, type GlobalOptions, requireTerminal } from '../operator.ts';
import { say } from '../output.ts';

export async function reset(options: GlobalOptions): Promise<void> {
  requireTerminal('A reset');
  await asOperator(options, async (operator, { stop }) => {
    if (!stop) return say('The arm is not stopped.');
    await operator.send('reset', {});
    say('The stop is released. Nothing was moved.');
  });
}
