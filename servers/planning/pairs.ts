/** Which shapes must keep apart, and how fast each pair can close. */

import { Vector3 } from 'three';
import type { Snapshot } from '../contract/console.ts';
import { matrixOf, positionOf, tcpFrame } from '../contract/frames.ts';
import type { Geometry, Joint, Robot, Shape } from '../contract/model.ts';
import type { Engine } from '../model/engine.ts';
import { levelLinks } from '../model/robot.ts';
import { partName } from './arm-points.ts';

/** The least distance allowed, in metres. */
const MARGIN = 0.003;
/** Parts with fewer joints before them stay by the shoulder, so their height says nothing about a move. */
const PAST_ELBOW = 3;

interface Lever {
  joint: Joint;
  /** A bound on how far any point of the part goes for a unit of the value that drives the joint. */
  reach: number;
}

export interface Part {
  geom: number;
  name: string;
  kind: 'link' | 'finger' | 'held' | 'table' | 'fixture' | 'object' | 'zone' | 'wall';
  /** Each joint that moves it, from the base out. */
  levers: Lever[];
  /** Its index among the model's objects. */
  object?: number;
}

export interface Pair {
  moving: Part;
  other: Part;
  margin: number;
  /** Whether it counts towards the clearance: the arm, or what it holds, against its surroundings. */
  outward: boolean;
}

function radiusOf(geometry: Geometry): number {
  if (geometry.kind === 'box') return Math.hypot(...geometry.size) / 2;
  if (geometry.kind === 'cylinder') return Math.hypot(geometry.radius, geometry.length / 2);
  if (geometry.kind !== 'mesh') return geometry.kind === 'sphere' ? geometry.radius : 0;
  let radius = 0;
  const vertex = new Vector3();
  for (let i = 0; i < geometry.vertices.length; i += 3)
    radius = Math.max(radius, vertex.fromArray(geometry.vertices, i).length());
  return radius;
}

const extentOf = ({ position, geometry }: Shape) => Math.hypot(...position) + radiusOf(geometry);

function leversOf({ links }: Robot, linkIndex: number, extent: number): Lever[] {
  const levers: Lever[] = [];
  let length = extent;
  for (let link = links[linkIndex]; link; link = links[link.parent]) {
    const { joint, origin } = link;
    if (joint && joint.drive !== 'finger')
      levers.unshift({
        joint,
        reach: Math.abs(joint.mimic?.multiplier ?? 1) * (joint.kind === 'revolute' ? length : 1),
      });
    if (joint?.kind === 'prismatic') length += Math.max(-joint.lower, joint.upper);
    length += Math.hypot(...origin.position);
  }
  return levers;
}

/** How many joints move both parts alike. */
function sharedBy({ levers }: Part, other: Part): number {
  let shared = 0;
  while (shared < levers.length && levers[shared]?.joint === other.levers[shared]?.joint) shared++;
  return shared;
}

const jointsBetween = (a: Part, b: Part) => a.levers.length + b.levers.length - 2 * sharedBy(a, b);

/** A bound on how fast a pair closes while each of the arm's joints goes at its speed. */
export function closingSpeed({ moving, other }: Pair, speeds: number[]): number {
  const shared = sharedBy(moving, other);
  const speedOf = ({ levers }: Part) =>
    levers.reduce(
      (sum, { joint, reach }, i) => (i < shared ? sum : sum + reach * (speeds[joint.drive as number] as number)),
      0,
    );
  return speedOf(moving) + speedOf(other);
}

export class Pairs {
  readonly fingers: Part[];
  readonly surroundings: Part[];
  private readonly arm: Part[];
  /** The pairs that matter while nothing is held. */
  private readonly empty: Pair[];

  /** `distanceAtHome` finds the neighbours whose hulls overlap by design. */
  constructor(
    private readonly engine: Engine,
    distanceAtHome: (a: Part, b: Part) => number,
  ) {
    const { geoms, cell } = engine;
    const { robot } = cell;
    this.arm = robot.links.flatMap(({ name, collisions, joint }, link) =>
      collisions.map(
        (shape, i): Part => ({
          geom: geoms.links[link]?.[i] as number,
          name: partName(name),
          kind: joint?.drive === 'finger' ? 'finger' : 'link',
          levers: leversOf(robot, link, extentOf(shape)),
        }),
      ),
    );
    this.fingers = this.arm.filter(({ kind }) => kind === 'finger');
    const still = (ids: number[] | undefined, name: string, kind: Part['kind'], object?: number) =>
      (ids ?? []).map((geom): Part => ({ geom, name, kind, levers: [], object }));
    this.surroundings = [
      ...cell.fixtures.flatMap(({ name }, i) => still(geoms.fixtures[i], name, i ? 'fixture' : 'table')),
      ...cell.objects.flatMap(({ name }, i) => still(geoms.objects[i], name, 'object', i)),
      ...cell.zones.flatMap(({ name }, i) => still(geoms.zones[i], `keep-out zone "${name}"`, 'zone')),
      ...still(geoms.walls.flat(), 'workspace', 'wall'),
    ];
    const moving = this.arm.filter(({ levers }) => levers.length);
    // The tool may be longer than its shapes, or have none.
    const point: Part = {
      geom: engine.point,
      name: "tool's point",
      kind: 'link',
      levers: leversOf(robot, robot.tcp, 0),
    };
    const zones = this.surroundings.filter(({ kind }) => kind === 'zone');
    const level = new Set(levelLinks(robot).flatMap((link) => geoms.links[link] ?? []));
    const isOffChain = (part: Part) => sharedBy(part, point) < part.levers.length;
    /** Near neighbours and a linkage's parts may overlap, and a part that only swivels may stand in the table. */
    const mayOverlap = ({ moving, other }: Pair) =>
      other.kind === 'table'
        ? level.has(moving.geom)
        : (other.kind === 'link' || other.kind === 'finger') &&
          (jointsBetween(moving, other) === 2 || isOffChain(moving) || isOffChain(other));
    this.empty = [
      ...moving.toReversed().flatMap((part) =>
        this.surroundings
          .filter(({ kind }) => kind !== 'wall')
          .map((other) => ({
            moving: part,
            other,
            margin: MARGIN,
            outward: other.kind !== 'table' || part.levers.length >= PAST_ELBOW,
          })),
      ),
      ...zones.map((other) => ({ moving: point, other, margin: MARGIN, outward: false })),
      ...moving
        .flatMap((part) => this.againstArm(part, 1))
        .filter(({ moving, other }) => (moving.levers.length - other.levers.length || moving.geom - other.geom) > 0),
    ].filter((pair) => !(mayOverlap(pair) && distanceAtHome(pair.moving, pair.other) < MARGIN));
  }

  /** Every pair that matters while the gripper holds what it holds in `start`. */
  during({ holding, objects, joints }: Snapshot): Pair[] {
    const { robot, objects: bodies } = this.engine.cell;
    const [body, pose] = holding === null ? [] : [bodies[holding], objects[holding]];
    if (!body || !pose) return this.empty;
    const offset = positionOf(tcpFrame(robot, joints)).distanceTo(positionOf(matrixOf(pose)));
    const levers = leversOf(robot, robot.tcp, offset + Math.max(...body.collisions.map(extentOf)));
    const others = this.surroundings.filter(({ object }) => object !== holding);
    const held = this.surroundings
      .filter(({ object }) => object === holding)
      .map(({ geom }): Part => ({ geom, name: `held ${body.name}`, kind: 'held', levers }));
    return [
      ...this.empty.filter(({ other }) => other.object !== holding),
      ...held.flatMap((moving) => [
        ...this.againstArm(moving, 0),
        ...others.map((other) => ({ moving, other, margin: MARGIN, outward: other.kind !== 'wall' })),
      ]),
    ];
  }

  /** Parts on either side of one joint touch by design, so links skip one. */
  private againstArm(moving: Part, skipped: number): Pair[] {
    return this.arm
      .filter((other) => jointsBetween(moving, other) > skipped)
      .map((other) => ({ moving, other, margin: MARGIN, outward: false }));
  }
}
