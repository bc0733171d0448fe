/** For cameras without depth: a frame in larger pixels, which are less noisy, and the parts of it that show the table. */
import { Ray, Vector3 } from 'three';
import type { Frame } from '../contract/camera-frame.ts';
import { boxOf, matrixOf } from '../contract/frames.ts';
import type { CellModel, Region, SceneBody } from '../contract/model.ts';
import { boundsOf } from '../model/bounds.ts';
import { SLACK } from './known.ts';
import { unprojector } from './points.ts';

const COLUMNS = 213;

/** Each pixel is the mean of `scale` by `scale` of the frame's. */
export function coarsened({ camera, rgb }: Frame): Frame & { scale: number } {
  const scale = Math.max(Math.min(Math.round(camera.width / COLUMNS), camera.height), 1);
  const [width, height] = [Math.floor(camera.width / scale), Math.floor(camera.height / scale)];
  const means = new Uint8Array(3 * width * height);
  for (let y = 0, to = 0; y < height; y++)
    for (let x = 0; x < width; x++)
      for (let channel = 0; channel < 3; channel++) {
        let sum = 0;
        for (let row = y * scale; row < (y + 1) * scale; row++)
          for (let column = x * scale; column < (x + 1) * scale; column++)
            sum += rgb[3 * (row * camera.width + column) + channel] as number;
        means[to++] = sum / scale / scale + 0.5;
      }
  const { pose, fx, fy, cx, cy } = camera;
  const lens = { fx: fx / scale, fy: fy / scale, cx: cx / scale, cy: cy / scale };
  return { camera: { pose, width, height, ...lens }, rgb: means, depth: new Float32Array(width * height), scale };
}

/** Sets each pixel's depth to that of the scene's table, and returns those that look at it. */
export function layOnTable(frame: Frame, { fixtures }: CellModel): number[] {
  const table = fixtures[0] as SceneBody;
  const { min, max } = boundsOf(table.collisions);
  const inward = matrixOf(table.pose).invert();
  const { depth, camera } = frame;
  const inBase = unprojector(frame);
  const pointAt = (pixel: number, range: number) => inBase(pixel, range).applyMatrix4(inward);
  const [eye, first] = [pointAt(0, 0), pointAt(0, 1)];
  const [across, down] = [pointAt(1, 1).sub(first), pointAt(camera.width, 1).sub(first)];
  const [pixels, way] = [[] as number[], new Vector3()];
  for (let y = 0, pixel = 0; y < camera.height; y++)
    for (let x = 0; x < camera.width; x++, pixel++) {
      way.subVectors(first, eye).addScaledVector(across, x).addScaledVector(down, y);
      const range = (max.z - eye.z) / way.z;
      way.multiplyScalar(range).add(eye);
      if (!(range > 0 && way.x > min.x && way.x < max.x && way.y > min.y && way.y < max.y)) continue;
      depth[pixel] = range;
      pixels.push(pixel);
    }
  return pixels;
}

/** Sets the pixels of `mask` that are within the slack of something in `rendered`, which is a depth image. */
export function maskRendered(mask: Uint8Array, { camera: { width, height, fx } }: Frame, rendered: Float32Array): void {
  for (let pixel = 0; pixel < rendered.length; pixel++) {
    const range = rendered[pixel];
    if (!range) continue;
    mask[pixel] = 1;
    if (rendered[pixel - 1] && rendered[pixel + 1] && rendered[pixel - width] && rendered[pixel + width]) continue;
    const [x, y, reach] = [pixel % width, Math.floor(pixel / width), Math.ceil((SLACK * fx) / range)];
    for (let row = Math.max(y - reach, 0); row <= Math.min(y + reach, height - 1); row++)
      mask.fill(1, row * width + Math.max(x - reach, 0), row * width + Math.min(x + reach + 1, width));
  }
}

/** Sets the pixels of a coarse frame's `mask` that take in the black rim which correcting a lens leaves on the full one. */
export function maskRim(mask: Uint8Array, { camera: coarse, scale }: Frame & { scale: number }, full: Frame): void {
  const { rgb } = full;
  const { width, height } = full.camera;
  const inwards = (first: number, step: number, count: number) => {
    for (let pixel = first; count-- && !(rgb[3 * pixel] || rgb[3 * pixel + 1] || rgb[3 * pixel + 2]); pixel += step) {
      const [x, y] = [Math.floor((pixel % width) / scale), Math.floor(pixel / width / scale)];
      if (x < coarse.width) mask[y * coarse.width + x] = 1;
    }
  };
  for (let y = 0; y < height; y++) {
    inwards(y * width, 1, width);
    inwards((y + 1) * width - 1, -1, width);
  }
  for (let x = 0; x < width; x++) {
    inwards(x, width, height);
    inwards((height - 1) * width + x, -width, height);
  }
}

/** Gives whether a box, with the slack around it, lies between the camera and a point. */
export function hiddenBy(frame: Frame, regions: Region[]): (point: Vector3) => boolean {
  const boxes = regions.map((region) => boxOf(region).expandByScalar(SLACK));
  const ray = new Ray(new Vector3(...frame.camera.pose.position));
  return (point) => boxes.some((box) => ray.lookAt(point).intersectsBox(box));
}
