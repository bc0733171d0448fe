/** Finding objects of any colour and shape, in noisy frames, real ones, and those without depth. */
import { Matrix4, Vector3 } from 'three';
import { expect, onTestFinished, test } from 'vitest';
import { matrixOf, poseOf } from '../../servers/contract/frames.ts';
import { detect } from '../../servers/vision/detect.ts';
import { addNoise } from '../../servers/vision/noise.ts';
import { tableView } from '../../servers/vision/table.ts';
import { errorsIn, frameOf } from './measuring.ts';
import { lackingFrames, realFrame } from './real-frames.ts';
import { openRig } from './rig.ts';

const block = (color, position, size = [0.05, 0.04, 0.04]) => ({ name: color, kind: 'block', size, position, color });
const near = (values, by) => values.map((value) => expect.toSatisfy((found) => Math.abs(found - value) <= by));
const labelsOf = (objects) => objects.map(({ label }) => label).sort();
const USUAL = ['blue tray', 'green block', 'red cup'];

async function rigWith(scene?, settings = {}) {
  const text = JSON.stringify({ table: { center: [0.3, 0], size: [1.2, 1.2] }, ...scene });
  const rig = await (scene ? openRig({ scene: 's.yaml' }, { 's.yaml': text }) : openRig(settings));
  onTestFinished(rig.close);
  /** What `detect_objects` says of a frame after `alter` has had it. */
  const detectIn = async (alter) => {
    const { frame } = await rig.cell.cameras.capture(rig.cell.cameras.named());
    const { frame_id } = await rig.cell.frames.add(alter(frame), rig.cell.freshness.stamp(rig.cell.measure()));
    return rig.camera.call('detect_objects', { frame_id });
  };
  return { ...rig, detectIn };
}

test('noise is seeded, grows with the square of the range, and leaves holes and whole millimetres', async () => {
  const noisy = async (height, seed) => {
    const frame = await frameOf({ camera: { position: [0.3, 0.001, height], look_at: [0.3, 0, 0], fov: 20 } });
    addNoise(frame, seed);
    const depths = [...frame.depth].filter(Boolean);
    const sigma = Math.sqrt(depths.reduce((sum, depth) => sum + (depth - height) ** 2, 0) / depths.length);
    return { sigma, depths, holes: 1 - depths.length / frame.depth.length };
  };
  const [close, again, other, far] = await Promise.all([noisy(1, 1), noisy(1, 1), noisy(1, 2), noisy(2, 1)]);
  expect([again.sigma === close.sigma, other.sigma === close.sigma]).toEqual([true, false]);
  expect(far.sigma / close.sigma).toBeCloseTo(4, 0);
  expect(close.holes).toBeGreaterThan(0.005);
  expect(close.depths.every((depth) => Math.abs(1000 * depth - Math.round(1000 * depth)) < 0.001)).toBe(true);
});

test('with noise, 19 of 20 things that are not covered are named, and placed to 4 mm and 6 degrees', async () => {
  const all = [];
  for (let seed = 1000; seed < 1040; seed++) all.push(...(await errorsIn(seed, true)));
  const open = all.filter(({ role }) => role !== 'block under a block');
  const good = open.filter((one) => one.isRight && one.standsRight && one.offMm < 4 && one.degrees < 6);
  expect(good.length / open.length).toBeGreaterThanOrEqual(0.95);
});

test('at 320 by 240 with noise a tray is one thing, and two trays side by side are two', async () => {
  const camera = { position: [1.15, 0, 0.85], look_at: [0.48, 0, 0], fov: 50 };
  for (const seed of [1002, 1017, 1021, 1022])
    expect((await errorsIn(seed, true, { ...camera, scale: 0.5 }))[0]).toMatchObject({ role: 'tray', isRight: true });
  const tray = (y) => ({ ...block('blue', [0.55, y, 0], [0.2, 0.16, 0.025]), name: `tray at ${y}`, kind: 'tray' });
  const frame = await frameOf({ objects: [tray(-0.095), tray(0.095)] }, 0.5);
  addNoise(frame, 1);
  expect(labelsOf(detect(frame, 0))).toEqual(['blue tray', 'blue tray']);
});

test("seen squarely from near by, the table's noise is no object", async () => {
  const camera = { position: [0.5, 0.0001, 0.4], look_at: [0.5, 0, 0], fov: 50 };
  const frame = await frameOf({ camera, objects: [block('red', [0.55, 0.05, 0])] });
  addNoise(frame, 1);
  expect(detect(frame, 0)).toMatchObject([{ label: 'red block', on: 'table' }]);
});

test('without a pose, the table is found by an overhead camera that is upside down', async () => {
  const frame = await frameOf({ camera: { position: [0.8, 0, 0.7] }, objects: [block('red', [0.5, 0, 0])] });
  addNoise(frame, 1);
  const rgb = frame.rgb.slice();
  frame.depth.reverse();
  for (let at = 0; at < rgb.length; at += 3) frame.rgb.set(rgb.subarray(at, at + 3), rgb.length - 3 - at);
  expect(detect(frame)).toMatchObject([{ label: 'red block', size: near([0.05, 0.04, 0.04], 0.004) }]);
});

test('what lies in a bin that runs out of the picture is listed, as in the bin', async () => {
  const bin = { ...block('red', [0.5, 0, 0], [0.55, 0.36, 0.16]), kind: 'tray' };
  const things = [block('green', [0.45, 0.06, 0.004]), block('yellow', [0.38, -0.08, 0.004], [0.1, 0.06, 0.03])];
  const camera = { position: [0.72, 0, 0.65], look_at: [0.45, 0, 0], fov: 45 };
  const frame = await frameOf({ camera, objects: [bin, ...things] });
  addNoise(frame, 1);
  expect(detect(frame, 0).map(({ color, on }) => [color, on])).toEqual([
    ['red', 'table'],
    ['yellow', 0],
    ['green', 0],
  ]);
});

test('dull colours are named, and so is what each thing stands on; the arm and the obstacles are left out', async () => {
  const { camera } = await rigWith({
    objects: [
      block('white', [0.6, -0.2, 0]),
      block('black', [0.6, -0.2, 0.04], [0.03, 0.03, 0.03]),
      block('grey', [0.7, 0, 0]),
      block('saddlebrown', [0.6, 0.1, 0]),
    ],
    obstacles: [{ name: 'post', cylinder: [0.03, 0.2], position: [0.5, 0.25, 0.1] }],
  });
  const { objects } = await camera.call('look');
  expect(Object.fromEntries(objects.map(({ id, on }) => [id, on]))).toEqual({
    'white-block': 'table',
    'black-block': 'white-block',
    'grey-block': 'table',
    'brown-block': 'table',
  });
});

test('what is no block, cup or tray is an object', async () => {
  const frame = await frameOf({
    obstacles: [
      { name: 'can', cylinder: [0.03, 0.1], position: [0.6, 0.15, 0.05] },
      { name: 'roller', cylinder: [0.025, 0.12], position: [0.6, 0, 0.025], rpy: [90, 0, 20] },
      { name: 'ramp', box: [0.1, 0.06, 0.04], position: [0.6, -0.15, 0.01], rpy: [0, 25, 0] },
    ],
  });
  expect(labelsOf(detect(frame, 0))).toEqual(Array(3).fill('grey object'));
  addNoise(frame, 1);
  const found = detect(frame, 0);
  expect(labelsOf(found)).toEqual(Array(3).fill('grey object'));
  expect(found.find(({ round }) => round).size).toEqual(near([0.06, 0.06, 0.1], 0.005));
});

test('a table that is not where the scene has it is found where it is', async () => {
  const frame = await frameOf({ objects: [block('red', [0.6, 0, 0])] });
  expect(detect(frame, 0.04)).toMatchObject([{ position: near([0.6, 0, 0.02], 0.0015), on: 'table' }]);
  const tilted = poseOf(new Matrix4().makeRotationX(0.05).multiply(matrixOf(frame.camera.pose)));
  expect(detect({ ...frame, camera: { ...frame.camera, pose: tilted } }, 0)).toMatchObject([
    { label: 'red block', size: near([0.05, 0.04, 0.04], 0.0015) },
  ]);
});

test('a noisy camera keeps its ids, and does not list the arm when its calibration is 1 cm off', async () => {
  const { camera, goTo, detectIn } = await rigWith(undefined, {
    camera: { noise: true, pose: { position: [1.25, 0, 0.75], rpy: [-132, 0, 90] } },
  });
  await goTo([0.55, 0, 0.1]);
  for (let i = 0; i < 8; i++)
    expect((await camera.call('look')).objects.map(({ id }) => id.replace('-', ' ')).sort()).toEqual(USUAL);
  const { objects } = await detectIn((frame) => {
    frame.camera.pose.position = new Vector3(0.005, 0.008, 0.003).add(new Vector3(1.25, 0, 0.75)).toArray();
    return frame;
  });
  expect(labelsOf(objects)).toEqual(USUAL);
});

test('without a pose there are sizes, and no id that a move would take', async () => {
  const { detectIn, cell } = await rigWith();
  const { objects, note } = await detectIn((frame) => ({
    ...frame,
    camera: { ...frame.camera, pose: poseOf(new Matrix4()) },
    uncalibrated: 'No pose.',
  }));
  expect(note).toMatch(/Only sizes.*No pose/);
  const cup = objects.find(({ label }) => label === 'red cup');
  expect(cup.size).toEqual(near([0.062, 0.062, 0.09], 0.0015));
  expect(cup.position).toBeUndefined();
  expect(() => cell.sightings.get(cup.id)).toThrow(/^not_found/);
});

test("without depth things are placed on the table's plane, the answer says so, and a lens's black rim is no thing", async () => {
  const { detectIn } = await rigWith();
  const { objects, note } = await detectIn((frame) => {
    addNoise(frame, 1);
    const { width, height } = frame.camera;
    for (let up = 1; up <= 40; up++)
      frame.rgb.fill(0, 3 * (height - up) * width, 3 * ((height - up) * width + 41 - up));
    return { ...frame, depth: frame.depth.fill(0), flat: true };
  });
  expect(note).toContain("table's plane");
  expect(Object.fromEntries(objects.map(({ label, position }) => [label, position]))).toEqual({
    'red object': near([0.55, 0.18, 0], 0.015),
    'blue object': near([0.52, -0.24, 0], 0.03),
    'green object': near([0.76, -0.05, 0], 0.015),
  });
});

/** Model-labelled: a pixel near the middle of each thing's picture, and for a bowl its radius. */
const REAL = {
  'posecnn-1': [
    [165, 305],
    [195, 415],
    [365, 335],
    [430, 320],
    [395, 190],
  ],
  'posecnn-2': [
    [260, 170],
    [355, 245],
    [440, 310],
    [265, 375],
    [130, 355],
  ],
  'posecnn-3': [
    [220, 270],
    [225, 375],
    [435, 330, 90],
  ],
  'posecnn-4': [
    [335, 205],
    [390, 355],
    [272, 385],
  ],
  'posecnn-5': [
    [175, 200],
    [270, 375],
    [205, 100],
  ],
  'pcl-milk': [
    [145, 225],
    [280, 150],
    [450, 175],
  ],
};

test.for(Object.entries(REAL))(
  'the things in the real frame %s are found, with a pose too',
  async ([name, pixels], { skip }) => {
    skip(Boolean(lackingFrames), lackingFrames);
    const frame = await realFrame(name);
    const posed = { ...frame, camera: tableView(frame).camera };
    for (const found of [detect(frame), detect(posed, 0.02)]) {
      const isFound = ([x, y, within = 35]) =>
        found.some(({ pixel: [u, v], on }) => on === 'table' && Math.hypot(u - x, v - y) < within);
      expect(pixels.filter((pixel) => !isFound(pixel))).toEqual([]);
      expect(found.length).toBeLessThanOrEqual(pixels.length + 4);
    }
  },
);

test('a real tote with no table in view is listed, with the things on top of its heap in it', async ({ skip }) => {
  skip(Boolean(lackingFrames), lackingFrames);
  const [tote, ...contents] = detect(await realFrame('arc-tote'));
  expect(tote).toMatchObject({ color: 'red', hollow: true, partial: true, on: undefined });
  // Model-labelled: the socks, the glove and the wine glass.
  for (const [x, y] of [
    [265, 255],
    [400, 350],
    [410, 420],
  ])
    expect(contents.some(({ pixel: [u, v], on }) => on === 0 && Math.hypot(u - x, v - y) < 35)).toBe(true);
  expect(contents.length).toBeLessThan(15);
});
