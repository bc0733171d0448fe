import { ask, asOperator, type GlobalOptions, requireTerminal, signIn } from '../operator.ts';
import { say, sayJson } from '../output.ts';

export const list = (options: GlobalOptions & { json?: boolean }) =>
  asOperator(options, (_operator, { operators: { named } }) => {
    if (options.json) return sayJson(named);
    if (named.length === 0) say('There is no named operator. Add one with `interlock operators add NAME`.');
    for (const { name, fingerprint, signedIn } of named)
      say(`${fingerprint}  ${name}${signedIn ? ' (signed in)' : ''}`);
  });

export async function add(options: GlobalOptions, name: string): Promise<void> {
  requireTerminal('Adding an operator');
  await asOperator(options, async (operator, state) => {
    await signIn(operator, state);
    const passphrase = await ask(`New passphrase for ${name}: `, { secret: true });
    if (passphrase !== (await ask('Once more: ', { secret: true }))) throw new Error('The two passphrases differ.');
    await operator.send('addOperator', { name, passphrase });
    say(
      `${name} is an operator. Approving, granting, accepting and resetting now need a sign-in; Stop and Deny do not.`,
    );
  });
}

export async function remove(options: GlobalOptions, name: string): Promise<void> {
  requireTerminal('Removing an operator');
  await asOperator(options, async (operator, state) => {
    await signIn(operator, state);
    await operator.send('removeOperator', { name });
    const wasLast = state.operators.named.length === 1;
    say(`${name} is removed.${wasLast ? ' No operator is left, so nothing needs a sign-in but a real arm.' : ''}`);
  });
}

export async function reset(options: GlobalOptions): Promise<void> {
  requireTerminal('Resetting the operators');
  await asOperator(options, async (operator, { operators }) => {
    if (!operators.required) return say('There is no named operator.');
    say('This removes every operator and stops the arm. It is logged, and each console says so for a day.');
    if ((await ask('Type "reset" to go on: ')).trim().toLowerCase() !== 'reset') return say('Nothing was changed.');
    await operator.send('resetOperators', {});
    say('The operators are removed. Add one with `interlock operators add NAME`, then reset the stop.');
  });
}
