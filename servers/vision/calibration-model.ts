/** Where a camera sees a marker's corners. One model serves a fixed camera and a carried one. */
import { Matrix4, Quaternion, Vector3 } from 'three';
import { BOARD } from '../contract/calibration.ts';

export interface Corner {
  id: number;
  /** The middle of the first pixel is 0, 0. */
  pixel: [number, number];
}

export interface CalibrationView {
  /** From the frame that the marker is fixed in to the one that the camera is fixed in, by the arm's joints. */
  between: Matrix4;
  corners: Corner[];
}

/** OpenCV's model without k3, which a few pictures cannot tell from k2. */
export type Lens = Record<'fx' | 'fy' | 'cx' | 'cy' | 'k1' | 'k2' | 'p1' | 'p2', number>;

export interface Estimate {
  /** From the frame that the camera is fixed in to its own. */
  toCamera: Matrix4;
  /** In the frame that it is fixed in. */
  marker: Matrix4;
  square: number;
  lens: Lens;
}

/** In the marker's frame. Its inner corners are counted along the rows. */
export function cornerAt(id: number, square: number): Vector3 {
  const [inRow, first] = [BOARD.squares - 1, 1 - BOARD.squares / 2];
  return new Vector3(first + (id % inRow), first + Math.floor(id / inRow), 0).multiplyScalar(square);
}

export const turnBy = (vector: Vector3): Quaternion =>
  new Quaternion().setFromAxisAngle(vector.clone().normalize(), vector.length());

/** A frame from a rotation vector and a shift, which are six of `values`. */
export const frameFrom = (values: number[], at: number): Matrix4 =>
  new Matrix4()
    .makeRotationFromQuaternion(turnBy(new Vector3().fromArray(values, at)))
    .setPosition(new Vector3().fromArray(values, at + 3));

export const markerInCamera = ({ toCamera, marker }: Estimate, { between }: CalibrationView): Matrix4 =>
  toCamera.clone().multiply(between).multiply(marker);

export function pixelOf({ fx, fy, cx, cy, k1, k2, p1, p2 }: Lens, point: Vector3): Corner['pixel'] {
  const [x, y] = [point.x / point.z, point.y / point.z];
  const r2 = x * x + y * y;
  const radial = 1 + r2 * (k1 + r2 * k2);
  return [
    cx + fx * (x * radial + 2 * p1 * x * y + p2 * (r2 + 2 * x * x)),
    cy + fy * (y * radial + p1 * (r2 + 2 * y * y) + 2 * p2 * x * y),
  ];
}

/** For each corner, how far from its pixel the estimate puts it, and how far ahead of the camera. */
export function missesOf(estimate: Estimate, view: CalibrationView): { x: number; y: number; range: number }[] {
  const frame = markerInCamera(estimate, view);
  return view.corners.map(({ id, pixel }) => {
    const point = cornerAt(id, estimate.square).applyMatrix4(frame);
    const [x, y] = pixelOf(estimate.lens, point);
    return { x: x - pixel[0], y: y - pixel[1], range: point.z };
  });
}
