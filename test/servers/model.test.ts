import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Box3, BoxGeometry, Matrix4, Mesh, Quaternion, Vector3 } from 'three';
import { OBJExporter } from 'three/addons/exporters/OBJExporter.js';
import { STLExporter } from 'three/addons/exporters/STLExporter.js';
import { beforeEach, describe, expect, onTestFinished, test } from 'vitest';
import { tcpFrame } from '../../servers/contract/frames.ts';
import { jointProblem } from '../../servers/contract/joints.ts';
import { cellSettings } from '../../servers/contract/settings/cell.ts';
import { boundsOf } from '../../servers/model/bounds.ts';
import { Chain } from '../../servers/planning/chain.ts';
import { IkSolver, jointDistance } from '../../servers/planning/ik-solver.ts';
import { loadModel } from '../../servers/planning/load.ts';
import { colladaOf } from '../fixtures/robots/collada.ts';
import { knot, stlOf } from '../fixtures/robots/parts.ts';
import { HOME, openRig, otherArms, seeded } from './rig.ts';

const URDF = readFileSync('assets/robots/arm.urdf', 'utf8');
const builtIn = {
  name: 'built-in',
  settings: {},
  cases: JSON.parse(readFileSync('test/servers/fk/ur5e.json', 'utf8')).cases,
};

async function rig(settings, files) {
  const opened = await openRig(settings, files);
  onTestFinished(opened.close);
  return opened;
}

describe.each([builtIn, ...otherArms])('$name', ({ settings, cases, lacking }) => {
  beforeEach(({ skip }) => skip(Boolean(lacking), lacking));
  const load = async () => (await loadModel(cellSettings.parse({ ...settings, tcp: [0, 0, 0] }), '.')).robot;

  test('forward kinematics matches the reference to 1e-9 m', async () => {
    const robot = await load();
    const chain = new Chain(robot);
    for (const { q, position, quaternion } of cases) {
      const expected = new Matrix4().compose(
        new Vector3(...position),
        new Quaternion(...quaternion),
        new Vector3(1, 1, 1),
      );
      for (const frame of [chain.forward(q), tcpFrame(robot, q)])
        expect(Math.max(...frame.elements.map((value, i) => Math.abs(value - expected.elements[i])))).toBeLessThan(
          1e-9,
        );
    }
  });

  test('inverse kinematics reaches 99.8% of poses within the limits, and keeps to the posture it is near', async () => {
    const robot = await load();
    const [chain, random] = [new Chain(robot), seeded(11)];
    const inverse = new IkSolver(chain);
    const pose = () => robot.joints.map(({ lower, upper }) => lower + random() * (upper - lower));
    let [solved, near] = [0, 0];
    for (let i = 0; i < 1000; i++) {
      const truth = pose();
      const target = chain.forward(truth).clone();
      const joints = await inverse.solve(target, pose());
      const error =
        joints && Math.max(...chain.forward(joints).elements.map((value, k) => Math.abs(value - target.elements[k])));
      if (error < 1e-5 && !jointProblem(robot.joints, joints)) solved++;
      const seed = truth.map((angle) => angle + 0.1 * (random() - 0.5));
      if (jointDistance((await inverse.solve(target, seed)) ?? [9], seed) <= jointDistance(truth, seed) + 0.01) near++;
    }
    expect(solved).toBeGreaterThanOrEqual(998);
    expect(near).toBeGreaterThanOrEqual(980);
  });
});

test.for(otherArms)(
  '$name moves if its meshes are there, and otherwise names them',
  async ({ name, settings, lacking }, { skip }) => {
    skip(Boolean(lacking), lacking);
    const { arm, act, camera } = await rig({ ...settings, scene: 'empty' });
    const { pose, joints } = await arm.call('get_current_pose');
    const position = pose.position.with(2, pose.position[2] + 0.03);
    const outcome = await act('move_to_cartesian_pose', { position });
    if (['ur5e', 'xarm6'].includes(name)) {
      expect(outcome.status).toBe('succeeded');
      expect(outcome.state.pose.position).toEqual(position.map((metres) => expect.closeTo(metres, 3)));
      expect(await act('move_to_cartesian_pose', { position: position.with(2, -0.01) })).toMatch(/^collision: .*table/);
    } else {
      expect(outcome).toMatch(/^collision: .*\.stl/i);
      expect(await arm.call('check_move', { joints })).toMatchObject({
        feasible: false,
        joints,
        pose: { position: expect.any(Array) },
      });
      expect((await arm.call('check_move', { position })).joints).toHaveLength(joints.length);
    }
    expect(await camera.call('capture_frame_ref')).toMatchObject({ width: 640 });
  },
);

describe('meshes', () => {
  const cube = new Mesh(new BoxGeometry(40, 40, 700).translate(0, 0, 50));
  const files = {
    'rod.STL': Buffer.from(new STLExporter().parse(cube, { binary: true }).buffer),
    'text.stl': new STLExporter().parse(cube),
    'rod.obj': new OBJExporter().parse(cube),
    'rod.dae': colladaOf(cube.geometry, 0.001),
  };
  const withRod = (attributes) =>
    URDF.replace(
      '<link name="tool0"/>',
      `<link name="tool0"><visual><geometry><mesh filename="gone.dae"/></geometry></visual>
        <collision><geometry><mesh ${attributes}/></geometry></collision></link>`,
    );
  const settings = { urdf: 'arm.urdf', scene: 'empty', poses: { home: HOME } };

  test.each(Object.keys(files))('%s collides, and is shown in place of a missing visual', async (file) => {
    const scale = file.endsWith('dae') ? '1 1 1' : '0.001 0.001 0.001';
    const { arm, cell } = await rig(settings, {
      ...files,
      'arm.urdf': withRod(`filename="package://lab/${file}" scale="${scale}"`),
    });
    const [x, y] = (await arm.call('get_current_pose')).pose.position;
    // The rod ends 0.255 m beyond the tool's point.
    expect((await arm.call('check_move', { position: [x, y, 0.265] })).clearance.distance).toBeCloseTo(0.01, 3);
    expect((await arm.call('check_move', { position: [x, y, 0.25] })).reason).toMatch(/tool0 would hit the table/);
    expect(cell.model.robot.links.find(({ name }) => name === 'tool0').visuals[0].geometry.indices).toHaveLength(36);
  });

  test('a missing collision mesh blocks motion by name, and kinematics still works', async () => {
    const { arm, act } = await rig(settings, { 'arm.urdf': withRod('filename="lost.stl"') });
    expect(await act('move_to_joint_pose', { joints: HOME.with(0, 10) })).toMatch(/^collision: .*lost\.stl/);
    expect((await arm.call('check_move', { joints: HOME })).pose.position[2]).toBeCloseTo(0.343, 3);
  });

  test('a fine mesh collides whole, and is drawn and sent to a console coarser', async () => {
    const { cell, command } = await rig(
      { tool: { shapes: [{ mesh: 'knot.stl' }] } },
      { 'knot.stl': stlOf(knot(180_000)) },
    );
    const toolIn = ({ robot }) => robot.links.find(({ name }) => name === 'tool');
    const solid = boundsOf(toolIn(cell.model).collisions);
    const { visuals, collisions } = toolIn(command('model'));
    const whole = new Box3().setFromObject(knot(180_000));
    expect([solid.min.distanceTo(whole.min) + solid.max.distanceTo(whole.max), collisions]).toEqual([
      expect.closeTo(0, 5),
      [],
    ]);
    expect(visuals[0].geometry.indices.length / 3).toSatisfy((count) => count > 20_000 && count <= 100_000);
    expect(boundsOf(visuals).max.distanceTo(whole.max)).toBeLessThan(0.001);
  });

  test('a flat mesh collides', async () => {
    const sheet = 'v -0.3 -0.3 0.3\nv 0.3 -0.3 0.3\nv 0 0.3 0.3\nf 1 2 3\n';
    const { arm } = await rig(settings, { 'sheet.obj': sheet, 'arm.urdf': withRod('filename="sheet.obj"') });
    expect((await arm.call('check_move', { position: [0.6, 0.13, 0.165] })).clearance.distance).toBeCloseTo(0.01, 3);
  });

  test.each([
    ['no shape', ''],
    ['only a placeholder', '<collision><geometry><box size="1e-4 1e-4 1e-4"/></geometry></collision>'],
  ])('a long link with %s blocks motion, since no zone could hold for it', async (_, shape) => {
    const urdf = URDF.replace(/(<link name="forearm_link">).*?(<\/link>)/s, `$1${shape}$2`);
    const { act } = await rig(settings, { 'arm.urdf': urdf });
    expect(await act('move_to_joint_pose', { joints: HOME.with(0, 10) })).toMatch(
      /^collision: .*<collision> for forearm_link/,
    );
  });

  test.each([
    ['its neighbour covers it', 0.3, 'feasible'],
    ['its neighbour is too short to', 0.05, /<collision> for spindle/],
  ])('a shapeless link that turns about its own length, where %s', async (_, length, outcome) => {
    const spindle = `<link name="sleeve"><collision><origin xyz="0 0 ${length / 2}"/><geometry><cylinder radius="0.02" length="${length}"/></geometry></collision></link>
      <joint name="mount" type="fixed"><parent link="wrist_2_link"/><child link="sleeve"/></joint><link name="spindle"/>
      <joint name="roll" type="continuous"><parent link="sleeve"/><child link="spindle"/><axis xyz="0 0 1"/></joint><link name="end"/>
      <joint name="pitch" type="continuous"><parent link="spindle"/><child link="end"/><origin xyz="0 0 0.3"/></joint></robot>`;
    const home = [...HOME, 0];
    const { arm } = await rig(
      { urdf: 'arm.urdf', tip_link: 'end', poses: { home }, tool: { gripper: false }, scene: 'empty' },
      { 'arm.urdf': URDF.replace('</robot>', spindle) },
    );
    const { feasible, reason } = await arm.call('check_move', { joints: home.with(0, 10) });
    expect(feasible ? 'feasible' : reason).toMatch(outcome);
  });

  test("a building's frame far away, and a base pinned by a huge mass, block nothing", async () => {
    const more = `<link name="map"/><joint name="site" type="fixed"><parent link="map"/><child link="base_link"/><origin xyz="35 2 0"/></joint>
      <link name="anchor"><inertial><mass value="1e6"/></inertial></link>
      <joint name="bolt" type="fixed"><parent link="base_link"/><child link="anchor"/></joint></robot>`;
    const { act } = await rig(settings, { 'arm.urdf': URDF.replace('</robot>', more) });
    expect((await act('move_to_joint_pose', { joints: HOME.with(0, 10) })).status).toBe('succeeded');
  });

  test('one in millimetres says so', () =>
    expect(openRig(settings, { ...files, 'arm.urdf': withRod('filename="rod.obj"') })).rejects.toThrow(
      /scale of 0.001/,
    ));
});

test('a seventh joint that slides moves in metres', async () => {
  const rail = `<link name="floor"/><joint name="rail" type="prismatic"><parent link="floor"/><child link="base_link"/>
    <origin xyz="0 0 0.01"/><axis xyz="0 1 0"/><limit lower="-0.3" upper="0.3" velocity="0.5"/></joint></robot>`;
  const { act, goTo } = await rig(
    { urdf: 'arm.urdf', base_link: 'floor', poses: { home: [0, ...HOME] } },
    { 'arm.urdf': URDF.replace('</robot>', rail) },
  );
  expect((await act('move_to_joint_pose', { joints: [0.1, ...HOME] })).state.pose.position[1]).toBeCloseTo(0.2333, 3);
  expect(await act('move_to_joint_pose', { joints: [10, ...HOME] })).toMatch(/rail within -0.3 to 0.3 m/);
  expect((await goTo([0.45, -0.1, 0.3])).state.pose.position).toEqual(
    [0.45, -0.1, 0.3].map((value) => expect.closeTo(value, 3)),
  );
});

test('five joints go straight to a position, and refuse an orientation that they cannot take', async () => {
  const urdf = URDF.replace('name="wrist_3_joint" type="revolute"', 'name="wrist_3_joint" type="fixed"');
  const { act } = await rig({ urdf: 'arm.urdf', poses: { home: HOME.slice(0, 5) } }, { 'arm.urdf': urdf });
  const { state } = await act('move_to_cartesian_pose', { position: [0.45, -0.1, 0.3] });
  expect(state.pose.position).toEqual([0.45, -0.1, 0.3].map((value) => expect.closeTo(value, 3)));
  expect(await act('move_to_cartesian_pose', { position: [0.45, -0.1, 0.25], rpy: [180, 0, -60] })).toMatch(
    /^unreachable/,
  );
});

test('files with a byte order mark, CRLF and quoted numbers load like clean ones', async () => {
  const saved = (text) => `\ufeff${text.replaceAll('\n', '\r\n')}`;
  const scene = readFileSync('assets/scenes/table.yaml', 'utf8')
    .replace('0.08', '"0.08"')
    .replace('kind: cup', 'kind: Cup');
  const { cell } = await rig(
    { urdf: 'a.urdf', scene: 's.yaml', poses: { home: HOME }, limits: null },
    { 'a.urdf': saved(URDF), 's.yaml': saved(`${scene}obstacles:\n`) },
  );
  expect(cell.model).toEqual(await loadModel(cellSettings.parse({}), '.'));
});

test.each([
  [{ urdf: 'f' }, '<robot xmlns:xacro="x"><xacro:include filename="a"/></robot>', /xacro FILE > arm.urdf/],
  [{ urdf: 'f' }, URDF.slice(0, 2000), /Line \d+/],
  [{ urdf: 'gone.urdf' }, '', /gone.urdf: there is no such file/],
  [{ urdf: 'f' }, URDF.replace('xyz="-0.425 0 0"', 'xyz="-425 0 0"'), /not millimetres/],
  [{ urdf: 'f', tip_link: 'flange' }, URDF, /cell.tip_link .*wrist_3_link/],
  [{ urdf: 'f', tip_link: 'forearm_link' }, URDF, /3 moving joints/],
  [{ scene: 'f' }, 'table: { center: [300, 0], size: [1200, 1200] }', /not millimetres/],
  [{ poses: { wave: [1, 2] } }, '', /cell.poses.wave: Give 6/],
  [{ limits: { joints: { knee: [0, 1] } } }, '', /knee is not one of/],
])('%j with a bad file says what to mend', (settings, text, message) =>
  expect(openRig(settings, { f: text })).rejects.toThrow(message),
);

test.each(['sorting', 'obstacles', 'empty'])('the %s scene loads, with the home pose free to turn', async (scene) => {
  const { arm } = await rig({ scene });
  expect(await arm.call('check_move', { joints: HOME.with(0, 20) })).toMatchObject({ feasible: true, warnings: [] });
});

test('nothing moves by a scene that has since been edited, not even what was approved before', async () => {
  const scene = readFileSync('assets/scenes/empty.yaml', 'utf8');
  const { cell, station, act } = await rig({ scene: 's.yaml' }, { 's.yaml': scene });
  const save = (text) => writeFileSync(join(station.options.configDir, 's.yaml'), text);
  const joints = HOME.with(0, 10);
  const { digest } = await cell.preview([{ kind: 'joints', joints }], {
    stateSeq: cell.freshness.record(cell.measure()),
  });
  save(`${scene}zones: [{ min: [0.3, 0.2, 0], max: [0.6, 0.5, 1] }]\n`);
  expect(() => cell.execute(digest)).toThrow(/s\.yaml has an edit/);
  expect(await act('move_to_joint_pose', { joints })).toMatch(/^collision: .*s\.yaml has an edit.*accept/);
  save(scene);
  expect((await act('move_to_joint_pose', { joints })).status).toBe('succeeded');
});
