import { expect, test } from 'vitest';
import { button, openConsole, see } from '../support/console.ts';
import { CELL, Lab, textOf } from '../support/lab.ts';

test('moving an object or nudging the arm in the console makes a waiting move stale', async () => {
  const lab = new Lab({ ...CELL, cell: { scene: 'obstacles' } });
  const page = await openConsole(lab);
  const [client, operator] = [await lab.client(), await lab.operator()];
  for (const control of ['Move towards +Y', 'Nudge arm']) {
    await client.call('arm__get_current_pose');
    const asked = client.call('arm__move_to_cartesian_pose', { position: [0.45, -0.1, 0.3] });
    const { id, digest } = await operator.nextCard();
    await button(page, control).click();
    expect(textOf(await asked)).toMatch(/^stale_state/);
    await expect(operator.send('approve', { id, digest, confirmed: true })).rejects.toThrow('no longer waiting');
    await see(button(page, 'Approve')).toBeHidden();
    await expect.poll(() => operator.state.approvals).toEqual([]);
  }
});

test('high speed is gated as high-risk even where policy allows everything', async () => {
  const lab = new Lab({ ...CELL, servers: { arm: { builtin: 'arm', tools: { '*': 'allow' } } } });
  const [client, operator] = [await lab.client(), await lab.operator()];
  expect((await client.call('arm__set_speed_mode', { mode: 'normal' })).isError).toBeUndefined();
  client.call('arm__set_speed_mode', { mode: 'high' }).catch(() => {});
  expect((await operator.nextCard()).preview).toMatchObject({
    risk: 'high',
    warnings: [expect.stringContaining('500 mm/s')],
  });
});

test('a host that ends during a move logs the stop and the outcome', async () => {
  const lab = new Lab({ servers: { arm: { builtin: 'arm', tools: { 'move_*': 'allow' } } } });
  const client = await lab.client();
  await client.call('arm__get_current_pose');
  await client.call('arm__move_to_joint_pose', { joints: [80, -90, 90, -90, -90, 0], speed: 0.01 });
  await lab.endHost();
  expect(lab.records().map(({ event }) => event)).toEqual(expect.arrayContaining(['stop', 'motion_stopped']));
});
