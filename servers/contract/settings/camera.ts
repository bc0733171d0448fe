import { z } from 'zod';
import { address, bridgeAddress, texts } from './drivers.ts';
import { angles, number, positive, triple } from './fields.ts';

const focal = number.pipe(z.number().min(10, 'is in pixels'));

/** A real camera, fixed in the cell. */
export const cameraSettings = z
  .strictObject({
    url: address(/^https?$/, 'http://camera/snapshot.jpg').optional(),
    headers: texts,
    topic: z.string().optional(),
    depth_topic: z.string().optional(),
    info_topic: z.string().optional(),
    /** The default is `cell.ros.url`. */
    bridge: bridgeAddress.optional(),
    /** As OpenCV and ROS give them: the middle of the first pixel is 0, 0. */
    intrinsics: z
      .strictObject({ width: positive, height: positive, fx: focal, fy: focal, cx: number, cy: number })
      .optional(),
    /** Of the optical frame: z ahead, x to the right of the image, y down. */
    pose: z.strictObject({ position: triple, rpy: angles }).optional(),
  })
  .refine(({ url, topic }) => Boolean(url) !== Boolean(topic), 'give exactly one of url and topic')
  .refine(
    ({ topic, depth_topic, info_topic }) => topic || !(depth_topic || info_topic),
    'depth_topic and info_topic need topic',
  );

export type CameraSettings = z.output<typeof cameraSettings>;
export type Intrinsics = NonNullable<CameraSettings['intrinsics']>;
