import { readdirSync, readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import sharp from 'sharp';
import { PLYLoader } from 'three/addons/loaders/PLYLoader.js';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { detect } from '../../servers/vision/detect.ts';
import { openRig } from './rig.ts';

let rig;
let frame_id;
beforeAll(async () => {
  rig = await openRig({ scene: 'sorting' });
  ({ frame_id } = await rig.camera.call('capture_frame_ref'));
});
afterAll(() => rig.close());

test('detection finds each object to 3 mm, and locate a point on it', async () => {
  const { objects } = await rig.camera.call('detect_objects', { frame_id });
  const bodies = [...rig.cell.model.objects, ...rig.cell.model.fixtures.slice(1)];
  expect(objects.map(({ label }) => label).sort()).toEqual(bodies.map(({ name }) => name).sort());
  for (const { name, pose } of bodies) {
    const [x, y] = objects.find(({ label }) => label === name).position;
    expect(Math.hypot(x - pose.position[0], y - pose.position[1]), name).toBeLessThan(0.003);
  }
  const block = objects.find(({ label }) => label === 'green block');
  expect(Math.abs(block.yaw - 20)).toBeLessThanOrEqual(4);
  const { position } = await rig.camera.call('locate', { frame_id, pixel: block.pixel });
  expect(Math.hypot(position[0] - 0.7, position[1] - 0.05, position[2] - 0.02)).toBeLessThan(0.035);
  expect(await rig.camera.call('locate', { frame_id, pixel: [640, 0] })).toMatch(/^limit_exceeded/);
});

test('detection goes by the pixels: with red and blue swapped, so are the labels', async () => {
  const frame = rig.cell.frames.get(frame_id);
  const rgb = frame.rgb.map((_, i) => frame.rgb[i + 2 - 2 * (i % 3)]);
  expect((await detect({ ...frame, rgb }, 0)).map(({ label }) => label)).toContain('blue cup');
});

test('a view is scaled or cropped', async () => {
  const sizeOf = async (more) => {
    const { content } = await rig.camera.callTool({ name: 'get_frame', arguments: { frame_id, ...more } });
    const { width, height } = await sharp(Buffer.from(content[1].data, 'base64')).metadata();
    return [width, height];
  };
  expect(await sizeOf({ max_size: 160 })).toEqual([160, 120]);
  expect(await sizeOf({ region: [100, 100, 200, 50] })).toEqual([200, 50]);
  expect(await rig.camera.call('get_frame', { frame_id, region: [600, 0, 100, 100] })).toMatch(/^limit_exceeded/);
});

test('a point cloud is a file that another reader can open', async () => {
  const { resourceTemplates } = await rig.camera.listResourceTemplates();
  const { contents } = await rig.camera.readResource({
    uri: resourceTemplates[0].uriTemplate.replace('{frame_id}', frame_id),
  });
  const { path, points } = JSON.parse(contents[0].text);
  const cloud = new PLYLoader().parse(new Uint8Array(readFileSync(path)).buffer);
  cloud.computeBoundingBox();
  expect(cloud.getAttribute('position').count).toBe(points);
  expect(cloud.boundingBox.min.z).toBeCloseTo(0, 1);
});

test('a pending plan has a picture with the ghost in it', async () => {
  const { cell, command } = rig;
  const { digest } = await cell.preview([{ kind: 'pose', position: [0.4, -0.3, 0.2] }], {
    stateSeq: cell.freshness.record(cell.measure()),
  });
  const pixels = await sharp(await command('picture', { digest }))
    .removeAlpha()
    .raw()
    .toBuffer();
  const amber = pixels.filter(
    (red, i) => i % 3 === 0 && red > pixels[i + 1] + 20 && pixels[i + 1] > pixels[i + 2] + 40,
  );
  expect(amber.length).toBeGreaterThan(5000);
});

test('only the newest frames are kept, in memory and on disk', async () => {
  const frames = await Promise.all(Array.from({ length: 20 }, () => rig.camera.call('capture_frame_ref')));
  expect(readdirSync(dirname(frames[0].path))).toHaveLength(16);
  expect(await rig.camera.call('detect_objects', { frame_id })).toMatch(/^not_found/);
});
