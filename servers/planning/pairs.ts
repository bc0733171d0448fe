/** Which shapes must keep apart, and how fast each pair can close. */
import { levelLinks } from '../model/robot.ts';
import { isWithin } from './distance.ts';
import type { Part, Space } from './space.ts';

/** The least distance allowed, in metres. */
export const MARGIN = 0.003;
/** Parts with fewer joints before them stay by the shoulder, so their height says nothing about a move. */
const PAST_ELBOW = 3;

export interface Pair {
  moving: Part;
  other: Part;
  /** A bound on how far it closes for a unit of each joint, and last of the gripper's width. */
  reach: Float64Array;
  /** Whether it counts towards the clearance: the arm, or what it holds, against its surroundings. */
  outward: boolean;
}

/** How many joints move both parts alike. */
function sharedBy({ levers }: Part, other: Part): number {
  let shared = 0;
  while (shared < levers.length && levers[shared]?.axis === other.levers[shared]?.axis) shared++;
  return shared;
}

const jointsBetween = (a: Part, b: Part) => a.levers.length + b.levers.length - 2 * sharedBy(a, b);

export class Pairs {
  /** The pairs that matter while nothing is held. */
  private readonly empty: Pair[];

  constructor(private readonly space: Space) {
    const { arm, point, surroundings, model } = space;
    const { robot, poses } = model;
    const moving = arm.filter(({ levers }) => levers.length);
    const level = levelLinks(robot);
    const unchecked = new Set(robot.uncheckedPairs?.flatMap(([a, b]) => [`${a} ${b}`, `${b} ${a}`]));
    const linkOf = ({ index }: Part) => robot.links[index]?.name;
    const isOffChain = (part: Part) => sharedBy(part, point) < part.levers.length;
    /** Near neighbours and a linkage's parts may overlap by design, and a part that only swivels may stand in the table. */
    const mayOverlap = ({ moving, other }: Pair) =>
      other.kind === 'table'
        ? level.includes(moving.index)
        : (other.kind === 'link' || other.kind === 'finger') &&
          (jointsBetween(moving, other) === 2 || isOffChain(moving) || isOffChain(other));
    const isClose = ({ moving, other }: Pair) => isWithin(space.shapeOf(moving), space.shapeOf(other), MARGIN);
    space.pose(poses.home, robot.gripper?.stroke ?? 0);
    this.empty = [
      ...moving.toReversed().flatMap((part) => this.against(part, surroundings)),
      ...this.against(
        point,
        surroundings.filter(({ kind }) => kind === 'zone'),
      ),
      // Parts on either side of one joint touch by design.
      ...moving.flatMap((part, place) =>
        this.against(
          part,
          arm.filter(
            (other) =>
              jointsBetween(part, other) > 1 &&
              (part.levers.length - other.levers.length || place - moving.indexOf(other)) > 0 &&
              !unchecked.has(`${linkOf(part)} ${linkOf(other)}`),
          ),
        ),
      ),
    ].filter((pair) => !(mayOverlap(pair) && isClose(pair)));
  }

  /** Every pair that matters while the gripper holds these parts. */
  holding(held: Part[]): Pair[] {
    const [first] = held;
    if (!first) return this.empty;
    const { arm, surroundings, walls } = this.space;
    const isOther = ({ kind, index }: Part) => kind !== 'object' || index !== first.index;
    // What is held hangs below the tool, so the workspace's floor is not for it.
    const around = [...surroundings.filter(isOther), ...walls.slice(0, -1)];
    return [
      ...this.empty.filter(({ other }) => isOther(other)),
      ...held.flatMap((part) => this.against(part, [...arm.filter((other) => jointsBetween(part, other)), ...around])),
    ];
  }

  against(moving: Part, others: Part[]): Pair[] {
    const reachOf = (other: Part) => {
      const reach = new Float64Array(this.space.chain.joints.length + 1).fill(moving.spread + other.spread, -1);
      for (const { levers } of [moving, other])
        for (const lever of levers.slice(sharedBy(moving, other)))
          (reach[lever.axis.joint.drive as number] as number) += lever.reach;
      return reach;
    };
    let alone: Float64Array | undefined;
    const isOutward = ({ kind }: Part) =>
      moving !== this.space.point &&
      (kind === 'table' ? moving.levers.length >= PAST_ELBOW : ['fixture', 'object', 'zone'].includes(kind));
    return others.map((other) => {
      if (!other.carrier) alone ??= reachOf(other);
      return {
        moving,
        other,
        reach: other.carrier ? reachOf(other) : (alone as Float64Array),
        outward: isOutward(other),
      };
    });
  }
}
