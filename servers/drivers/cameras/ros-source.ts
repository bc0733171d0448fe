import type { z } from 'zod';
import type { CameraSettings } from '../../contract/settings/camera.ts';
import { openBridge, topicOf } from '../ros/bridge.ts';
import { decode } from './codec.ts';
import { colorOf, compressedImage, depthOf, image, info, lensOf } from './ros-messages.ts';
import type { Shot } from './shot.ts';

/** Nothing, if it has none or it is zero. */
function stampOf(message: unknown): string | undefined {
  const parts = Object.values(Object(Object(Object(message).header).stamp));
  return parts.some(Boolean) ? parts.join() : undefined;
}

/** The next image, on a connection of its own, so that pictures never hold up the arm's messages. */
export async function rosShot(url: string, settings: CameraSettings, signal: AbortSignal): Promise<Shot> {
  const { topic = '', depth_topic, info_topic } = settings;
  const link = new AbortController();
  signal.addEventListener('abort', () => link.abort(signal.reason));
  const ros = await openBridge(url, { signal: link.signal, lost: (error) => link.abort(error) });
  const next = <Schema extends z.ZodType>(name: string, type: string, schema: Schema) =>
    new Promise<z.output<Schema>>((resolve, reject) => {
      link.signal.addEventListener('abort', () => reject(new Error(`nothing new came on ${name}`)));
      const source = topicOf(ros, name, `sensor_msgs/${type}`);
      let first: { stamp?: string } | undefined;
      source.subscribe((message) => {
        // A latched topic starts with an old image, and a frozen camera repeats one. Skip the first, and all with its stamp.
        const stamp = stampOf(message);
        const isOld = !first || (stamp && stamp === first.stamp);
        first ??= { stamp };
        if (isOld && type !== 'CameraInfo') return;
        source.unsubscribe();
        const { data, error } = schema.safeParse(message);
        if (error) reject(new Error(`${name} is no usable ${type}: ${error.issues[0]?.message}`));
        else resolve(data);
      });
    });
  const [shot, depth, lens] = await Promise.all([
    topic.endsWith('/compressed')
      ? next(topic, 'CompressedImage', compressedImage).then(({ data }) => decode(data))
      : next(topic, 'Image', image).then(colorOf),
    depth_topic ? next(depth_topic, 'Image', image) : undefined,
    info_topic ? next(info_topic, 'CameraInfo', info) : undefined,
  ]);
  return { ...shot, depth: depth && depthOf(depth, shot), ...(lens && lensOf(lens, /_rect/.test(topic))) };
}
