/** For `check --cell`: reads how ROS 2 is set up, and says what to change. */
import { posix } from 'node:path';
import type { Ros } from 'roslib';
import type { GripperSettings } from './gripper.ts';
import { actionTypeOf } from './gripper.ts';
import { armParameters, bridgeParameters, controllersBeside, gripperParameters } from './parameters.ts';

const nodeOf = (action: string) => posix.basename(posix.dirname(action));

export async function reviewRos2(
  ros: Ros,
  { action, gripper }: { action: string; gripper?: GripperSettings },
  names: string[],
  signal: AbortSignal,
): Promise<{ facts: Record<string, string>; problems: string[] }> {
  const [arm, hand, bridge, controllers = []] = await Promise.all([
    armParameters(ros, action, signal),
    gripper && gripperParameters(ros, gripper.action, signal),
    bridgeParameters(ros, signal),
    controllersBeside(ros, action, signal),
  ]);
  const node = nodeOf(action) || 'the controller';
  const facts: Record<string, string> = {
    moves: arm
      ? `one goal each, fed through ${node}'s joint_trajectory topic if rosbridge allows that`
      : `ten goals a second, which rosbridge can deliver out of order, since ${node} gave no joint_trajectory_controller's parameters. If it is one, let rosbridge's services_glob reach it`,
  };
  const problems: string[] = [];

  if (bridge?.send_action_goals_in_new_thread === false)
    problems.push('rosbridge would hold a stop back. Start it with send_action_goals_in_new_thread:=true.');
  const active = controllers.filter(({ state }) => state === 'active').map(({ name }) => name);
  if (controllers.some(({ name }) => name === node) && !active.includes(node))
    problems.push(
      `${node} is not active. Run \`ros2 control switch_controllers --activate ${node}\`, or name an active one in cell.ros.action (${active.join(', ') || 'none is'}).`,
    );
  if (arm) {
    const lacking = names.filter((name) => !arm.joints.includes(name));
    const more = arm.joints.filter((name) => !names.includes(name));
    if (lacking.length)
      problems.push(`${node} does not drive ${lacking.join(', ')}. Check cell.ros.action and cell.ros.joints.`);
    else if (more.length && !arm.allow_partial_joints_goal)
      problems.push(`${node} also drives ${more.join(', ')}. Set its allow_partial_joints_goal to true.`);
    if (arm.interpolation_method === 'none')
      problems.push(`${node} would jump from point to point. Set its interpolation_method to splines, and restart it.`);
    if (arm.allow_trajectory_replacement)
      problems.push(
        `${node} blends trajectories, so a message that is 0.15 s late would jerk the arm back. Set its allow_trajectory_replacement to false.`,
      );
  }
  if (!gripper) return { facts, problems };

  const type = actionTypeOf(gripper, hand);
  const fingers = nodeOf(gripper.action);
  facts.grips =
    hand || gripper.type ? type : `${type}, since ${fingers} gave no parameters. Or set cell.ros.gripper.type`;
  if (hand?.max_effort_interface === '') facts.grips += `; ${fingers} has no max_effort_interface, and drops the force`;
  if (hand && type !== actionTypeOf({}, hand))
    problems.push(`${fingers} takes ${actionTypeOf({}, hand)}. Remove cell.ros.gripper.type.`);
  if (hand && gripper.joint && hand.joint !== gripper.joint)
    problems.push(
      `${fingers} drives ${hand.joint}, not ${gripper.joint}. Set cell.ros.gripper.joint to it, with its open and closed positions.`,
    );
  return { facts, problems };
}
