/** Any arm with FollowJointTrajectory, on ROS 1 or ROS 2, through rosbridge. */
import { MathUtils } from 'three';
import { z } from 'zod';
import type { Trajectory } from '../../contract/console.ts';
import type { Robot } from '../../contract/model.ts';
import type { RosSettings } from '../../contract/settings/drivers.ts';
import { durationOf, jointsAt } from '../../contract/trajectory.ts';
import type { Controller, Grip, RealArm, Session } from '../controller.ts';
import { addressesOf } from '../lock.ts';
import { strayFrom } from '../path.ts';
import { until } from '../waiting.ts';
import { Action, type Goal } from './action.ts';
import { openBridge, secondsOf, timeOf, topicOf, type Version } from './bridge.ts';
import { PIECE, pieceOf, type Waypoint } from './pieces.ts';

/** A move begins this many seconds after it is sent, so that its first piece is there in time. */
const LEAD = 0.2;
/** An arm that is further than this from where it should have been in the last moments is being held back. */
const LAG = { seconds: 0.25, radians: MathUtils.degToRad(2) };
const SECONDS = { firstState: 3, accept: 0.1, probe: 2, result: 3, grip: 10 };
/** What ROS 2's controller says of a goal that a newer one has replaced. */
const INVALID_GOAL = -1;

const jointState = z.object({
  header: z.object({
    stamp: z.union([
      z.object({ secs: z.number(), nsecs: z.number() }),
      z.object({ sec: z.number(), nanosec: z.number() }),
    ]),
  }),
  name: z.array(z.string()),
  position: z.array(z.number().nullable()),
});

type RosGripper = NonNullable<RosSettings['gripper']> & { open: number; closed: number };

/** What the config leaves out comes from the joint that the URDF's own gripper is driven by. Ours is told its width. */
function gripperOf({ gripper }: RosSettings, { links, gripper: model }: Robot): RosGripper | undefined {
  if (!gripper) return undefined;
  const { name, travel } = links.find(({ joint }) => joint?.name === (model?.actuator ?? null))?.joint ?? {};
  const { joint = name, open = travel?.open ?? model?.stroke ?? 1, closed = travel?.closed ?? 0 } = gripper;
  if (open === closed) throw new Error('cell.ros.gripper: open and closed must differ.');
  return { action: gripper.action, joint, open, closed };
}

class RosController implements Controller {
  readonly facts: Record<string, string> = {};
  grip?: Controller['grip'];
  private version: Version = 1;
  private arm?: Action;
  private joints?: number[];
  /** The robot's own clock, from its joint states. While they are missing it stands still, and no piece is sent. */
  private now = 0;
  /** Positions that no reading has used. An arm's joints may come in several messages. */
  private readonly fresh = new Map<string, number>();
  private fingers?: Grip;
  private proven = false;
  /** On the robot's clock: after this, even a goal that arrives late moves nothing. */
  private goalsEnd = 0;

  constructor(
    private readonly settings: Omit<RosSettings, 'gripper'> & { gripper?: RosGripper },
    private readonly names: string[],
    private readonly session: Session,
  ) {}

  async open(): Promise<this> {
    const { session } = this;
    const { url, joint_states, action, gripper } = this.settings;
    const ros = await openBridge(url, session);
    if (gripper) this.fingers = session.lastGrip ?? { opening: 1, holds: false };
    topicOf(ros, joint_states, 'sensor_msgs/JointState').subscribe((message) => this.hear(message));
    // A subscription that fails says nothing.
    if (!(await until(() => this.joints, SECONDS.firstState, session.signal))) {
      const missing = this.names.filter((name) => !this.fresh.has(name));
      throw new Error(
        this.fresh.size
          ? `${joint_states} has no ${missing.join(', ')}; it has ${[...this.fresh.keys()].join(', ')}. Map the names in cell.ros.joints, or get this arm's URDF with \`interlock fetch-urdf\``
          : `nothing is published on ${joint_states}`,
      );
    }
    this.facts.controller = `ROS ${this.version}; ${action} is not tried until the first move`;
    if (session.readOnly) return this;
    this.arm = new Action(ros, this.version, action, 'FollowJointTrajectory');
    if (gripper) this.grip = this.gripWith(new Action(ros, this.version, gripper.action, 'GripperCommand'), gripper);
    return this;
  }

  get inFlight(): boolean {
    return Boolean(this.arm?.busy) && this.now < this.goalsEnd;
  }

  /** Once a connection: sends a goal to stay still, and sees that it can be cancelled. */
  async proveStop(signal: AbortSignal): Promise<void> {
    if (this.proven) return;
    const positions = this.joints as number[];
    const goal = this.send(this.now, [{ seconds: SECONDS.probe, positions, velocities: positions.map(() => 0) }]);
    await until(() => goal.ending, SECONDS.accept, signal);
    await this.arm?.withdraw(goal, SECONDS.probe, signal);
    this.proven = goal.ending?.status === 'cancelled';
    if (this.proven) return;
    const threads = this.version === 2 ? ', and start rosbridge with send_action_goals_in_new_thread:=true' : '';
    throw new Error(
      `A goal on ${this.settings.action} could not be cancelled${detailOf(goal)}, so the arm could not be stopped. Check cell.ros.action and that its controller is active${threads}.`,
    );
  }

  async run(trajectory: Trajectory, signal: AbortSignal): Promise<void> {
    const start = this.now + LEAD;
    const goals: Goal[] = [];
    const check = () => this.requireOnSchedule(trajectory, this.now - start, goals);
    for (let last = false; !last; ) {
      const sentAt = this.now;
      const piece = pieceOf(trajectory, sentAt - start);
      goals.push(this.send(sentAt, piece.waypoints));
      last = piece.last;
      const isDue = () => {
        check();
        return last ? goals.at(-1)?.ending : this.now - sentAt >= PIECE.every;
      };
      if (!(await until(isDue, SECONDS.result, signal)))
        throw new Error("The arm's controller did not finish the move, or its clock stands still. Read its log.");
      // The arm has begun to brake, and a later piece would make it leap.
      if (!last && this.now - sentAt > PIECE.pace)
        throw new Error(
          'Interlock could not send the move fast enough. Check the network and the load on this computer.',
        );
    }
  }

  async halt(): Promise<void> {
    this.arm?.cancelAll();
  }

  private requireOnSchedule(trajectory: Trajectory, elapsed: number, goals: Goal[]): void {
    const failed = goals.find((goal) => {
      const { status = 'succeeded', result } = goal.ending ?? {};
      const replaced = status === 'cancelled' || (this.version === 2 && result?.error_code === INVALID_GOAL);
      return status !== 'succeeded' && !(replaced && goal !== goals.at(-1));
    });
    if (failed)
      throw new Error(
        `The arm's controller ended the move${detailOf(failed)}. Look for a protective stop on the robot, and read the controller's log.`,
      );
    const due = [-1, -0.5, 0, 0.5].map((part) => jointsAt(trajectory, elapsed + part * LAG.seconds));
    if (elapsed < durationOf(trajectory) && strayFrom(due, this.joints as number[]) > LAG.radians)
      throw new Error(
        'The arm strayed from its path or fell behind. Look for a protective stop, or a speed slider below 100%.',
      );
  }

  /** The stamp lets a controller drop a piece that a stalled link delivers late. */
  private send(stamp: number, waypoints: Waypoint[]): Goal {
    const points = waypoints.map(({ seconds, ...point }) => ({
      ...point,
      time_from_start: timeOf(seconds, this.version),
    }));
    this.goalsEnd = stamp + (waypoints.at(-1) as Waypoint).seconds;
    const header = { stamp: timeOf(stamp, this.version) };
    return (this.arm as Action).send({ trajectory: { header, joint_names: this.names, points } });
  }

  private gripWith(action: Action, { open, closed }: RosGripper): Controller['grip'] {
    return async ({ opening, closes: close, force }, signal) => {
      const position = MathUtils.lerp(closed, open, opening);
      const goal = action.send({ command: { position, max_effort: force } });
      signal.addEventListener('abort', () => {
        // Cancelling can slacken a grip that is only changing its force.
        if (!(close && this.fingers?.holds)) action.withdraw(goal, SECONDS.result, this.session.signal).catch(() => {});
      });
      await until(() => goal.ending, SECONDS.grip, signal);
      const { status, result } = goal.ending ?? {};
      // Controllers differ on whether to stall is to succeed.
      if (!result || (status !== 'succeeded' && !(close && result.stalled)))
        throw new Error(
          `The gripper did not finish${detailOf(goal)}. Check cell.ros.gripper.action and its controller.`,
        );
      this.fingers = { opening: 0, holds: close && Boolean(result.stalled) };
      this.feel(result.position ?? position);
    };
  }

  private feel(position: number): void {
    const { open = 1, closed = 0 } = this.settings.gripper ?? {};
    const opening = MathUtils.clamp(MathUtils.inverseLerp(closed, open, position), 0, 1);
    this.fingers = { opening, holds: Boolean(this.fingers?.holds) && opening > 0.01 };
  }

  private hear(message: unknown): void {
    const { data } = jointState.safeParse(message);
    if (!data) return;
    for (const [index, name] of data.name.entries()) {
      const position = data.position[index];
      if (typeof position !== 'number') continue;
      this.fresh.set(name, position);
      if (name === this.settings.gripper?.joint) this.feel(position);
    }
    if (!this.names.every((name) => this.fresh.has(name))) return;
    const { stamp } = data.header;
    const joints = this.names.map((name) => this.fresh.get(name) as number);
    this.fresh.clear();
    // A driver that has lost its robot may go on repeating its last message.
    if (this.now && secondsOf(stamp) === this.now) return;
    [this.joints, this.now, this.version] = [joints, secondsOf(stamp), 'secs' in stamp ? 1 : 2];
    const problem = this.now
      ? undefined
      : `${this.settings.joint_states} has no time stamps. Have its publisher set them.`;
    this.session.heard({ joints, grip: this.fingers, problem });
  }
}

function detailOf({ ending }: Goal): string {
  return ` (${String(ending?.result.error_string || ending?.status || 'no answer').slice(0, 200)})`;
}

export function rosArm(settings: RosSettings, robot: Robot): RealArm {
  const ours = robot.joints.map(({ name }) => name);
  const unknown = Object.keys(settings.joints).find((name) => !ours.includes(name));
  if (unknown) throw new Error(`cell.ros.joints: ${unknown} is not one of ${ours.join(', ')}.`);
  const names = ours.map((name) => settings.joints[name] ?? name);
  if (new Set(names).size < names.length) throw new Error('cell.ros.joints: two joints have one name.');
  const gripper = gripperOf(settings, robot);
  const { hostname, port, host } = new URL(settings.url);
  return {
    name: `the ROS arm at ${host}`,
    advice: "Check the network and cell.ros.url, and that rosbridge and the arm's driver are running.",
    maxSilence: settings.max_silence,
    // A controller with a position interface drops `max_effort`, and nothing tells us which kind this one is.
    gripControl: { force: 'requested', widths: true },
    addresses: () => addressesOf(hostname, `${port} ${settings.action.replace(/^\//, '')}`),
    connect: (session) => new RosController({ ...settings, gripper }, names, session).open(),
  };
}
