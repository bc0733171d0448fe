import { Matrix4, Quaternion, Vector3 } from 'three';
import { jointValue, matrixOf, positionOf } from '../contract/frames.ts';
import type { Joint, Robot } from '../contract/model.ts';

const Z = new Vector3(0, 0, 1);

/** A matrix's elements, whose indices are known to be in range. */
export type Elements = Record<0 | 1 | 2 | 3 | 4 | 5 | 6 | 7 | 8 | 9 | 10 | 11 | 12 | 13 | 14 | 15, number>;
export const elementsOf = (matrix: Matrix4) => matrix.elements as Elements;

/** A joint that the arm's values move. Its frame is turned so that z is its axis. */
export interface Axis {
  joint: Joint;
  parent?: Axis;
  /** From its parent's frame. */
  offset: Matrix4;
  frame: Matrix4;
}

/** The arm's kinematics for inner loops: it allocates nothing, and each call overwrites the last one's result. */
export class Chain {
  readonly joints: Joint[];
  /** No pose puts the tool further from the base than this. */
  readonly reach: number;
  readonly tool = new Matrix4();
  /** Six numbers a joint: the tool's velocity, in reaches, and its angular velocity. */
  readonly jacobian: Float64Array;
  /** For each link, the last of the arm's joints that moves it. */
  readonly carriers: (Axis | undefined)[];
  private readonly axes: Axis[] = [];
  /** Those that move the tool, from the base out. */
  private readonly serial: Axis[] = [];
  private readonly toolOffset: Matrix4;

  constructor({ links, joints, tcp }: Robot) {
    const places: { axis?: Axis; offset: Matrix4 }[] = [];
    for (const { parent, origin, joint } of links) {
      const { axis, offset: before = new Matrix4() } = places[parent] ?? {};
      const offset = before.clone().multiply(matrixOf(origin));
      if (!joint || joint.drive === 'finger') {
        places.push({ axis, offset });
        continue;
      }
      const onAxis = new Matrix4().makeRotationFromQuaternion(
        new Quaternion().setFromUnitVectors(Z, new Vector3(...joint.axis)),
      );
      const own = { joint, parent: axis, offset: offset.multiply(onAxis), frame: new Matrix4() };
      this.axes.push(own);
      places.push({ axis: own, offset: onAxis.transpose() });
    }
    for (let axis = places[tcp]?.axis; axis; axis = axis.parent) this.serial.unshift(axis);
    this.toolOffset = places[tcp]?.offset ?? new Matrix4();
    this.reach = this.serial.reduce(
      (sum, { offset, joint: { kind, lower, upper } }) =>
        sum + positionOf(offset).length() + (kind === 'prismatic' ? Math.max(-lower, upper) : 0),
      positionOf(this.toolOffset).length(),
    );
    this.joints = joints;
    this.carriers = places.map(({ axis }) => axis);
    this.jacobian = new Float64Array(6 * joints.length);
  }

  forward(values: ArrayLike<number>): Matrix4 {
    for (const { joint, parent, offset, frame } of this.axes) {
      if (parent) compose(frame, parent.frame, offset);
      else frame.copy(offset);
      (joint.kind === 'revolute' ? turn : slide)(elementsOf(frame), jointValue(joint, values));
    }
    return compose(this.tool, (this.serial[this.serial.length - 1] as Axis).frame, this.toolOffset);
  }

  /** Fills `jacobian` for the last pose, with its angular rows scaled by `turnWeight`. */
  differentiate(turnWeight: number): void {
    const { jacobian, reach } = this;
    const tool = elementsOf(this.tool);
    jacobian.fill(0);
    for (const { joint, frame } of this.serial) {
      const e = elementsOf(frame);
      const turns = joint.kind === 'revolute';
      const x = tool[12] - e[12];
      const y = tool[13] - e[13];
      const z = tool[14] - e[14];
      const gain = joint.mimic?.multiplier ?? 1;
      const shift = gain / reach;
      const spin = turns ? gain * turnWeight : 0;
      const at = 6 * (joint.drive as number);
      (jacobian[at] as number) += shift * (turns ? e[9] * z - e[10] * y : e[8]);
      (jacobian[at + 1] as number) += shift * (turns ? e[10] * x - e[8] * z : e[9]);
      (jacobian[at + 2] as number) += shift * (turns ? e[8] * y - e[9] * x : e[10]);
      (jacobian[at + 3] as number) += spin * e[8];
      (jacobian[at + 4] as number) += spin * e[9];
      (jacobian[at + 5] as number) += spin * e[10];
    }
  }
}

/** `a` times `b`, for rigid frames, in half the steps of a general product. */
export function compose(out: Matrix4, a: Matrix4, b: Matrix4): Matrix4 {
  const { 0: xx, 1: xy, 2: xz, 4: yx, 5: yy, 6: yz, 8: zx, 9: zy, 10: zz, 12: px, 13: py, 14: pz } = elementsOf(a);
  const from = b.elements;
  const to = out.elements;
  for (let at = 0; at < 16; at += 4) {
    const x = from[at] as number;
    const y = from[at + 1] as number;
    const z = from[at + 2] as number;
    const w = at === 12 ? 1 : 0;
    to[at] = xx * x + yx * y + zx * z + px * w;
    to[at + 1] = xy * x + yy * y + zy * z + py * w;
    to[at + 2] = xz * x + yz * y + zz * z + pz * w;
  }
  return out;
}

function turn(e: Elements, angle: number): void {
  const cos = Math.cos(angle);
  const sin = Math.sin(angle);
  const { 0: xx, 1: xy, 2: xz } = e;
  e[0] = cos * xx + sin * e[4];
  e[1] = cos * xy + sin * e[5];
  e[2] = cos * xz + sin * e[6];
  e[4] = cos * e[4] - sin * xx;
  e[5] = cos * e[5] - sin * xy;
  e[6] = cos * e[6] - sin * xz;
}

function slide(e: Elements, distance: number): void {
  e[12] += e[8] * distance;
  e[13] += e[9] * distance;
  e[14] += e[10] * distance;
}
