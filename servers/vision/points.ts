/** A frame's pixels as points in the base's frame. */

import { Vector3 } from 'three';
import type { Frame } from '../contract/camera-frame.ts';
import { matrixOf } from '../contract/frames.ts';
import type { Vec3 } from '../contract/model.ts';
import { Refusal } from '../contract/refusal.ts';
import { MAX_DEPTH } from '../drivers/cameras/shot.ts';

const PLY_POINT_BYTES = 15;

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

/** Gives the pixel that looks towards a point in the base's frame, and the point's depth. Nothing if it is out of view. */
export function projector({ camera: { width, height, fx, fy, cx, cy, pose } }: Pick<Frame, 'camera'>) {
  const toCamera = matrixOf(pose).invert();
  return (point: Vector3) => {
    const { x, y, z } = point.clone().applyMatrix4(toCamera);
    const [u, v] = [Math.floor(cx + (fx * x) / z), Math.floor(cy + (fy * y) / z)];
    return z > 0 && u >= 0 && v >= 0 && u < width && v < height ? { pixel: v * width + u, depth: z } : undefined;
  };
}

/** Whether what the camera sees in the direction of a point lies more than `margin` behind it. */
export function seesPast(frame: Frame, point: Vector3, margin: number): boolean {
  const at = projector(frame)(point);
  return at !== undefined && (frame.depth[at.pixel] as number) > at.depth + margin;
}

/** What a pixel shows: by the camera's depth, or else where its ray meets the level plane at `level`. */
export function locate(frame: Frame, [u = 0, v = 0]: number[], level?: number): { position: Vec3; depth: number } {
  requireDepth({ ...frame, flat: frame.flat && level === undefined });
  const { width, height } = frame.camera;
  if (u < 0 || v < 0 || u >= width || v >= height)
    throw new Refusal('limit_exceeded', `Give a pixel inside ${width} by ${height}.`);
  const [pixel, pointAt] = [Math.floor(v) * width + Math.floor(u), unprojector(frame)];
  const eye = pointAt(pixel, 0).z;
  const depth = level === undefined ? (frame.depth[pixel] as number) : (level - eye) / (pointAt(pixel, 1).z - eye);
  if (!(depth > 0 && depth < MAX_DEPTH))
    throw new Refusal('not_found', 'The camera has no depth at that pixel. Pick one on an object or the table.');
  return { position: pointAt(pixel, depth).toArray(), depth };
}

/** A coloured point cloud in the base's frame, as binary PLY. */
export function cloudOf(frame: Frame): { ply: Buffer; points: number } {
  requireDepth(frame);
  const { depth, rgb } = frame;
  const pointAt = unprojector(frame);
  const body = Buffer.alloc(depth.length * PLY_POINT_BYTES);
  let end = 0;
  for (let pixel = 0; pixel < depth.length; pixel++) {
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
