import { readFileSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { accessible, button, openConsole, see } from '../support/console.ts';
import { CELL, Lab, textOf, toolNamed } from '../support/lab.ts';

const stateOf = async (client) => (await client.call('arm__get_current_pose')).structuredContent;

test('the demo finds the cup wherever it stands, and puts it in the tray with one approval', async () => {
  const lab = new Lab(CELL);
  const page = await openConsole(lab);
  const operator = await lab.operator();
  await operator.send('cell', { command: 'placeObject', name: 'red cup', position: [0.41, 0.03, 0] });

  await button(page, 'Run demo').click();
  const card = page.getByRole('article');
  await see(card.getByRole('heading', { level: 3 })).toHaveText('Put the red cup in the blue tray');
  await see(card.locator('.steps > li')).toHaveText([
    /Pick up the red cup.*Close the gripper on the red cup with 40 N/,
    /Put the red cup in the blue tray.*let go of the red cup/,
    /the pose "home"/,
  ]);
  await accessible(page);
  await button(page, 'Approve').click();
  await see(page.getByLabel('Built-in agent')).toHaveText('The red cup is in the tray.');
  expect(lab.records().filter(({ phase }) => phase === 'approval')).toHaveLength(1);
  expect(lab.records().filter(({ event }) => event === 'motion_succeeded')).toHaveLength(1);
  const [x, y, z] = operator.telemetry.objects[0].position;
  expect(Math.hypot(x - 0.52, y + 0.24)).toBeLessThan(0.01);
  expect(z).toBeCloseTo(0.004, 3);

  await button(page, 'Run demo').click();
  await see(page.getByRole('article')).toContainText('Demo agent');
  expect(operator.telemetry.objects[0].position[1]).toBeGreaterThan(0);
}, 180_000);

test('a task of four things has a line for each, on its card and in the terminal, and a title tells of a touch', async () => {
  const lab = new Lab({ ...CELL, cell: { ...CELL.cell, scene: 'sorting' } });
  const page = await openConsole(lab, { reducedMotion: 'reduce' });
  const [client, terminal] = [await lab.client(), lab.terminal('approvals')];
  const { objects } = JSON.parse(textOf(await client.call('camera__look')));
  const idOf = (name) => objects.find(({ label }) => label === name).id;
  const tasks = [
    ['red cup', 'blue tray'],
    ['yellow cup', 'blue tray'],
    ['green block', 'purple tray'],
    ['orange block', 'purple tray'],
  ];
  const steps = tasks.flatMap(([thing, tray]) => [
    { tool: 'pick', arguments: { object: idOf(thing) } },
    { tool: 'place', arguments: { on: idOf(tray) } },
  ]);
  await stateOf(client);
  const asked = client.call('arm__run_sequence', { steps });
  const card = page.getByRole('article');
  const title = card.getByRole('heading', { level: 3 });
  await see(title).toBeInViewport({ ratio: 1 });
  expect((await title.innerText()).split('\n')).toEqual(
    tasks.map(([thing, tray]) => `Put the ${thing} in the ${tray}`),
  );
  const gently = 'Close the gripper on the yellow cup with 25 N';
  await see(button(card, gently)).toBeHidden();
  await card.locator('summary').nth(2).click();
  await button(card, gently).click();
  await see(card.locator('[aria-current]')).toContainText('Pick up the yellow cup');
  await terminal.shows(gently);
  await button(card, 'Deny').click();
  expect(textOf(await asked)).toMatch(/^operator_denied/);

  const touch = { tool: 'move_to_cartesian_pose', arguments: { position: [0.5, 0.1, 0.3], touch: [idOf('red cup')] } };
  const touching = client.call('arm__run_sequence', { steps: [{ tool: 'grasp' }, touch] });
  await see(title).toHaveText('A sequence of 2 steps that is meant to touch something');
  await button(card, 'Deny').click();
  await touching;
});

test('an open console shows the scene of an accepted edit that adds and removes objects', async () => {
  const lab = new Lab({ ...CELL, cell: { ...CELL.cell, scene: 'scene.yaml' } });
  const sceneWith = (...things) => {
    const objects = things.map(([name, y]) => ({
      name,
      kind: 'block',
      size: [0.04, 0.04, 0.04],
      position: [0.55, y, 0],
      color: name,
      mass: 0.05,
    }));
    lab.write('scene.yaml', JSON.stringify({ table: { center: [0.3, 0], size: [1.2, 1.2] }, objects }));
  };
  sceneWith(['red', -0.2], ['green', 0]);
  const [page, operator] = [await openConsole(lab), await lab.operator()];
  const things = page.getByRole('region', { name: 'Arm' }).getByRole('option');
  await see(things).toHaveText(['red', 'green']);
  for (const edited of [
    [
      ['green', 0],
      ['blue', 0.2],
      ['yellow', -0.3],
    ],
    [['blue', 0.2]],
  ]) {
    sceneWith(...edited);
    await operator.send('acceptConfig', (await operator.send('reviewConfig', {})).edit);
    await see(things).toHaveText(edited.map(([name]) => name));
    await see(page.getByRole('img', { name: 'The cell in 3D' }).locator('canvas')).toBeVisible();
    await see(page.getByLabel('Arm state')).toHaveText('At rest');
    await see(page.getByRole('alert')).toHaveCount(0);
  }
});

test('a card shows the move; Deny moves nothing, Approve runs the plan, and the log shows both', async () => {
  const lab = new Lab({ ...CELL, servers: { arm: { builtin: 'arm', tools: { 'move_*': 'gate' } } } });
  const page = await openConsole(lab);
  const client = await lab.client({ name: 'lab\u202eagent' });
  const before = await stateOf(client);
  const move = { position: [0.45, -0.1, 0.3], speed: 0.2 };

  const denied = client.call('arm__move_to_cartesian_pose', move);
  const card = page.getByRole('article');
  for (const text of [
    'lab⟨U+202E⟩agent',
    'servers.arm.tools.move_*',
    '0.45, -0.1, 0.3 m',
    '0.2 m/s',
    /Duration\s*\d\.\d s/,
    /Peak speed\s*(19\d|200) mm\/s/,
    /Clearance\s*\d+ mm/,
  ]) {
    await see(card).toContainText(text);
  }
  await see(card.getByRole('timer')).toHaveText(/^\d+ s$/);
  await see(button(card, 'Approve')).not.toBeFocused();
  await card.getByLabel('Reason for denying').fill('my hand is in there');
  await button(card, 'Deny').click();
  expect(textOf(await denied)).toMatch(/^operator_denied: .*my hand is in there/);
  expect((await stateOf(client)).joints).toEqual(before.joints);

  const approved = client.call('arm__move_to_cartesian_pose', move);
  await button(card, 'Approve').click();
  const { task_id } = (await approved).structuredContent;
  await expect
    .poll(async () => (await client.call('arm__get_task_status', { task_id })).structuredContent.status)
    .toBe('succeeded');
  expect((await stateOf(client)).pose.position).toEqual(move.position.map((metres) => expect.closeTo(metres, 3)));

  const rows = page
    .getByRole('row')
    .filter({ hasText: 'move_to_cartesian_pose' })
    .filter({ has: page.getByTitle('via browser') });
  await see(rows).toHaveText([/approved/i, /denied/i]);
  await see(page.getByText(/Chain intact/)).toBeVisible();
  expect(await lab.cli('audit', 'verify')).toMatchObject({ code: 0, stdout: expect.stringMatching(/^intact/) });

  const { seq } = lab.records().find(({ decision }) => decision === 'denied');
  writeFileSync(lab.paths.log, readFileSync(lab.paths.log, 'utf8').replace('my hand', 'no hand'));
  await button(page, 'Verify').click();
  await see(page.getByText(`Chain broken at record ${seq}`).first()).toBeVisible();
  expect(await lab.cli('audit', 'verify')).toMatchObject({
    code: 2,
    stdout: expect.stringContaining(`broken at record ${seq}`),
  });
});

test('Stop halts a move under way and latches until Reset', async () => {
  const lab = new Lab({ servers: { arm: { builtin: 'arm', tools: { 'move_*': 'allow' } } } });
  const page = await openConsole(lab);
  const client = await lab.client();
  await stateOf(client);
  const turn = { joints: [80, -90, 90, -90, -90, 0], speed: 0.02 };
  const { task_id } = (await client.call('arm__move_to_joint_pose', turn)).structuredContent;
  await see(page.getByLabel('Arm state')).toHaveText('Moving');

  await button(page, 'Stop').click();
  await see(page.getByLabel('Arm state')).toHaveText('Stopped');
  const { status, state } = (await client.call('arm__get_task_status', { task_id })).structuredContent;
  expect(status).toBe('stopped');
  expect(state.joints[0]).toBeLessThan(70);
  expect(textOf(await client.call('arm__move_to_joint_pose', turn))).toMatch(/^stopped/);

  await button(page, 'Reset').click();
  await see(page.getByLabel('Arm state')).toHaveText('At rest');
  expect((await stateOf(client)).joints[0]).toBeCloseTo(state.joints[0], 1);
});

test('a tool that changes is refused, shown as a word diff, and restored by Re-approve', async () => {
  const lab = new Lab();
  const turn = (unit) => [toolNamed('echo', { description: `Takes an angle in ${unit} from zero.` })];
  lab.configure({ mode: 'allow', servers: { lab: lab.scripted('lab', turn('radians')) } });
  const page = await openConsole(lab);
  const client = await lab.client();
  expect((await client.call('lab__echo')).isError).toBeUndefined();

  lab.scripted('lab', turn('degrees'));
  await page.getByRole('tab', { name: 'Tools' }).click();
  await see(page.locator('del')).toHaveText('radians');
  await see(page.locator('ins')).toHaveText('degrees');
  expect(textOf(await client.call('lab__echo'))).toMatch(/^quarantined/);
  expect(lab.callsAt('lab')).toHaveLength(1);

  await button(page, 'Re-approve').click();
  await see(button(page, 'Re-approve')).toBeHidden();
  expect((await client.call('lab__echo')).isError).toBeUndefined();
});
