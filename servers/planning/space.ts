/** Every shape of the cell, in one arrangement at a time. */
import { Matrix4, type Vector3 } from 'three';
import type { Snapshot } from '../contract/console.ts';
import { at, linkFrames, matrixOf, poseOf, positionOf, turnOf } from '../contract/frames.ts';
import type { Body, CellModel, Region, Robot, Shape, Vec3 } from '../contract/model.ts';
import { type Placed, regionBody } from '../model/solids.ts';
import { partName } from './arm-points.ts';
import { type Axis, Chain, compose } from './chain.ts';
import { Convex } from './convex.ts';

const WALL_THICKNESS = 2;
const POINT: Shape = { ...at([0, 0, 0]), geometry: { kind: 'sphere', radius: 0.001 }, color: '' };
const WIDTH_STEPS = 8;
/** Between two sampled widths a finger may go this many times further out, and faster, than at them. */
const BETWEEN_SAMPLES = { further: 1.05, faster: 1.3 };

export type PartKind = 'link' | 'finger' | 'held' | 'table' | 'fixture' | 'object' | 'zone' | 'wall';

export interface Lever {
  axis: Axis;
  /** A bound on how far any point of the part goes for a unit of the value that drives the joint. */
  reach: number;
}

/** One convex shape of a body. */
export class Part {
  readonly shape: Convex;
  /** The joint that carries it, and its frame in that joint's. */
  carrier?: Axis = undefined;
  readonly offset = new Matrix4();
  /** Each joint that moves it, from the base out. */
  levers: Lever[] = [];
  /** A bound on how far it goes for a metre of the gripper's width. */
  spread = 0;
  /** Whether the arm's last joint carries it. */
  inHand = false;
  /** The pose that it was last put in. */
  posed = -1;

  constructor(
    shape: Shape,
    readonly name: string,
    readonly kind: PartKind,
    /** Its body's place among the model's links, fixtures or objects. */
    readonly index = -1,
  ) {
    this.shape = new Convex(shape);
  }

  /** `corners` are all that it may reach, in its carrier's frame. */
  measureLevers(corners: Vector3[]): void {
    let radial = Math.max(...corners.map(({ x, y }) => Math.hypot(x, y)));
    let extent = Math.max(...corners.map((corner) => corner.length()));
    this.levers = [];
    for (let axis = this.carrier; axis; axis = axis.parent) {
      const { kind, lower, upper, mimic } = axis.joint;
      this.levers.unshift({ axis, reach: Math.abs(mimic?.multiplier ?? 1) * (kind === 'revolute' ? radial : 1) });
      if (kind === 'prismatic') extent += Math.max(-lower, upper);
      const origin = positionOf(axis.offset);
      radial = extent + Math.hypot(origin.x, origin.y);
      extent += origin.length();
    }
  }
}

/** The workspace's sides, its ceiling, and last its floor. */
function wallsOf(workspace: Region | null): Placed[] {
  if (!workspace) return [];
  const min = workspace.min.map((low) => low - WALL_THICKNESS) as Vec3;
  const max = workspace.max.map((high) => high + WALL_THICKNESS) as Vec3;
  return [
    ...workspace.max.map((high, axis) => ({ min: min.with(axis, high) as Vec3, max })),
    ...workspace.min.map((low, axis) => ({ min, max: max.with(axis, low) as Vec3 })),
  ].map((region) => {
    const wall = regionBody('workspace', region);
    return { ...wall, pose: poseOf(turnOf(workspace).multiply(matrixOf(wall.pose))) };
  });
}

const partsOf = ({ collisions }: Body, name: string, kind: PartKind, index?: number) =>
  collisions.map((shape) => new Part(shape, name, kind, index));

function still(body: Placed, name: string, kind: PartKind, index?: number): Part[] {
  const parts = partsOf(body, name, kind, index);
  for (const { shape } of parts) shape.place(matrixOf(body.pose));
  return parts;
}

/** Of one of the arm's parts: see `Part`. */
interface Measures {
  reaches: number[];
  spread: number;
}

const measures = new WeakMap<Robot, Measures[]>();

export class Space {
  readonly chain: Chain;
  readonly arm: Part[];
  /** The tool may be longer than its shapes, or have none. */
  readonly point: Part;
  /** Fixtures, objects and zones. */
  readonly surroundings: Part[];
  readonly walls: Part[];
  private readonly objects: Part[];
  private poses = 0;
  private width = Number.NaN;

  constructor(readonly model: CellModel) {
    const { robot, fixtures, objects, zones, workspace } = model;
    this.chain = new Chain(robot);
    const isFinger = (link: number): boolean =>
      link >= 0 && (robot.links[link]?.joint?.drive === 'finger' || isFinger(robot.links[link]?.parent ?? -1));
    this.arm = robot.links.flatMap((link, i) => partsOf(link, partName(link.name), isFinger(i) ? 'finger' : 'link', i));
    this.point = new Part(POINT, "tool's point", 'link', robot.tcp);
    this.objects = objects.flatMap((body, i) => still(body, body.name, 'object', i));
    this.surroundings = [
      ...fixtures.flatMap((body, i) => still(body, body.name, i ? 'fixture' : 'table', i)),
      ...this.objects,
      ...zones.flatMap((body) => still(body, `keep-out zone "${body.name}"`, 'zone')),
    ];
    this.walls = wallsOf(workspace).flatMap((body) => still(body, body.name, 'wall'));
    this.measureArm();
  }

  /** Puts everything where `state` has it, and returns the parts of what is held, which go with the tool from then on. */
  arrange({ joints, width, objects, holding }: Snapshot): Part[] {
    for (const { shape, index } of this.objects) shape.place(matrixOf(objects[index] ?? at([0, 0, 0])));
    this.pose(joints, width);
    const [body, pose] = [this.model.objects[holding ?? -1], objects[holding ?? -1]];
    const { carrier } = this.point;
    if (!body || !pose || !carrier) return [];
    const inHand = carrier.frame.clone().invert().multiply(matrixOf(pose));
    const parts = partsOf(body, `held ${body.name}`, 'held', holding as number);
    for (const part of parts) {
      Object.assign(part, { carrier, inHand: true });
      part.measureLevers(part.shape.cornersAt(part.offset.multiplyMatrices(inHand, part.shape.local)));
    }
    return parts;
  }

  /** Moves the arm. Its parts follow as they are asked for. */
  pose(joints: ArrayLike<number>, width = this.width): void {
    if (width !== this.width) this.mount(width);
    this.chain.forward(joints);
    this.poses++;
  }

  /** Puts the hand alone where the tool's frame is `tool`. The rest of the arm is left wherever it was. */
  poseHand(tool: Matrix4): void {
    const { frame } = this.point.carrier as Axis;
    frame.premultiply(tool.clone().multiply(this.shapeOf(this.point).frame.clone().invert()));
    this.poses++;
  }

  shapeOf(part: Part): Convex {
    if (part.carrier && part.posed !== this.poses) {
      compose(part.shape.frame, part.carrier.frame, part.offset);
      part.posed = this.poses;
    }
    return part.shape;
  }

  /** Fixes each of the arm's parts to its carrier, with the gripper at `width`. */
  private mount(width: number): void {
    const { robot, poses } = this.model;
    const frames = linkFrames(robot, poses.home, width);
    this.chain.forward(poses.home);
    this.width = width;
    for (const part of [...this.arm, this.point]) {
      const { frame } = part.shape.place(frames[part.index] as Matrix4);
      part.carrier = this.chain.carriers[part.index];
      if (part.carrier) part.offset.copy(part.carrier.frame).invert().multiply(frame);
    }
  }

  /** Each look of a camera makes a new space for the same arm. */
  private measureArm(): void {
    const [{ robot }, parts] = [this.model, [...this.arm, this.point]];
    const known = measures.get(robot) ?? this.sampleArm();
    measures.set(robot, known);
    this.mount(robot.gripper?.stroke ?? 0);
    for (const [index, part] of parts.entries()) {
      const { reaches, spread } = known[index] as Measures;
      const levers: Lever[] = [];
      for (let axis = part.carrier; axis; axis = axis.parent)
        levers.unshift({ axis, reach: reaches.at(-1 - levers.length) as number });
      [part.levers, part.spread, part.inHand] = [levers, spread, part.carrier === this.point.carrier];
    }
  }

  private sampleArm(): Measures[] {
    const { widths: [closed = 0] = [], stroke = 0 } = this.model.robot.gripper ?? {};
    const parts = [...this.arm, this.point];
    const stride = (stroke - closed) / WIDTH_STEPS;
    const samples = Array.from({ length: stride ? WIDTH_STEPS + 1 : 1 }, (_, step) => {
      this.mount(closed + step * stride);
      return parts.map(({ shape, offset }) => shape.cornersAt(offset));
    });
    for (const [index, part] of parts.entries()) {
      const corners = samples.flatMap((sample) => sample[index] as Vector3[]);
      part.measureLevers(corners);
      if (part.kind !== 'finger') continue;
      const steps = corners.slice(8).map((corner, i) => corner.distanceTo(corners[i] as Vector3));
      part.spread = (Math.max(...steps) / stride) * BETWEEN_SAMPLES.faster;
      for (const lever of part.levers) lever.reach *= BETWEEN_SAMPLES.further;
    }
    return parts.map(({ levers, spread }) => ({ reaches: levers.map(({ reach }) => reach), spread }));
  }
}
