import { createInterface } from 'node:readline/promises';
import pLimit from 'p-limit';
import { stopAlarm } from '../../common/stop.ts';
import { CONSOLE_ONLY, describe } from '../../proxy/approval/wording.ts';
import { sendStop, userVia } from '../../proxy/client/stop.ts';
import { locateConfig, type StatePaths, statePaths } from '../../proxy/config/locate.ts';
import type { ConsoleState, ShownApproval } from '../../proxy/contract/operator.ts';
import type { OperatorClient } from '../../proxy/contract/operator-client.ts';
import { messageOf } from '../../proxy/contract/rpc.ts';
import { visible } from '../../proxy/contract/visible.ts';
import type { Plan } from '../../servers/contract/console.ts';
import { partsOf, sensingOf } from '../../servers/contract/plan-words.ts';
import { connectOperator, type GlobalOptions, requireTerminal, signIn } from '../operator.ts';
import { fail, say } from '../output.ts';
import { hintsFor, Standing, termsIn } from './approvals-longer.ts';

/** A line begun sooner than this was meant for an earlier request. */
const ARM_AFTER_MS = 500;
const HELP = 'Type y to approve, n [reason] to deny, or stop to halt the arm.';

export async function approvals(options: GlobalOptions): Promise<void> {
  requireTerminal('Approving');
  const paths = statePaths(locateConfig(options.config));
  // On a connection of its own, so that no request waits for someone who is still typing a passphrase.
  const signingIn = await connectOperator(options);
  const signedIn = await signIn(signingIn, await signingIn.join({ deciding: false, channel: 'terminal' }));
  const terminal = createInterface({ input: process.stdin, output: process.stdout, prompt: '> ' });
  let shown: { approval: ShownApproval; at: number } | undefined;
  let latest: ConsoleState;
  let lineBegunAt = 0;
  const inTurn = pLimit(1);

  /** In the order of their causes, so that an answer never stands under the next request. */
  const print = (text: Promise<string>, done?: () => void) => {
    const ready = text.then(
      (text) => ({ text, done }),
      (error) => ({ text: messageOf(error), done: undefined }),
    );
    void inTurn(async () => {
      const { text, done } = await ready;
      say(text);
      done?.();
      terminal.prompt(true);
    });
  };

  const show = (state: ConsoleState) => {
    latest = state;
    const { approvals, ended } = state;
    const approval = approvals.find(({ id }) => id === shown?.approval.id) ?? approvals[0];
    if (approval === shown?.approval) return;
    const gone = ended.find(({ id }) => id === shown?.approval.id);
    if (gone && !/^(approved|denied)$/.test(gone.how))
      print(Promise.resolve(`That request is ${gone.how}. ${gone.why}`));
    const showing = approval && { approval, at: Number.POSITIVE_INFINITY };
    shown = showing;
    print(cardOf(operator, approval), () => showing && Object.assign(showing, { at: performance.now() }));
  };

  const operator: OperatorClient = await connectOperator(options, {
    state: show,
    closed: () => fail('The host has stopped.'),
  });
  const standing = new Standing(operator, () => latest);
  process.stdin.prependListener('keypress', () => {
    if (terminal.line === '') lineBegunAt = performance.now();
  });
  terminal.on('close', () => process.exit());
  terminal.on('line', (line) => {
    const armed = shown !== undefined && lineBegunAt - shown.at >= ARM_AFTER_MS;
    print(/^\s*stop\b/i.test(line) ? stopArm(paths) : obey(operator, standing, line, shown?.approval, armed));
  });
  say(`Waiting for requests. ${HELP} Type grants to list grants and taints.`);
  await operator.join({ deciding: true, channel: 'terminal', token: signedIn?.token });
  signingIn.close();
}

async function cardOf(operator: OperatorClient, approval: ShownApproval | undefined): Promise<string> {
  if (!approval) return '\nNothing is waiting.';
  const { id, bulky = [], builtin, preview, expiresAt } = approval;
  const lines = [''];
  // These come first, where they push nothing else off the screen.
  for (const [place, { name, json, pieces, ending }] of bulky.entries()) {
    let text = '';
    for (let piece = 0; piece < pieces; piece++)
      text += await operator.send('argumentPiece', { id, bulky: place, piece });
    const label = name === undefined ? 'All other arguments' : `Argument ${JSON.stringify(name)}`;
    lines.push(visible(`${label} of the request below: ${json ? text + ending : JSON.stringify(text + ending)}`));
  }
  lines.push(describe(approval));
  if (builtin && preview?.payload) lines.push(...stepsOf(preview.payload as Plan), figuresOf(preview.payload as Plan));
  const seconds = Math.round((expiresAt - Date.now()) / 1000);
  return [
    ...lines,
    ...hintsFor(approval),
    `Expires in ${seconds} s. ${preview?.risk === 'high' ? CONSOLE_ONLY : HELP}`,
  ].join('\n');
}

/** The summary names a pick or a place, and not its steps or the force of its grip. */
function stepsOf(plan: Plan): string[] {
  const parts = partsOf(plan);
  if (parts.every(({ steps }) => steps.length === 1)) return [];
  const lines = parts.flatMap(({ number, label, steps }) => [
    `${number}. ${label}`,
    ...(steps.length > 1 ? [`     ${steps.map((step) => step.label).join('; ')}`] : []),
  ]);
  return lines.map((line) => visible(line));
}

function figuresOf(plan: Plan): string {
  const { duration, peakSpeed, fastest, furthest, clearance, estimate } = plan;
  const gap =
    clearance && `The ${clearance.of} comes within ${Math.floor(clearance.distance * 1000)} mm of the ${clearance.to}.`;
  const pace = `It takes ${duration.toFixed(1)} s, at up to ${Math.round(peakSpeed * 1000)} mm/s${fastest ? ` (the ${fastest})` : ''}.`;
  const travel = furthest && `The ${furthest.part} travels ${Math.round(furthest.distance * 1000)} mm.`;
  const caveat = estimate && "The robot's controller picks the path, so these are estimates.";
  return visible([pace, travel, gap, caveat, sensingOf(plan, Date.now())].filter(Boolean).join(' '));
}

async function stopArm(paths: StatePaths): Promise<string> {
  const { problems } = await sendStop(paths, userVia('terminal'));
  return problems.length ? stopAlarm(problems) : 'Stopped. Release with `interlock reset`.';
}

async function obey(
  operator: OperatorClient,
  standing: Standing,
  line: string,
  approval: ShownApproval | undefined,
  armed: boolean,
): Promise<string> {
  const [, typed = '', rest = ''] = /^(\S*)\s*(.*)$/.exec(line.trim()) ?? [];
  const word = typed.toLowerCase();
  if (word === 'grants') return standing.list();
  if (word === 'revoke') return standing.revoke(rest);
  if (word === 'accept') return standing.accept();
  if (word === 'clear' && rest) return standing.clear(rest);
  if (!approval) return 'Nothing is waiting.';
  const { id, digest, preview } = approval;
  if (/^no?$/i.test(word)) {
    await operator.send('deny', { id, reason: rest });
    return 'Denied.';
  }
  if (!/^(?:y(?:es)?(?: \d.*)?|always|clear)$/.test(`${word} ${rest}`.trim())) return HELP;
  if (preview?.risk === 'high' && word !== 'clear') return CONSOLE_ONLY;
  if (!armed) return 'That was typed as the request appeared. Read it, and answer again.';
  if (word === 'clear') return standing.clear('', approval);
  if (word === 'always') return standing.always(approval);
  const grant = rest ? termsIn(rest, approval) : undefined;
  await operator.send('approve', { id, digest, grant });
  return grant ? `Approved, and granted for ${grant.minutes} min. Type grants to list them.` : 'Approved.';
}
