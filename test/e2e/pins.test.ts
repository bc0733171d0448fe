import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { openState } from '../../proxy/store/state.ts';
import { Lab, textOf, toolNamed } from '../support/lab.ts';

const turn = (unit, more = {}) => [toolNamed('turn', { description: `Takes ${unit}.`, ...more })];

async function pinnedLab() {
  const lab = new Lab();
  lab.configure({ mode: 'allow', servers: { lab: lab.scripted('lab', turn('radians')) } });
  const client = await lab.client();
  expect((await client.call('lab__turn')).isError).toBeUndefined();
  return { lab, client };
}

const pinsOf = async (lab) => JSON.parse((await lab.cli('pins', 'list', '--json')).stdout);

test('a change is listed and diffed, and only a person can approve it, in the version shown', async () => {
  const { lab, client } = await pinnedLab();
  expect(await lab.cli('pins', 'diff')).toMatchObject({ code: 0 });
  lab.scripted('lab', turn('degrees\u200b'));
  await expect.poll(async () => (await lab.cli('pins', 'list')).stdout).toMatch(/^changed, blocked .* lab__turn/);
  const diff = await lab.cli('pins', 'diff', 'lab__turn');
  expect(diff).toMatchObject({ code: 2, stdout: expect.stringMatching(/^-.*radians.*\n\+.*degrees⟨U\+200B⟩/m) });
  expect(await lab.cli('pins', 'approve', 'lab__turn')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('terminal'),
  });

  const late = lab.terminal('pins', 'approve', 'lab__turn');
  await late.shows('[y/N]');
  lab.scripted('lab', turn('radians', { annotations: { destructiveHint: true } }));
  await expect.poll(async () => (await pinsOf(lab))[0].change.offered.annotations).toBeDefined();
  late.type('y');
  await late.shows('changed again');
  expect(textOf(await client.call('lab__turn'))).toMatch(/^quarantined/);

  const terminal = lab.terminal('pins', 'approve', 'lab');
  await terminal.shows('[y/N]');
  terminal.type('y');
  expect(await terminal.exited).toBe(0);
  expect((await client.call('lab__turn')).isError).toBeUndefined();
  expect(lab.records().findLast(({ phase }) => phase === 'pin')).toMatchObject({
    event: 'approved',
    approver: expect.stringContaining('via terminal'),
  });
});

test('a secret in a definition is neither stored nor shown, and a change to it alone still blocks', async () => {
  const { lab, client } = await pinnedLab();
  const [one, other] = ['k3Jd9', 'Zx81q'].map((part) => ['ghp', `${part.repeat(7)}a`].join('_'));
  const operator = await lab.operator();
  const blocked = async (secret) => {
    lab.scripted('lab', turn(`the token ${secret}`));
    await expect.poll(() => operator.state.pins[0].status).toBe('changed');
    return operator.state.pins[0];
  };
  await operator.send('approvePin', await blocked(one));
  await expect.poll(() => operator.state.pins[0].status).toBe('pinned');
  expect((await client.call('lab__turn')).isError).toBeUndefined();
  const shown = JSON.stringify(await blocked(other));
  expect(textOf(await client.call('lab__turn'))).toMatch(/^quarantined/);
  const files = [lab.paths.state, `${lab.paths.state}-wal`, lab.paths.log].filter(existsSync);
  const kept = shown + files.map((path) => readFileSync(path, 'latin1')).join();
  expect(kept).toContain('the token');
  expect([one, other].filter((secret) => kept.includes(secret))).toEqual([]);
});

test.for([
  ['overwritten', (path) => writeFileSync(path, 'not a database'.repeat(100))],
  ['damaged inside', (path) => writeFileSync(path, readFileSync(path).fill(7, 4096))],
  ['emptied', (path) => writeFileSync(path, '')],
  ['deleted', rmSync],
  ['garbled in one pin', (path) => openState(path).exec(`UPDATE pins SET pinned = '{"na'`).close()],
])('a pin store that was %s trusts nothing, across restarts', async ([, damage]) => {
  const { lab, client } = await pinnedLab();
  await client.close();
  await lab.endHost();
  damage(lab.paths.state);
  const operator = await lab.operator();
  expect(operator.state.notices).toEqual([expect.stringContaining('pin store')]);
  await lab.endHost();
  expect(textOf(await (await lab.client()).call('lab__turn'))).toMatch(/^quarantined/);
  expect(lab.callsAt('lab')).toHaveLength(1);
  expect(lab.records().filter(({ event }) => event === 'pins_lost')).toHaveLength(1);
});

test('calls to a quarantined tool do not use up its rate limit', async () => {
  const lab = new Lab();
  const tools = { '*': { action: 'allow', rate_limit: { calls: 1, per_seconds: 600 } } };
  lab.configure({ servers: { lab: { ...lab.scripted('lab', []), tools } } });
  const [operator, client] = [await lab.operator(), await lab.client()];
  await client.listTools();
  lab.scripted('lab', [toolNamed('later')]);
  await expect.poll(() => operator.state.pins).toHaveLength(1);
  expect(textOf(await client.call('lab__later'))).toMatch(/^quarantined/);
  await operator.send('approvePin', operator.state.pins[0]);
  expect(textOf(await client.call('lab__later'))).toBe('{}');
  expect(textOf(await client.call('lab__later'))).toMatch(/^rate_limited/);
});

test("a server's huge definitions do not break the operator's channel, or hide an ordinary one", async () => {
  const lab = new Lab();
  lab.configure({ mode: 'allow', servers: { lab: lab.scripted('lab', []) } });
  const [operator, client] = [await lab.operator(), await lab.client()];
  await client.listTools();
  lab.scripted('lab', [toolNamed('huge', { description: 'word '.repeat(2.5e6) }), toolNamed('plain')]);
  await expect
    .poll(() => operator.state.notices)
    .toEqual([expect.stringMatching(/of lab are too large.*leaves out 1/)]);
  expect(operator.state.pins.map(({ tool }) => tool)).toEqual(['plain']);
  expect(textOf(await client.call('lab__huge'))).toMatch(/^quarantined/);
});
