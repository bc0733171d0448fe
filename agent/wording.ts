/** What an agent does and meets, in words for the person who watches it. Tools' own texts are written for a model. */
import type { CallToolResult } from '@modelcontextprotocol/sdk/types.js';
import { textOf } from './calls.ts';

const BY_POLICY = 'The policy does not allow that. Audit shows the rule.';

/** By the code that a refusal starts with, for those that carry no fact of their own. */
const REFUSALS = new Map(
  Object.entries({
    operator_denied: 'That request was denied.',
    approval_expired: 'That request was not answered in time.',
    no_operator: 'Nobody was there to approve that. Open the console.',
    stopped: 'The arm was stopped.',
    stale_state: 'Something moved after that was planned.',
    busy: 'Too many requests are waiting.',
    quarantined: 'A tool that it needs is blocked. Review it under Tools.',
    server_unavailable: 'A server that it needs is down. Tools shows why.',
    log_unavailable: 'The log cannot be written. Check the disk.',
    outcome_unknown: 'It is not known whether that request ran. Check before you go on.',
    rate_limited: 'It made more requests than the policy allows.',
    postcondition_failed: 'That ran, but its result failed a check of the policy.',
    limit_exceeded: "That is beyond the arm's limits.",
    not_found: 'What it asked for was not found.',
    uncalibrated: 'The camera is not calibrated.',
    policy_denied: BY_POLICY,
    guard_denied: BY_POLICY,
    constraint_violated: BY_POLICY,
    boundary_violated: BY_POLICY,
    flow_violated: BY_POLICY,
  }),
);

const ACTIVITIES: [tool: RegExp, activity: string][] = [
  [/^(get_current_pose|get_task_status)$/, "Reading the arm's state"],
  [/^describe_cell$/, "Reading the cell's layout"],
  [/^check_move$/, 'Checking a move'],
  [/^move_to(_(joint|cartesian|named)_pose)?$/, 'Asking to move the arm'],
  [/^pick$/, 'Asking to pick something up'],
  [/^place$/, 'Asking to set something down'],
  [/^run_sequence$/, 'Asking to run several moves'],
  [/^grasp$/, 'Asking to close the gripper'],
  [/^release$/, 'Asking to open the gripper'],
  [/^set_gripper$/, "Asking to set the gripper's width"],
  [/^set_speed_mode$/, 'Asking to change the speed mode'],
  [/^(look|capture_frame_ref|get_frame|locate|detect_objects)$/, 'Looking through the camera'],
  [/^read_resource$/, 'Reading'],
];

/** Why a call, or the move that it reports on, did not succeed. */
export function whyFailed(result: CallToolResult): string {
  const fact = result._meta?.['interlock/fact'];
  const [code = ''] = textOf(result).split(':', 1);
  if (typeof fact === 'string') return fact;
  return REFUSALS.get(code) ?? 'That request failed.';
}

export function activityOf(name: string): string {
  const [, server, tool = name] = /^(.*?)__(.*)$/.exec(name) ?? [];
  const [, activity] = ACTIVITIES.find(([pattern]) => pattern.test(tool)) ?? [];
  return activity ?? (server ? `Using the ${server} server` : 'Using a tool');
}
