/** Laying out a cell, its limits and its poses in a browser, with no text editor. */
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { accessible, button, openConsole, openTab, press, see, withoutWebGl } from '../support/console.ts';
import { Lab, textOf } from '../support/lab.ts';

const KEY = 'sk-ant-api03-Zq81mLx0Ttv5bWcR7yNe2HdK9sPfA4uJ';
const CONFIG = `# Our cell
servers:
  arm: { builtin: arm } # the arm
  camera: { builtin: camera }
  notes: { url: "http://127.0.0.1:9/mcp", headers: { x-api-key: ${KEY} } }
cell:
  sim: { time_scale: 20 }
  Limits:
    max_speed: 0.2 # as agreed
`;

const SCENE = `table: { center: [0.3, 0], size: [1.2, 1.2] }
obstacles:
  # Leave this one
  - { name: a, box: [0.1, 0.1, 0.1], position: [0, 0.5, 0.05] }
  - { name: b, box: [0.1, 0.1, 0.1], position: [0, -0.5, 0.05] }
  - { name: crate, box: [0.08, 0.06, 0.07], position: [0.62, -0.1, 0.035], unlisted: true }
`;

async function accept(panel) {
  await button(panel, 'Review edit').click();
  await press(button(panel, 'Accept'));
}

test('a cell is laid out, limited and taught, and each edit lands in the files with their comments', {
  timeout: 150_000,
}, async () => {
  const lab = new Lab(CONFIG.replace(/ {2}notes.*\n/, ''));
  const [page, client] = await Promise.all([openConsole(lab, { reducedMotion: 'reduce' }), lab.client()]);
  const text = (name = 'interlock.yaml') => readFileSync(join(lab.dir, name), 'utf8');
  const described = async () => (await client.call('arm__describe_cell')).structuredContent;
  const fill = async (panel, fields) => {
    for (const [label, value] of Object.entries(fields))
      await panel.getByLabel(label, { exact: true }).fill(`${value}`);
  };

  const layout = await openTab(page, 'Layout');
  await layout.getByLabel('Add').selectOption('zone');
  await fill(layout, {
    Name: 'aisle',
    'Position X': 500,
    'Position Y': -200,
    'Position Z': 300,
    'Size X': 500,
    'Size Y': 20,
    'Size Z': 600,
    Turn: 45,
  });
  await button(layout, 'green block').click();
  await button(layout, 'Remove').click();
  await button(layout, 'Undo').click();
  await button(layout, 'red cup').click();
  await fill(layout, { 'Size X': 50 });
  await see(layout.getByLabel('Size Y')).toHaveValue('50');
  await accessible(page);
  await button(layout, 'Review edit').click();
  await see(layout).toContainText(/scene\.yaml.*aisle/s);
  expect(existsSync(join(lab.dir, 'scene.yaml'))).toBe(false);
  await press(button(layout, 'Accept'));
  await see(layout.getByText('In force', { exact: true })).toBeVisible();
  expect(parse(text('scene.yaml')).objects.map(({ name, size }) => [name, size[1]])).toEqual([
    ['red cup', 0.05],
    ['blue tray', 0.16],
    ['green block', 0.04],
  ]);
  expect(parse(text()).cell.Limits.keep_out).toEqual([
    { name: 'aisle', min: [0.25, -0.21, 0], max: [0.75, -0.19, 0.6], yaw: 45 },
  ]);
  const clearAt = async (position) =>
    (await client.call('arm__check_move', { position, route: true })).structuredContent.feasible;
  expect([await clearAt([0.62, -0.08, 0.3]), await clearAt([0.3, -0.2, 0.3])]).toEqual([false, true]);

  const limits = await openTab(page, 'Limits');
  await fill(limits, { 'Fastest part': 9000 });
  await button(limits, 'Review edit').click();
  await see(limits).toContainText('max_speed: is in m/s');
  await button(limits, 'Back').click();
  await fill(limits, { 'Fastest part': 120, 'elbow_joint from': 10 });
  await accessible(page);
  await accept(limits);
  await expect.poll(described).toMatchObject({
    limits: { max_speed: 0.12 },
    joints: expect.arrayContaining([{ name: 'elbow_joint', lower: 10, upper: 180 }]),
  });
  expect(text()).toMatch(/^# Our cell\n.*# the arm\n.*max_speed: 0\.12 # as agreed\n/s);

  const teach = await openTab(page, 'Teach');
  await fill(teach, { 'Target X': 450, 'Target Y': 250 });
  await button(teach, 'Plan route').click();
  await press(button(teach, 'Move'));
  const tool = async () => (await client.call('arm__get_current_pose')).structuredContent.pose.position.slice(0, 2);
  await expect.poll(tool).toEqual([0.45, 0.25].map((metres) => expect.closeTo(metres, 3)));
  await see(page.getByLabel('Arm state')).toHaveText('At rest');
  await fill(teach, { 'Name for this pose': 'Over: cup' });
  await button(teach, 'Save').click();
  await press(button(teach, 'Accept'));
  await button(page, 'Restart the scene').click();
  await expect.poll(async () => (await tool())[1]).toBeLessThan(0.2);
  const joints = (await described()).poses['Over: cup'];
  const { pose } = (await client.call('arm__check_move', { joints })).structuredContent;
  expect(pose.position[1]).toBeCloseTo(0.25, 3);
  expect(
    lab
      .records()
      .filter(({ event }) => event === 'policy_loaded')
      .map(({ approver }) => approver),
  ).toEqual(Array(3).fill(expect.stringContaining('browser')));
});

test('things are chosen, dragged, turned and resized with the mouse, and the draft outlasts another edit', {
  timeout: 150_000,
}, async () => {
  const lab = new Lab({ servers: { arm: { builtin: 'arm' } }, cell: { scene: 'mine.yaml' } });
  lab.write('wedge.obj', 'v 0 0 0\nv 0.2 0 0\nv 0 0.2 0\nv 0 0 0.1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n');
  lab.write(
    'mine.yaml',
    `table: { center: [0.3, 0], size: [1.2, 1.2] }
obstacles:
    - { name: wedge, mesh: wedge.obj, position: [0.6, -0.4, 0] }
    - { name: crate, box: [0.2, 0.1, 0.15], position: [0.7, 0.2, 0.075] }
`,
  );
  const page = await openConsole(lab, { reducedMotion: 'reduce' });
  const layout = await openTab(page, 'Layout');
  await see(button(layout, 'crate')).toBeVisible();
  const field = (label) => layout.getByLabel(label, { exact: true });
  const figure = async (label) => Number(await field(label).inputValue());
  const choose = (at, name) =>
    see(async () => {
      await page.mouse.click(...at);
      await see(field('Name')).toHaveValue(name, { timeout: 1000 });
    }).toPass({ timeout: 30_000 });
  const drag = async (gesture, from, to) => {
    await button(layout, gesture).click();
    // A handle takes its place when it is drawn.
    await page.evaluate(() => new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn))));
    await page.mouse.move(...from);
    await page.mouse.down();
    await page.mouse.move(...to, { steps: 2 });
    await page.mouse.up();
  };

  // These are pixels of the first view in a window of 1100 by 700.
  await choose([385, 550], 'wedge');
  await choose([572, 450], 'crate');
  await drag('Resize', [578, 370], [578, 340]);
  const height = await figure('Size Z');
  expect([height > 170, await figure('Size X'), await figure('Position Z')]).toEqual([true, 200, height / 2]);
  await page.keyboard.press('Control+z');
  await see(field('Size Z')).toHaveValue('150');
  await drag('Turn', [575, 476], [530, 470]);
  const yaw = await figure('Turn');
  expect(yaw).toBeLessThan(-10);
  await drag('Drag', [578, 370], [578, 340]);
  const z = await figure('Position Z');
  expect([z > 100, await figure('Position X'), await figure('Turn')]).toEqual([true, 700, yaw]);
  await page.keyboard.press('Control+z');
  await see(field('Position Z')).toHaveValue('75');
  await page.keyboard.press('Control+Shift+z');

  const scene = () => readFileSync(join(lab.dir, 'mine.yaml'), 'utf8');
  const theirs = scene()
    .replace(/.*wedge.*\n/, '')
    .replace('0.7,', '0.8,');
  lab.write('mine.yaml', theirs);
  await see(page.getByText('Nothing moves until you accept or undo it')).toBeVisible();
  await (await lab.operator()).acceptEdit();
  await see(field('Position X')).toHaveValue('800');
  await accept(layout);
  await expect.poll(scene).toBe(theirs.replace('0.075]', `${z / 1000}], rpy: [0, 0, ${yaw}]`));
});

test('the text is edited with its mistakes in place, and its secrets stay out of the page and in the file', async () => {
  const lab = new Lab(CONFIG.replaceAll('\n', '\r\n'));
  const page = await openConsole(lab, {}, withoutWebGl);
  const config = await openTab(page, 'Config');
  await button(config, 'Edit').click();
  const field = config.getByLabel("The config's text");
  const shown = await field.inputValue();
  expect(shown).not.toContain(KEY);
  await field.fill(shown.replace('max_speed', 'max_sped'));
  await see(config.getByRole('status')).toContainText(
    'Line 9: cell.limits.max_sped: unknown key. Did you mean "max_speed"?',
  );
  await field.fill(shown.replace(':9/', ':19/'));
  await see(config.getByRole('status')).toContainText('Line 5: this line hides a secret');
  await field.fill(shown.replace('0.2 ', '0.1 '));
  lab.configure(CONFIG.replace('Our', 'Their').replaceAll('\n', '\r\n'));
  await press(button(config, 'Accept'));
  await see(field).toHaveValue(/Their cell.*0\.1 /s);
  await accept(config);
  await see(config.getByRole('heading', { name: 'In force' })).toBeVisible();
  expect(readFileSync(lab.config, 'utf8')).toBe(
    CONFIG.replace('Our', 'Their').replace('0.2 ', '0.1 ').replaceAll('\n', '\r\n'),
  );
});

test('an edit that cannot be put in force leaves the files as they were', async () => {
  const lab = new Lab();
  lab.write('mine.yaml', SCENE);
  lab.configure({ servers: { arm: { builtin: 'arm' } }, cell: { scene: 'mine.yaml' } });
  const operator = await lab.operator();
  const draft = (more) => ({ basis: operator.state.config.digest, ...more });
  const scene = () => readFileSync(join(lab.dir, 'mine.yaml'), 'utf8');
  const flat = draft({ scene: [{ path: ['obstacles', 0, 'box'], value: [0, 1, 1] }] });
  await expect(operator.send('acceptDraft', flat)).rejects.toThrow(/obstacles\[0\]\.box/);
  await expect(
    operator.send('acceptDraft', draft({ config: [{ path: ['cell', 'urdf'], value: 'none.urdf' }] })),
  ).rejects.toThrow(/no such file/);
  expect([scene(), (await operator.send('reviewConfig')).edit]).toEqual([SCENE, undefined]);

  const [crate] = (await operator.send('cell', { command: 'see' })).filter(({ position }) => position[0] > 0.5);
  expect(crate.position).toEqual([0.62, -0.1, 0.035].map((metres) => expect.closeTo(metres, 2)));
  const removal = draft({ scene: [{ path: ['obstacles', 1] }] });
  await operator.send('acceptDraft', removal);
  expect(scene()).toBe(SCENE.replace(/.*name: b.*\n/, ''));
  await expect(operator.send('acceptDraft', removal)).rejects.toThrow(/Another edit has been accepted/);
  await operator.signIn();
  await expect((await lab.operator()).send('acceptDraft', draft({}))).rejects.toThrow(/Sign in/);
  expect(textOf(await (await lab.client()).call('arm__describe_cell'))).not.toContain('"b"');
});
