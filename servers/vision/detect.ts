/** Finds objects in a frame's colour and depth alone. It knows nothing of the scene's objects. */
import { Box2, Vector2, type Vector3 } from 'three';
import type { Frame } from '../contract/camera-frame.ts';
import { RADIANS_PER_DEGREE } from '../contract/joints.ts';
import { rounded } from '../contract/numbers.ts';
import { requireDepth, unprojector } from './points.ts';

const MIN_SATURATION = 0.5;
const MIN_PIXELS = 40;
/** The largest are kept. */
const MAX_OBJECTS = 100;
/** How far below its highest point an object's top reaches, in metres. */
const TOP_BAND = 0.003;
/** Enough points of an object to find its top by, and of a top to find its outline by. */
const SURFACE_POINTS = 8000;
const OUTLINE_POINTS = 600;
/** Each name, with the hue in degrees at which the next begins. */
const HUES = [
  ['red', 15],
  ['orange', 42],
  ['yellow', 72],
  ['green', 170],
  ['blue', 260],
  ['purple', 335],
  ['red', 360],
] as const;
const ORIGIN = new Vector2();

const thinned = <Item>(items: Item[], most: number) => {
  const stride = Math.ceil(items.length / most);
  return items.filter((_, i) => i % stride === 0);
};

function colorAt(rgb: Uint8Array, pixel: number): string | undefined {
  const red = rgb[3 * pixel] as number;
  const green = rgb[3 * pixel + 1] as number;
  const blue = rgb[3 * pixel + 2] as number;
  const most = Math.max(red, green, blue);
  const chroma = most - Math.min(red, green, blue);
  if (chroma <= most * MIN_SATURATION) return undefined;
  const sixths =
    most === red
      ? 6 + (green - blue) / chroma
      : most === green
        ? 2 + (blue - red) / chroma
        : 4 + (red - green) / chroma;
  return HUES.find(([, until]) => (sixths % 6) * 60 < until)?.[0];
}

function* patches({ rgb, depth, camera: { width } }: Frame) {
  const taken = new Uint8Array(depth.length);
  for (let seed = 0; seed < depth.length; seed++) {
    const color = taken[seed] || !depth[seed] ? undefined : colorAt(rgb, seed);
    if (!color) continue;
    const pixels = [seed];
    taken[seed] = 1;
    for (const pixel of pixels) {
      const column = pixel % width;
      for (const next of [pixel - width, pixel + width, column ? pixel - 1 : -1, column < width - 1 ? pixel + 1 : -1]) {
        if (taken[next] !== 0 || !depth[next] || colorAt(rgb, next) !== color) continue;
        taken[next] = 1;
        pixels.push(next);
      }
    }
    if (pixels.length >= MIN_PIXELS) yield { color, pixels };
  }
}

/** The smallest rectangle around some points, with its yaw in degrees. */
function outlineOf(points: Vector3[]) {
  const sample = thinned(points, OUTLINE_POINTS);
  const turned = new Vector2();
  const candidates = Array.from({ length: 45 }, (_, i) => {
    const yaw = 2 * i - 44;
    const box = new Box2();
    const [cos, sin] = [Math.cos(yaw * RADIANS_PER_DEGREE), Math.sin(yaw * RADIANS_PER_DEGREE)];
    for (const { x, y } of sample) box.expandByPoint(turned.set(cos * x + sin * y, cos * y - sin * x));
    const size = box.getSize(new Vector2());
    return {
      yaw,
      size,
      area: size.x * size.y,
      center: box.getCenter(new Vector2()).rotateAround(ORIGIN, yaw * RADIANS_PER_DEGREE),
    };
  });
  return candidates.reduce((best, each) => (each.area < best.area ? each : best));
}

/** `floor` is the height of the table. */
export function detect(frame: Frame, floor: number) {
  requireDepth(frame);
  const { width } = frame.camera;
  const pointAt = unprojector(frame);
  const found = [];
  const all = [...patches(frame)];
  const largest = new Set(all.toSorted((a, b) => b.pixels.length - a.pixels.length).slice(0, MAX_OBJECTS));
  for (const { color, pixels } of all.filter((patch) => largest.has(patch))) {
    const points = thinned(pixels, SURFACE_POINTS).map((pixel) => pointAt(pixel));
    const top = points.reduce((highest, { z }) => Math.max(highest, z), floor);
    // The camera sees only the near side of an object, but all around its top.
    const rim = points.filter(({ z }) => z > top - TOP_BAND);
    if (!rim.length) continue;
    const { center, size, yaw } = outlineOf(rim);
    const hollow = rim.every(({ x, y }) => Math.hypot(x - center.x, y - center.y) > Math.min(size.x, size.y) / 4);
    const kind = hollow ? (top - floor > Math.max(size.x, size.y) / 2 ? 'cup' : 'tray') : 'block';
    const mean = (of: (pixel: number) => number) =>
      Math.round(pixels.reduce((sum, pixel) => sum + of(pixel), 0) / pixels.length);
    found.push({
      label: `${color} ${kind}`,
      pixel: [mean((pixel) => pixel % width), mean((pixel) => Math.floor(pixel / width))],
      position: [center.x, center.y, (top + floor) / 2].map(rounded),
      size: [size.x, size.y, top - floor].map(rounded),
      yaw: kind === 'cup' ? 0 : yaw,
      top: rounded(top),
    });
  }
  return found;
}
