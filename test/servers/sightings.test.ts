/** Objects' ids and measures, as `pick` and `place` get them. */
import sharp from 'sharp';
import { expect, onTestFinished, test } from 'vitest';
import { errorsIn } from './measuring.ts';
import { DOWN, openRig } from './rig.ts';

const block = (name, color, position, size = [0.04, 0.04, 0.04], yaw = 0) => ({
  name,
  kind: 'block',
  size,
  position,
  color,
  yaw,
  mass: 0.05,
});
const line = (position, rpy = DOWN) => ({ tool: 'move_to_cartesian_pose', arguments: { position, rpy } });
const near = (values) => values.map((value) => expect.toSatisfy((found) => Math.abs(found - value) <= 0.0015));

async function rigWith(objects?) {
  const scene = JSON.stringify({ table: { center: [0.3, 0], size: [1.2, 1.2] }, objects });
  const rig = await (objects ? openRig({ scene: 'scene.yaml' }, { 'scene.yaml': scene }) : openRig());
  onTestFinished(rig.close);
  const look = async () => Object.fromEntries((await rig.camera.call('look')).objects.map((one) => [one.id, one]));
  return { ...rig, look, sightings: rig.cell.sightings };
}

test('on seeded layouts all is measured to 1.5 mm and 2 degrees, but for a covered block that says so', async () => {
  const all = [];
  for (let seed = 1000; seed < 1040; seed++) all.push(...(await errorsIn(seed)));
  const isExcused = ({ role, partial }) => role === 'block under a block' && partial;
  expect(all.filter((one) => !one.isRight || (!isExcused(one) && (one.mm > 1.5 || one.degrees > 2)))).toEqual([]);
});

test('look gives a reference, the objects and a marked picture, with nothing that hides the picture', async () => {
  const { camera } = await rigWith();
  const { content, structuredContent } = await camera.callTool({ name: 'look', arguments: {} });
  expect(structuredContent).toBeUndefined();
  const { frame_id, objects, scale } = JSON.parse(content[0].text);
  expect(objects).toEqual((await camera.call('detect_objects', { frame_id })).objects);
  expect(objects.map(({ id, round, hollow }) => [id, round, hollow])).toEqual([
    ['blue-tray', undefined, true],
    ['red-cup', true, true],
    ['green-block', undefined, undefined],
  ]);
  const { data, info } = await sharp(Buffer.from(content[1].data, 'base64'))
    .raw()
    .toBuffer({ resolveWithObject: true });
  expect([info.width, info.height]).toEqual([512, 384]);
  for (const { pixel } of objects) {
    const at = 3 * (Math.round(pixel[1] * scale) * info.width + Math.round(pixel[0] * scale));
    expect(Math.min(...data.subarray(at, at + 3))).toBeGreaterThan(170);
  }
  expect(await camera.call('look', { camera: 'wrist' })).toMatch(/^not_found.*main/);
});

test('twins keep their ids when one moves, and only that one goes stale', async () => {
  const { look, sightings, command, camera } = await rigWith([
    block('a', 'red', [0.7, -0.1, 0]),
    block('b', 'red', [0.55, -0.2, 0]),
  ]);
  expect(() => sightings.get('red-block')).toThrow(/^not_found.*look/);
  const old = await camera.call('capture_frame_ref');
  expect((await look())['red-block-2'].position).toEqual(near([0.55, -0.2, 0.02]));
  expect(sightings.get('RED-BLOCK').id).toBe('red-block');
  expect(() => sightings.get('a')).toThrow(/^not_found.*red-block, red-block-2/);

  command('placeObject', { name: 'b', position: [0.78, 0.1, 0] });
  expect(() => sightings.get('red-block-2')).toThrow(/^stale_state/);
  expect(sightings.all()).toEqual([sightings.get('red-block')]);
  expect(Object.keys(await look())).toEqual(['red-block-2', 'red-block']);
  await camera.call('detect_objects', { frame_id: old.frame_id });
  expect(sightings.get('red-block-2').position).toEqual(near([0.78, 0.1, 0.02]));
});

test('an object that the arm hides keeps its id and its measures', async () => {
  const { look, sightings, goTo } = await rigWith([block('a', 'green', [0.55, 0, 0], [0.03, 0.05, 0.03], 20)]);
  await look();
  const before = sightings.get('green-block');
  await goTo([0.6, 0, 0.2], { rpy: [180, 0, 0] });
  for (const z of [0.09, 0.075, 0.06]) {
    expect(await goTo([0.61, 0, z], { rpy: [180, 0, 0] })).toMatchObject({ status: 'succeeded' });
    await look();
    expect(sightings.all()).toEqual([{ ...before, position: near(before.position), size: near(before.size) }]);
  }
});

test('what the arm moves is stale until its result is known, and goes along while it is held', async () => {
  const { look, sightings, act, goTo, command } = await rigWith();
  await look();
  const pick = [line([0.55, 0.18, 0.2]), line([0.55, 0.18, 0.06]), { tool: 'grasp' }, line([0.55, 0.18, 0.2])];
  await act('run_sequence', { steps: pick });
  expect(() => sightings.get('red-cup')).toThrow(/^stale_state/);
  sightings.moved('red-cup', [0.55, 0.18, 0.185], 0);
  await goTo([0.52, -0.24, 0.2], { rpy: [180, 0, -60] });
  expect(sightings.get('red-cup')).toMatchObject({ position: near([0.52, -0.24, 0.185]), yaw: expect.closeTo(30, 0) });

  await act('run_sequence', { steps: [line([0.52, -0.24, 0.067]), { tool: 'release' }, line([0.52, -0.24, 0.2])] });
  expect(() => sightings.get('red-cup')).toThrow(/^stale_state/);
  sightings.moved('red-cup', [0.52, -0.24, 0.049], 0);
  expect(sightings.get('red-cup').top).toBeCloseTo(0.094, 3);
  await act('move_to_named_pose', { name: 'home' });
  const seen = await look();
  expect(Object.keys(seen).sort()).toEqual(['blue-tray', 'green-block', 'red-cup']);
  expect(seen['red-cup'].position).toEqual(near([0.52, -0.24, 0.049]));
  expect(seen['blue-tray'].size).toEqual(near([0.2, 0.16, 0.025]));
  command('placeObject', { name: 'red cup', position: [0.6, 0.2, 0] });
  expect(sightings.all().map(({ id }) => id)).toEqual(['blue-tray', 'green-block']);
});

test('what stands in a tray of its own colour is told apart from it', async () => {
  const { look } = await rigWith([
    { name: 'tray', kind: 'tray', size: [0.2, 0.16, 0.025], position: [0.62, -0.1, 0], color: 'red' },
    block('block', 'red', [0.6, -0.14, 0.004], [0.03, 0.04, 0.02], 15),
    { ...block('cup', 'red', [0.65, -0.06, 0.004], [0.05, 0.05, 0.07]), kind: 'cup' },
  ]);
  const seen = await look();
  expect(Object.keys(seen).sort()).toEqual(['red-block', 'red-cup', 'red-tray']);
  expect(seen['red-tray'].size).toEqual(near([0.2, 0.16, 0.025]));
  expect(seen['red-block']).toMatchObject({ position: near([0.6, -0.14, 0.014]), size: near([0.03, 0.04, 0.02]) });
  expect(seen['red-cup']).toMatchObject({ position: near([0.65, -0.06, 0.039]), size: near([0.05, 0.05, 0.07]) });
});

test('three blocks in a tower are three blocks, and a tray that the tower cuts in two is one tray', async () => {
  const { look } = await rigWith([
    ...['red', 'green', 'orange'].map((color, i) =>
      block(color, color, [0.66, -0.16, 0.06 * i], [0.04, 0.04, 0.06], 30),
    ),
    { name: 'tray', kind: 'tray', size: [0.1, 0.2, 0.025], position: [0.55, -0.19, 0], color: 'blue' },
  ]);
  const seen = await look();
  expect(Object.keys(seen).sort()).toEqual(['blue-tray', 'green-block', 'orange-block', 'red-block']);
  expect(seen['blue-tray'].size).toEqual(near([0.1, 0.2, 0.025]));
  for (const [i, color] of ['red', 'green', 'orange'].entries())
    expect(seen[`${color}-block`]).toMatchObject({
      position: near([0.66, -0.16, 0.06 * i + 0.03]),
      size: near([0.04, 0.04, 0.06]),
    });
});
