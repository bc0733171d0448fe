/**
 * Moves an arm through FollowJointTrajectory. Each piece is a goal, except on ROS 2's joint_trajectory_controller.
 * rosbridge delivers ROS 2 goals late and in no order, so there a move is one goal, which is what a stop cancels and
 * what reports a failure, and the pieces replace its trajectory through the controller's topic.
 */
import { posix } from 'node:path';
import type { Ros, Topic } from 'roslib';
import { MathUtils } from 'three';
import { z } from 'zod';
import type { Trajectory } from '../../contract/console.ts';
import { durationOf, jointsAt } from '../../contract/trajectory.ts';
import { strayFrom } from '../path.ts';
import { until } from '../waiting.ts';
import { ActionClient, detailOf, type GoalHandle } from './action.ts';
import { header, type RosVersion, secondsOf, timeOf, topicOf } from './bridge.ts';
import { armParameters } from './parameters.ts';
import { PIECE, pieceOf, restingAt, type Waypoint } from './pieces.ts';

/** A move begins this many seconds after it is sent, so that its first piece is there in time. */
const LEAD = 0.2;
/** Where a piece begins, in seconds from now, by how the controller takes up a new trajectory. */
const AHEAD = {
  /** ROS 1 runs the old one up to the new one's stamp, and warns of points that are past. */
  splices: 0.08,
  /** ROS 2 restarts from the measured state, which jerks a servo that lags, unless the first point is already past. */
  replaces: -0.04,
  /** With `allow_trajectory_replacement`, ROS 2 splices too, but takes a stamp that is past to mean now. */
  blends: 0.2,
};
/** An arm that is further than this from where it should have been in the last moments is being held back. */
const LAG = { seconds: 0.25, radians: MathUtils.degToRad(2) };
/** The same for the controller's own setpoint, which has no servo's lag. */
const SLIP = { seconds: 0.02, radians: MathUtils.degToRad(0.1) };
const SECONDS = { accept: 0.1, stay: 2, topicProbe: 0.3, hold: 0.15, result: 3 };
/** What ROS 2's controller says of a goal that a newer one has replaced. */
const INVALID_GOAL = -1;

const feedback = z.object({
  header,
  joint_names: z.array(z.string()),
  desired: z.object({ positions: z.array(z.number()) }),
});

const isRunning = (goal: GoalHandle) => goal.feedback !== undefined && !goal.ending;

/** The newest joint states. While they are missing `now` stands still, and no piece is sent. */
export interface ArmState {
  version: RosVersion;
  joints: number[];
  /** The robot's own clock. */
  now: number;
}

export class TrajectoryStream {
  private readonly action: ActionClient;
  private readonly topic?: Topic<object>;
  /** How this controller is sent pieces. Known once its stop has been proven. */
  private route?: { ahead: number; byTopic: boolean };
  /** On the robot's clock: after this, even a trajectory that arrives late moves nothing. */
  private sentUntil = 0;
  /** Whether a piece that went by topic may be running or on its way. */
  private published = false;

  constructor(
    private readonly ros: Ros,
    private readonly name: string,
    private readonly names: string[],
    private readonly state: ArmState,
    private readonly life: AbortSignal,
  ) {
    this.action = new ActionClient(ros, state.version, name, 'FollowJointTrajectory');
    if (state.version === 1) return;
    this.topic = topicOf(ros, posix.join(posix.dirname(name), 'joint_trajectory'), 'trajectory_msgs/JointTrajectory');
    // Early, since the controller takes a while to find a new publisher.
    this.topic.advertise();
  }

  get inFlight(): boolean {
    return this.action.busy && this.state.now < this.sentUntil;
  }

  /** Once a connection: sends a goal to stay still, and sees that it can be cancelled. */
  async proveStop(signal: AbortSignal): Promise<void> {
    if (this.route) return;
    const goal = this.stay();
    await until(() => goal.ending, SECONDS.accept, signal);
    await this.action.withdraw(goal, SECONDS.stay, signal);
    if (goal.ending?.status !== 'cancelled') {
      const threads = this.topic ? ', and start rosbridge with send_action_goals_in_new_thread:=true' : '';
      throw new Error(
        `A goal on ${this.name} could not be cancelled${detailOf(goal)}, so the arm could not be stopped. Check cell.ros.action and that its controller is active${threads}.`,
      );
    }
    const parameters = this.topic && (await armParameters(this.ros, this.name, this.life));
    signal.throwIfAborted();
    const joins = !this.topic ? 'splices' : parameters?.allow_trajectory_replacement ? 'blends' : 'replaces';
    this.route = { ahead: AHEAD[joins], byTopic: Boolean(parameters) && (await this.hearsTopic(signal)) };
  }

  async run(trajectory: Trajectory, signal: AbortSignal): Promise<void> {
    const { state } = this;
    const { ahead, byTopic } = this.route as NonNullable<typeof this.route>;
    const goals = byTopic ? [await this.accepted(signal)] : [];
    if (goals[0] && !isRunning(goals[0]))
      throw new Error(
        `The arm's controller did not take the move${detailOf(goals[0])}. Look for a protective stop on the robot, and run \`interlock check --cell\`.`,
      );
    signal.throwIfAborted();
    const start = state.now + LEAD;
    for (let last = false; !last; ) {
      const sentAt = state.now;
      const piece = pieceOf(trajectory, sentAt - start, ahead);
      if (byTopic) this.publish(start, piece.waypoints);
      else goals.push(this.action.send({ trajectory: this.messageOf(start, piece.waypoints) }));
      last = piece.last;
      const isDue = () => {
        this.requireOnSchedule(trajectory, start, goals);
        return goals.at(-1)?.ending || (!last && state.now - sentAt >= PIECE.every);
      };
      if (!(await until(isDue, SECONDS.result, signal)))
        throw new Error("The arm's controller did not finish the move, or its clock stands still. Read its log.");
      // The arm has begun to brake, and a later piece would make it leap.
      if (!last && (state.now - sentAt > PIECE.pace || goals.at(-1)?.ending))
        throw new Error(
          'Interlock could not send the move fast enough. Check the network and the load on this computer.',
        );
    }
    this.published = false;
  }

  halt(): void {
    const { joints, now } = this.state;
    // A piece that arrives after its goal has ended would run with nothing to cancel. The topic keeps this one behind it.
    if (this.published) this.topic?.publish(this.messageOf(now, [restingAt(joints, SECONDS.hold)]));
    this.published = false;
    this.action.cancelAll();
  }

  private stay(withFeedback = false): GoalHandle {
    const { joints, now } = this.state;
    return this.action.send({ trajectory: this.messageOf(now, [restingAt(joints, SECONDS.stay)]) }, withFeedback);
  }

  /** Sends a goal to stay still, and waits for it to run. Arriving behind a piece, it would take the arm back. */
  private async accepted(signal: AbortSignal): Promise<GoalHandle> {
    const goal = this.stay(true);
    await until(() => goal.feedback || goal.ending, SECONDS.stay, signal);
    return goal;
  }

  /** Whether a short stay on the topic ends a long goal early. rosbridge may be set to keep the topic from us. */
  private async hearsTopic(signal: AbortSignal): Promise<boolean> {
    const { state } = this;
    const goal = await this.accepted(signal);
    signal.throwIfAborted();
    const [ownEnd, probedAt] = [this.sentUntil, state.now];
    if (isRunning(goal)) this.topic?.publish(this.messageOf(probedAt, [restingAt(state.joints, SECONDS.topicProbe)]));
    await until(() => goal.ending || state.now > probedAt + 2 * SECONDS.topicProbe, SECONDS.stay, signal);
    const heard = goal.ending?.status === 'succeeded' && state.now < ownEnd - PIECE.every;
    await this.action.withdraw(goal, SECONDS.stay, signal);
    return heard;
  }

  private publish(start: number, waypoints: Waypoint[]): void {
    this.published = true;
    this.topic?.publish(this.messageOf(start, waypoints));
  }

  /** The stamp lets a controller drop a trajectory that a stalled link delivers late. `start` is the waypoints' zero. */
  private messageOf(start: number, waypoints: Waypoint[]): object {
    const { version } = this.state;
    const first = waypoints.length > 1 ? (waypoints[0] as Waypoint).seconds : 0;
    const points = waypoints.map(({ seconds, ...point }) => ({
      ...point,
      time_from_start: timeOf(seconds - first, version),
    }));
    this.sentUntil = Math.max(this.sentUntil, start + (waypoints.at(-1) as Waypoint).seconds);
    return { header: { stamp: timeOf(start + first, version) }, joint_names: this.names, points };
  }

  private requireOnSchedule(trajectory: Trajectory, start: number, goals: GoalHandle[]): void {
    const { version, joints, now } = this.state;
    const failed = goals.find((goal) => {
      const { status = 'succeeded', result } = goal.ending ?? {};
      const replaced = status === 'cancelled' || (version === 2 && result?.error_code === INVALID_GOAL);
      return status !== 'succeeded' && !(replaced && goal !== goals.at(-1));
    });
    if (failed)
      throw new Error(
        `The arm's controller ended the move${detailOf(failed)}. Look for a protective stop on the robot, and read the controller's log.`,
      );
    const isOff = (positions: number[], time: number, { seconds, radians }: typeof LAG) => {
      const due = [-1, -0.5, 0, 0.5].map((part) => jointsAt(trajectory, time - start + part * seconds));
      return time - start < durationOf(trajectory) && strayFrom(due, positions) > radians;
    };
    if (isOff(joints, now, LAG))
      throw new Error(
        'The arm strayed from its path or fell behind. Look for a protective stop, or a speed slider below 100%.',
      );
    // Each piece resets the controller's slowed clock, so the arm would jerk along at full speed and never fall behind.
    const { data } = feedback.safeParse(goals[0]?.feedback);
    const desired = this.names.map((name) => data?.desired.positions[data.joint_names.indexOf(name)] ?? Number.NaN);
    if (data && secondsOf(data.header.stamp) > start && isOff(desired, secondsOf(data.header.stamp), SLIP))
      throw new Error(
        "The arm's controller does not keep the move's pace. Set the robot's speed slider to 100% and lower cell.limits.max_speed instead, or check the network.",
      );
  }
}
