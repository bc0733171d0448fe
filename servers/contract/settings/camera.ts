import { z } from 'zod';
import { address, bridgeAddress, texts } from './drivers.ts';
import { angles, flag, number, positive, triple } from './fields.ts';

const focal = number.pipe(z.number().min(10, 'is in pixels'));
/** In OpenCV's order. Its rational model adds k4, k5 and k6. */
const distortion = z.array(number).refine(({ length }) => [4, 5, 8].includes(length), 'give [k1, k2, p1, p2, k3]');

export const MAIN_CAMERA = 'main';
const MAX_CAMERAS = 8;

/** Without a source it is simulated. */
const camera = z
  .strictObject({
    name: z
      .string()
      .regex(/^[\w-]{1,32}$/, 'give up to 32 letters, digits and dashes')
      .toLowerCase()
      .default(MAIN_CAMERA),
    /** The link that carries it, in whose frame its pose then is. */
    link: z.string().optional(),
    /** Whether what it sees is an obstacle, if it has depth and a pose. */
    obstacles: flag.default(true),
    url: address(/^https?$/, 'http://camera/snapshot.jpg').optional(),
    headers: texts,
    topic: z.string().optional(),
    depth_topic: z.string().optional(),
    info_topic: z.string().optional(),
    /** The default is `cell.ros.url`. */
    bridge: bridgeAddress.optional(),
    /** As OpenCV and ROS give them: the middle of the first pixel is 0, 0. */
    intrinsics: z
      .strictObject({
        width: positive,
        height: positive,
        fx: focal,
        fy: focal,
        cx: number,
        cy: number,
        distortion: distortion.optional(),
      })
      .optional(),
    /** Of the optical frame: z ahead, x to the right of the image, y down. */
    pose: z.strictObject({ position: triple, rpy: angles }).optional(),
    noise: flag.optional(),
  })
  .refine(({ noise, url, topic }) => !(noise && (url || topic)), 'noise is for a simulated camera')
  .refine(({ url, topic }) => !(url && topic), 'give only one of url and topic')
  .refine(
    ({ topic, depth_topic, info_topic }) => topic || !(depth_topic || info_topic),
    'depth_topic and info_topic need topic',
  );

/** One camera, or a list. */
export const cameraSettings = z
  .preprocess((given) => [given ?? []].flat(), z.array(camera).max(MAX_CAMERAS))
  .refine((all) => new Set(all.map(({ name }) => name)).size === all.length, 'give each camera a name of its own')
  .prefault([]);

export type CameraSettings = z.output<typeof camera>;
export const isReal = ({ url, topic }: CameraSettings): boolean => Boolean(url || topic);
export type Intrinsics = NonNullable<CameraSettings['intrinsics']>;
