import { hash } from 'node:crypto';
import { readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { UrEmulator } from '../fixtures/robots/ur.ts';
import { accessible, button, openConsole, press, see } from '../support/console.ts';
import { CELL, Lab, textOf, toolNamed } from '../support/lab.ts';

const ADA = { name: 'Ada', passphrase: 'correct horse battery' };
const BO = { name: 'Bo', passphrase: 'another passphrase' };

function gated() {
  const lab = new Lab();
  const bank = { ...lab.scripted('bank', [toolNamed('pay')]), default_action: 'gate' };
  const settings = { ...CELL, servers: { ...CELL.servers, bank } };
  lab.configure(settings);
  return Object.assign(lab, { settings });
}

async function withAda(lab = gated()) {
  const ada = await lab.operator();
  await ada.send('addOperator', ADA);
  return { lab, ada };
}

const approvalsIn = (lab) => lab.records().filter(({ phase }) => phase === 'approval');

async function answer(terminal, ...dialogue) {
  for (const [prompt, line] of dialogue) {
    await terminal.shows(prompt);
    terminal.type(line);
  }
}

test('once an operator exists, whatever grants needs a sign-in, and Stop and Deny do not', async () => {
  const { lab, ada } = await withAda();
  const [stranger, client] = [await lab.operator(), await lab.client()];
  const payment = client.call('bank__pay');
  const card = await stranger.nextCard();
  lab.configure({ ...lab.settings, mode: 'allow' });
  const digest = hash('sha256', readFileSync(lab.config));
  const granting = {
    approve: card,
    grant: { client: card.client.id, minutes: 1, scope: {} },
    recover: { digest: '' },
    reset: {},
    acceptConfig: { digest },
    approvePin: { server: 'bank', tool: 'pay', fingerprint: '' },
    connectClient: { client: 'cursor', importServers: false },
    undoConnect: { client: 'cursor' },
    beginLogin: { server: 'bank' },
    addOperator: BO,
    removeOperator: ADA,
  };
  for (const [command, params] of Object.entries(granting))
    await expect(stranger.send(command, params), command).rejects.toThrow('Sign in first');
  await expect(stranger.send('resetOperators')).rejects.toThrow('Ada is signed in');
  expect(await lab.cli('run', '--accept', digest)).toMatchObject({ code: 1, stderr: expect.stringContaining('named') });
  await stranger.send('deny', card);
  expect(textOf(await payment)).toMatch(/^operator_denied/);
  expect(await lab.stop()).toEqual({ halted: true, problems: [] });

  const again = client.call('bank__pay');
  await ada.approveNext();
  await again;
  expect(
    approvalsIn(lab).map(({ approver, signature }) => [approver.split(' ')[0] === 'Ada', Boolean(signature)]),
  ).toEqual([
    [false, false],
    [true, true],
  ]);
  const files = readdirSync(lab.paths.dir).map((name) => join(lab.paths.dir, name));
  for (const file of files.filter((path) => statSync(path).isFile()))
    expect(readFileSync(file, 'latin1')).not.toContain(ADA.passphrase);
});

test('guessing is slowed, across restarts too', async () => {
  const { lab } = await withAda();
  const guess = async (passphrase) =>
    (await lab.operator()).send('signIn', { name: 'ada', passphrase }).catch(({ message }) => message);
  const wrongGuesses = () => lab.records().filter(({ event }) => event === 'sign_in_failed').length;
  await expect.poll(() => guess('a guess').then(wrongGuesses), { interval: 200 }).toBe(5);
  await lab.endHost('SIGKILL');
  expect(await guess(ADA.passphrase)).toMatch(/^Too many wrong passphrases/);
  await expect.poll(() => guess(ADA.passphrase), { interval: 500 }).toMatchObject({ name: 'Ada' });
});

test("a real arm's move needs a named operator, even the first", async () => {
  const robot = await new UrEmulator().start();
  onTestFinished(() => robot.close());
  const lab = new Lab({ ...CELL, cell: robot.settings });
  const [operator, client] = [await lab.operator(), await lab.client()];
  await client.call('arm__get_current_pose');
  const move = client.call('arm__move_to_joint_pose', { joints: [2, -90, 90, -90, -90, 0] });
  await expect(operator.approveNext()).rejects.toThrow('operators add');
  await operator.send('addOperator', ADA);
  await operator.approveNext();
  expect((await move).isError).toBeUndefined();
});

test('a lost database lifts no sign-in, and the way back is logged, stops the arm and is announced', async () => {
  const { lab } = await withAda();
  await lab.endHost();
  rmSync(lab.paths.state);
  const operator = await lab.operator();
  await expect(operator.send('addOperator', BO)).rejects.toThrow('Sign in first');

  const terminal = lab.terminal('operators', 'reset');
  await answer(terminal, ['Type "reset"', 'reset']);
  expect(await terminal.exited).toBe(0);
  await expect.poll(() => operator.state.stop?.by).toContain('reset of the operators');
  expect(operator.state.notices.join()).toContain('removed without a passphrase');
  expect(lab.records().filter(({ event }) => event === 'operators_reset')).toHaveLength(1);
  expect(await operator.send('addOperator', BO)).toMatchObject({ name: 'Bo' });
});

test('in a terminal, operators are added, approve by name and are removed, and no passphrase is shown', async () => {
  const lab = gated();
  await lab.operator({ deciding: false });
  const adding = lab.terminal('operators', 'add', 'Ada');
  await answer(adding, ['New passphrase', ADA.passphrase], ['Once more', ADA.passphrase]);
  expect(await adding.exited).toBe(0);
  expect(adding.screen).not.toContain(ADA.passphrase);
  expect((await lab.cli('operators', 'list')).stdout).toMatch(/^[\da-f]{16} {2}Ada\n$/);

  const approving = lab.terminal('approvals');
  await answer(approving, ['Passphrase of Ada', ADA.passphrase]);
  await approving.shows('Waiting for requests');
  const client = await lab.client();
  const payment = client.call('bank__pay');
  await approving.shows('Expires in');
  await expect.poll(() => approving.type('y') && approving.screen, { interval: 700 }).toContain('Approved.');
  await payment;
  expect(approvalsIn(lab)).toMatchObject([{ approver: 'Ada via terminal', signature: expect.any(String) }]);

  const removing = lab.terminal('operators', 'remove', 'ada');
  await answer(removing, ['Passphrase of Ada', ADA.passphrase]);
  expect(await removing.exited).toBe(0);
  expect(JSON.parse((await lab.cli('operators', 'list', '--json')).stdout)).toEqual([]);
});

test('in the console, an operator is added, stays signed in over a reload, and signs in again', async () => {
  const lab = gated();
  const [page, client] = [await openConsole(lab), await lab.client()];
  const panel = page.getByRole('dialog', { name: 'Operators' });
  await button(page, 'Operators').click();
  for (const [label, text] of Object.entries({ Name: 'Ada', Passphrase: ADA.passphrase, 'Once more': ADA.passphrase }))
    await panel.getByLabel(label).fill(text);
  await button(panel, 'Add operator').click();
  await see(button(page, 'Ada')).toBeVisible();
  await page.reload();
  await button(page, 'Ada').click();
  await accessible(page);
  await button(panel, 'Sign out').click();

  const payment = client.call('bank__pay');
  await see(button(page, 'Approve')).toBeDisabled();
  await button(page.getByRole('article'), 'Sign in').click();
  await panel.getByLabel('Passphrase').fill('not this one');
  await page.keyboard.press('Enter');
  await see(panel.getByRole('alert')).toHaveText('That passphrase is wrong.');
  await panel.getByLabel('Passphrase').fill(ADA.passphrase);
  await button(panel, 'Sign in').click();
  await press(button(page, 'Approve'));
  await payment;
  expect(approvalsIn(lab)).toMatchObject([{ approver: 'Ada via browser' }]);
});
