import { z } from 'zod';
import { address, bridgeAddress, texts } from './drivers.ts';
import { angles, flag, number, positive, triple, within } from './fields.ts';

const focal = number.pipe(z.number().min(10, 'is in pixels'));
/** In OpenCV's order. Its rational model adds k4, k5 and k6. */
const distortion = z.array(number).refine(({ length }) => [4, 5, 8].includes(length), 'give [k1, k2, p1, p2, k3]');

export const MAIN_CAMERA = 'main';
export const TEST_PATTERN = 'test-pattern';
const MAX_CAMERAS = 8;

const pixels = number.pipe(z.int().min(16).max(4096));

type Sources = Partial<Record<'device' | 'video' | 'url' | 'topic', string>>;
const sourcesOf = ({ device, video, url, topic }: Sources) => [device, video, url, topic].filter(Boolean);
export const isReal = (settings: Sources): boolean => sourcesOf(settings).length > 0;
export const isWebcam = ({ device, video }: Sources): boolean => Boolean(device || video);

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
    /** A USB camera's name, number or path. */
    device: z
      .union([z.string().min(1), z.int().min(0)])
      .transform(String)
      .optional(),
    /** Played in a loop, in a USB camera's place. */
    video: z
      .string()
      .refine(
        (path) => path === TEST_PATTERN || /^(\/|[a-z]:[\\/])/i.test(path),
        `give a file's absolute path, or ${TEST_PATTERN}`,
      )
      .optional(),
    size: z.tuple([pixels, pixels]).optional(),
    fps: within(1, 240).optional(),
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
  .refine((given) => !(given.noise && isReal(given)), 'noise is for a simulated camera')
  .refine((given) => sourcesOf(given).length < 2, 'give only one of device, video, url and topic')
  .refine(
    ({ size, fps, device, video }) => !(size || fps) || device || video === TEST_PATTERN,
    'size and fps need device',
  )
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
export type Intrinsics = NonNullable<CameraSettings['intrinsics']>;
