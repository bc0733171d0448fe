/** Seeded tables of things, and how far from the truth detection measures them. */
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { readSceneFile } from '../../servers/model/scene-file.ts';
import { detect } from '../../servers/vision/detect.ts';
import { addNoise } from '../../servers/vision/noise.ts';
import { Rasteriser } from '../../servers/vision/rasteriser.ts';
import { seeded } from './rig.ts';

const CAMERAS = [{}, { position: [1.3, 0, 0.85], look_at: [0.5, 0, 0.04], fov: 42 }];
const TRAY_FLOOR = 0.004;

/** A cup, a block, a tray with a block in it, and a block on another. Every fourth is square to the camera. */
function layoutOf(seed) {
  const random = seeded(seed * 7919 + 13);
  random();
  const between = (low, high) => low + (high - low) * random();
  const yaw = () => (seed % 4 ? between(-90, 90) : 0);
  const lanes = [-0.22, -0.04, 0.09, 0.21].map((y) => (seed % 3 ? y : -y));
  const [tray, cup, lone, stack] = lanes.map((y) => [between(0.4, 0.62), y + between(-0.01, 0.01)]);
  const sizeOf = (least = 0.02) => [0, 1, 2].map(() => between(least, 0.06));
  const thing = (role, kind, color, size, position) => ({ role, kind, color, size, position, yaw: yaw() });
  const [diameter, under] = [between(0.02, 0.08), sizeOf(0.03)];
  const near = ([x, y], most, z) => [x + between(-most, most), y + between(-most, most), z];
  return [
    thing('tray', 'tray', '#2765d1', [between(0.14, 0.2), between(0.14, 0.16), between(0.02, 0.03)], [...tray, 0]),
    thing('cup', 'cup', '#d8322b', [diameter, diameter, between(0.02, 0.1)], [...cup, 0]),
    thing('block', 'block', '#27a052', sizeOf(), [...lone, 0]),
    thing('block in a tray', 'block', '#e3c520', sizeOf(), near(tray, 0.022, TRAY_FLOOR)),
    thing('block under a block', 'block', '#e8781e', under, [...stack, 0]),
    thing('block on a block', 'block', '#8a2fd0', sizeOf(), near(stack, 0.004, under[2])),
  ];
}

/** A picture of a scene, without an arm. Its sides are 640 and 480 times `scale`. */
export async function frameOf(given, scale = 1) {
  const dir = mkdtempSync(join(tmpdir(), 'layout-'));
  writeFileSync(join(dir, 'scene.yaml'), JSON.stringify({ table: { center: [0.3, 0], size: [1.2, 1.2] }, ...given }));
  const scene = await readSceneFile(join(dir, 'scene.yaml')).finally(() => rmSync(dir, { recursive: true }));
  for (const key of ['width', 'height', 'fx', 'fy', 'cx', 'cy']) scene.camera[key] *= scale;
  return new Rasteriser({ ...scene, robot: { links: [] } }).render({ joints: [], width: 0, objects: [] });
}

/** For each thing of a layout: what was found, and its worst error in millimetres and in degrees. */
export async function errorsIn(seed, noise = false, { scale, ...camera } = {}) {
  const things = layoutOf(seed);
  const objects = things.map(({ role, ...thing }) => ({ name: role, ...thing }));
  const frame = await frameOf({ camera: { ...CAMERAS[(seed >> 2) % 2], ...camera }, objects }, scale);
  if (noise) addNoise(frame, seed);
  const all = detect(frame, 0);
  return things.map(({ role, kind, size, position: [x, y, z], yaw }, index) => {
    const color = ['blue', 'red', 'green', 'yellow', 'orange', 'purple'][index];
    const [found, ...others] = all.filter((each) => each.color === color);
    if (!found) return { seed, role, isRight: false };
    const quarters = kind === 'cup' ? 0 : Math.round((yaw - found.yaw) / 90);
    const [length, width] = quarters % 2 ? [size[1], size[0]] : size;
    const truth = [x, y, z + size[2] / 2, length, width, size[2], z + size[2]];
    const misses = [...found.position, ...found.size, found.top].map((value, i) => 1000 * Math.abs(value - truth[i]));
    const looksRight = found.round === (kind === 'cup') && found.hollow === (kind !== 'block');
    return {
      seed,
      role,
      partial: found.partial,
      label: found.label,
      standsRight: (all[found.on]?.color ?? found.on) === ({ yellow: 'blue', purple: 'orange' }[color] ?? 'table'),
      offMm: Math.hypot(...misses.slice(0, 3)),
      extra: others.length,
      isRight: !others.length && found.label === `${color} ${kind}` && looksRight,
      mm: Math.max(...misses),
      degrees: kind === 'cup' ? 0 : Math.abs(yaw - found.yaw - 90 * quarters),
    };
  });
}
