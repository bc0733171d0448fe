import type { Frame } from '../../contract/camera-frame.ts';
import type { Intrinsics } from '../../contract/settings/camera.ts';

export const MAX_PIXELS = 4096 * 3072;
/** In metres. Anything further counts as not seen. */
export const MAX_DEPTH = 100;

/** What a real camera gives. */
export interface Shot {
  width: number;
  height: number;
  rgb: Uint8Array;
  depth?: Float32Array;
  intrinsics?: Intrinsics;
  /** Whether its lens follows a model that cannot be corrected, such as a fisheye's. */
  distorted?: boolean;
  raw?: Frame['raw'];
}
