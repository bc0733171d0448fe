import { createInterface } from 'node:readline/promises';
import { CONSOLE_ONLY, describe } from '../../proxy/approval/wording.ts';
import type { PendingApproval } from '../../proxy/contract/operator.ts';
import type { OperatorClient } from '../../proxy/contract/operator-client.ts';
import { messageOf } from '../../proxy/contract/rpc.ts';
import { connectOperator, type GlobalOptions, requireTerminal } from '../operator.ts';
import { fail, say } from '../output.ts';

/** A line begun sooner than this was meant for an earlier request. */
const ARM_AFTER_MS = 500;
const HELP = 'Type y to approve, n [reason] to deny, or stop to halt the arm.';

export async function approvals(options: GlobalOptions): Promise<void> {
  requireTerminal('Approving');
  const terminal = createInterface({ input: process.stdin, output: process.stdout, prompt: '> ' });
  let shown: { approval: PendingApproval; at: number } | undefined;
  let lineBegunAt = 0;

  const show = ([approval]: PendingApproval[]) => {
    if (approval?.id === shown?.approval.id) return;
    shown = approval && { approval, at: performance.now() };
    if (approval) {
      const seconds = Math.round((approval.expiresAt - Date.now()) / 1000);
      say(
        `\n${describe(approval)}\nExpires in ${seconds} s. ${approval.preview?.risk === 'high' ? CONSOLE_ONLY : HELP}`,
      );
    } else {
      say('\nNothing is waiting.');
    }
    terminal.prompt(true);
  };

  const operator = await connectOperator(options, {
    state: ({ approvals }) => show(approvals),
    closed: () => fail('The host has stopped.'),
  });
  process.stdin.prependListener('keypress', () => {
    if (terminal.line === '') lineBegunAt = performance.now();
  });
  terminal.on('close', () => process.exit());
  terminal.on('line', async (line) => {
    const armed = shown !== undefined && lineBegunAt - shown.at >= ARM_AFTER_MS;
    say(await obey(operator, line, shown?.approval, armed).catch(messageOf));
    terminal.prompt();
  });
  say(`Waiting for requests. ${HELP}`);
  await operator.join({ deciding: true, channel: 'terminal' });
}

async function obey(
  operator: OperatorClient,
  line: string,
  approval: PendingApproval | undefined,
  armed: boolean,
): Promise<string> {
  const [, word = '', reason] = /^\s*(\S*)\s*(.*)$/.exec(line) ?? [];
  if (/^stop$/i.test(word)) {
    await operator.send('stop', {});
    return 'Stopped. Release with `interlock reset`.';
  }
  if (!approval) return 'Nothing is waiting.';
  const { id, digest, preview } = approval;
  if (/^no?$/i.test(word)) {
    await operator.send('deny', { id, reason });
    return 'Denied.';
  }
  if (!/^y(es)?$/i.test(word) || reason) return HELP;
  if (preview?.risk === 'high') return CONSOLE_ONLY;
  if (!armed) return 'That was typed as the request appeared. Read it, and answer again.';
  await operator.send('approve', { id, digest });
  return 'Approved.';
}
