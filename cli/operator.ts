import { createInterface } from 'node:readline/promises';
import { Writable } from 'node:stream';
import { joinHost } from '../proxy/client/join.ts';
import { locateConfig } from '../proxy/config/locate.ts';
import type { ConsoleState } from '../proxy/contract/operator.ts';
import { OperatorClient, type OperatorListener } from '../proxy/contract/operator-client.ts';
import type { SignedIn } from '../proxy/contract/operators.ts';
import { visible } from '../proxy/contract/visible.ts';
import { streamTransport } from '../proxy/transports/stream.ts';

export interface GlobalOptions {
  config?: string;
}

/** Keeps a script, or an agent's shell tool, from granting things in passing. */
export function requireTerminal(what: string): void {
  if (!process.stdin.isTTY || !process.stdout.isTTY) throw new Error(`${what} needs a person at a terminal.`);
}

/** Asks for one line. A `secret` is not echoed. */
export async function ask(question: string, { secret = false } = {}): Promise<string> {
  const output = secret ? new Writable({ write: (_chunk, _encoding, done) => done() }) : process.stdout;
  const terminal = createInterface({ input: process.stdin, output, terminal: true, historySize: 0 });
  terminal.on('SIGINT', () => process.exit(130));
  if (secret) process.stdout.write(visible(question));
  const answer = await terminal.question(visible(question)).finally(() => terminal.close());
  if (secret) process.stdout.write('\n');
  return answer;
}

export const confirm = async (question: string): Promise<boolean> =>
  /^\s*y(es)?\s*$/i.test(await ask(`${question} [y/N] `));

/** Asks for a name and a passphrase, if the config has named operators. */
export async function signIn(operator: OperatorClient, { operators }: ConsoleState): Promise<SignedIn | undefined> {
  if (!operators.required) return undefined;
  const [only, second] = operators.named;
  const name = only && !second ? only.name : await ask('Sign in as: ');
  return operator.send('signIn', { name, passphrase: await ask(`Passphrase of ${name}: `, { secret: true }) });
}

export async function connectOperator({ config }: GlobalOptions, listener?: OperatorListener): Promise<OperatorClient> {
  const socket = await joinHost(locateConfig(config), 'operatorSocket');
  return new OperatorClient(streamTransport(socket, socket), listener);
}

/** Does one piece of the operator's work, without counting as present for approvals. */
export async function asOperator(
  options: GlobalOptions,
  work: (operator: OperatorClient, state: ConsoleState) => unknown,
): Promise<void> {
  const operator = await connectOperator(options);
  try {
    await work(operator, await operator.join({ deciding: false, channel: 'terminal' }));
  } finally {
    operator.close();
  }
}
