import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import type { MainModule, MjData, MjModel } from '@mujoco/mujoco';
import { MathUtils } from 'three';
import type { Snapshot } from '../../contract/console.ts';
import { jointValue, widthAt } from '../../contract/frames.ts';
import type { CellModel, Joint, Pose } from '../../contract/model.ts';
import { drivenIn, shareOf, toMjcf } from './mjcf.ts';

/** A free body has a position and a quaternion. */
const FREE_BODY_VALUES = 7;

export async function startMujoco(): Promise<MainModule> {
  const { default: loadMujoco } = await import('@mujoco/mujoco');
  return loadMujoco({
    wasmBinary: await readFile(createRequire(import.meta.url).resolve('@mujoco/mujoco/mujoco.wasm')),
  });
}

/** MuJoCo with the cell in it. Its joints are the robot's, then the objects'. */
export class Engine {
  readonly model: MjModel;
  readonly data: MjData;
  /** The robot's joints in the order of their servos, each with the place of its value. */
  readonly joints: { joint: Joint; at: number }[];
  private readonly fingers: Engine['joints'];

  /** It starts with the arm at home, and everything where the scene puts it. */
  constructor(
    readonly mujoco: MainModule,
    readonly cell: CellModel,
  ) {
    const { robot } = cell;
    this.model = mujoco.MjModel.from_xml_string(toMjcf(cell));
    this.data = new mujoco.MjData(this.model);
    this.joints = drivenIn(robot).map(({ id, joint }) => ({
      joint,
      at: mujoco.mj_name2id(this.model, mujoco.mjtObj.mjOBJ_JOINT.value, id),
    }));
    this.fingers = this.joints.filter(({ joint }) => joint.travel);
    this.restart();
  }

  restart(): void {
    const { poses, robot, objects } = this.cell;
    this.data.qvel.fill(0);
    this.arrange({ joints: poses.home, width: robot.gripper?.stroke ?? 0, objects: objects.map(({ pose }) => pose) });
  }

  arrange({ joints, width, objects }: Omit<Snapshot, 'holding'>): void {
    const values: number[] = this.joints.map(() => 0);
    for (const { joint, at } of this.joints) values[at] = jointValue(joint, joints, width);
    for (const {
      position,
      quaternion: [x, y, z, w],
    } of objects)
      values.push(...position, w, x, y, z);
    (this.data.qpos as Float64Array).set(values);
    this.mujoco.mj_kinematics(this.model, this.data);
  }

  read(): Omit<Snapshot, 'holding'> {
    const { robot, objects: bodies } = this.cell;
    const values = Array.from(this.data.qpos as Float64Array);
    const own = values.splice(0, this.joints.length);
    const joints = this.joints.slice(0, robot.joints.length).map(({ at }) => own[at] as number);
    const opening = this.fingers.reduce(
      (sum, { joint: { travel }, at }) =>
        sum + MathUtils.inverseLerp(travel?.closed ?? 0, travel?.open ?? 0, own[at] as number) / this.fingers.length,
      0,
    );
    const objects = bodies.map((): Pose => {
      const [x = 0, y = 0, z = 0, qw = 1, qx = 0, qy = 0, qz = 0] = values.splice(0, FREE_BODY_VALUES);
      return { position: [x, y, z], quaternion: [qx, qy, qz, qw] };
    });
    return { joints, width: robot.gripper ? widthAt(robot.gripper.widths, opening) : 0, objects };
  }

  /** Lets the fingers' servos press the pads with no more than this many newtons. */
  limitGrip(force: number): void {
    for (const [servo, { joint }] of this.joints.entries()) {
      const most = joint.travel ? force * shareOf(joint, this.fingers.length).force : 0;
      if (most) this.model.actuator_forcerange.set([-most, most], 2 * servo);
    }
  }

  /** What the pads press with, in newtons. */
  gripForce(): number {
    const servo = this.joints.findIndex(({ joint }) => joint.travel);
    return (
      Math.abs(this.data.actuator_force[servo]) / shareOf(this.joints[servo]?.joint as Joint, this.fingers.length).force
    );
  }

  /** The net force of every contact on the arm, in newtons. The fingers' squeeze cancels. */
  contactForce(): number {
    this.mujoco.mj_rnePostConstraint(this.model, this.data);
    const wrenches: Float64Array = this.data.cfrc_ext;
    // Body 0 is the world, the links follow, and each wrench is a torque and then a force.
    const along = (axis: number) =>
      this.cell.robot.links.reduce((sum, _, link) => sum + (wrenches[6 * (link + 1) + 3 + axis] as number), 0);
    return Math.hypot(along(0), along(1), along(2));
  }

  step(): void {
    this.mujoco.mj_step(this.model, this.data);
  }
}
