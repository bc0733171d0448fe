/** Each real driver through the built program: an agent's client, the console in a browser, and an emulated robot. */
import { expect, test } from 'vitest';
import { degreesOf, EMULATORS, turned } from '../servers/drivers-rig.ts';
import { button, openConsole, openTab, press, see, withoutWebGl } from '../support/console.ts';
import { Lab, textOf } from '../support/lab.ts';

/** A pose in degrees, and a zone that lies between it and where the arm starts. */
const UR5E = {
  far: turned(24),
  zone: { name: 'post', min: [0.447, 0.228, 0], max: [0.457, 0.238, 0.34] },
  /** How near the emulated arm must come, in degrees. */
  within: 0.5,
};

/** `grip` is what the card says of a grasp with 30 N. */
const ARMS = [
  { name: 'ur', ...UR5E, grip: /with 30 N/ },
  { name: 'ros 1', ...UR5E, grip: /a force that its controller decides/ },
  { name: 'ros 2', ...UR5E, grip: /a force that its controller decides/ },
  { name: 'mcp', ...UR5E, grip: /with 30 N/, estimates: true },
  {
    name: 'feetech',
    far: [60, -30, 30, 70, 0],
    zone: { name: 'post', min: [0.2, -0.105, 0], max: [0.21, -0.095, 0.07] },
    within: 1,
    grip: /a limited torque/,
  },
];

async function signIn(page) {
  await button(page, 'Operators').click();
  const fields = { Name: 'Ada', Passphrase: 'correct horse', 'Once more': 'correct horse' };
  for (const [label, text] of Object.entries(fields)) await page.getByLabel(label, { exact: true }).fill(text);
  await button(page, 'Add operator').click();
  await see(button(page, 'Ada')).toBeVisible();
}

async function story(arm) {
  // The robot is patient, since the host shares a loaded machine with a browser.
  const robot = Object.assign(await EMULATORS[arm.name](), { slack: 100, patient: true });
  const { driver } = robot.settings;
  const cell = { ...robot.settings, [driver]: { ...robot.settings[driver], max_silence: 5 } };
  const config = { servers: { arm: { builtin: 'arm' } }, cell };
  const lab = new Lab(config);
  lab.cleanups.push(() => robot.close());
  const [page, client] = await Promise.all([openConsole(lab, { reducedMotion: 'reduce' }, withoutWebGl), lab.client()]);
  const ask = async (tool, args) => {
    await client.call('arm__get_current_pose');
    return client.call(`arm__${tool}`, args);
  };
  /** Approves a request once `check` has read its card, and expects the arm to end at `joints`. */
  const approve = async (tool, args, joints, check) => {
    const answer = ask(tool, args);
    const card = page.getByRole('article', { name: tool });
    await check(card);
    expect(/estimate/i.test(await card.textContent())).toBe(Boolean(arm.estimates));
    await press(button(card, 'Approve'));
    const { task_id } = (await answer).structuredContent;
    const { structuredContent } = await client.call('arm__get_task_status', { task_id, wait: 45 });
    expect(structuredContent).toMatchObject({ status: 'succeeded', state: { simulated: false } });
    for (const [joint, angle] of degreesOf(robot.joints).entries())
      expect(Math.abs(angle - joints[joint])).toBeLessThan(arm.within);
  };
  await client.call('arm__get_current_pose');
  await signIn(page);

  lab.configure({ ...config, cell: { ...cell, limits: { keep_out: [arm.zone], max_speed: 0.24 } } });
  await button(page, 'Show the edit').click();
  await press(button(page, 'Accept'));
  await see(page.getByLabel('Arm state')).toHaveText('At rest');
  expect(textOf(await ask('move_to_joint_pose', { joints: arm.far }))).toMatch(/^collision: .*post/);
  expect(robot.commands).toBe(0);

  await approve('move_to', { joints: arm.far }, arm.far, (card) =>
    see(card).toContainText(/by a route.*it moves a real arm/),
  );

  const beside = arm.far.with(0, arm.far[0] + 2);
  const steps = [
    { tool: 'grasp', arguments: { force: 30 } },
    { tool: 'move_to_joint_pose', arguments: { joints: beside } },
  ];
  await approve('run_sequence', { steps }, beside, (card) =>
    see(card.getByRole('listitem')).toHaveText([arm.grip, /joint/i]),
  );
  expect([robot.fingers.closed, robot.sessions]).toEqual([true, 1]);

  const audit = await openTab(page, 'Audit');
  await audit.getByRole('row').filter({ hasText: 'by a route' }).click();
  await see(page.getByRole('region', { name: 'Replay' })).toContainText(/Succeeded.*Off its path\d+\.\d mm/);

  if (arm.name !== 'ur') return;
  robot.tripped = true;
  await see(page.getByRole('alert')).toHaveText([/^Fault: .*on the pendant/, /^Stopped by this fault\. Nothing moves/]);
}

// Side by side, since each mostly waits. A lab cannot tell concurrent tests apart, so they are one test.
test('each driver takes an edit while connected, a route and a sequence, and shows their cards and a replay', async () => {
  await Promise.all(ARMS.map((arm) => story(arm).catch((error) => expect.soft(error, arm.name).toBeUndefined())));
}, 180_000);
