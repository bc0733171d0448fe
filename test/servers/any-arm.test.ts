import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { BoxGeometry, Mesh, Quaternion, Vector3 } from 'three';
import { mergeGeometries } from 'three/addons/utils/BufferGeometryUtils.js';
import { describe, expect, onTestFinished, test } from 'vitest';
import { positionOf, tcpFrame } from '../../servers/contract/frames.ts';
import { cellSettings } from '../../servers/contract/settings/cell.ts';
import { loadModel } from '../../servers/planning/load.ts';
import { sceneOf, stlOf } from '../fixtures/robots/parts.ts';
import { boxLink, joint, odd, twoArms, UR5E, withParts } from '../fixtures/robots/urdfs.ts';
import { HOME, openRig } from './rig.ts';

const PLAIN = odd('placeholder');
const cube = stlOf(new Mesh(new BoxGeometry(0.02, 0.02, 0.02)));

function folderOf(files) {
  const dir = mkdtempSync(join(tmpdir(), 'arm-'));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, name)), { recursive: true });
    writeFileSync(join(dir, name), content);
  }
  return dir;
}

/** The first file is the URDF. */
const load = (files, more = {}) =>
  loadModel(cellSettings.parse({ urdf: Object.keys(files)[0], ...more }), folderOf(files));

async function rig(urdf, more = {}, files = {}) {
  const opened = await openRig({ ...(urdf && { urdf: 'arm.urdf' }), ...more }, { 'arm.urdf': urdf, ...files });
  onTestFinished(opened.close);
  return opened;
}

const aimOf = ({ robot, poses }) => new Vector3().setFromMatrixColumn(tcpFrame(robot, poses.home), 2);
const withMesh = (address) =>
  PLAIN.replace(
    '<link name="tool0"/>',
    `<link name="tool0"><collision><geometry><mesh filename="${address}"/></geometry></collision></link>`,
  );
const scaled = (by) =>
  PLAIN.replace(/(origin xyz="0 0 |length="|radius=")([\d.]+)/g, (_, before, metres) => before + metres * by);

describe('the SO-101', () => {
  test("has the maker's kinematics and joint names", async () => {
    const { joints, cases, tipLink } = JSON.parse(readFileSync('test/servers/fk/so101.json', 'utf8'));
    const modelOf = (more) => loadModel(cellSettings.parse({ robot: 'so101', ...more }), '.');
    const { robot } = await modelOf();
    const { robot: bare } = await modelOf({ tip_link: tipLink, tcp: [0, 0, 0], tool: { gripper: false } });
    expect(robot.joints.map(({ name }) => name)).toEqual(joints);
    for (const { q, position, quaternion } of cases) {
      expect(positionOf(tcpFrame(robot, q)).distanceTo(new Vector3(...position))).toBeLessThan(1e-9);
      const turn = new Quaternion().setFromRotationMatrix(tcpFrame(bare, q));
      expect(turn.angleTo(new Quaternion(...quaternion))).toBeLessThan(1e-6);
    }
  });

  test('cannot be chosen together with a URDF', () =>
    expect(() => cellSettings.parse({ robot: 'so101', urdf: 'a.urdf' })).toThrow(/robot or urdf/));
});

describe('the home and the default scene', () => {
  test.each([
    ['an SO-101', '', { robot: 'so101' }, 31],
    ['a range of 20° to 340°', odd('wide-range'), {}, 1],
    ['half the size', scaled(0.5), {}, 1],
    [
      'three times the size, and three tonnes',
      scaled(3).replace(/<link name="l\d">/g, '$&<inertial><mass value="500"/></inertial>'),
      {},
      1,
    ],
    ['four joints', PLAIN.replace(/(name="j[46]" type=)"revolute"/g, '$1"fixed"'), {}, 1],
  ])('suit %s', async (_, urdf, settings, tilt) => {
    const { cell, arm, act, camera } = await rig(urdf, settings);
    const { robot, poses, objects, fixtures } = cell.model;
    for (const [i, { lower, upper }] of robot.joints.entries())
      expect(Math.min(poses.home[i] - lower, upper - poses.home[i])).toBeGreaterThan(0.2);
    expect(aimOf(cell.model).angleTo(new Vector3(0, 0, -1)) * (180 / Math.PI)).toBeLessThan(tilt);
    const { frame_id } = await camera.call('capture_frame_ref');
    expect((await camera.call('detect_objects', { frame_id })).objects.length).toBeGreaterThanOrEqual(3);

    const { joints, pose } = await arm.call('get_current_pose');
    expect(pose.position[2]).toBeGreaterThan(0.1);
    expect(await arm.call('check_move', { joints: joints.with(0, 10) })).toMatchObject({
      feasible: true,
      warnings: [],
    });
    expect((await act('move_to_joint_pose', { joints: joints.with(0, 10) })).status).toBe('succeeded');
    for (const [x, y] of [objects[0].pose.position, fixtures[1].pose.position]) {
      const rpy = [180, 0, (Math.atan2(y, x) * 180) / Math.PI + (settings.robot ? 0 : 180)];
      expect((await arm.call('check_move', { position: [x, y, 0.06], rpy })).joints).toHaveLength(joints.length);
    }
  });

  test('keeps out of a zone where it would have been', async () => {
    const keep_out = [{ min: [0.2, -0.15, 0.1], max: [0.9, 0.15, 0.9] }];
    const { arm } = await rig(PLAIN, { limits: { keep_out } });
    const { joints, pose } = await arm.call('get_current_pose');
    expect(Math.abs(pose.position[1])).toBeGreaterThan(0.15);
    expect(await arm.call('check_move', { joints: joints.with(5, joints[5] + 7) })).toMatchObject({
      feasible: true,
      warnings: [],
    });
  });
});

test('a counterweight that mimics a joint is kept out of a zone', async () => {
  const keep_out = [{ name: 'rack', min: [-0.4, -0.1, 0.42], max: [-0.12, 0.1, 0.6] }];
  const home = [0, 0, 60, 0, 60, 0];
  const { act } = await rig(odd('counterweight'), { limits: { keep_out }, poses: { home }, scene: 'empty' });
  expect(await act('move_to_joint_pose', { joints: [0, 50, 30, 0, 60, 0] })).toMatch(/^collision: .*weight.*rack/);
  expect((await act('move_to_joint_pose', { joints: home.with(1, 15) })).status).toBe('succeeded');
});

test('a base that sits a millimetre into the table is no collision', async () => {
  const scene = JSON.stringify({ table: { center: [0.3, 0], size: [1.2, 1.2], height: 0.001 } });
  const { arm } = await rig(UR5E, { scene: 's.yaml', poses: { home: HOME } }, { 's.yaml': scene });
  expect(await arm.call('check_move', { joints: HOME.with(0, 20) })).toMatchObject({ feasible: true, warnings: [] });
});

test('a target a whole turn away is warned of', async () => {
  const { arm } = await rig('');
  expect((await arm.call('check_move', { joints: HOME.with(5, 350) })).warnings.join()).toMatch(
    /wrist_3_joint turns 350°/,
  );
});

test('the tool can enter a bin that is one mesh, and cannot pass its wall', async () => {
  const walls = [-0.2, 0.2].flatMap((side) => [
    new BoxGeometry(0.01, 0.41, 0.2).translate(side, 0, 0.1),
    new BoxGeometry(0.41, 0.01, 0.2).translate(0, side, 0.1),
  ]);
  const bin = stlOf(new Mesh(mergeGeometries([...walls, new BoxGeometry(0.4, 0.4, 0.01).translate(0, 0, 0.005)])));
  const scene = sceneOf({ obstacles: [{ name: 'bin', mesh: 'bin.stl', position: [0.5, 0.13, 0] }] });
  const { goTo } = await rig('', { scene: 's.yaml' }, { 's.yaml': scene, 'bin.stl': bin });
  expect((await goTo([0.5, 0.13, 0.06])).status).toBe('succeeded');
  expect(await goTo([0.5, -0.15, 0.06])).toMatch(/^collision: .*bin/);
});

describe('what exporters leave behind', () => {
  const toolOf = ({ robot }) => robot.links.find(({ name }) => name === 'tool0');

  test('an OBJ with a stray line keeps its faces', async () => {
    const obj = 'o part\nv 0 0 0\nv 0.02 0 0\nv 0 0.02 0\nv 0 0 0.02\nf 1 2 3\nf 1 2 4\nl 1 2\nf 1 3 4\nf 2 3 4\n';
    const model = await load({ 'arm.urdf': withMesh('part.obj'), 'part.obj': obj });
    expect(toolOf(model).visuals[0].geometry.indices).toHaveLength(12);
  });

  test.each([Buffer.alloc(80), Buffer.alloc(84), 'solid a\nendsolid a\n'])(
    'an empty STL is announced (%#)',
    async (stl) => {
      const { robot } = await load({ 'arm.urdf': withMesh('frame.stl'), 'frame.stl': stl });
      expect([robot.missing, robot.facts.empty]).toEqual([[], 'no triangles in frame.stl']);
    },
  );

  test('an STL that is cut short is refused, with its link', () =>
    expect(load({ 'arm.urdf': withMesh('a.stl'), 'a.stl': cube.subarray(0, 84) })).rejects.toThrow(/tool0.*cut short/));

  test("a link that only wraps another, as Franka's do, is announced and not used", async () => {
    const { robot } = await load({
      'arm.urdf': withParts(PLAIN, boxLink('l6_sc', '0.3 0.3 0.3') + joint('wrap', 'fixed', 'l6', 'l6_sc')),
    });
    expect(robot.links.find(({ name }) => name === 'l6_sc').collisions).toEqual([]);
    expect(robot.facts.envelopes).toContain('l6_sc');
  });

  test('a tool0 that points sideways does not turn our gripper sideways', async () => {
    const urdf = PLAIN.replace('<child link="tool0"/><origin', '$& rpy="0 1.5707963 0"');
    const { robot } = await load({ 'arm.urdf': urdf });
    expect(positionOf(tcpFrame(robot, [])).x).toBeCloseTo(0, 6);
    const { robot: named } = await load({ 'arm.urdf': urdf }, { tip_link: 'tool0' });
    expect(positionOf(tcpFrame(named, [])).x).toBeCloseTo(0.145, 6);
  });
});

describe('a mesh', () => {
  test.each([
    ['package://parts/meshes/a.stl', 'src/parts/meshes/a.stl'],
    ['package://parts/meshes/a.stl', 'vendor/maker/parts/meshes/a.stl'],
    ['package://big/models/arm/meshes/a.stl', 'src/arm/meshes/a.stl'],
    ['file:///home/someone/ws/arm/meshes/a.stl', 'src/arm/meshes/a.stl'],
    ['meshes/a.STL', 'src/arm/meshes/a.stl'],
  ])('named %s is found at %s', async (address, path) => {
    const { robot } = await load({ 'src/arm/urdf/arm.urdf': withMesh(address), [path]: cube });
    expect([robot.missing, robot.facts.packages]).toEqual([[], expect.stringContaining(' is ')]);
  });

  test('that is not found names its link and the key to set, which then finds it', async () => {
    const files = { 'arm.urdf': withMesh('package://parts/a.stl'), 'elsewhere/a.stl': cube };
    expect((await load(files)).robot.missing.join()).toMatch(/parts\/a.stl for tool0 .*cell.packages.parts/);
    expect((await load(files, { packages: { parts: 'elsewhere' } })).robot.missing).toEqual([]);
  });
});

test('two arms are offered as candidates', async () => {
  const files = { 'arm.urdf': twoArms(PLAIN) };
  await expect(load(files)).rejects.toThrow(/left_base_link and left_tool0; or right_base_link and right_tool0/);
  const { robot } = await load(files, { base_link: 'right_base_link', tip_link: 'right_tool0' });
  expect(robot.joints[0].name).toBe('right_j1');
});

test('an arm on a torso, a rail and a gantry is told which base to name', () => {
  const slide = (name, parent, child) =>
    `<link name="${parent}"/>${joint(name, 'prismatic', parent, child, '0 0 0', '<limit lower="0" upper="1"/>')}`;
  const urdf = withParts(
    PLAIN,
    slide('lift', 'cart', 'base_link') + slide('rail', 'track', 'cart') + slide('gantry', 'floor', 'track'),
  );
  return expect(load({ 'arm.urdf': urdf.replaceAll('base_link', 'torso') })).rejects.toThrow(
    /rides on gantry, set cell.base_link to track/,
  );
});

describe('an SRDF', () => {
  const srdfOf = (body, name = 'plain') => `<robot name="${name}">${body}</robot>`;
  const DISABLE = '<disable_collisions link1="l4" link2="l1" reason="Never"/>';

  test('switches off the pairs that it names, and an edit of it holds motion', async () => {
    const urdf = withParts(
      UR5E,
      boxLink('mast', '0.05 0.05 0.05') + joint('bolt', 'fixed', 'base_link', 'mast', '0.3 0.25 0.58'),
    );
    const [settings, joints] = [{ poses: { home: HOME } }, HOME.with(0, 45)];
    expect((await (await rig(urdf, settings)).arm.call('check_move', { joints })).reason).toMatch(/mast/);
    const srdf = srdfOf('<disable_default_collisions link="mast"/>', 'interlock_arm');
    const { act, station } = await rig(urdf, settings, { 'moveit.srdf': srdf });
    expect((await act('move_to_joint_pose', { joints })).status).toBe('succeeded');
    writeFileSync(join(station.options.configDir, 'moveit.srdf'), srdfOf('', 'interlock_arm'));
    expect(await act('move_to_joint_pose', { joints: HOME })).toMatch(/moveit.srdf has an edit/);
  });

  test.each([
    'pkg/urdf/arm.srdf',
    'pkg/srdf/other.srdf',
    'pkg/config/other.srdf',
    'plain_moveit_config/config/other.srdf',
    'moveit_cfgs/plain_moveit_config/config/other.srdf',
  ])('is found at %s', async (path) => {
    const { robot } = await load({ 'pkg/urdf/arm.urdf': PLAIN, [path]: srdfOf(DISABLE) });
    expect([robot.uncheckedPairs, robot.facts.srdf]).toEqual([[['l1', 'l4']], expect.stringContaining('1 pair')]);
  });

  test('of another robot is announced, and not used', async () => {
    const { robot } = await load({ 'arm.urdf': PLAIN, 'other.srdf': srdfOf(DISABLE, 'other') });
    expect([robot.uncheckedPairs, robot.facts.srdf]).toEqual([[], expect.stringMatching(/not used: other.srdf/)]);
  });

  test('that is damaged is refused by name', () =>
    expect(load({ 'arm.urdf': PLAIN, 'arm.srdf': srdfOf('<disable_collisions link1="l1"/>') })).rejects.toThrow(
      /arm.srdf.*link2/,
    ));

  test('with one chain says which of two arms is meant', async () => {
    const chain = '<group name="arm"><chain base_link="right_base_link" tip_link="right_tool0"/></group>';
    const { robot } = await load({ 'arm.urdf': twoArms(PLAIN), 'arm.srdf': srdfOf(chain) });
    expect(robot.facts.base).toBe('right_base_link');
  });
});

describe('xacro', () => {
  const xacroOf = (body) => `<robot name="plain" xmlns:xacro="http://www.ros.org/wiki/xacro">${body}</robot>`;
  const inside = /<robot[^>]*>(.*)<\/robot>/s.exec(PLAIN)[1].replace('xyz="0 0 0.4"', `xyz="0 0 \${2 * half}"`);
  const macro = xacroOf(`<xacro:macro name="arm" params="half extra:=False">${inside}
    <xacro:if value="\${extra}">${boxLink('extra', '1 1 1')}${joint('on', 'fixed', 'l1', 'extra')}</xacro:if></xacro:macro>`);
  const top = xacroOf('<xacro:include filename="$(find parts)/macro.xacro"/><xacro:arm half="0.25"/>');

  test('is expanded, and an edit of an included file holds motion', async () => {
    const dir = folderOf({ 'arm/arm.xacro': top, 'parts/macro.xacro': macro });
    const { cell, act } = await rig('', { urdf: join(dir, 'arm/arm.xacro') });
    const linkOf = (wanted) => cell.model.robot.links.find(({ name }) => name === wanted);
    expect([linkOf('l3').origin.position, linkOf('extra')]).toEqual([[0, 0, 0.5], undefined]);
    writeFileSync(join(dir, 'parts/macro.xacro'), `${macro}\n`);
    expect(await act('move_to_named_pose', { name: 'home' })).toMatch(/macro.xacro has an edit/);
  });

  test.each([
    [top, /package:\/\/parts\/macro.xacro.*cell.packages/],
    [xacroOf('<xacro:macro name="a"> <xacro:a/></xacro:macro><xacro:a/>'), /leads to itself/],
    [xacroOf('<xacro:include filename="arm.xacro"/>'), /leads to itself/],
    [xacroOf('<link name="$(env HOME)"/><xacro:arg name="a" default="1"/>'), /uses \$\(env\).*xacro FILE > arm.urdf/],
    ['<mujoco><worldbody/></mujoco>', /MJCF.*URDF/],
  ])('that cannot be used says what to do (%#)', (text, message) =>
    expect(load({ 'arm.xacro': text })).rejects.toThrow(message),
  );
});
