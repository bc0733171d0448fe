/** Any arm with FollowJointTrajectory, on ROS 1 or ROS 2, through rosbridge. */
import { z } from 'zod';
import type { Trajectory } from '../../contract/console.ts';
import type { Robot } from '../../contract/model.ts';
import type { RosSettings } from '../../contract/settings/drivers.ts';
import type { ArmSession, Controller, RealArm } from '../controller.ts';
import { addressesOf } from '../lock.ts';
import { until } from '../waiting.ts';
import { header, openBridge, secondsOf, topicOf } from './bridge.ts';
import { type GripperSettings, gripperOf, RosGripper } from './gripper.ts';
import { type ArmState, TrajectoryStream } from './motion.ts';
import { reviewRos2 } from './review.ts';

const FIRST_STATE_SECONDS = 3;

const jointState = z.object({ header, name: z.array(z.string()), position: z.array(z.number().nullable()) });

class RosController implements Controller {
  readonly facts: Record<string, string> = {};
  readonly problems: string[] = [];
  grip?: Controller['grip'];
  private readonly state: ArmState = { version: 1, joints: [], now: 0 };
  /** Positions that no reading has used. An arm's joints may come in several messages. */
  private readonly fresh = new Map<string, number>();
  private motion?: TrajectoryStream;
  private gripper?: RosGripper;

  constructor(
    private readonly settings: Omit<RosSettings, 'gripper'> & { gripper?: GripperSettings },
    private readonly names: string[],
    private readonly session: ArmSession,
  ) {}

  async open(): Promise<this> {
    const { settings, names, session, state } = this;
    const { url, joint_states, action } = settings;
    const ros = await openBridge(url, session);
    const gripper = settings.gripper && new RosGripper(ros, settings.gripper, session);
    this.gripper = gripper;
    topicOf(ros, joint_states, 'sensor_msgs/JointState').subscribe((message) => this.hear(message));
    // A subscription that fails says nothing.
    if (!(await until(() => state.joints.length, FIRST_STATE_SECONDS, session.signal))) {
      const missing = names.filter((name) => !this.fresh.has(name));
      throw new Error(
        this.fresh.size
          ? `${joint_states} has no ${missing.join(', ')}; it has ${[...this.fresh.keys()].join(', ')}. Map the names in cell.ros.joints, or get this arm's URDF with \`interlock fetch-urdf\``
          : `nothing is published on ${joint_states}`,
      );
    }
    this.facts.controller = `ROS ${state.version}; ${action} is not tried until the first move`;
    if (!session.readOnly) {
      this.motion = new TrajectoryStream(ros, action, names, state, session.signal);
      gripper?.prepare(state.version);
      this.grip = gripper?.move.bind(gripper);
    } else if (state.version === 2) {
      const { facts, problems } = await reviewRos2(ros, settings, names, session.signal);
      Object.assign(this.facts, facts);
      this.problems.push(...problems);
    }
    return this;
  }

  get inFlight(): boolean {
    return Boolean(this.motion?.inFlight);
  }

  async proveStop(signal: AbortSignal): Promise<void> {
    await this.motion?.proveStop(signal);
  }

  async run(trajectory: Trajectory, signal: AbortSignal): Promise<void> {
    await this.motion?.run(trajectory, signal);
  }

  async halt(): Promise<void> {
    this.motion?.halt();
  }

  private hear(message: unknown): void {
    const { state } = this;
    const { data } = jointState.safeParse(message);
    if (!data) return;
    for (const [index, name] of data.name.entries()) {
      const position = data.position[index];
      if (typeof position !== 'number') continue;
      this.fresh.set(name, position);
      if (name === this.settings.gripper?.joint) this.gripper?.feel(position);
    }
    if (!this.names.every((name) => this.fresh.has(name))) return;
    const { stamp } = data.header;
    const joints = this.names.map((name) => this.fresh.get(name) as number);
    this.fresh.clear();
    // A driver that has lost its robot may go on repeating its last message.
    if (state.now && secondsOf(stamp) === state.now) return;
    [state.joints, state.now, state.version] = [joints, secondsOf(stamp), 'secs' in stamp ? 1 : 2];
    const problem = state.now
      ? undefined
      : `${this.settings.joint_states} has no time stamps. Have its publisher set them.`;
    this.session.heard({ joints, grip: this.gripper?.fingers, problem });
  }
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
    // A controller with a position interface drops the effort, and others take it in their joint's own unit.
    gripControl: { force: 'requested', widths: true },
    addresses: () => addressesOf(hostname, `${port} ${settings.action.replace(/^\//, '')}`),
    connect: (session) => new RosController({ ...settings, gripper }, names, session).open(),
  };
}
