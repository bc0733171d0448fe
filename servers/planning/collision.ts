/** The exact check, which has the last word on every motion. */
import type { Clearance, Snapshot } from '../contract/console.ts';
import type { CellModel } from '../contract/model.ts';
import { along } from '../contract/trajectory.ts';
import { contactOf, gap } from './distance.ts';
import { MARGIN, type Pair, Pairs } from './pairs.ts';
import { Space } from './space.ts';
import { type Fall, fallOf, noteRests } from './support.ts';
import { type Approach, SLACK, Sweep, Watch } from './sweep.ts';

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
  /** Whether the fingers close or open, the held object is dragged, or the arm goes deeper into what it is inside. */
  manner?: 'gripping' | 'dragging' | 'deeper';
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

  /** Takes the arm linearly from each of `points` to the next. It may touch the objects in `touched`. */
  move(start: Snapshot, points: number[][], touched: number[] = []): Swept {
    const watches = this.pairsIn(start)
      .filter((pair) => !touches(pair, touched))
      .map((pair) => new Watch(pair, MARGIN));
    if (start.holding !== null) noteRests(this.space, watches, points[0] as number[], points.at(-1) as number[]);
    return this.sweep(watches, points);
  }

  /** Takes the fingers to `width`. They may touch the objects in `touched`. */
  grip(start: Snapshot, width: number, touched: number[]): Swept {
    const watches = this.pairsIn(start)
      .filter((pair) => pair.reach.at(-1) && !touches(pair, touched))
      .map((pair) => new Watch(pair, MARGIN));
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
      const distance = this.distanceOf(watch, MARGIN);
      if (distance < -SLACK) inside.add(watch.other.name);
      if (distance < MARGIN && !watch.rests) began.set(watch, distance);
    }
    const allow = (closer: number) => {
      for (const [watch, distance] of began) watch.margin = distance - closer;
    };

    const sweep = new Sweep(space, watches, { resolution: 0, thorough: true });
    allow(NOISE);
    const ends = [sweep.at(points[0] as number[]), sweep.at(points[last] as number[], last)];
    allow(SLACK / 2);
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

/** Only the hand, and what it holds, may touch an object. */
const touches = ({ moving, other }: Pair, touched: number[]) =>
  other.kind === 'object' && moving.inHand && touched.includes(other.index);
