import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { BoxGeometry } from 'three';
import { expect, test } from 'vitest';
import { colladaOf } from '../fixtures/robots/collada.ts';
import { RosEmulator } from '../fixtures/robots/ros.ts';
import { odd, SLIDING, twoArms, UR5E } from '../fixtures/robots/urdfs.ts';
import { CELL, Lab, textOf } from '../support/lab.ts';

test('check --cell prints what was worked out, and with --json only JSON', async () => {
  const lab = new Lab({ ...CELL, cell: { urdf: 'arm.urdf' } });
  const mesh = '<collision><geometry><mesh filename="package://hand/plate.dae"/></geometry></collision>';
  lab.write('arm.urdf', SLIDING.replace('<link name="palm">', `$&${mesh}`));
  lab.write('plate.dae', colladaOf(new BoxGeometry(40, 40, 4), 0.001));
  lab.write('arm.srdf', '<robot><disable_collisions link1="palm" link2="wrist_1_link"/></robot>');
  const [plain, json] = await Promise.all([lab.cli('check', '--cell'), lab.cli('check', '--cell', '--json')]);
  expect(plain.stdout).toMatch(
    /^base +base_link\ntip +tool0\ntcp +\[0, 0, 0.1\d+\].*\nhand +its own.*left_slide.*80 mm/m,
  );
  expect(JSON.parse(json.stdout)).toMatchObject({
    ready: true,
    facts: {
      mimics: 'right_slide',
      packages: `hand is ${lab.dir}`,
      srdf: expect.stringMatching(/arm.srdf: 1 pair/),
      home: expect.any(String),
    },
  });
});

test('check names the candidates in a URDF with two arms', async () => {
  const lab = new Lab({ ...CELL, cell: { urdf: 'arm.urdf' } });
  lab.write('arm.urdf', twoArms(odd('placeholder')));
  expect(await lab.cli('check')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('left_base_link and left_tool0'),
  });
});

async function rosLab(version, more, cell = {}) {
  const robot = Object.assign(await new RosEmulator(version).start(), more);
  const lab = new Lab({ ...CELL, cell: { ...robot.settings, ...cell } });
  lab.cleanups.push(() => robot.close());
  return { robot, lab, saved: join(lab.dir, 'robot.urdf') };
}

test.each([
  ["ROS 1's parameter", 1, true],
  ["ROS 2's topic", 2, true],
  ["ROS 2's parameter", 2, false],
])('fetch-urdf saves %s', async (_, version, latches) => {
  const { robot, lab, saved } = await rosLab(version, { description: UR5E, latches });
  expect(await lab.cli('fetch-urdf')).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('Set cell.urdf to robot.urdf'),
  });
  expect([readFileSync(saved, 'utf8'), robot.commands]).toEqual([UR5E, 0]);
});

test('fetch-urdf says what to start when there is no description', async () => {
  const { lab, saved } = await rosLab(1);
  expect((await lab.cli('fetch-urdf')).stderr).toMatch(/gave no \/robot_description. Start robot_state_publisher/);
  expect(existsSync(saved)).toBe(false);
});

test('a description that has changed is saved only with --force, and then waits for an operator', async () => {
  const changed = UR5E.replace('radius="0.076"', 'radius="0.07"');
  const { lab, saved } = await rosLab(2, { description: changed }, { urdf: 'robot.urdf' });
  lab.write('robot.urdf', UR5E);
  const client = await lab.client();
  expect((await client.call('arm__get_current_pose')).isError).toBeFalsy();
  expect((await lab.cli('fetch-urdf')).stderr).toMatch(/differs.*--force/);
  expect(readFileSync(saved, 'utf8')).toBe(UR5E);
  expect((await lab.cli('fetch-urdf', '--force')).stdout).toMatch(/config accept/);
  const move = await client.call('arm__move_to_joint_pose', { joints: [10, -90, 90, -90, -90, 0] });
  expect(textOf(move)).toMatch(/robot.urdf has an edit that is not in force/);
});
