import { Matrix4, Quaternion, Vector3 } from 'three';
import { matrixOf, positionOf } from '../contract/frames.ts';
import type { Joint, Link, Robot } from '../contract/model.ts';

const Z = new Vector3(0, 0, 1);

/** A matrix's elements, whose indices are known to be in range. */
export type Elements = Record<0 | 1 | 2 | 3 | 4 | 5 | 6 | 7 | 8 | 9 | 10 | 11 | 12 | 13 | 14 | 15, number>;
export const elementsOf = (matrix: Matrix4) => matrix.elements as Elements;

/** The arm from base to tool, for inner loops: it allocates nothing, and each call overwrites the last one's result. */
export class Chain {
  readonly joints: Joint[];
  /** No pose puts the tool further from the base than this. */
  readonly reach: number;
  readonly tool = new Matrix4();
  /** Six numbers a joint: the tool's velocity, in reaches, and its angular velocity. */
  readonly jacobian: Float64Array;
  /** From each joint's frame, turned so that z is its axis, to the next one's and at last to the tool's. */
  private readonly offsets: Matrix4[] = [];
  /** Each joint's frame for the last pose, and then the tool's. */
  readonly frames: Matrix4[];

  constructor({ links, joints, tcp }: Robot) {
    const serial: Link[] = [];
    for (let link = links[tcp]; link; link = links[link.parent]) serial.unshift(link);
    let offset = new Matrix4();
    for (const { origin, joint } of serial) {
      offset.multiply(matrixOf(origin));
      if (!joint) continue;
      const onAxis = new Matrix4().makeRotationFromQuaternion(
        new Quaternion().setFromUnitVectors(Z, new Vector3(...joint.axis)),
      );
      this.offsets.push(offset.multiply(onAxis));
      offset = onAxis.transpose();
    }
    this.offsets.push(offset);
    const slides = joints.map(({ kind, lower, upper }) => (kind === 'prismatic' ? Math.max(-lower, upper) : 0));
    this.reach = [...this.offsets.map((step) => positionOf(step).length()), ...slides].reduce((a, b) => a + b);
    this.joints = joints;
    this.frames = [...joints.map(() => new Matrix4()), this.tool];
    this.jacobian = new Float64Array(6 * joints.length);
  }

  forward(values: ArrayLike<number>): Matrix4 {
    const { frames, offsets, joints } = this;
    frames[0]?.copy(offsets[0] as Matrix4);
    for (let i = 0; i < joints.length; i++) {
      const frame = frames[i] as Matrix4;
      (joints[i]?.kind === 'revolute' ? turn : slide)(elementsOf(frame), values[i] as number);
      frames[i + 1]?.multiplyMatrices(frame, offsets[i + 1] as Matrix4);
    }
    return this.tool;
  }

  /** Fills `jacobian` for the last pose, with its angular rows scaled by `turnWeight`. */
  differentiate(turnWeight: number): void {
    const { jacobian, joints, reach } = this;
    const tool = elementsOf(this.tool);
    for (let i = 0; i < joints.length; i++) {
      const e = elementsOf(this.frames[i] as Matrix4);
      const turns = joints[i]?.kind === 'revolute';
      const x = tool[12] - e[12];
      const y = tool[13] - e[13];
      const z = tool[14] - e[14];
      const spin = turns ? turnWeight : 0;
      jacobian[6 * i] = (turns ? e[9] * z - e[10] * y : e[8]) / reach;
      jacobian[6 * i + 1] = (turns ? e[10] * x - e[8] * z : e[9]) / reach;
      jacobian[6 * i + 2] = (turns ? e[8] * y - e[9] * x : e[10]) / reach;
      jacobian[6 * i + 3] = e[8] * spin;
      jacobian[6 * i + 4] = e[9] * spin;
      jacobian[6 * i + 5] = e[10] * spin;
    }
  }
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
