/** An owner's first day with an SO-101: the real program, a browser, a pty, physics and a webcam. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { STOPS } from '../fixtures/robots/feetech.ts';
import { So101Table } from '../fixtures/robots/so101-table.ts';
import { button, openConsole, openTab, press, see } from '../support/console.ts';
import { Lab, textOf } from '../support/lab.ts';

test('calibrate, pose by hand, look, pick, place and Stop', { timeout: 180_000 }, async () => {
  const robot = await new So101Table([0, 0, 0, 0, 0]).start();
  const lab = new Lab({
    servers: { arm: { builtin: 'arm' }, camera: { builtin: 'camera' } },
    cell: { driver: 'feetech', feetech: { port: robot.port, max_silence: 3 }, camera: robot.camera },
  });
  lab.cleanups.push(() => robot.close());
  lab.env.HF_HOME = join(lab.dir, 'huggingface');
  vi.stubEnv('HF_HOME', lab.env.HF_HOME);
  expect((await lab.cli('check', '--cell')).stdout).toMatch(/PROBLEM.*no calibration file.*interlock calibrate-arm/);

  // The hand that sweeps the joints keeps the arm off the table's objects.
  const { feel } = robot;
  robot.feel = () => {};
  const terminal = lab.terminal('calibrate-arm');
  for (const step of ['1. ', '2. ']) await terminal.shows(step).then(() => terminal.type(''));
  await terminal.shows('3. ');
  await robot.pose(STOPS.map(([low]) => low));
  terminal.type('');
  await terminal.shows('shoulder_pan was swept through 112°');
  await robot.pose(STOPS.map(([, high]) => high));
  await robot.pose([0, -60, 60, 40, 0, 30]);
  terminal.type('');
  await terminal.shows('4. ');
  expect(robot.eepromWrites).toBe(0);
  terminal.type('yes');
  expect(await terminal.exited).toBe(0);
  expect(robot.lostWithPower).toBeUndefined();
  const file = join(lab.env.HF_HOME, 'lerobot/calibration/robots/so_follower/interlock.json');
  expect(JSON.parse(readFileSync(file, 'utf8')).wrist_roll).toMatchObject({ id: 5, range_min: 0, range_max: 4095 });
  const { ready, facts } = JSON.parse((await lab.cli('check', '--cell', '--json')).stdout);
  expect(ready).toBe(true);
  expect(facts.joints.split(', ').map(Number)).toEqual([0, -60, 60, 40, 0].map((angle) => expect.closeTo(angle, 0)));

  const page = await openConsole(lab);
  const [operator, client] = [await lab.operator(), await lab.client()];
  const data = async (tool, args?) => {
    const result = await client.call(`${tool === 'look' ? 'camera' : 'arm'}__${tool}`, args);
    return result.isError ? textOf(result) : (result.structuredContent ?? JSON.parse(textOf(result)));
  };
  await operator.signIn();
  const recovery = await openTab(page, 'Teach');
  await button(recovery, 'Go limp').click();
  await see(recovery.getByText('The arm will fall')).toBeVisible();
  await press(button(recovery, 'Switch motors off'));
  await see(recovery.getByText(/sign in/i)).toBeVisible();
  expect(robot.torqueCuts).toBe(0);
  await operator.send('recover', { digest: await operator.send('cell', { command: 'planLimp' }) });
  await data('get_current_pose');
  expect(await data('move_to', { name: 'home' })).toMatch(/^stopped: The arm is limp/);
  await robot.pose([60, -50, 30, 70, 0, 30]);
  await button(recovery, 'Hold here').click();
  await expect.poll(() => robot.servos.every(({ on }) => on)).toBe(true);
  await page.close();
  robot.engine.arrange({ ...robot.engine.read(), joints: robot.joints });
  robot.feel = feel;
  await expect.poll(() => operator.telemetry).toMatchObject({ limp: false, moving: false });

  const { objects } = await data('look');
  const [block, tray] = ['green', 'blue'].map((color) => objects.find(({ label }) => label.includes(color)).id);
  const run = async (tool, args) => {
    await data('get_current_pose');
    const started = data(tool, args);
    const card = await Promise.race([started, operator.nextCard()]);
    expect(card).toHaveProperty('digest');
    await operator.approveNext();
    return { card, task: await started };
  };
  const steps = [
    { tool: 'pick', arguments: { object: block } },
    { tool: 'place', arguments: { on: tray } },
  ];
  const { task } = await run('run_sequence', { steps });
  const { status, reason } = await data('get_task_status', { task_id: task.task_id, wait: 45 });
  expect({ status, reason }).toEqual({ status: 'succeeded' });
  const [[x, y], [trayX, trayY]] = ['green block', 'blue tray'].map((name) => robot.placeOf(name));
  expect(Math.hypot(x - trayX, y - trayY)).toBeLessThan(0.02);

  const [pan] = robot.joints;
  const slow = await run('move_to', { joints: [-60, -30, 20, 70, 0], speed: 0.03 });
  await expect.poll(() => Math.abs(robot.joints[0] - pan)).toBeGreaterThan(0.03);
  await lab.stop();
  expect(await data('get_task_status', { task_id: slow.task.task_id, wait: 10 })).toMatchObject({ status: 'stopped' });
  expect(robot.servos.every(({ on }) => on)).toBe(true);
  expect(robot.torqueCuts).toBe(6);
});
