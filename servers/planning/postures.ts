/** Poses in which an arm can comfortably rest or work: clear of its limits, singularities, its surroundings and itself. */
import { Matrix4, Vector3 } from 'three';
import { linkFrames, positionOf } from '../contract/frames.ts';
import type { CellModel, Joint } from '../contract/model.ts';
import type { Chain } from './chain.ts';
import type { Convex } from './convex.ts';
import { contactOf } from './distance.ts';
import { IkSolver } from './ik-solver.ts';
import { MARGIN, type Pair, Pairs } from './pairs.ts';
import { Space } from './space.ts';

/** As a fraction of a joint's range, or of half a turn if that is less. */
const LIMIT_ROOM = 0.08;
const MIN_DEXTERITY = 0.04;
/** The cosine within which the tool points where it should: about 1°. */
const AIMED = 0.9998;
const ROLLS = [0, Math.PI, Math.PI / 2, -Math.PI / 2];
/** Parts that touch in this many unlike poses do so by design. */
const SAMPLES = 12;

const hasRoom = ({ lower, upper }: Joint, value: number) =>
  Math.min(value - lower, upper - value) >= LIMIT_ROOM * Math.min(upper - lower, Math.PI);

export class Postures {
  readonly chain: Chain;
  readonly middle: number[];
  /** Where the arm's first joint is. */
  readonly pivot: Vector3;
  private readonly space: Space;
  private readonly inverse: IkSolver;
  private readonly pairs: Pair[];

  constructor(model: Omit<CellModel, 'poses'>) {
    this.middle = model.robot.joints.map(({ lower, upper }) => (lower + upper) / 2);
    this.space = new Space({ ...model, poses: { home: this.middle } });
    this.chain = this.space.chain;
    this.inverse = new IkSolver(this.chain);
    const first = model.robot.links.findIndex(({ joint }) => joint === model.robot.joints[0]);
    this.pivot = positionOf(linkFrames(model.robot, this.middle)[first] as Matrix4);
    const all = new Pairs(this.space).holding([]);
    let touching = all;
    for (let sample = 1; sample <= SAMPLES; sample++) {
      this.space.pose(this.inverse.restart(sample));
      touching = touching.filter((pair) => this.isWithin(pair, MARGIN));
    }
    this.pairs = all.filter((pair) => !touching.includes(pair));
  }

  /** Joints that put the tool at `position`, tilted from straight down, away from the base, by `tilt` radians. */
  *reaching(position: Vector3, tilt: number, tries: number): Generator<number[]> {
    const facing = new Matrix4()
      .makeRotationZ(Math.atan2(position.y - this.pivot.y, position.x - this.pivot.x))
      .multiply(new Matrix4().makeRotationY(Math.PI - tilt));
    const aim = new Vector3().setFromMatrixColumn(facing, 2);
    for (let attempt = 0; attempt < tries; attempt++)
      for (const roll of ROLLS) {
        const target = facing.clone().multiply(new Matrix4().makeRotationZ(roll)).setPosition(position);
        const joints = this.inverse.follow(target, attempt ? this.inverse.restart(attempt) : this.middle);
        if (joints && this.aimOf(joints).dot(aim) > AIMED) yield this.unwound(joints);
      }
  }

  /** Poses that cover the joints' ranges evenly. */
  scattered(count: number): number[][] {
    return Array.from({ length: count }, (_, i) => this.unwound(this.inverse.restart(i + 1)));
  }

  aimOf(joints: number[]): Vector3 {
    return new Vector3().setFromMatrixColumn(this.chain.forward(joints), 2);
  }

  dexterity(joints: number[]): number {
    return this.inverse.dexterity(joints);
  }

  isEasy(joints: number[]): boolean {
    return (
      this.chain.joints.every((joint, i) => hasRoom(joint, joints[i] as number)) &&
      this.dexterity(joints) >= MIN_DEXTERITY
    );
  }

  /** Whether the tool can go `distance` up, down, in and out without turning, and stay clear. */
  hasLeeway(joints: number[], distance: number): boolean {
    const frame = this.chain.forward(joints).clone();
    const outward = positionOf(frame).sub(this.pivot).setZ(0).normalize();
    return [outward, new Vector3(0, 0, 1)].every((way) =>
      [distance, -distance].every((by) => {
        const target = frame.clone().setPosition(positionOf(frame).addScaledVector(way, by));
        const there = this.inverse.follow(target, joints);
        return there && this.isClear(there);
      }),
    );
  }

  /** `room` is kept from the surroundings, in metres. */
  isClear(joints: number[], room = MARGIN): boolean {
    this.space.pose(joints);
    return !this.pairs.some((pair) => this.isWithin(pair, pair.outward ? room : MARGIN));
  }

  /** How many of `shapes` the arm passes through. */
  crosses(joints: number[], shapes: Convex[]): number {
    const { space } = this;
    space.pose(joints);
    return shapes.filter((shape) => space.arm.some((part) => areWithin(space.shapeOf(part), shape, 0))).length;
  }

  private isWithin({ moving, other }: Pair, distance: number): boolean {
    return areWithin(this.space.shapeOf(moving), this.space.shapeOf(other), distance);
  }

  /** Whole turns nearer the middle of each range. */
  private unwound(joints: number[]): number[] {
    return joints.map((value, i) => {
      const off = value - (this.middle[i] as number);
      return this.chain.joints[i]?.kind === 'revolute' ? value - 2 * Math.PI * Math.round(off / (2 * Math.PI)) : value;
    });
  }
}

const areWithin = (a: Convex, b: Convex, distance: number) =>
  a.sphereTo(b) < distance && contactOf(a, b).distance < distance;
