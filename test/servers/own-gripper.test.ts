import { describe, expect, onTestFinished, test } from 'vitest';
import { boundsOf } from '../../servers/model/bounds.ts';
import { sceneOf } from '../fixtures/robots/parts.ts';
import { joint, LINKAGE, SLIDING, withParts } from '../fixtures/robots/urdfs.ts';
import { EMULATORS, openCell } from './drivers-rig.ts';
import { HOME, openRig } from './rig.ts';

async function rig(settings, files) {
  const opened = await openRig(settings, files);
  onTestFinished(opened.close);
  return opened;
}

const own = (urdf) => ({ settings: { urdf: 'arm.urdf' }, files: { 'arm.urdf': urdf } });
const succeeds = async (acting) => expect(await acting).toMatchObject({ status: 'succeeded' });

describe.each([
  { kind: 'sliding', ...own(SLIDING), stroke: 0.08, place: [0.55, 0], size: 0.04 },
  { kind: 'linkage', ...own(LINKAGE), stroke: 0.086, place: [0.55, 0], size: 0.04 },
  { kind: 'hinged', settings: { robot: 'so101' }, stroke: 0.118, place: [0.22, 0], size: 0.024 },
])('a $kind gripper', ({ kind, settings, files, stroke, place: [x, y], size }) => {
  const block = {
    name: 'block',
    kind: 'block',
    size: [size, size, size],
    position: [x, y, 0],
    color: 'red',
    mass: 0.03,
  };
  /** A fixed jaw stands beside the block, where other fingers centre on it. */
  const toolX = kind === 'hinged' ? x - size / 2 - 0.004 : x;

  /** Lowers the tool around the block, with the fingers closing along x. */
  async function aroundBlock(obstacles = []) {
    const opened = await rig(
      { ...settings, scene: 's.yaml' },
      { ...files, 's.yaml': sceneOf({ objects: [block], obstacles }) },
    );
    const { arm, act } = opened;
    await succeeds(act('set_gripper', { width: size + 0.014 }));
    const { joints } = await arm.call('check_move', { position: [toolX, y, 2 * size], rpy: [180, 0, 0] });
    await succeeds(act('move_to_joint_pose', { joints }));
    const goTo = (z) => succeeds(act('move_to_cartesian_pose', { position: [toolX, y, z] }));
    await goTo(0.6 * size);
    return { ...opened, goTo };
  }

  test('takes the place of ours, and goes to a width within its stroke', async () => {
    const { cell, act } = await rig(settings, files);
    expect(cell.model.robot.links.map(({ name }) => name)).not.toContain('left finger');
    expect(cell.model.robot.gripper.stroke).toBeCloseTo(stroke, 3);
    expect((await act('set_gripper', { width: 0.03 })).state.gripper.width).toBeCloseTo(0.03, 3);
    expect(await act('set_gripper', { width: stroke + 0.01 })).toMatch(/^limit_exceeded: Give a width from 0 to/);
  });

  test('grips, lifts, and lets go to a width', async () => {
    const { cell, act, goTo } = await aroundBlock();
    const { gripper } = (await act('grasp')).state;
    expect(gripper.holding).toBe(true);
    expect(Math.abs(gripper.width - size)).toBeLessThan(0.004);
    await goTo(0.6 * size + 0.03);
    expect(cell.measure().objects[0].position[2]).toBeCloseTo(0.03, 2);
    await goTo(0.6 * size + 0.002);
    expect((await act('release', { width: size + 0.012 })).state.gripper).toMatchObject({
      holding: false,
      width: expect.closeTo(size + 0.012, 3),
    });
  });

  test('in a tight place, release opens only as far as it can', async () => {
    const height = 0.7 * size;
    const wall = { name: 'wall', box: [0.01, 0.1, height], position: [x + size / 2 + 0.033, y, height / 2] };
    const { act } = await aroundBlock([wall]);
    await succeeds(act('grasp'));
    expect(await act('release', { width: stroke })).toMatch(/^collision: .*wall/);
    const { holding, width } = (await act('release')).state.gripper;
    expect(holding).toBe(false);
    expect(width).toSatisfy((metres) => metres > size + 0.002 && metres < stroke - 0.003);
  });
});

test("the default scene's cup fits a small gripper", async () => {
  const { robot, objects } = (await rig({ robot: 'so101' })).cell.model;
  expect(2 * boundsOf(objects[0].collisions).max.x).toBeLessThan(robot.gripper.maxGrip);
});

test('a cube that only marks the tool point does not fill the gripper, and is announced', async () => {
  const marker = `<link name="end_effector"><visual><geometry><box size="0.01 0.01 0.01"/></geometry></visual></link>`;
  const urdf = withParts(SLIDING, marker + joint('point', 'fixed', 'palm', 'end_effector', '0 0 0.12'));
  const { robot } = (await rig({ urdf: 'arm.urdf' }, { 'arm.urdf': urdf })).cell.model;
  expect(robot.links.find(({ name }) => name === 'end_effector').collisions).toEqual([]);
  expect(robot.facts).toMatchObject({
    tcp: expect.stringContaining('[0, 0, 0.12]'),
    hand: expect.stringContaining('marker drawn on end_effector'),
  });
});

test("tool.gripper: false keeps the tip's own frame, and holds the fingers still", async () => {
  const settings = { urdf: 'arm.urdf', poses: { home: HOME } };
  const { arm, act } = await rig({ ...settings, tool: { gripper: false } }, { 'arm.urdf': SLIDING });
  const builtIn = await rig();
  expect((await arm.call('get_current_pose')).pose).toEqual((await builtIn.arm.call('get_current_pose')).pose);
  expect(await act('grasp')).toMatch(/no gripper/);
});

test("a real driver's gripper works though the model has none, and the plan says what is not checked", async (context) => {
  const robot = await EMULATORS['ros 2']();
  const { act, cell } = await openCell(context, robot, { tool: { gripper: false } });
  expect((await cell.plan([{ kind: 'grasp' }])).steps[0].label).toMatch(/fingers are not in the model/);
  await succeeds(act('grasp'));
  expect(robot.fingers.closed).toBe(true);
});

test('a gripper that only opens and closes refuses a width', async (context) => {
  const robot = await EMULATORS.ur();
  const gripper = { kind: 'digital', output: 1, seconds: 0.05 };
  const { act } = await openCell(context, robot, { ur: { ...robot.settings.ur, gripper } });
  expect(await act('set_gripper', { width: 0.04 })).toMatch(/can only open fully and close/);
  expect(robot.pins).toBe(0);
  await succeeds(act('set_gripper', { width: 0 }));
  expect(robot.pins).toBe(0b10);
});
