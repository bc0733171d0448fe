/** A frame's pixels as image files. */
import type { Frame } from '../contract/camera-frame.ts';
import { Refusal } from '../contract/refusal.ts';
import { type Crop, encodeJpeg, encodePng } from '../drivers/cameras/codec.ts';

/** Under 750 KB as base64. */
export const MAX_IMAGE_BYTES = 500_000;

const pixelsOf = ({ rgb, camera: { width, height } }: Frame) => ({ width, height, rgb });

export const pngOf = (frame: Frame): Uint8Array => encodePng(pixelsOf(frame));

/** A JPEG, as base64. `region` is left, top, width and height in the frame's pixels. */
export async function viewOf(frame: Frame, maxSize: number, region?: number[]) {
  const { camera } = frame;
  const [left = 0, top = 0, width = camera.width, height = camera.height] = region ?? [];
  if (!width || !height || left + width > camera.width || top + height > camera.height)
    throw new Refusal(
      'limit_exceeded',
      `Give a region [left, top, width, height] inside ${camera.width} by ${camera.height} pixels.`,
    );
  const shown: Crop = [left, top, width, height];
  const { image, ...size } = await encodeJpeg(pixelsOf(frame), shown, maxSize, MAX_IMAGE_BYTES);
  return { image: Buffer.from(image).toString('base64'), ...size, region: shown, scale: size.width / width };
}
