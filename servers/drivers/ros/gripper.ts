/** A gripper behind GripperCommand, or ROS 2's ParallelGripperCommand. */
import type { Ros } from 'roslib';
import { MathUtils } from 'three';
import type { Robot } from '../../contract/model.ts';
import type { RosSettings } from '../../contract/settings/drivers.ts';
import type { ArmSession, GripCommand, GripperState } from '../controller.ts';
import { until } from '../waiting.ts';
import { ActionClient, detailOf } from './action.ts';
import type { RosVersion } from './bridge.ts';
import { gripperParameters } from './parameters.ts';

const SECONDS = { cancel: 3, grip: 10 };

export type GripperSettings = NonNullable<RosSettings['gripper']> & { open: number; closed: number };

/** What the config leaves out comes from the joint that the URDF's own gripper is driven by. Ours is told its width. */
export function gripperOf({ gripper }: RosSettings, { links, gripper: model }: Robot): GripperSettings | undefined {
  if (!gripper) return undefined;
  const { name, travel } = links.find(({ joint }) => joint?.name === (model?.actuator ?? null))?.joint ?? {};
  const { joint = name, open = travel?.open ?? model?.stroke ?? 1, closed = travel?.closed ?? 0 } = gripper;
  if (open === closed) throw new Error('cell.ros.gripper: open and closed must differ.');
  return { ...gripper, joint, open, closed };
}

/** Both controllers call their action gripper_cmd, so only their parameters tell them apart. */
export const actionTypeOf = ({ type }: Pick<GripperSettings, 'type'>, parameters?: { max_effort_interface?: string }) =>
  type ?? (parameters?.max_effort_interface === undefined ? 'GripperCommand' : 'ParallelGripperCommand');

export class RosGripper {
  fingers: GripperState;
  /** ROS 1's topics take a while to connect, so its action is made before it is needed. */
  private action?: ActionClient;

  constructor(
    private readonly ros: Ros,
    private readonly settings: GripperSettings,
    private readonly session: ArmSession,
  ) {
    this.fingers = session.lastGrip ?? { opening: 1, holds: false };
  }

  prepare(version: RosVersion): void {
    if (version === 1) this.action = new ActionClient(this.ros, 1, this.settings.action, 'GripperCommand');
  }

  async move({ opening, closes, force }: GripCommand, signal: AbortSignal): Promise<void> {
    const { open, closed, joint } = this.settings;
    const action = this.action ?? (await this.findAction());
    signal.throwIfAborted();
    const position = MathUtils.lerp(closed, open, opening);
    const goal = action.send({
      command:
        action.type === 'GripperCommand'
          ? { position, max_effort: force }
          : { name: joint ? [joint] : [], position: [position], effort: [force] },
    });
    signal.addEventListener('abort', () => {
      // Cancelling can slacken a grip that is only changing its force.
      if (!(closes && this.fingers.holds)) action.withdraw(goal, SECONDS.cancel, this.session.signal).catch(() => {});
    });
    await until(() => goal.ending, SECONDS.grip, signal);
    const { status, result } = goal.ending ?? {};
    // Controllers differ on whether to stall is to succeed.
    if (!result || (status !== 'succeeded' && !(closes && result.stalled)))
      throw new Error(
        `The gripper did not finish${detailOf(goal)}. Check cell.ros.gripper and its controller with \`interlock check --cell\`.`,
      );
    this.fingers = { opening: 0, holds: closes && Boolean(result.stalled) };
    this.feel(result.position ?? result.state?.position[0] ?? position);
  }

  feel(position: number): void {
    const { open, closed } = this.settings;
    const opening = MathUtils.clamp(MathUtils.inverseLerp(closed, open, position), 0, 1);
    this.fingers = { opening, holds: this.fingers.holds && opening > 0.01 };
  }

  /** A type that is only a guess is not kept, since the controller may yet start. */
  private async findAction(): Promise<ActionClient> {
    const { ros, settings } = this;
    const parameters = settings.type ? undefined : await gripperParameters(ros, settings.action, this.session.signal);
    const action = new ActionClient(ros, 2, settings.action, actionTypeOf(settings, parameters));
    if (settings.type || parameters) this.action = action;
    return action;
  }
}
