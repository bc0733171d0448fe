/** A frame's pixels as images and as points. */
import { Vector3 } from 'three';
import { matrixOf } from '../contract/frames.ts';
import { Refusal } from '../contract/refusal.ts';
import { Chores } from '../control/chores.ts';
import type { Region } from '../drivers/cameras/codec.ts';
import { MAX_DEPTH } from '../drivers/cameras/shot.ts';
import type { Frame } from '../drivers/driver.ts';
import { Breath } from '../planning/breath.ts';

/** Under 750 KB as base64. */
const MAX_IMAGE_BYTES = 500_000;
const PLY_POINT_BYTES = 15;
const CODEC_IDLE_MS = 60_000;

const codec = new Chores(CODEC_IDLE_MS);

const pixelsOf = ({ rgb, camera: { width, height } }: Frame) => ({ width, height, rgb });

export const pngOf = (frame: Frame): Promise<Uint8Array> => codec.ask((them) => them.png(pixelsOf(frame)));

/** `region` is left, top, width and height in the frame's pixels. */
export async function viewOf(frame: Frame, maxSize: number, region?: number[]) {
  const { camera } = frame;
  const [left = 0, top = 0, width = camera.width, height = camera.height] = region ?? [];
  if (!width || !height || left + width > camera.width || top + height > camera.height)
    throw new Refusal(
      'limit_exceeded',
      `Give a region [left, top, width, height] inside ${camera.width} by ${camera.height} pixels.`,
    );
  const shown: Region = [left, top, width, height];
  const { image, ...size } = await codec.ask((them) => them.jpeg(pixelsOf(frame), shown, maxSize, MAX_IMAGE_BYTES));
  return { image: Buffer.from(image), ...size, region: shown, scale: size.width / width };
}

/** Refuses a frame that cannot give positions. */
export function requireDepth({ uncalibrated, flat }: Frame): void {
  if (uncalibrated) throw new Refusal('uncalibrated', `${uncalibrated} Tell the user.`);
  if (flat)
    throw new Refusal('not_found', "This camera has no depth. Use get_frame, then locate with the surface's height.");
}

/** Gives the point in the base's frame that a pixel, counted along the rows, shows at its own depth or another. */
export function unprojector({ camera: { width, fx, fy, cx, cy, pose }, depth }: Frame) {
  const toBase = matrixOf(pose);
  return (pixel: number, metres = depth[pixel] as number) =>
    new Vector3(((pixel % width) + 0.5 - cx) / fx, (Math.floor(pixel / width) + 0.5 - cy) / fy, 1)
      .multiplyScalar(metres)
      .applyMatrix4(toBase);
}

/** What a pixel shows: by the camera's depth, or else where its ray meets the level plane at `level`. */
export function locate(frame: Frame, [u = 0, v = 0]: number[], level?: number): { position: Vector3; depth: number } {
  requireDepth({ ...frame, flat: frame.flat && level === undefined });
  const { width, height } = frame.camera;
  if (u < 0 || v < 0 || u >= width || v >= height)
    throw new Refusal('limit_exceeded', `Give a pixel inside ${width} by ${height}.`);
  const [pixel, pointAt] = [Math.floor(v) * width + Math.floor(u), unprojector(frame)];
  const eye = pointAt(pixel, 0).z;
  const depth = level === undefined ? (frame.depth[pixel] as number) : (level - eye) / (pointAt(pixel, 1).z - eye);
  if (!(depth > 0 && depth < MAX_DEPTH))
    throw new Refusal('not_found', 'The camera has no depth at that pixel. Pick one on an object or the table.');
  return { position: pointAt(pixel, depth), depth };
}

/** A coloured point cloud in the base's frame, as binary PLY. */
export async function cloudOf(frame: Frame): Promise<{ ply: Buffer; points: number }> {
  requireDepth(frame);
  const { depth, rgb, camera } = frame;
  const [pointAt, breath] = [unprojector(frame), new Breath()];
  const body = Buffer.alloc(depth.length * PLY_POINT_BYTES);
  let end = 0;
  for (let pixel = 0; pixel < depth.length; pixel++) {
    if (pixel % camera.width === 0 && breath.due) await breath.take();
    if (!depth[pixel]) continue;
    const { x, y, z } = pointAt(pixel);
    end = body.writeFloatLE(z, body.writeFloatLE(y, body.writeFloatLE(x, end)));
    for (let channel = 0; channel < 3; channel++) body[end++] = rgb[3 * pixel + channel] as number;
  }
  const points = end / PLY_POINT_BYTES;
  const properties = ['float x', 'float y', 'float z', 'uchar red', 'uchar green', 'uchar blue'].map(
    (name) => `property ${name}`,
  );
  const header = ['ply', 'format binary_little_endian 1.0', `element vertex ${points}`, ...properties, 'end_header\n'];
  return { ply: Buffer.concat([Buffer.from(header.join('\n')), body.subarray(0, end)]), points };
}
