/** Splits pixels into surfaces by depth alone: they part where depth jumps, and along concave creases. */
import { beside, flood, type Grid } from './flood.ts';
import type { TableView } from './table.ts';

export const MIN_PIXELS = 40;
/** Neighbouring pixels whose depths differ by more than this share show different surfaces. */
const DEPTH_JUMP = 0.015;
/** A crease turns by this many radians, between points this many metres to either side. */
const CREASE = { angle: 0.7, reach: 0.008 };
/** Two parts are one surface if this share of the line between them is smooth. */
const SEAMLESS = 0.45;
/** Surfaces are found on one pixel in this many, each way, of a frame 640 wide with a usual lens. */
const STRIDE = 2;
const [CREASED, SMOOTH] = [1, 2];

type DepthImage = Grid & { depth: Float32Array; focal: number; noise: number };

export const gridOf = ({ camera: { width }, depth }: TableView): Grid => ({ width, length: depth.length, depth });

/** Gives whether two neighbouring pixels have no jump in depth between them. */
export const continuityOf =
  ({ depth }: { depth: Float32Array }) =>
  (from: number, to: number) =>
    Math.abs((depth[from] as number) - (depth[to] as number)) < (depth[from] as number) * DEPTH_JUMP;

const reachAt = ({ depth, focal }: DepthImage, pixel: number) =>
  Math.max(Math.round((CREASE.reach * focal) / (depth[pixel] as number)), 2);

function isInCrease(image: DepthImage, pixel: number): boolean {
  const { depth, noise, width, focal } = image;
  const here = depth[pixel] as number;
  const reach = reachAt(image, pixel);
  const least = 0.001 + 2 * noise * here * here;
  for (let way = 0; way < 4; way++) {
    const step = way ? width + way - 2 : 1;
    // Beside a hole or an edge there is no telling, and two things may touch just there.
    const jump = Math.max(Math.abs((depth[pixel - step] ?? 0) - here), Math.abs((depth[pixel + step] ?? 0) - here));
    if (jump > DEPTH_JUMP * here) return true;
    const before = depth[pixel - reach * step];
    const after = depth[pixel + reach * step];
    if (!before || !after || here - (before + after) / 2 < least) continue;
    const run = ((way % 2 ? Math.SQRT2 : 1) * reach * here) / focal;
    if (Math.atan((here - before) / run) - Math.atan((after - here) / run) > CREASE.angle) return true;
  }
  return false;
}

/** Gives each pixel the number of its surface, from 1. Thin things and specks get none. */
function numbered(image: DepthImage, pixels: number[]): Int32Array {
  const { width, length } = image;
  const [kind, part, isContinuous] = [new Uint8Array(length), new Int32Array(length), continuityOf(image)];
  for (const pixel of pixels) kind[pixel] = isInCrease(image, pixel) ? CREASED : SMOOTH;
  const smooth = pixels.filter((pixel) => kind[pixel] === SMOOTH);
  /** For each part, one that it has been joined to, or itself. */
  const joined = [0];
  const seed = (among: number[]) => {
    for (const region of flood({ width, length }, among, isContinuous)) {
      if (region.length < MIN_PIXELS / STRIDE ** 2) continue;
      for (const pixel of region) part[pixel] = joined.length;
      joined.push(joined.length);
    }
  };
  const grow = (into: number) => {
    const queue = pixels.filter((pixel) => part[pixel]);
    for (const pixel of queue)
      for (let side = 0; side < 4; side++) {
        const next = beside(image, pixel, side);
        if (next < 0 || part[next] || (kind[next] as number) < into || !isContinuous(pixel, next)) continue;
        part[next] = part[pixel] as number;
        queue.push(next);
      }
  };
  // Things that touch may run smoothly into each other somewhere, so parts begin well away from any crease.
  const isDeep = (pixel: number) => {
    const reach = reachAt(image, pixel);
    for (let way = 0; way < 4; way++) {
      const step = reach * (way ? width + way - 2 : 1);
      if (kind[pixel - step] !== SMOOTH || kind[pixel + step] !== SMOOTH) return false;
    }
    return true;
  };
  seed(smooth.filter(isDeep));
  grow(SMOOTH);
  seed(smooth.filter((pixel) => !part[pixel]));
  grow(CREASED);

  const seams = new Map<number, number>();
  for (const pixel of pixels)
    for (let side = 1; side < 4; side += 2) {
      const next = beside(image, pixel, side);
      const a = part[pixel] as number;
      const b = next < 0 ? 0 : (part[next] as number);
      if (!a || !b || a === b) continue;
      const pair = Math.min(a, b) * joined.length + Math.max(a, b);
      seams.set(pair, (seams.get(pair) ?? 0) + Number(kind[pixel] === SMOOTH && kind[next] === SMOOTH) - SEAMLESS);
    }
  const rootOf = (one: number): number => (joined[one] === one ? one : rootOf(joined[one] as number));
  for (const [pair, vote] of seams)
    if (vote > 0) joined[rootOf(pair % joined.length)] = rootOf(Math.floor(pair / joined.length));
  const roots = joined.map(rootOf);
  for (const pixel of pixels) part[pixel] = roots[part[pixel] as number] as number;
  return part;
}

/** `owner` has for each pixel its surface's index plus one, or else zero. */
export function surfacesOf({ camera, depth, noise }: TableView, pixels: number[]) {
  const stride = Math.max(Math.round(STRIDE * Math.min(camera.width / 640, camera.fx / 560)), 1);
  const width = Math.ceil(camera.width / stride);
  const small = new Float32Array(width * Math.ceil(camera.height / stride));
  for (let y = 0, cell = 0; y < camera.height; y += stride)
    for (let x = 0; x < camera.width; x += stride) small[cell++] = depth[y * camera.width + x] as number;
  const cellOf = (pixel: number) =>
    Math.floor(pixel / camera.width / stride) * width + Math.floor((pixel % camera.width) / stride);
  const sampled = pixels.filter(
    (pixel) => (pixel % camera.width) % stride === 0 && Math.floor(pixel / camera.width) % stride === 0,
  );
  const image = { width, length: small.length, depth: small, focal: camera.fx / stride, noise };
  const numbers = numbered(image, sampled.map(cellOf));

  const [owner, surfaces] = [new Int32Array(depth.length), [] as number[][]];
  for (const pixel of pixels) {
    const here = depth[pixel] as number;
    // At an edge, its own cell may show another surface.
    for (let corner = 0, first = cellOf(pixel); corner < 4 && !owner[pixel]; corner++) {
      const cell = first + (corner & 1) + (corner >> 1) * width;
      if (Math.abs((small[cell] ?? 0) - here) < DEPTH_JUMP * here) owner[pixel] = numbers[cell] as number;
    }
    const number = owner[pixel] as number;
    while (surfaces.length < number) surfaces.push([]);
    if (number) surfaces[number - 1]?.push(pixel);
  }
  return { surfaces, owner };
}
