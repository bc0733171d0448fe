import { readFileSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { accessible, button, openConsole, press, see } from '../support/console.ts';
import { Lab, textOf, toolNamed } from '../support/lab.ts';

const TOOLS = ['write_file', 'run_command', 'fetch_page', 'refund', 'reset_db'].map((name) => toolNamed(name));
const events = (lab, name) => lab.records().filter(({ event }) => event === name);

/** Every call ends at a server that only records it. */
function setUp(entry = {}) {
  const lab = new Lab();
  const servers = { s: { ...lab.scripted('s', TOOLS), ...entry } };
  const flow = { source_classes: ['NETWORK'], on_violation: 'gate' };
  lab.configure(`# my notes\n${stringify({ mode: 'ask', trusted_hosts: ['localhost'], servers, flow })}`);
  return lab;
}

test('a grant for a tool is signed, and covers only what it says, until the pin changes', async () => {
  const lab = setUp();
  const [operator, client, other] = await Promise.all([lab.operator(), lab.client(), lab.client({ name: 'other' })]);
  await operator.signIn();
  /** The card that a call gets, if any. With terms it is approved, and else denied. */
  const cardFor = async (tool, args, grant?, caller = client) => {
    let result;
    void caller.call(`s__${tool}`, args).then((answer) => {
      result = answer;
    });
    await expect.poll(() => result ?? operator.state.approvals[0]).toBeDefined();
    if (result) return void expect(result.isError, textOf(result)).toBeUndefined();
    const [card] = operator.state.approvals;
    const { id, digest } = card;
    if (!card.grantable)
      await expect(operator.send('approve', { id, digest, grant: { minutes: 5 } })).rejects.toThrow('only once');
    await operator.send(grant ? 'approve' : 'deny', { id, digest, grant });
    await expect.poll(() => result && operator.state.approvals).toEqual([]);
    return card;
  };
  expect(await cardFor('write_file', { path: '/work/src/a' }, { minutes: 5, folder: '/work/src' })).toMatchObject({
    folder: '/work/src',
  });
  expect(await cardFor('write_file', { path: '/work/src/b' })).toBeUndefined();
  const approval = lab.records().findLast(({ phase }) => phase === 'approval');
  expect(approval).toMatchObject({
    reason: expect.stringContaining('within /work/src'),
    signature: expect.any(String),
  });
  expect((await cardFor('write_file', { path: '/work/src/../b' })).outsideGrant).toContain('outside /work/src');
  expect(await cardFor('write_file', { path: '/work/src/b' }, undefined, other)).toBeDefined();
  expect((await cardFor('refund', {})).grantable).toBe(false);

  await cardFor('run_command', { command: 'ls' }, { minutes: 5 });
  expect(await cardFor('run_command', { command: 'pwd' })).toBeUndefined();
  expect((await cardFor('run_command', { command: 'cd build && rm -rf *' })).outsideGrant).toContain('guard');
  await cardFor('fetch_page', { url: 'https://news.example/' }, { minutes: 5 });
  const { call_id: callId } = lab.records().findLast(({ tool }) => tool === 'fetch_page');
  for (const tool of ['run_command', 'fetch_page'])
    expect(await cardFor(tool, { url: 'https://news.example/' })).toMatchObject({
      grantable: false,
      taint: { callId },
    });

  const clearing = { client: operator.state.clients.find(({ taint }) => taint).id, callId, later: 0 };
  await expect((await lab.operator()).send('clearTaint', clearing)).rejects.toThrow('Sign in');
  await expect(operator.send('clearTaint', { ...clearing, later: 1 })).rejects.toThrow('Look again');
  await operator.send('clearTaint', clearing);
  expect(events(lab, 'taint_cleared')).toMatchObject([{ signature: expect.any(String) }]);
  expect(await cardFor('run_command', { command: 'pwd' })).toBeUndefined();

  lab.scripted('s', [{ ...TOOLS[0], description: 'Another.' }, ...TOOLS.slice(1)]);
  await expect.poll(() => events(lab, 'grant_ended')).toMatchObject([{ reason: "its tool's definition changed" }]);
  await operator.send('setToolAction', { server: 's', tool: 'refund', action: 'deny' });
  await operator.acceptEdit();
  await expect.poll(() => operator.state.grants).toEqual([]);
  expect(textOf(await client.call('s__refund'))).toMatch(/^policy_denied/);
});

test('the terminal grants, revokes, clears a taint and always allows', async () => {
  const lab = setUp();
  const client = await lab.client();
  const terminal = lab.terminal('approvals');
  await terminal.shows('Waiting for requests');
  const type = async (line, answer) => {
    terminal.screen = '';
    terminal.type(line);
    await terminal.shows(answer);
  };
  const card = async (tool, args) => {
    terminal.screen = '';
    void client.call(`s__${tool}`, args).catch(() => {});
    await terminal.shows('Expires in');
    await delay(600);
  };
  // It can list once it has joined, and so counts as present.
  await expect.poll(() => terminal.type('grants') && terminal.screen).toContain('No grant is in force');
  await card('fetch_page', { url: 'https://news.example/', depth: 1 });
  await type('y 600', 'up to 60 minutes');
  await type('y 10 same url', 'granted for 10 min');
  await expect.poll(() => lab.records().at(-1).phase).toBe('response');
  await card('fetch_page', { url: 'https://news.example/' });
  expect(terminal.screen).toContain('Tainted: s__fetch_page returned content from news.example');
  await type('clear', 'Cleared.');
  await type('n', 'Denied.');
  await type('grants', 'with url = "https://news.example/"');
  await type(/revoke \w+/.exec(terminal.screen)[0], 'Revoked 1.');
  await card('run_command', { command: 'ls' });
  await type('always', '+      run_command: allow');
  await type('accept', 'Accepted.');
  expect((await client.call('s__run_command', { command: 'pwd' })).isError).toBeUndefined();
});

test('a card is answered for longer, marks a finding, and clears a taint', async () => {
  const lab = setUp();
  const [page, client] = await Promise.all([openConsole(lab), lab.client()]);
  const card = page.locator('.card');
  const approve = async (call) => {
    await card.getByLabel('Request', { exact: true }).press('End');
    await press(button(card, 'Approve'));
    expect((await call).isError).toBeUndefined();
  };
  const shop = '/work/customers/a-long-name-for-a-customer/projects/shop';
  let call = client.call('s__write_file', { path: `${shop}/src/a.ts`, content: 'export {};' });
  await button(card, 'For longer…').click();
  await card.getByLabel('Folder').fill(shop);
  await accessible(page);
  await approve(call);
  await see(page.getByLabel('Active grants')).toContainText(`write_file within ${shop}`);
  expect((await client.call('s__write_file', { path: `${shop}/b.ts` })).isError).toBeUndefined();

  call = client.call('s__run_command', { command: 'mkdir -p build && cd build && rm -rf *' });
  await see(card.locator('mark')).toHaveText('rm -rf *');
  await see(button(page, 'Revoke')).toBeInViewport({ ratio: 1 });
  await see(button(card, 'For longer…')).toBeHidden();
  await approve(call);

  call = client.call('s__fetch_page', { url: 'https://news.example/' });
  await button(card, 'For longer…').click();
  await card.getByLabel('How long').selectOption('always');
  await approve(call);
  await see(page.locator('.diff').first()).toContainText('fetch_page: allow');
  await press(button(page, 'Accept'));
  expect(readFileSync(lab.config, 'utf8')).toContain('# my notes');

  call = client.call('s__fetch_page', { url: 'https://news.example/2' });
  await see(card).toContainText('s__fetch_page returned content from news.example');
  await press(button(card, 'Clear taint'));
  await see(card).toContainText('Cleared since');
  await approve(call);
});

test('report and prove both name an exception to a guard', async () => {
  const lab = setUp({ tools: { reset_db: { action: 'allow', except_guards: ['destructive'] } } });
  for (const { code, stdout } of await Promise.all([lab.cli('report', '--json'), lab.cli('prove', '--json')]))
    expect([code, stdout]).toEqual([0, expect.stringMatching(/guard\.destructive[^}]*s__reset_db \(line \d+\)/)]);
});
