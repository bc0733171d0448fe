/** The exact check, which has the last word on every motion. */

import type { Matrix4, Vector3 } from 'three';
import type { Clearance, Snapshot, Touched } from '../contract/console.ts';
import { positionOf } from '../contract/frames.ts';
import type { CellModel } from '../contract/model.ts';
import { Refusal } from '../contract/refusal.ts';
import { along } from '../contract/trajectory.ts';
import { contactOf, gap, isWithin, shifted } from './distance.ts';
import { MARGIN, type Pair, Pairs } from './pairs.ts';
import { type Part, Space } from './space.ts';
import { type Fall, fallOf, isUnder, noteRests, SET_DOWN_GAP } from './support.ts';
import { type Approach, EXACT, SLACK, Sweep, Watch } from './sweep.ts';

const NOISE = 2e-5;

export interface Findings {
  /** Its time is a fraction of the motion's. */
  clearance: Clearance | null;
  /** What the arm is inside at the start, and is leaving. */
  inside: string[];
}

/** The first place where a motion comes too close. */
export interface Collision {
  pair: Pair;
  /** A fraction of the motion's. */
  time: number;
  distance: number;
  /** `deeper` is into what the arm is already inside, and `arriving` means that the target itself is not clear. */
  manner?: 'gripping' | 'dragging' | 'deeper' | 'arriving' | 'pushing';
}

export type Swept = Findings | { collision: Collision };

export class CollisionChecker {
  readonly space: Space;
  readonly pairs: Pairs;

  constructor(model: CellModel) {
    this.space = new Space(model);
    this.pairs = new Pairs(this.space);
  }

  /** Arranges the cell as in `state`, and gives every pair that matters then. */
  pairsIn(state: Snapshot): Pair[] {
    return this.pairs.holding(this.space.arrange(state));
  }

  /** How far apart a pair is as the arm stands, if that is less than `limit`, and otherwise at least `limit`. */
  distanceOf({ moving, other, axis }: Watch, limit: number): number {
    const [a, b] = [this.space.shapeOf(moving), this.space.shapeOf(other)];
    const rough = a.sphereTo(b);
    return rough >= limit ? rough : gap(a, b, axis, limit, limit) || contactOf(a, b).distance;
  }

  /** The room that a pair keeps for the arm's straying. A hand that is at work on something can keep it only from zones. */
  strayOf({ outward, moving, other, reach }: Pair, atWork = false): number {
    const { stray } = this.space.model;
    if (!stray || !outward || (atWork && moving.inHand && other.kind !== 'zone')) return 0;
    return Math.min(stray.distance, stray.angle * reach.subarray(0, -1).reduce((sum, lever) => sum + lever));
  }

  /** Takes the arm linearly from each of `points` to the next. */
  move(start: Snapshot, points: number[][], touched?: Touched, margin = MARGIN): Swept {
    const watches = this.pairsIn(start)
      .filter((pair) => !(touched && touches(pair, touched)))
      .map((pair) => new Watch(pair, margin + this.strayOf(pair, Boolean(touched))));
    if (start.holding !== null) noteRests(this.space, watches, points[0] as number[], points.at(-1) as number[]);
    return this.sweep(watches, points);
  }

  /** What the arm would be too close to at `joints`, however it got there from `start`. */
  arrive(start: Snapshot, joints: number[], atWork = false): Collision | undefined {
    const watches = this.pairsIn(start).map((pair) => new Watch(pair, MARGIN + this.strayOf(pair, atWork)));
    if (start.holding !== null) noteRests(this.space, watches, start.joints, joints);
    this.space.pose(joints);
    const close = watches.filter(({ moving, other, margin }) =>
      isWithin(this.space.shapeOf(moving), this.space.shapeOf(other), margin),
    );
    this.space.pose(start.joints);
    for (const watch of close)
      if (!watch.rests) watch.margin = Math.min(watch.margin, this.distanceOf(watch, watch.margin) - NOISE);
    const hit = new Sweep(this.space, close, EXACT).at(joints);
    return hit && { pair: hit.watch.pair, time: 1, distance: hit.distance, manner: 'arriving' };
  }

  /** What the hand, or what it holds, would be inside with the tool at `frame`. It takes no inverse kinematics to know. */
  handAt(start: Snapshot, frame: Matrix4): Pick<Collision, 'pair' | 'manner'> | undefined {
    const pairs = this.pairsIn(start).filter(({ moving, outward }) => moving.inHand && outward);
    this.space.poseHand(frame);
    const axis = Float64Array.of(0, 0, 1);
    const pair = pairs.find(({ moving, other: { shape } }) => {
      const own = this.space.shapeOf(moving);
      return own.sphereTo(shape) < SLACK && gap(own, shape, axis, 0, SLACK) === 0;
    });
    return pair && { pair, manner: 'arriving' };
  }

  /** What a loose object would meet if it slid by `way`, other than what it stands on. It must end up standing on something. */
  slide(start: Snapshot, object: number, way: Vector3): Pick<Collision, 'pair' | 'manner'> | undefined {
    const { surroundings, walls } = this.space;
    this.space.arrange(start);
    const isOwn = ({ kind, index }: Part) => kind === 'object' && index === object;
    const others = [...surroundings.filter((part) => !isOwn(part)), ...walls.slice(0, -1)];
    const length = way.length();
    let supports = 0;
    for (const pair of surroundings.filter(isOwn).flatMap((part) => this.pairs.against(part, others))) {
      const after = (gone: number) =>
        shifted(pair.moving.shape, way.clone().setLength(gone), () => contactOf(pair.moving.shape, pair.other.shape));
      const began = after(0);
      const margin = Math.min(MARGIN, began.distance) - SLACK;
      if (began.distance < MARGIN && began.normal.z > Math.SQRT1_2) {
        const middle = positionOf(pair.moving.shape.frame).add(way);
        supports += Number(isUnder(pair.other.shape, middle));
        continue;
      }
      for (let gone = 0, { distance } = began; gone < length; ) {
        gone = Math.min(gone + Math.max(distance - margin, SLACK), length);
        ({ distance } = after(gone));
        if (distance < margin) return { pair, manner: 'pushing' };
      }
    }
    if (supports || !length) return undefined;
    throw new Refusal(
      'collision',
      `The ${this.space.model.objects[object]?.name} would be pushed over an edge.`,
      'Push it less far.',
    );
  }

  /** Whether the hand, or what it holds, has less room around it than a route keeps. */
  isCrowded(state: Snapshot): boolean {
    return this.pairsIn(state).some((pair) => {
      const room = MARGIN + this.strayOf(pair);
      return pair.outward && pair.moving.inHand && this.distanceOf(new Watch(pair, room), room) < room;
    });
  }

  /** Whether what is held stands on something, or nearly. */
  rests(state: Snapshot): boolean {
    return (this.fall(state)?.height ?? SET_DOWN_GAP) < SET_DOWN_GAP;
  }

  /** Takes the fingers to `width`. They may touch the objects in `touched`. */
  grip(start: Snapshot, width: number, touched: number[]): Swept {
    const watches = this.pairsIn(start)
      .filter((pair) => pair.reach.at(-1) && !touches(pair, { objects: touched }))
      .map((pair) => new Watch(pair, MARGIN + this.strayOf(pair, true)));
    const swept = this.sweep(
      watches,
      [start.width, width].map((value) => [...start.joints, value]),
    );
    return 'collision' in swept ? { collision: { ...swept.collision, manner: 'gripping' } } : swept;
  }

  /** How far the held object would fall if it were let go. */
  fall(start: Snapshot): Fall | undefined {
    return start.holding === null ? undefined : fallOf(this.space, this.pairsIn(start));
  }

  private sweep(watches: Watch[], points: number[][]): Swept {
    const { space } = this;
    const last = points.length - 1;
    const pose = (point: number[]) => space.pose(point, point[space.chain.joints.length]);
    const inside = new Set<string>();
    // An arm that is already too close may back away, and may not end any closer.
    const began = new Map<Watch, number>();
    pose(points[0] as number[]);
    for (const watch of watches) {
      const distance = this.distanceOf(watch, watch.margin);
      if (distance < -SLACK) inside.add(watch.other.name);
      if (distance < watch.margin && !watch.rests) began.set(watch, distance);
    }
    const allow = (closer: number) => {
      for (const [watch, distance] of began) watch.margin = distance - closer;
    };

    const sweep = new Sweep(space, watches, EXACT);
    allow(NOISE);
    const ends = [sweep.at(points[0] as number[]), sweep.at(points[last] as number[], last)];
    allow(SLACK / 2);
    letSlide(watches);
    const hit = ends[0] ?? sweep.along(points) ?? ends[1];
    if (hit) {
      const { watch, distance, at } = hit;
      const manner = watch.rests ? 'dragging' : Number(began.get(watch)) < -SLACK ? 'deeper' : undefined;
      return { collision: { pair: watch.pair, time: at / last, distance, manner } };
    }
    const clearanceAt = ({ watch: { moving, other }, distance, at }: Approach): Clearance => {
      pose(along(points, at));
      const [from, to] = contactOf(space.shapeOf(moving), space.shapeOf(other)).points;
      return { distance, of: moving.name, to: other.name, points: [from.toArray(), to.toArray()], time: at / last };
    };
    return { clearance: sweep.closest ? clearanceAt(sweep.closest) : null, inside: [...inside] };
  }
}

/**
 * Two links that start folded against each other may slide apart: any of their shapes may come as close as the closest
 * two were. Otherwise a corner that is about to pass another would pin an arm in its rest pose.
 */
export function letSlide(watches: Watch[]): void {
  const linksOf = ({ moving, other }: Watch) => `${moving.index} ${other.index}`;
  const own = ({ moving, other }: Watch) => other.carrier !== undefined && moving.kind !== 'held';
  const least = new Map<string, number>();
  for (const watch of watches)
    if (watch.margin < 0 && own(watch))
      least.set(linksOf(watch), Math.min(least.get(linksOf(watch)) ?? 0, watch.margin));
  if (!least.size) return;
  for (const watch of watches) if (own(watch)) watch.margin = least.get(linksOf(watch)) ?? watch.margin;
}

/** Only the hand, and what it holds, may touch anything. */
const touches = ({ moving, other: { kind, index } }: Pair, { objects, fixtures = [] }: Touched) =>
  moving.inHand && (kind === 'object' ? objects : kind === 'fixture' ? fixtures : []).includes(index);
