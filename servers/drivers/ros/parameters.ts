/** What ROS 2's nodes say of themselves. Each answer is nothing if the node is not there, or rosbridge hides it. */
import { posix } from 'node:path';
import type { Ros } from 'roslib';
import { z } from 'zod';
import { unlessAborted } from '../waiting.ts';
import { callService } from './bridge.ts';

const ANSWER_MS = 2000;

const listed = z.object({ result: z.object({ names: z.array(z.string()) }) });
/** A ParameterValue has every type's field, and `type` says which one counts. */
const FIELDS: Record<number, string> = { 1: 'bool_value', 4: 'string_value', 9: 'string_array_value' };
const got = z.object({ values: z.array(z.looseObject({ type: z.number() })) });
const controllers = z.object({ controller: z.array(z.object({ name: z.string(), state: z.string() })) });

const inTime = <Value>(work: Promise<Value>, signal: AbortSignal) =>
  unlessAborted(unlessAborted(work, signal), AbortSignal.timeout(ANSWER_MS)).catch(() => undefined);

/** It lists them first, since one name that a node does not have empties its whole answer. */
async function read<Schema extends z.ZodObject>(ros: Ros, node: string, schema: Schema): Promise<z.output<Schema>> {
  const ask = (service: string, type: string, request: object) =>
    callService(ros, posix.join(node, service), `rcl_interfaces/${type}`, request);
  const { result } = listed.parse(await ask('list_parameters', 'ListParameters', {}));
  const names = result.names.filter((name) => Object.hasOwn(schema.shape, name));
  const { values } = got.parse(await ask('get_parameters', 'GetParameters', { names }));
  return schema.parse(Object.fromEntries(values.map((value, i) => [names[i], value[FIELDS[value.type] ?? '']])));
}

/** Only joint_trajectory_controller, and those built on it, have the first two. */
const arm = z.object({
  joints: z.array(z.string()),
  interpolation_method: z.string(),
  allow_partial_joints_goal: z.boolean().optional(),
  allow_trajectory_replacement: z.boolean().optional(),
});
/** Only parallel_gripper_controller has `max_effort_interface`. */
const gripper = z.object({ joint: z.string(), max_effort_interface: z.string().optional() });
const bridge = z.object({ send_action_goals_in_new_thread: z.boolean() });

export const armParameters = (ros: Ros, action: string, signal: AbortSignal) =>
  inTime(read(ros, posix.dirname(action), arm), signal);

export const gripperParameters = (ros: Ros, action: string, signal: AbortSignal) =>
  inTime(read(ros, posix.dirname(action), gripper), signal);

export const bridgeParameters = (ros: Ros, signal: AbortSignal) =>
  inTime(read(ros, '/rosbridge_websocket', bridge), signal);

/** Those of the controller manager in the action's namespace. */
export async function controllersBeside(ros: Ros, action: string, signal: AbortSignal) {
  const service = posix.join(action, '../../controller_manager/list_controllers');
  const answer = await inTime(callService(ros, service, 'controller_manager_msgs/ListControllers', {}), signal);
  return controllers.safeParse(answer).data?.controller;
}
