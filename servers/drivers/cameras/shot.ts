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
  /** Whether it says that its lens bends the image by more than a few pixels. */
  distorted?: boolean;
}
