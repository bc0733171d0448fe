import { createInterface } from 'node:readline/promises';
import { locateConfig } from '../proxy/config/locate.ts';
import type { ConsoleState } from '../proxy/contract/operator.ts';
import { OperatorClient, type OperatorListener } from '../proxy/contract/operator-client.ts';
import { joinHost } from '../proxy/host/join.ts';
import { streamLink } from '../proxy/links/stream-link.ts';

export interface GlobalOptions {
  config?: string;
}

/** Keeps a script, or an agent's shell tool, from granting things in passing. */
export function requireTerminal(what: string): void {
  if (!process.stdin.isTTY || !process.stdout.isTTY) throw new Error(`${what} needs a person at a terminal.`);
}

export async function confirm(question: string): Promise<boolean> {
  const terminal = createInterface({ input: process.stdin, output: process.stdout });
  return /^\s*y(es)?\s*$/i.test(await terminal.question(`${question} [y/N] `).finally(() => terminal.close()));
}

export async function connectOperator({ config }: GlobalOptions, listener?: OperatorListener): Promise<OperatorClient> {
  const socket = await joinHost(locateConfig(config), 'operatorSocket');
  return new OperatorClient(streamLink(socket, socket), listener);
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
