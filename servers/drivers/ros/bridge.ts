import { Ros, Service, Topic } from 'roslib';
import { z } from 'zod';
import type { ArmSession } from '../controller.ts';
import { unlessAborted } from '../waiting.ts';

export type RosVersion = 1 | 2;
/** ROS 1's names, or ROS 2's. Each version silently reads the other's as zero. */
export type Time = { secs: number; nsecs: number } | { sec: number; nanosec: number };

export const header = z.object({
  stamp: z.union([
    z.object({ secs: z.number(), nsecs: z.number() }),
    z.object({ sec: z.number(), nanosec: z.number() }),
  ]),
});

export const secondsOf = (time: Time): number =>
  'secs' in time ? time.secs + time.nsecs / 1e9 : time.sec + time.nanosec / 1e9;

export function timeOf(seconds: number, version: RosVersion): Time {
  const whole = Math.floor(seconds);
  const nanos = Math.min(Math.round((seconds - whole) * 1e9), 999_999_999);
  return version === 1 ? { secs: whole, nsecs: nanos } : { sec: whole, nanosec: nanos };
}

/** One connection to rosbridge. It is never opened again, since roslib would then send what it had queued. */
export async function openBridge(url: string, { signal, lost }: Pick<ArmSession, 'signal' | 'lost'>): Promise<Ros> {
  const ros = new Ros();
  const opened = new Promise((resolve) => ros.once('connection', resolve));
  ros.on('error', (event) => lost(new Error((event as { message?: string }).message || 'the connection failed')));
  ros.on('close', () => lost(new Error('the connection closed')));
  await ros.connect(url);
  if (signal.aborted) ros.close();
  signal.addEventListener('abort', () => ros.close());
  await unlessAborted(opened, signal);
  return ros;
}

export const topicOf = <Message>(ros: Ros, name: string, messageType: string) =>
  new Topic<Message>({ ros, name, messageType, reconnect_on_close: false });

export const callService = (ros: Ros, name: string, serviceType: string, request: object) =>
  new Promise((resolve, reject) => new Service({ ros, name, serviceType }).callService(request, resolve, reject));
