/** Asks a ROS system for its robot's URDF. */
import { posix } from 'node:path';
import { z } from 'zod';
import { unlessAborted } from '../waiting.ts';
import { callService, openBridge, topicOf } from './bridge.ts';

const SECONDS = { connect: 5, topic: 2, service: 5 };

const text = z.string().regex(/<robot\b/);
const ANSWERS = {
  topic: z.object({ data: text }).transform(({ data }) => data),
  node: z
    .object({ values: z.tuple([z.object({ string_value: text })]) })
    .transform(({ values }) => values[0].string_value),
  // rosapi gives a parameter as JSON.
  rosapi: z.object({ value: z.string().startsWith('"') }).transform(({ value }) => text.parse(JSON.parse(value))),
};

/** From ROS 2's topic, else its robot_state_publisher's parameter, else ROS 1's parameter. */
export async function robotDescription(url: string, name: string): Promise<string> {
  const link = new AbortController();
  const within = <Value>(seconds: number, work: Promise<Value>) =>
    unlessAborted(unlessAborted(work, link.signal), AbortSignal.timeout(seconds * 1000));
  const { host } = new URL(url);
  try {
    const opening = openBridge(url, { signal: link.signal, lost: (error) => link.abort(error) });
    const ros = await within(SECONDS.connect, opening).catch((error) => {
      throw new Error(`Cannot reach rosbridge at ${host} (${error.message}). Check cell.ros.url.`);
    });
    const ask = (schema: z.ZodType<string>, seconds: number, answer: Promise<unknown>) =>
      within(seconds, answer.then(schema.parse)).catch(() => undefined);
    const published = new Promise((resolve) => topicOf(ros, name, 'std_msgs/String').subscribe(resolve));
    const service = posix.join(posix.dirname(name), 'robot_state_publisher/get_parameters');
    const names = [posix.basename(name)];
    const urdf =
      (await ask(ANSWERS.topic, SECONDS.topic, published)) ??
      (await ask(
        ANSWERS.node,
        SECONDS.service,
        callService(ros, service, 'rcl_interfaces/GetParameters', { names }),
      )) ??
      (await ask(ANSWERS.rosapi, SECONDS.service, callService(ros, '/rosapi/get_param', 'rosapi/GetParam', { name })));
    if (urdf) return urdf;
    throw new Error(
      `ROS at ${host} gave no ${name}. Start robot_state_publisher, and on ROS 1 rosapi. If the robot has a namespace, give --name /NAMESPACE/robot_description.`,
    );
  } finally {
    link.abort();
  }
}
