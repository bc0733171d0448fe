import type { CameraModel } from './model.ts';
import type { Intrinsics } from './settings/camera.ts';

/** What a camera saw. Its pixels are in shared memory, so that no thread copies them. */
export interface Frame {
  /** With its pose in the base's frame, at the frame's instant. */
  camera: CameraModel;
  rgb: Uint8Array;
  /** Metres along the camera's axis; 0 where nothing was seen. */
  depth: Float32Array;
  /** Whether the camera sees colour alone. */
  flat?: boolean;
  /** Why its pixels cannot be turned into positions, in words that say what to do. */
  uncalibrated?: string;
  /** The picture as the lens gave it, if that distorts. All else here is as a pinhole camera sees it. */
  raw?: { rgb: Uint8Array; intrinsics: Intrinsics };
}

export function blankFrame(camera: CameraModel): Frame {
  const pixels = camera.width * camera.height;
  const [rgb, depth] = [new SharedArrayBuffer(3 * pixels), new SharedArrayBuffer(4 * pixels)];
  return { camera, rgb: new Uint8Array(rgb), depth: new Float32Array(depth) };
}
