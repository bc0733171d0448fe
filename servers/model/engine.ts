import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import type { DoubleBuffer, MainModule, MjData, MjModel } from '@mujoco/mujoco';
import { Box3, Matrix3, Ray, Vector3 } from 'three';
import type { Snapshot } from '../contract/console.ts';
import { jointValue } from '../contract/frames.ts';
import type { Body, CellModel, Joint, Pose, Vec3 } from '../contract/model.ts';
import { drivenIn, toMjcf, wallsOf } from './mjcf.ts';

/** Distances beyond this many metres are not worked out. */
const FAR = 1;
/** How far the gripper is opened, in thought, to see which way a contact faces. */
const PROBE = 0.004;
/** A free body has a position and a quaternion. */
const FREE_BODY_VALUES = 7;

export async function startMujoco(): Promise<MainModule> {
  const { default: loadMujoco } = await import('@mujoco/mujoco');
  return loadMujoco({
    wasmBinary: await readFile(createRequire(import.meta.url).resolve('@mujoco/mujoco/mujoco.wasm')),
  });
}

function modelFrom(mujoco: MainModule, compiled: Uint8Array): MjModel {
  // An `MjVFS` takes its bytes one at a time, which is 300 times slower.
  mujoco.FS.writeFile('/cell.mjb', compiled);
  const none = new mujoco.MjVFS();
  const model = mujoco.MjModel.from_binary_path('/cell.mjb', none);
  none.delete();
  mujoco.FS.unlink('/cell.mjb');
  return model;
}

/** MuJoCo with the cell compiled. Its joints are the robot's, then the objects'. */
export class Engine {
  readonly model: MjModel;
  /** The geom of each collision shape, by body. */
  readonly geoms: Record<'links' | 'fixtures' | 'objects' | 'zones' | 'walls', number[][]>;
  /** The geom that marks the tool's point. */
  readonly point: number;
  /** The robot's joints in the order of their servos, each with the place of its value. */
  readonly joints: { joint: Joint; at: number }[];

  static async load(cell: CellModel): Promise<Engine> {
    return new Engine(await startMujoco(), cell);
  }

  /** `compiled` is what another engine made of the same cell, and saves working out the meshes' hulls. */
  constructor(
    readonly mujoco: MainModule,
    readonly cell: CellModel,
    compiled?: Uint8Array,
  ) {
    this.model = compiled ? modelFrom(mujoco, compiled) : mujoco.MjModel.from_xml_string(toMjcf(cell));
    this.joints = drivenIn(cell.robot).map(({ id, joint }) => ({
      joint,
      at: mujoco.mj_name2id(this.model, mujoco.mjtObj.mjOBJ_JOINT.value, id),
    }));
    const idOf = (name: string) => mujoco.mj_name2id(this.model, mujoco.mjtObj.mjOBJ_GEOM.value, name);
    const idsOf = (prefix: string, bodies: Body[]) =>
      bodies.map(({ collisions }, body) => collisions.map((_, shape) => idOf(`${prefix}${body}.${shape}`)));
    this.point = idOf('point');
    this.geoms = {
      links: idsOf('link', cell.robot.links),
      fixtures: idsOf('fixture', cell.fixtures),
      objects: idsOf('object', cell.objects),
      zones: idsOf('zone', cell.zones),
      walls: idsOf('wall', wallsOf(cell.workspace)),
    };
  }

  compiled(): Uint8Array<ArrayBuffer> {
    const buffer = new this.mujoco.Uint8Buffer(Number(this.mujoco.mj_sizeModel(this.model)));
    this.mujoco.mj_saveModel(this.model, null, buffer);
    const bytes = new Uint8Array(buffer.GetView() as Uint8Array);
    buffer.delete();
    return bytes;
  }

  /** A world with the arm at home and everything where the scene puts it. */
  createWorld(): World {
    const { poses, robot, objects } = this.cell;
    const world = new World(this);
    world.arrange({ joints: poses.home, width: robot.gripper?.stroke ?? 0, objects: objects.map(({ pose }) => pose) });
    return world;
  }
}

/** One state of the cell. The simulation has one, and the planner another to try paths in. */
export class World {
  readonly data: MjData;
  private readonly segment: DoubleBuffer;
  private readonly radii: Float64Array;
  /** Each geom's bounding box in its own frame: centre, then half sizes. */
  private readonly boxes: Float64Array;
  private readonly centres: Float64Array;
  private readonly axes: Float64Array;

  constructor(private readonly engine: Engine) {
    const { mujoco, model } = engine;
    this.data = new mujoco.MjData(model);
    this.segment = new mujoco.DoubleBuffer(6);
    // Copies, since a view into MuJoCo's memory dies when that memory grows.
    this.radii = Float64Array.from(model.geom_rbound);
    this.boxes = Float64Array.from(model.geom_aabb);
    this.centres = new Float64Array(3 * model.ngeom);
    this.axes = new Float64Array(9 * model.ngeom);
  }

  arrange({ joints, width, objects }: Omit<Snapshot, 'holding'>): void {
    const values: number[] = this.engine.joints.map(() => 0);
    for (const { joint, at } of this.engine.joints) values[at] = jointValue(joint, joints, width);
    for (const {
      position,
      quaternion: [x, y, z, w],
    } of objects)
      values.push(...position, w, x, y, z);
    (this.data.qpos as Float64Array).set(values);
    this.engine.mujoco.mj_kinematics(this.engine.model, this.data);
    this.centres.set(this.data.geom_xpos);
    this.axes.set(this.data.geom_xmat);
  }

  read(): Omit<Snapshot, 'holding'> {
    const values = Array.from(this.data.qpos as Float64Array);
    const own = values.splice(0, this.engine.joints.length);
    const driven = this.engine.joints.flatMap(({ joint, at }) => (joint.mimic ? [] : (own[at] as number)));
    const joints = driven.splice(0, this.engine.cell.robot.joints.length);
    const [left = 0, right = 0] = driven;
    const objects = this.engine.cell.objects.map((): Pose => {
      const [x = 0, y = 0, z = 0, qw = 1, qx = 0, qy = 0, qz = 0] = values.splice(0, FREE_BODY_VALUES);
      return { position: [x, y, z], quaternion: [qx, qy, qz, qw] };
    });
    return { joints, width: Math.max(left + right, 0), objects };
  }

  distance(geom: number, other: number): number {
    return this.engine.mujoco.mj_geomDistance(this.engine.model, this.data, geom, other, FAR, null);
  }

  /** A quick lower bound on `distance`, as last arranged. */
  roughDistance(geom: number, other: number): number {
    return Math.max(this.sphereToBox(geom, other), this.sphereToBox(other, geom));
  }

  /** Whether a finger meets a shape with its pad: the contact faces within 45° of the way it closes. Rearranges. */
  squeezes(state: Omit<Snapshot, 'holding'>, finger: number, shape: number): boolean {
    const gapAt = (width: number) => {
      this.arrange({ ...state, width });
      return this.distance(finger, shape);
    };
    return gapAt(state.width + PROBE) - gapAt(state.width) > (PROBE / 2) * Math.SQRT1_2;
  }

  /** Whether a geom's bounding box lies straight below `point`, as last arranged. */
  isUnder(geom: number, point: Vector3): boolean {
    // MuJoCo's rows, read as columns, turn the world into the geom's frame.
    const inward = new Matrix3().fromArray(this.axes, 9 * geom);
    const from = point.clone().sub(new Vector3().fromArray(this.centres, 3 * geom));
    const box = new Box3().setFromCenterAndSize(
      new Vector3().fromArray(this.boxes, 6 * geom),
      new Vector3().fromArray(this.boxes, 6 * geom + 3).multiplyScalar(2),
    );
    return new Ray(from.applyMatrix3(inward), new Vector3(0, 0, -1).applyMatrix3(inward)).intersectsBox(box);
  }

  nearestPoints(geom: number, other: number): [Vec3, Vec3] {
    this.engine.mujoco.mj_geomDistance(this.engine.model, this.data, geom, other, 100, this.segment);
    const ends = Array.from(this.segment.GetView() as Float64Array);
    return [ends.slice(0, 3) as Vec3, ends.slice(3) as Vec3];
  }

  /** The net force of every contact on the arm, in newtons. The fingers' squeeze cancels. */
  contactForce(): number {
    this.engine.mujoco.mj_rnePostConstraint(this.engine.model, this.data);
    const wrenches: Float64Array = this.data.cfrc_ext;
    // Body 0 is the world, the links follow, and each wrench is a torque and then a force.
    const along = (axis: number) =>
      this.engine.cell.robot.links.reduce((sum, _, link) => sum + (wrenches[6 * (link + 1) + 3 + axis] as number), 0);
    return Math.hypot(along(0), along(1), along(2));
  }

  step(): void {
    this.engine.mujoco.mj_step(this.engine.model, this.data);
  }

  private sphereToBox(sphere: number, box: number): number {
    const { centres, axes, boxes } = this;
    const x = (centres[3 * sphere] as number) - (centres[3 * box] as number);
    const y = (centres[3 * sphere + 1] as number) - (centres[3 * box + 1] as number);
    const z = (centres[3 * sphere + 2] as number) - (centres[3 * box + 2] as number);
    let squared = 0;
    for (let axis = 0; axis < 3; axis++) {
      const at = 9 * box + axis;
      const along = (axes[at] as number) * x + (axes[at + 3] as number) * y + (axes[at + 6] as number) * z;
      const outside = Math.abs(along - (boxes[6 * box + axis] as number)) - (boxes[6 * box + 3 + axis] as number);
      if (outside > 0) squared += outside * outside;
    }
    return Math.sqrt(squared) - (this.radii[sphere] as number);
  }
}
