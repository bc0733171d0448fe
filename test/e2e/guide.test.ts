/** From the simulation to an SO-101, with no text editor: the real program, a browser and emulated servos. */
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { FeetechEmulator, STOPS } from '../fixtures/robots/feetech.ts';
import { EMULATORS } from '../servers/drivers-rig.ts';
import { accessible, button, openConsole, openTab, press, see, withoutWebGl } from '../support/console.ts';
import { CELL, Lab } from '../support/lab.ts';
import { listen } from '../support/loopback.ts';

const SIMULATED = `# My cell
servers:
  arm: { builtin: arm }
cell:
  scene: scene.yaml
  unattended: true
  poses: { rest: [0, -90, 90, -90, -90, 0] }
  camera: { name: side, pose: { position: [0.5, 1, 0.5], rpy: [-120, 0, 180] } }
`;
const SCENE = `table: { center: [0.3, 0], size: [1, 1] }
objects: [{ name: cube, kind: block, size: [0.04, 0.04, 0.04], position: [0.4, 0, 0], color: red, mass: 0.1 }]
obstacles:
  - { name: wall, box: [0.02, 0.5, 0.5], position: [0.9, 0, 0.25] }
  - { name: surprise, box: [0.05, 0.05, 0.05], position: [0.7, 0.4, 0.025], unlisted: true }
`;

const read = (lab, name) => readFileSync(join(lab.dir, name), 'utf8');
const eventsOf = (lab, pattern) => lab.records().filter(({ event }) => pattern.test(event));

test('the guide takes a simulation to a calibrated, commissioned SO-101', { timeout: 180_000 }, async () => {
  const robot = await new FeetechEmulator([0, 0, 0, 0, 0]).start();
  const lab = new Lab(SIMULATED);
  lab.write('scene.yaml', SCENE);
  lab.cleanups.push(() => robot.close());
  lab.env.HF_HOME = join(lab.dir, 'huggingface');
  // The scene is slow to arrive, as on a busy machine.
  let sendScene;
  const sceneSent = new Promise((resolve) => {
    sendScene = resolve;
  });
  const page = await openConsole(lab, {}, async (page) => {
    await withoutWebGl(page);
    await page.routeWebSocket(/operator/, (socket) => {
      const host = socket.connectToServer();
      socket.onMessage((sent) => (/"layout"/.test(sent) ? sceneSent.then(() => host.send(sent)) : host.send(sent)));
    });
  });
  const guide = await openTab(page, 'Guide');
  const step = (name) => guide.getByRole('navigation').getByRole('button', { name });

  await guide.getByLabel('SO-101').check();
  await guide.getByLabel('USB').check();
  await guide.getByLabel('Port').fill(robot.port);
  await see(button(guide, 'Check first')).toBeDisabled();
  sendScene();
  await button(guide, 'Check first').click();
  await see(guide.getByText(/there is no calibration file/)).toBeVisible();
  expect([robot.writes, read(lab, 'interlock.yaml')]).toEqual([0, SIMULATED]);
  await accessible(page);
  await button(guide, 'Review edit').click();
  await press(button(guide, 'Accept'));
  await see(step('Arm')).toContainText('SO-101, USB');
  expect(read(lab, 'interlock.yaml')).toContain('# My cell');
  expect(parse(read(lab, 'interlock.yaml')).cell).toEqual({
    scene: 'scene.yaml',
    driver: 'feetech',
    robot: 'so101',
    feetech: { port: robot.port },
  });
  expect(parse(read(lab, 'scene.yaml'))).toEqual({ table: expect.anything(), obstacles: [parse(SCENE).obstacles[0]] });

  const operator = await lab.operator();
  await expect(operator.send('calibrateArm', { step: 'begin' })).rejects.toThrow('named operator');
  await step('Operator').click();
  await button(guide, 'Add an operator').click();
  await page.getByLabel('Name', { exact: true }).fill('Tester');
  for (const label of ['Passphrase', 'Once more']) await page.getByLabel(label).fill('a test passphrase');
  await button(page, 'Add operator').click();
  await see(guide.getByText('You are signed in as Tester.')).toBeVisible();
  for (const command of ['checkHardware', 'findCameras'])
    await expect(operator.send(command)).rejects.toThrow('Sign in');
  await operator.signIn();

  await step('Hardware').click();
  await press(button(guide, 'Switch motors off'));
  await button(guide, 'It is in this pose').click();
  await see(guide.getByRole('progressbar')).toHaveCount(5);
  await see(page.getByRole('banner')).toContainText('Real arm');
  await see(page.getByRole('region', { name: 'Arm' })).toContainText('Calibrating the arm');
  await robot.pose(STOPS.map(([low]) => low));
  await expect(operator.send('calibrateArm', { step: 'store' })).rejects.toThrow('shoulder_pan was swept through 112°');
  await robot.pose(STOPS.map(([, high]) => high));
  await robot.pose([0, -30, 30, 70, 0, 30]);
  expect(robot.eepromWrites).toBe(0);
  await press(button(guide, 'Store calibration'));
  await see(guide.getByText('No problem was found')).toBeVisible();
  const { facts } = await operator.send('checkHardware');
  expect(facts.joints.split(', ').map(Number)).toEqual([0, -30, 30, 70, 0].map((angle) => expect.closeTo(angle, 0)));
  await expect(operator.send('calibrateArm', { step: 'begin' })).rejects.toThrow('calibrated already');
  expect([robot.torqueCuts, robot.servos.every(({ on }) => on)]).toEqual([0, true]);

  await step('Cameras').click();
  await guide.getByLabel('HTTP').check();
  await guide.getByLabel('Address').fill(
    await listen(
      lab,
      createServer((_, response) => response.writeHead(503).end()),
    ),
  );
  await button(guide, 'Review edit').click();
  await press(button(guide, 'Accept'));
  await see(step('Cameras')).toContainText('0 of 1 calibrated');
  await see(guide.getByText(/gave no picture/)).toBeVisible();

  await step('Commissioning').click();
  const item = (name) => guide.getByRole('listitem', { name });
  await button(item('The layout is true'), 'Pass').click();
  await see(item('The layout is true')).toContainText('Passed, by Tester');
  await see(step('Commissioning')).toContainText('2 of 7 passed');
  await accessible(page);

  await (await lab.client()).listTools();
  const tool = (await openTab(page, 'Tools')).locator('details', { hasText: 'describe_cell' });
  await tool.locator('summary').click();
  const before = read(lab, 'interlock.yaml');
  await button(tool, 'Deny').click();
  await see(tool.getByRole('article')).toContainText('describe_cell: deny');
  expect(read(lab, 'interlock.yaml')).toBe(before);
  await press(button(tool, 'Accept'));
  await see(tool.locator('summary')).toContainText('Denied');
  await page.close();
  page.host.kill();

  const results = async (of) =>
    Object.fromEntries((await of.send('checklist')).checks.map(({ check, result }) => [check, result]));
  const move = async (recovery) =>
    operator.send('recover', await operator.send('cell', { command: 'planRecovery', recovery }));
  await move({ kind: 'turn', joint: 0, by: 5 });
  await expect.poll(() => results(operator)).toMatchObject({ move: { passed: true }, stop: undefined });
  await move({ kind: 'target', position: [0.15, -0.17, 0.12] });
  await expect.poll(() => robot.servos[0].angle).toBeGreaterThan(9);
  await lab.stop();
  await expect.poll(() => results(operator)).toMatchObject({ stop: { passed: true } });
  const logged = eventsOf(lab, /^check_/).map(
    ({ approver, detail }) => `${JSON.parse(detail).check} ${approver?.split(' ')[0]}`,
  );
  expect([...new Set(logged)]).toEqual(['survey Tester', 'layout Tester', 'move undefined', 'stop undefined']);
  expect(eventsOf(lab, /^arm_calibrated/)).toMatchObject([{ approver: 'Tester via browser' }]);
});

test('a draft is only read, and results outlast a restart but not a change of arm', async () => {
  const robot = await EMULATORS.ur();
  const lab = new Lab(CELL);
  lab.cleanups.push(() => robot.close());
  let operator = await lab.operator();
  await operator.signIn();
  const draftOf = (cell) => ({
    basis: operator.state.config.digest,
    config: Object.entries(cell).map(([key, value]) => ({ path: ['cell', ...key.split('.')], value })),
  });
  const accept = async (cell) => {
    const draft = draftOf(cell);
    await operator.send('acceptDraft', draft);
    await expect.poll(() => operator.state.config.digest).not.toBe(draft.basis);
  };
  const program = { driver: 'mcp', mcp: { cmd: [process.execPath, '--version'], units: 'radians' } };
  await expect(operator.send('checkHardware', { draft: draftOf(program) })).rejects.toThrow('none is started');
  const real = { driver: 'ur', ur: { ...robot.settings.ur, max_silence: 5 } };
  expect(await operator.send('checkHardware', { draft: draftOf(real) })).toMatchObject({
    facts: { joints: '0, -90, 90, -90, -90, 0' },
    problems: [],
  });
  expect([robot.commands, robot.stops, operator.state.hasRealArm]).toEqual([0, 0, false]);

  await accept(real);
  const { arm } = await operator.send('checklist');
  await operator.send('recordCheck', { check: 'estop', arm, passed: false });
  await accept({ 'limits.max_speed': 0.1 });
  operator.close();
  await lab.endHost();
  operator = await lab.operator();
  await operator.signIn();
  const kept = { check: 'estop', result: expect.objectContaining({ passed: false, by: 'Tester via terminal', arm }) };
  expect(await operator.send('checklist')).toEqual({ arm, checks: expect.arrayContaining([kept]) });

  await accept({ 'ur.register': 25 });
  expect(await operator.send('checklist')).toEqual({
    arm: expect.not.stringMatching(arm),
    checks: expect.arrayContaining([kept]),
  });
  await expect(operator.send('recordCheck', { check: 'estop', arm, passed: true })).rejects.toThrow('has changed');
});
