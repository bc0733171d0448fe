import { readFileSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { DOWN, HOME, openRig, otherArms, seeded } from './rig.ts';

async function rigWith(settings?, files?) {
  const rig = await openRig(settings, files);
  onTestFinished(rig.close);
  return rig;
}

const line = (position) => ({ tool: 'move_to_cartesian_pose', arguments: { position, rpy: DOWN } });
const labelOf = async ({ cell }, goal) => (await cell.plan([goal])).steps[0].label;

async function reachFor(rig, [x, y, z]) {
  expect(await rig.act('run_sequence', { steps: [line([x, y, 0.2]), line([x, y, z])] })).toMatchObject({
    status: 'succeeded',
  });
}

/** An arm of five joints, whose limits are no round number of degrees. */
const fiveJoints = (collision = '<sphere radius="0.01"/>') =>
  `<robot name="five"><link name="base_link"/>${['0 0 1', '0 1 0', '0 1 0', '0 1 0', '0 0 1']
    .map(
      (axis, i) => `<link name="l${i}"><collision><geometry>${collision}</geometry></collision></link>
        <joint name="j${i}" type="revolute"><parent link="${i ? `l${i - 1}` : 'base_link'}"/><child link="l${i}"/>
        <origin xyz="0 0 0.15"/><axis xyz="${axis}"/><limit lower="-1.91986" upper="1.91986" velocity="2" effort="50"/></joint>`,
    )
    .join('')}</robot>`;
const FIVE = { urdf: 'five.urdf', tip_link: 'l4', scene: 'empty', poses: { home: [0, 20, 60, 60, 0] } };

test('a drop is named, needs confirming if the object is fragile, and cannot be followed by a blind grasp', async () => {
  const rig = await rigWith({ scene: 'sorting' });
  await reachFor(rig, [0.66, 0.32, 0.05]);
  await rig.act('grasp');
  expect(await labelOf(rig, { kind: 'release' })).toBe('Open the gripper and let go of the yellow cup');
  await rig.goTo([0.66, 0.32, 0.1]);
  expect(await labelOf(rig, { kind: 'release' })).toBe('Open the gripper and drop the yellow cup by 50 mm or more');
  expect(await rig.act('release')).toMatch(/^no_operator: The yellow cup is fragile, and would fall 50 mm/);
  expect(await rig.act('run_sequence', { steps: [{ tool: 'release' }, { tool: 'grasp' }] })).toMatch(
    /^stale_state: Step 2: .*where the yellow cup will land/,
  );
});

test('what is fixed or over max_payload is not gripped, and a lighter object is', async () => {
  const block = (name, y, mass?) => ({
    name,
    kind: 'block',
    size: [0.04, 0.04, 0.05],
    position: [0.5, y, 0],
    color: 'red',
    mass,
  });
  const scene = {
    version: 1,
    table: { center: [0.3, 0], size: [1.2, 1.2] },
    camera: { position: [1.25, 0, 0.75], look_at: [0.47, 0, 0.04] },
    objects: [block('stud', -0.2), block('ingot', 0, 0.6), block('die', 0.2, 0.5)],
  };
  const rig = await rigWith({ scene: 's.yaml', limits: { max_payload: 0.5 } }, { 's.yaml': JSON.stringify(scene) });
  const grasp = async (y) => {
    await reachFor(rig, [0.5, y, 0.03]);
    const result = await rig.act('grasp');
    await rig.goTo([0.5, y, 0.2]);
    return result;
  };
  expect(await grasp(-0.2)).toMatch(/^collision: .*the stud.*cannot be gripped/);
  expect(await grasp(0)).toMatch(/^limit_exceeded: The ingot is over the payload limit of 0.5 kg/);
  expect((await grasp(0.2)).state.gripper.holding).toBe(true);
});

test('a custom tool without a gripper has its own point, shape and mass', async () => {
  const tool = { gripper: false, shapes: [{ cylinder: [0.01, 0.2], position: [0, 0, 0.1] }] };
  const [rig, unladen] = [await rigWith({ tool, tcp: [0, 0, 0.2], payload: 2 }), await rigWith({ tool })];
  const massOf = ({ cell }) => cell.model.robot.links.reduce((sum, { mass = 0 }) => sum + mass, 0);
  expect(massOf(rig) - massOf(unladen)).toBeCloseTo(2, 1);
  expect((await rig.arm.call('get_current_pose')).pose.position).toEqual([0.4919, 0.1333, 0.2879]);
  expect(await rig.goTo([0.4, 0, 0.01])).toMatchObject({ status: 'succeeded' });
  expect(await rig.goTo([0.4, 0, 0.001])).toMatch(/^collision: The tool would hit the table. Keep it higher/);
  for (const name of ['grasp', 'release']) expect(await rig.act(name)).toMatch(/has no gripper/);
});

test('radians given as degrees are high-risk, and a half turn always reads 180', async () => {
  const { arm } = await rigWith();
  const warningsOf = async (move) => (await arm.call('check_move', move)).warnings.join();
  expect(await warningsOf({ joints: [0, -1.57, 1.57, -1.57, -1.57, 0] })).toContain('radians');
  expect(await warningsOf({ joints: [0, -2, 1, 0, 0, 0] })).not.toContain('radians');
  expect(await warningsOf({ joints: HOME.with(0, 1.57) })).toBe('');
  for (const y of [-0.2, -0.1, 0, 0.1, 0.2])
    expect((await arm.call('check_move', { position: [0.5, y, 0.3], rpy: [-180, 0, -90] })).pose.rpy[0]).toBeCloseTo(
      180,
      3,
    );
});

test.for([{ name: 'five joints', settings: FIVE }, ...otherArms])(
  '$name: check_move finds joints for a pose that it gave, and takes the limits that it states',
  async ({ settings, lacking }, { skip }) => {
    skip(Boolean(lacking), lacking);
    // Some of these arms come without their meshes, and then every move is refused for that alone.
    const text = settings === FIVE ? fiveJoints() : readFileSync(settings.urdf, 'utf8');
    const files = { 'arm.urdf': text.replace(/<mesh\b[^>]*\/>/g, '<sphere radius="0.005"/>') };
    const { arm } = await rigWith({ ...settings, urdf: 'arm.urdf', tcp: [0, 0, 0] }, files);
    const ranges = JSON.parse((await arm.readResource({ uri: 'status://arm/cell' })).contents[0].text).joints;
    const random = seeded(7);
    for (let i = 0; i < 20; i++) {
      const joints = ranges.map(({ lower, upper }) => lower + (upper - lower) * (0.1 + 0.8 * random()));
      const { pose } = await arm.call('check_move', { joints });
      const found = await arm.call('check_move', pose);
      expect(found.joints, JSON.stringify(joints)).toBeDefined();
      const again = await arm.call('check_move', { joints: found.joints });
      expect(again.pose.position).toEqual(pose.position.map((value) => expect.closeTo(value, 3)));
    }
    const reasonFor = async (beyond) =>
      (await arm.call('check_move', { joints: ranges.map(({ upper }) => Number(upper.toFixed(3)) + beyond) })).reason ??
      '';
    expect(await reasonFor(0)).not.toMatch(/Keep .* within/);
    expect(await reasonFor(0.01)).toMatch(/Keep .* within/);
  },
);

test('missing collision meshes are named, whatever else is in the way', async () => {
  const { arm } = await rigWith(FIVE, { 'five.urdf': fiveJoints('<mesh filename="gone.stl"/>') });
  expect((await arm.call('check_move', { joints: [0, 105, 70, 0, 0] })).reason).toContain('gone.stl');
});

test('a point cloud that is not kept is a resource that is not found', async () => {
  const { camera } = await rigWith();
  await expect(camera.readResource({ uri: 'cloud://camera/none' })).rejects.toMatchObject({ code: -32002 });
});

test('an arm that starts in a zone is told to take the shortest way out, which is high-risk', async () => {
  const { arm } = await rigWith({ limits: { keep_out: [{ name: 'z', min: [0.3, 0, 0.2], max: [0.7, 0.3, 0.35] }] } });
  const check = (z) => arm.call('check_move', { position: [0.4919, 0.1333, z] });
  expect((await check(0.3)).reason).toMatch(/^collision: .*already partly inside.*shortest way out/);
  expect(await check(0.45)).toMatchObject({ feasible: true, warnings: [expect.stringContaining('keep-out zone')] });
});
