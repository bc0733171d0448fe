/** An action's client, on either version. roslib's own keep every goal for ever, and ROS 2's hides its status. */
import { randomUUID } from 'node:crypto';
import type { Ros, Topic } from 'roslib';
import { z } from 'zod';
import { until } from '../waiting.ts';
import { type RosVersion, topicOf } from './bridge.ts';

/** Of any action. A field of the wrong type counts as absent. */
const anyResult = z
  .object({
    error_code: z.number().optional().catch(undefined),
    error_string: z.string().optional().catch(undefined),
    position: z.number().optional().catch(undefined),
    state: z
      .object({ position: z.array(z.number()) })
      .optional()
      .catch(undefined),
    stalled: z.boolean().optional().catch(undefined),
  })
  .catch({});

interface Ending {
  status: 'succeeded' | 'cancelled' | 'failed';
  result: z.output<typeof anyResult>;
}

export interface GoalHandle {
  /** Set once it has ended. */
  ending?: Ending;
  /** The newest, if it was asked for. Only a goal that is running has any. */
  feedback?: unknown;
}

export function detailOf({ ending }: GoalHandle): string {
  return ` (${String(ending?.result.error_string || ending?.status || 'no answer').slice(0, 200)})`;
}

/** A goal that did not succeed can carry error_code 0, so only its status says how it ended. */
const STATUSES: Record<RosVersion, Record<number, Ending['status']>> = {
  1: { 2: 'cancelled', 3: 'succeeded', 8: 'cancelled' },
  2: { 4: 'succeeded', 5: 'cancelled' },
};
const GOALS_KEPT = 32;
const CANCEL_SECONDS = 0.1;

export class ActionClient {
  private readonly open = new Map<string, GoalHandle>();
  private readonly topics?: Record<'goal' | 'cancel', Topic<object>>;

  /** `type` is one of control_msgs. */
  constructor(
    private readonly ros: Ros,
    private readonly version: RosVersion,
    private readonly name: string,
    readonly type: string,
  ) {
    if (version === 2) return;
    this.topics = {
      goal: topicOf(ros, `${name}/goal`, `control_msgs/${type}ActionGoal`),
      cancel: topicOf(ros, `${name}/cancel`, 'actionlib_msgs/GoalID'),
    };
    for (const topic of Object.values(this.topics)) topic.advertise();
    type Result = { status?: { goal_id?: { id: string }; status: number }; result: unknown };
    topicOf<Result>(ros, `${name}/result`, `control_msgs/${type}ActionResult`).subscribe(({ status, result }) => {
      if (status?.goal_id) this.end(status.goal_id.id, status.status, result);
    });
  }

  get busy(): boolean {
    return this.open.size > 0;
  }

  /** Only ROS 2 gives `feedback`. */
  send(args: object, feedback = false): GoalHandle {
    const id = `interlock-${randomUUID()}`;
    const goal: GoalHandle = {};
    this.open.set(id, goal);
    if (this.open.size > GOALS_KEPT) this.end(this.open.keys().next().value as string, 0, {});
    if (this.topics) {
      this.topics.goal.publish({ goal_id: { id }, goal: args });
      return goal;
    }
    this.ros.on(id, (message) => {
      const { op, status, values } = message as { op: string; status: number; values: unknown };
      if (op === 'action_feedback') goal.feedback = values;
      if (op === 'action_result') this.end(id, status, typeof values === 'string' ? { error_string: values } : values);
    });
    const action_type = `control_msgs/action/${this.type}`;
    this.ros.callOnConnection({ op: 'send_action_goal', id, action: this.name, action_type, args, feedback });
    return goal;
  }

  /** Cancels each goal of ours that has not ended. ROS 2 misses one that it has not yet accepted, so repeat it. */
  cancel(): void {
    for (const id of this.open.keys()) {
      if (this.topics) this.topics.cancel.publish({ id });
      else this.ros.callOnConnection({ op: 'cancel_action_goal', id, action: this.name });
    }
  }

  /** Cancels again and again, until `goal` has ended or the time is up. */
  async withdraw(goal: GoalHandle, seconds: number, signal: AbortSignal): Promise<void> {
    for (let waited = 0; waited < seconds && !goal.ending; waited += CANCEL_SECONDS) {
      this.cancel();
      await until(() => goal.ending, CANCEL_SECONDS, signal);
    }
  }

  /** Also cancels what others sent, and what we sent on an earlier connection. */
  cancelAll(): void {
    this.cancel();
    if (this.topics) this.topics.cancel.publish({ id: '' });
    // rosbridge can serve nothing else while it waits for a service, so our own goals are not left behind this one.
    else if (!this.open.size) {
      const service = `${this.name}/_action/cancel_goal`;
      this.ros.callOnConnection({ op: 'call_service', id: service, service, args: {} });
    }
  }

  private end(id: string, status: number, result: unknown): void {
    const goal = this.open.get(id);
    if (goal) goal.ending = { status: STATUSES[this.version][status] ?? 'failed', result: anyResult.parse(result) };
    this.open.delete(id);
    this.ros.removeAllListeners(id);
  }
}
