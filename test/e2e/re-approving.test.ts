import { expect, test } from 'vitest';
import { visible } from '../../proxy/contract/visible.ts';
import { accessible, button, openConsole, openTab, see } from '../support/console.ts';
import { Lab, textOf, toolNamed } from '../support/lab.ts';

const eventsOf = (lab, key, name) => lab.records().flatMap((one) => (one[key] === name && one.event) || []);
const taking = (properties, required) => toolNamed('echo', { inputSchema: { type: 'object', properties, required } });

test('odd spaces and look-alike letters are named, and ordinary text is not', () => {
  expect(visible('p\u0430y\u00a0now')).toBe('p⟨U+0430 Cyrillic \u0430⟩y⟨U+00A0 no-break space⟩now');
  for (const text of ['Привет\\nмир', 'Καλημέρα', '使用API\u3000接口', '5 μm, café']) expect(visible(text)).toBe(text);
});

test('a respelt schema stays trusted, and a removed tool is logged and keeps its pin', async () => {
  const lab = new Lab();
  const [echo, gone] = [taking({ a: { enum: [1, 2] }, b: {} }, ['a', 'b']), toolNamed('gone')];
  lab.configure({ mode: 'allow', servers: { lab: lab.scripted('lab', [echo, gone]) } });
  const client = await lab.client();
  await client.listTools();
  const operator = await lab.operator();
  const statuses = () => operator.state.pins.map(({ status }) => status);
  const respelt = taking({ a: { enum: [2, 1] }, b: { required: [] } }, ['b', 'a']);
  lab.scripted('lab', [respelt, toolNamed('fresh')]);
  await expect.poll(statuses).toEqual(['pinned', 'removed', 'new']);
  expect((await client.call('lab__echo', { a: 1, b: 1 })).isError).toBeUndefined();
  lab.scripted('lab', [respelt, gone]);
  await expect.poll(statuses).toEqual(['pinned', 'pinned']);
  lab.scripted('lab', [respelt]);
  await expect.poll(statuses).toEqual(['pinned', 'removed']);
  lab.scripted('lab', [respelt, { ...gone, description: 'Another.' }]);
  await expect.poll(statuses).toEqual(['pinned', 'changed']);
  expect(textOf(await client.call('lab__gone'))).toMatch(/^quarantined/);
  expect(eventsOf(lab, 'tool', 'gone')).toEqual(['pinned', 'removed', 'returned', 'removed', 'quarantined']);
  expect(eventsOf(lab, 'tool', 'fresh')).toEqual(['quarantined', 'withdrawn']);
});

test("a plainer client's shorter listing is no removal, and one client's crash is its own", async () => {
  const lab = new Lab();
  lab.configure({ mode: 'allow', servers: { lab: lab.scripted('lab', [toolNamed('echo'), toolNamed('ask')]) } });
  const operator = await lab.operator();
  const rich = await lab.client({ capabilities: { sampling: {} } });
  await rich.listTools();
  await rich.close();
  await expect.poll(() => operator.state.clients).toEqual([]);
  lab.scripted('lab', [toolNamed('echo')]);
  const [one] = [await lab.client(), await lab.client()];
  for (let crashes = 1; crashes <= 4; crashes++) {
    await one.call('lab__echo', { exit: 1 });
    const status = () => operator.state.servers[0].copies.map((copy) => copy.status);
    if (crashes > 2) {
      await expect.poll(status).toEqual(['failed', 'running']);
      expect(operator.state.servers[0].status).toBe('running');
      await operator.send('retryServer', { server: 'lab' });
    }
    await expect.poll(() => operator.state.servers[0].crashes?.count).toBe(crashes);
    await expect.poll(status).toEqual(['running', 'running']);
  }
  expect(operator.state.notices).toEqual([expect.stringContaining('"lab" crashed')]);
  expect(eventsOf(lab, 'server', 'lab').filter((event) => event === 'server_failed')).toHaveLength(3);
  expect(eventsOf(lab, 'tool', 'ask')).toEqual(['pinned']);
});

test('of 35 changed tools, only harmless ones that were in view are approved together', async () => {
  const lab = new Lab();
  const offer = (server, count, describe) =>
    lab.scripted(
      server,
      Array.from({ length: count }, (_, n) => toolNamed(`read_${n}`, { description: describe(n) })),
    );
  const servers = (describe) => ({
    files: offer('files', 15, describe),
    meters: offer('meters', 12, describe),
    notes: offer('notes', 8, describe),
  });
  const hanging = { cmd: [process.execPath, '-e', 'process.stdin.resume()'], connect_timeout_seconds: 1 };
  const crashing = { cmd: [process.execPath, '-e', 'console.error("no licence"); process.exit(1)'] };
  lab.configure({ mode: 'allow', servers: { ...servers(() => 'Reads volts.'), hanging, crashing } });
  const page = await openConsole(lab);
  await (await lab.client()).listTools();
  const operator = await lab.operator();
  const blocked = () => operator.state.pins.filter(({ change }) => change);
  servers((n) => ['Reads volts in a shell.', 'Reads v\u043elts.'][n] ?? 'Reads amperes.');
  await expect.poll(blocked).toHaveLength(35);
  const ofKind = (kind) => blocked().find(({ change }) => change.kind === kind);
  for (const kind of ['capability', 'hidden'])
    await expect(operator.send('approvePins', { pins: [ofKind('wording'), ofKind(kind)] })).rejects.toThrow('its own');

  const tools = await openTab(page, 'Tools');
  await see(tools.getByLabel('Health of hanging')).toContainText('Not answering');
  await see(tools.getByText('0 of 29 reviewed.')).toBeVisible();
  await accessible(page);
  await button(tools.getByLabel('Changes in notes'), 'Reworded 6').click();
  await tools
    .getByRole('article')
    .nth(1)
    .evaluate((card) => card.scrollIntoView());
  await see(tools.getByRole('article').nth(1)).toContainText('Reviewed');
  await tools.getByRole('button', { name: /^Re-approve \d+ reviewed/ }).click();
  await expect.poll(() => blocked().length).toBeLessThan(35);
  const approved = lab.records().filter(({ event }) => event === 'approved');
  expect(approved).toContainEqual(expect.objectContaining({ server: 'notes', tool: 'read_3' }));
  expect(blocked().filter(({ server, tool }) => server !== 'notes' || tool === 'read_7')).toHaveLength(28);
});

test('a tool named get keeps its history beside many get_*', async () => {
  const lab = new Lab();
  const tools = ['get', ...Array.from({ length: 120 }, (_, n) => `get_${n}`)].map((name) => toolNamed(name));
  lab.configure({ mode: 'allow', servers: { lab: lab.scripted('lab', tools) } });
  const page = await openConsole(lab);
  await (await lab.client()).listTools();
  await (await openTab(page, 'Tools')).getByText('get', { exact: true }).click();
  await see(page.getByLabel('Pin history').getByRole('listitem')).toHaveText([/Pinned/]);
});
