import open from 'open';
import { messageOf } from '../../proxy/contract/rpc.ts';
import { asOperator, type GlobalOptions, requireTerminal, signIn } from '../operator.ts';
import { say, warn } from '../output.ts';
import { hasDisplay } from './console.ts';

export const login = (options: GlobalOptions & { open: boolean; logout?: boolean }, server: string): Promise<void> =>
  asOperator(options, async (operator, state) => {
    if (options.logout) {
      await operator.send('logOut', { server });
      return say(`Logged out of ${server}.`);
    }
    if (state.operators.required) requireTerminal('Signing in as an operator');
    await signIn(operator, state);
    const { address } = await operator.send('beginLogin', { server });
    say(`Log in at: ${address}`);
    if (options.open && hasDisplay()) await open(address).catch((error) => warn(messageOf(error)));
    await operator.send('finishLogin', { server });
    say(`Logged in to ${server}.`);
  });
