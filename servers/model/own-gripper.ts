/** Works out the gripper that a URDF has, from the shapes and joints that hang from the arm's last link. */
import { MathUtils, Matrix4, Plane, Quaternion, Vector3 } from 'three';
import { linkFrames, matrixOf, meshOf } from '../contract/frames.ts';
import type { Gripper, Joint, Link, Shape } from '../contract/model.ts';
import { flangeOf, subtreeOf } from './flange.ts';
import { cut, hasSurface, outerShell, pointsOf } from './hull.ts';
import type { Arm } from './urdf.ts';
import type { UrdfJoint } from './urdf-file.ts';
import { movingJoints } from './urdf-joints.ts';

/** A hand with more actuators than this does not simply open and close. */
const MAX_ACTUATORS = 4;
const STEPS = 16;
/** As fractions of a finger's length, from its tip: the middle of its pad, and where it is cut into convex pieces. */
const PAD = 0.15;
const CUTS = [0.15, 0.3, 0.5, 0.75];
/** In metres: what counts as the end of a finger, as moving, and as being on the axis. */
const TIP = 0.003;
const MIN_TRAVEL = 0.003;
const CENTRED = 0.0015;
/** A jaw that has turned further than this, in radians, squeezes things out. */
const MAX_SPLAY = 0.55;
const FORCE = { least: 1, weakest: 5, most: 235 };

/** A point that goes with a link, in that link's frame. */
interface Mark {
  link: number;
  point: Vector3;
}

export interface OwnGripper {
  /** The arm's, with the fingers' joints set and their shapes cut into pieces. */
  links: Link[];
  /** Where the pads meet, in the frame of the arm's last link. */
  frame: Matrix4;
  gripper: Omit<Gripper, 'pad'>;
  /** The joints that a controller commands. */
  actuators: string[];
}

const verticesOf = (shape: Shape) =>
  pointsOf(meshOf(shape.geometry, 12).applyMatrix4(matrixOf(shape)).getAttribute('position').array);
const mean = (points: Vector3[]) =>
  points.reduce((sum, point) => sum.add(point), new Vector3()).divideScalar(points.length);
const best = <Item>(items: Item[], score: (item: Item) => number) =>
  items.reduce((most, item) => (score(item) > score(most) ? item : most));

/** The hand with its actuators free to move. Places are given in `frame`, which has z outward. */
class Hand {
  readonly links: Link[];
  readonly parts: number[];
  readonly frame: Matrix4;
  /** Each actuator's value when closed and when open. */
  readonly ends: [number, number][];
  private readonly vertices = new Map<number, Vector3[]>();

  constructor(
    private readonly arm: Arm,
    actuators: UrdfJoint[],
  ) {
    const moving = movingJoints(arm.file.joint, [...arm.driven, ...actuators]);
    this.parts = subtreeOf(arm.links, arm.last);
    this.links = arm.links.map((link, index) => {
      const loose = this.parts.includes(index) ? arm.loose.get(index) : undefined;
      return loose ? { ...link, joint: moving.get(loose) } : link;
    });
    this.frame = matrixOf(flangeOf(arm.links, arm.last)).setPosition(0, 0, 0);
    this.ends = actuators.map(({ limit }) => [limit.lower, limit.upper]);
    for (const link of this.parts) this.vertices.set(link, (this.links[link] as Link).collisions.flatMap(verticesOf));
  }

  framesAt(opening: number): Matrix4[] {
    const values = this.ends.map(([closed, open]) => MathUtils.lerp(closed, open, opening));
    const frames = linkFrames(this, [...this.arm.joints.map(() => 0), ...values]);
    const inward = (frames[this.arm.last] as Matrix4).clone().multiply(this.frame).invert();
    return frames.map((frame) => frame.premultiply(inward));
  }

  placeOf({ link, point }: Mark, opening: number): Vector3 {
    return point.clone().applyMatrix4(this.framesAt(opening)[link] as Matrix4);
  }

  /** Every vertex of some links, and where it is. */
  cloudOf(links: number[], opening: number): (Mark & { place: Vector3 })[] {
    const frames = this.framesAt(opening);
    return links.flatMap((link) =>
      (this.vertices.get(link) ?? []).map((point) => ({
        link,
        point,
        place: point.clone().applyMatrix4(frames[link] as Matrix4),
      })),
    );
  }

  /** Which actuator a link's own joint goes with, if any. */
  actuatorOf(link: number): number | undefined {
    const actuator = Number(this.links[link]?.joint?.drive) - this.arm.joints.length;
    return actuator >= 0 ? actuator : undefined;
  }

  /** Each branch that moves and has a shape, with the middle of its far end. */
  fingers() {
    const moving = this.parts.filter((link) => this.actuatorOf(link) !== undefined);
    const branches = moving.map((root) => subtreeOf(this.links, root));
    return branches
      .filter(([root]) => !branches.some((other) => other.indexOf(root as number) > 0))
      .flatMap((links) => {
        const cloud = this.cloudOf(links, 0.5);
        if (!cloud.length) return [];
        const { link, place } = best(cloud, ({ place }) => place.z);
        const end = cloud.filter((one) => one.link === link && one.place.z > place.z - TIP);
        const tip = { link, point: mean(end.map(({ point }) => point)) };
        return { links, tip, reach: place.z, actuator: this.actuatorOf(links[0] as number) as number };
      });
  }
}

/** The joints in the hand that have a range, and neither mimic nor ride on another such joint. */
function actuatorsOf({ links, last, loose }: Arm): UrdfJoint[] {
  const free = subtreeOf(links, last).filter((link) => {
    const { type = '', mimic, limit } = loose.get(link) ?? {};
    return ['revolute', 'prismatic'].includes(type) && !mimic && Number(limit?.lower) < Number(limit?.upper);
  });
  return free
    .filter((link) => !free.some((other) => subtreeOf(links, other).indexOf(link) > 0))
    .map((link) => loose.get(link) as UrdfJoint);
}

/** Turns the hand's frame so that the fingers close along x, and sorts its links into the two sides. */
function findSides(hand: Hand): { sides: [number[], number[]]; fixedJaw: boolean } | undefined {
  const all = hand.fingers();
  for (const [actuator, ends] of hand.ends.entries()) {
    const own = all.filter((finger) => finger.actuator === actuator);
    const spread = (opening: number) =>
      hand
        .placeOf(best(own, ({ reach }) => reach).tip, opening)
        .setZ(0)
        .length();
    if (own.length && spread(0) > spread(1)) ends.reverse();
  }
  const fingers = all
    .map((finger) => ({ ...finger, way: hand.placeOf(finger.tip, 0.5).sub(hand.placeOf(finger.tip, 0)).setZ(0) }))
    .filter(({ way }) => way.length() > MIN_TRAVEL / 2);
  if (!fingers.length) return undefined;
  const ways = fingers.map(({ way }) => way.normalize());
  const x = best(ways, (way) =>
    ways.reduce((sum, other) => sum + Math.abs(way.dot(other)), way.x * 1e-3 + way.y * 1e-4),
  );
  hand.frame.multiply(new Matrix4().makeRotationZ(Math.atan2(x.y, x.x)));
  const on = (sign: number) => fingers.filter(({ way }) => sign * way.dot(x) > 0).flatMap(({ links }) => links);
  const fixedJaw = !on(-1).length;
  const still = hand.parts.filter((link) => !all.some(({ links }) => links.includes(link)));
  return { sides: [on(1), fixedJaw ? still : on(-1)], fixedJaw };
}

/** The inner face of each side, with the hand closed. */
function findPads(hand: Hand, sides: [number[], number[]]) {
  const clouds = sides.map((links) => hand.cloudOf(links, 0));
  const [moving = [], other = []] = clouds;
  if (!other.length) return undefined;
  const [reach = 0, otherReach = 0] = clouds.map((cloud) => best(cloud, ({ place }) => place.z).place.z);
  const end = Math.min(reach, otherReach);
  const length = reach - best(moving, ({ place }) => -place.z).place.z;
  // A jaw needs something to close against.
  if (reach - end > length / 2) return undefined;
  const frames = hand.framesAt(0);
  const pads = clouds.map((cloud, side): Mark => {
    const near = cloud.filter(({ place }) => place.z >= end - 2 * PAD * length);
    const { link, place } = best(near, ({ place }) => (side ? place.x : -place.x));
    const [left, right] = [-1, 1].map((sign) => best(near, (one) => sign * one.place.y).place.y) as [number, number];
    const centre = new Vector3(place.x, (left + right) / 2, end - PAD * length);
    return { link, point: centre.applyMatrix4((frames[link] as Matrix4).clone().invert()) };
  });
  return { pads: pads as [Mark, Mark], end, length };
}

/** A hull would fill the space before a hooked finger or a fixed jaw, so what reaches the pads is cut across. */
function inPieces(link: Link, frame: Matrix4, end: number, length: number): Link {
  const collisions = link.collisions.flatMap((shape) => {
    const placed = frame.clone().multiply(matrixOf(shape));
    const planes = CUTS.map((back) =>
      new Plane(new Vector3(0, 0, 1), back * length - end).applyMatrix4(placed.clone().invert()),
    );
    if (shape.geometry.kind !== 'mesh') return shape;
    let rest = shape.geometry;
    const pieces = planes.map((plane) => {
      const [behind, front] = cut(rest, plane);
      rest = behind;
      return front;
    });
    if (!pieces.slice(0, -1).some(hasSurface)) return shape;
    return [...pieces, rest].filter(hasSurface).map((piece) => ({ ...shape, geometry: outerShell(piece) }));
  });
  return { ...link, collisions };
}

/** Nothing, if the arm has no fingers, or none that close on each other. */
export function findOwnGripper(arm: Arm): OwnGripper | undefined {
  const actuators = actuatorsOf(arm);
  if (!actuators.length || actuators.length > MAX_ACTUATORS) return undefined;
  const hand = new Hand(arm, actuators);
  const { sides, fixedJaw = false } = findSides(hand) ?? {};
  const found = sides && findPads(hand, sides);
  if (!sides || !found) return undefined;
  const { pads, end, length } = found;
  const widthAt = (opening: number) => {
    const { x, z } = hand.placeOf(pads[0], opening).sub(hand.placeOf(pads[1], opening));
    return x > 0 ? Math.hypot(x, z) : x;
  };

  // A range may go on past where the pads meet, or past where they are furthest apart.
  const openings = Array.from({ length: 8 * STEPS + 1 }, (_, i) => ({
    at: i / (8 * STEPS),
    width: widthAt(i / (8 * STEPS)),
  }));
  const widest = best(openings, ({ width }) => width);
  const crossed = openings.findLastIndex(({ at, width }) => at < widest.at && width <= 0);
  const [before, after] = [openings[crossed], openings[crossed + 1]];
  const closed = before && after ? MathUtils.mapLinear(0, before.width, after.width, before.at, after.at) : 0;
  for (const ends of hand.ends) ends.splice(0, 2, MathUtils.lerp(...ends, closed), MathUtils.lerp(...ends, widest.at));
  const widths = Array.from(
    { length: STEPS + 1 },
    (_, i) => Math.round(Math.max(widthAt(i / STEPS), 0) * 1e6) / 1e6 + 0,
  );
  const stroke = widths[STEPS] as number;
  if (stroke < MIN_TRAVEL || widths.some((width, i) => width <= (widths[i - 1] ?? -1))) return undefined;

  const frames = hand.framesAt(0);
  const turnAt = (opening: number) =>
    new Quaternion().setFromRotationMatrix(hand.framesAt(opening)[pads[0].link] as Matrix4);
  const maxGrip = widths.findLast((_, i) => turnAt(i / STEPS).angleTo(turnAt(0)) <= MAX_SPLAY) as number;
  const middle = mean((fixedJaw ? [pads[1]] : pads).map((pad) => hand.placeOf(pad, 0)));
  for (const axis of ['x', 'y'] as const) if (!fixedJaw && Math.abs(middle[axis]) < CENTRED) middle[axis] = 0;
  const [[shut, open], { limit }] = [hand.ends[0] as [number, number], actuators[0] as UrdfJoint];
  const strength = (limit.effort * Math.abs(open - shut) * (fixedJaw ? 1 : 2)) / stroke || FORCE.most;

  const links = hand.links.map((link, index) => {
    const ends = hand.ends[hand.actuatorOf(index) ?? -1];
    const joint = ends ? asFinger(link.joint as Joint, ends, widths) : link.joint;
    return hand.parts.includes(index) ? inPieces({ ...link, joint }, frames[index] as Matrix4, end, length) : link;
  });
  return {
    links,
    frame: hand.frame.clone().multiply(new Matrix4().setPosition(middle)),
    actuators: actuators.map(({ name }) => name),
    gripper: {
      widths,
      stroke,
      maxGrip,
      minForce: FORCE.least,
      maxForce: Math.round(MathUtils.clamp(strength, FORCE.weakest, FORCE.most)),
      tips:
        Math.max(
          ...hand
            .cloudOf(
              pads.map(({ link }) => link),
              0,
            )
            .filter(({ place }) => place.z >= end)
            .map(({ place }) => place.z),
          end,
        ) - middle.z,
      sides,
      fixedJaw,
      actuator: actuators[0]?.name,
    },
  };
}

function asFinger({ mimic, ...joint }: Joint, ends: [number, number], widths: number[]): Joint {
  const [closed = 0, open = 0] = ends.map((value) => (mimic ? mimic.multiplier * value + mimic.offset : value));
  return { ...joint, ...(mimic && { mimic }), drive: 'finger', travel: { closed, open, widths } };
}
