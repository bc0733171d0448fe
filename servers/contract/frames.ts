/** From the model to matrices and meshes, the same way in the cell and in the console. */
import {
  Box3,
  BoxGeometry,
  BufferGeometry,
  Float32BufferAttribute,
  LatheGeometry,
  MathUtils,
  Matrix4,
  Quaternion,
  SphereGeometry,
  Vector2,
  Vector3,
} from 'three';
import type { Geometry, Joint, Pose, Quat, Region, Robot, Vec3 } from './model.ts';

const UNIT = new Vector3(1, 1, 1);

export const at = (position: Vec3, quaternion: Quat = [0, 0, 0, 1]): Pose => ({ position, quaternion });

export const matrixOf = ({ position, quaternion }: Pose): Matrix4 =>
  new Matrix4().compose(new Vector3(...position), new Quaternion(...quaternion), UNIT);

export const boxOf = ({ min, max }: Region): Box3 => new Box3(new Vector3(...min), new Vector3(...max));

/** What takes a region's unturned box to where it is. */
export function turnOf(region: Region): Matrix4 {
  const middle = boxOf(region).getCenter(new Vector3());
  const turn = new Matrix4().makeRotationZ(MathUtils.degToRad(region.yaw ?? 0));
  return turn.setPosition(middle.clone().sub(middle.applyMatrix4(turn)));
}

export const positionOf = (matrix: Matrix4): Vector3 => new Vector3().setFromMatrixPosition(matrix);

export const poseOf = (matrix: Matrix4): Pose => ({
  position: positionOf(matrix).toArray(),
  quaternion: new Quaternion().setFromRotationMatrix(matrix).toArray(),
});

/** A gripper's width when its actuator is at `opening`, from 0 for closed to 1 for open. */
export function widthAt(widths: number[], opening: number): number {
  const place = MathUtils.clamp(opening, 0, 1) * (widths.length - 1);
  const step = Math.min(Math.floor(place), widths.length - 2);
  return MathUtils.lerp(widths[step] as number, widths[step + 1] as number, place - step);
}

/** The inverse of `widthAt`. */
export function openingAt(widths: number[], width: number): number {
  const next = widths.findIndex((wider) => wider > width);
  if (next <= 0) return next < 0 ? 1 : 0;
  return (
    (next - 1 + MathUtils.inverseLerp(widths[next - 1] as number, widths[next] as number, width)) / (widths.length - 1)
  );
}

export function jointValue({ drive, mimic, travel }: Joint, joints: ArrayLike<number>, width = 0): number {
  if (drive === 'finger')
    return travel ? MathUtils.lerp(travel.closed, travel.open, openingAt(travel.widths, width)) : width / 2;
  const value = joints[drive] ?? 0;
  return mimic ? mimic.multiplier * value + mimic.offset : value;
}

/** Each link's frame in the base's. */
export function linkFrames({ links }: Pick<Robot, 'links'>, joints: number[], width = 0): Matrix4[] {
  const frames: Matrix4[] = [];
  for (const { parent, origin, joint } of links) {
    const frame = matrixOf(origin);
    if (joint) {
      const value = jointValue(joint, joints, width);
      const axis = new Vector3(...joint.axis);
      frame.multiply(
        joint.kind === 'revolute'
          ? new Matrix4().makeRotationAxis(axis, value)
          : new Matrix4().makeTranslation(axis.multiplyScalar(value)),
      );
    }
    const parentFrame = frames[parent];
    frames.push(parentFrame ? frame.premultiply(parentFrame) : frame);
  }
  return frames;
}

export const tcpFrame = (robot: Robot, joints: number[]): Matrix4 => linkFrames(robot, joints)[robot.tcp] as Matrix4;

/** `segments` is the number of facets around a round shape. */
export function meshOf(geometry: Geometry, segments: number): BufferGeometry {
  const turned = (profile: [number, number][]) =>
    new LatheGeometry(
      profile.map(([radius, z]) => new Vector2(radius, z)),
      segments,
    ).rotateX(Math.PI / 2);
  switch (geometry.kind) {
    case 'box':
      return new BoxGeometry(...geometry.size);
    case 'sphere':
      return new SphereGeometry(geometry.radius, segments, segments / 2);
    case 'mesh':
      return new BufferGeometry()
        .setAttribute('position', new Float32BufferAttribute(geometry.vertices, 3))
        .setIndex(geometry.indices);
    case 'lathe':
      return turned(geometry.profile);
    case 'cylinder':
      return turned(bevelled(geometry.radius, geometry.length / 2));
  }
}

/** A cylinder's profile with its edges broken. The points beside each corner keep the flat faces' shading flat. */
function bevelled(radius: number, half: number): [number, number][] {
  const bevel = Math.min(radius * 0.09, half * 0.45);
  const top: [number, number][] = [
    [radius, half - bevel * 1.2],
    [radius, half - bevel],
    [radius - bevel * 0.3, half - bevel * 0.3],
    [radius - bevel, half],
    [radius - bevel * 1.2, half],
    [0, half],
  ];
  return [...top.map(([r, z]): [number, number] => [r, -z]).reverse(), ...top];
}
