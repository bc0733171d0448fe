/** The messages of sensor_msgs that a camera sends, as pixels, depth and a lens. */
import { z } from 'zod';
import { MAX_DEPTH, MAX_PIXELS, type Shot } from './shot.ts';

const OPENCV_MODELS = ['plumb_bob', 'rational_polynomial'];
/** Bytes a pixel, and where among them red, green and blue are. */
const COLORS: Record<string, [size: number, red: number, green: number, blue: number]> = {
  rgb8: [3, 0, 1, 2],
  bgr8: [3, 2, 1, 0],
  rgba8: [4, 0, 1, 2],
  bgra8: [4, 2, 1, 0],
  mono8: [1, 0, 0, 0],
};

const data = z.string().transform((text) => Buffer.from(text, 'base64'));
const size = { width: z.int().positive(), height: z.int().positive() };
export const image = z
  .object({ ...size, encoding: z.string(), step: z.int(), is_bigendian: z.coerce.boolean().default(false), data })
  .refine(({ width, height }) => width * height <= MAX_PIXELS, 'the image is too large');
export const compressedImage = z.object({ data });
const numbers = z.array(z.number());
/** ROS 1 names the matrices in capitals. */
export const info = z.preprocess(
  (message) => Object.fromEntries(Object.entries(message ?? {}).map(([key, value]) => [key.toLowerCase(), value])),
  z.object({
    ...size,
    distortion_model: z.string().default(''),
    d: numbers,
    k: numbers.length(9),
    p: numbers.length(12),
  }),
);

/** Calls `visit` with each pixel's number and where its bytes start. */
function eachPixel(from: z.output<typeof image>, bytes: number, visit: (pixel: number, at: number) => void) {
  const { width, height, step } = from;
  if (step < width * bytes || from.data.length < step * height) throw new Error('the image is cut short');
  for (let y = 0; y < height; y++) for (let x = 0; x < width; x++) visit(y * width + x, y * step + x * bytes);
}

export function colorOf(from: z.output<typeof image>): Shot {
  const { width, height, encoding } = from;
  if (!Object.hasOwn(COLORS, encoding)) throw new Error(`the image must be one of ${Object.keys(COLORS).join(', ')}`);
  const [bytes, ...channels] = COLORS[encoding] as (typeof COLORS)[string];
  const rgb = new Uint8Array(width * height * 3);
  eachPixel(from, bytes, (pixel, at) => {
    for (let channel = 0; channel < 3; channel++)
      rgb[3 * pixel + channel] = from.data[at + (channels[channel] as number)] as number;
  });
  return { width, height, rgb };
}

export function depthOf(from: z.output<typeof image>, { width, height }: Shot): Float32Array {
  if (from.width !== width || from.height !== height)
    throw new Error('depth_topic must be aligned to the colour image');
  const inMetres = from.encoding === '32FC1';
  if (!inMetres && from.encoding !== '16UC1') throw new Error('depth must be 16UC1 or 32FC1');
  const view = new DataView(from.data.buffer, from.data.byteOffset, from.data.length);
  const depth = new Float32Array(width * height);
  eachPixel(from, inMetres ? 4 : 2, (pixel, at) => {
    const metres = inMetres ? view.getFloat32(at, !from.is_bigendian) : view.getUint16(at, !from.is_bigendian) / 1000;
    depth[pixel] = metres > 0 && metres < MAX_DEPTH ? metres : 0;
  });
  return depth;
}

/** K and D describe the raw image, and P the rectified one. A camera that nobody has calibrated gives zeros. */
export function lensOf(
  { width, height, distortion_model, d, k, p }: z.output<typeof info>,
  rectified: boolean,
): Partial<Shot> {
  const [fx = 0, cx = 0, fy = 0, cy = 0] = rectified ? [p[0], p[2], p[5], p[6]] : [k[0], k[2], k[4], k[5]];
  if (!(fx >= 1 && fy >= 1)) return {};
  const intrinsics = { width, height, fx, fy, cx, cy };
  if (rectified) return { intrinsics };
  // A fisheye bends the image even where all its coefficients are zero.
  if (/equidistant|fisheye/i.test(distortion_model)) return { intrinsics, distorted: true };
  if (!d.some(Boolean)) return { intrinsics };
  const isKnown = OPENCV_MODELS.includes(distortion_model) && !d.slice(8).some(Boolean);
  return isKnown ? { intrinsics: { ...intrinsics, distortion: d.slice(0, 8) } } : { intrinsics, distorted: true };
}
