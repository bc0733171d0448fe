/**
 * Checks a path with no gaps, by bisection (Schwarzer, Saha and Latombe): a pair is measured in the middle of a stretch, and
 * again in each half unless it is further apart than it can close within the stretch.
 */
import { contactOf, gap } from './distance.ts';
import type { Pair } from './pairs.ts';
import type { Part, Space } from './space.ts';
import { type Rest, roomAbove } from './support.ts';

/** How far a pair may close unseen beyond its margin, and beyond the clearance found so far. */
export const SLACK = 0.001;
const CLEARANCE_SLACK = 0.004;
/** Measuring exactly seldom adds more to the bounding shapes' distance than this share of the smaller one's radius. */
const ROUGH_SHARE = 0.5;
const UNMEASURED = Number.POSITIVE_INFINITY;

/** A pair, with what holds for it during one motion. */
export class Watch {
  readonly moving: Part;
  readonly other: Part;
  readonly reach: Float64Array;
  /** The last direction that parted them. */
  readonly axis = new Float64Array(3).fill(1, 2);
  /** Where the held object is lifted off the other shape, or set down on it. */
  rests?: Rest[] = undefined;

  constructor(
    readonly pair: Pair,
    public margin: number,
  ) {
    ({ moving: this.moving, other: this.other, reach: this.reach } = pair);
  }
}

export interface Approach {
  watch: Watch;
  distance: number;
  /** A place along the path, as a fractional index of its points. */
  at: number;
}

export interface Care {
  /** A stretch over which a pair closes less than this is not halved. Above 0 a sweep can only propose a path. */
  resolution: number;
  /** What the bound on a pair's closing is multiplied by. Below 1, too, a sweep can only propose. */
  caution: number;
  /** Whether it finds the first collision, and the closest approach, and not just any collision. */
  thorough: boolean;
}

export const EXACT: Care = { resolution: 0, caution: 1, thorough: true };

export class Sweep {
  /** So far, if it is thorough. */
  closest?: Approach = undefined;
  /** The watches that each stretch still needs, above those of the stretch around it. */
  private readonly stack: Watch[];
  private points: number[][] = [];
  /** For each point, how far each value has gone since the first. */
  private gone = new Float64Array(0);
  private readonly values: Float64Array;
  private readonly travel: Float64Array;
  private hit?: Approach = undefined;

  constructor(
    private readonly space: Space,
    readonly watches: Watch[],
    private readonly care: Care,
  ) {
    this.stack = [...watches];
    this.values = new Float64Array(space.chain.joints.length + 1);
    this.travel = new Float64Array(this.values.length);
  }

  /** Where a pair is within its margin, between the ends of a path. A point is the joints, and then the width if that changes. */
  along(points: number[][]): Approach | undefined {
    const size = (points[0] as number[]).length;
    this.points = points;
    if (this.gone.length < size * points.length) this.gone = new Float64Array(size * points.length);
    const { gone } = this;
    gone.fill(0, 0, size);
    for (let i = 1, at = size; i < points.length; i++)
      for (let j = 0, here = points[i] as number[], last = points[i - 1] as number[]; j < size; j++, at++)
        gone[at] = (gone[at - size] as number) + Math.abs((here[j] as number) - (last[j] as number));
    this.travel.fill(0);
    return this.divide(0, points.length - 1, 0, this.watches.length);
  }

  /** Where a pair is within its margin, with the arm at one point. */
  at(point: number[], place = 0): Approach | undefined {
    this.space.pose(point, point[this.space.chain.joints.length]);
    this.travel.fill(0);
    this.measure(place, 0, this.watches.length);
    return this.hit;
  }

  private divide(from: number, to: number, first: number, end: number): Approach | undefined {
    const middle = (from + to) / 2;
    this.poseBetween(from, middle, to);
    const kept = this.measure(middle, first, end);
    const { hit } = this;
    if (kept === end || (hit && !this.care.thorough)) return hit;
    return this.divide(from, middle, end, kept) ?? hit ?? this.divide(middle, to, end, kept);
  }

  /** Poses the arm at `middle`, and sets `travel` to how far each value goes from there to either end. */
  private poseBetween(from: number, middle: number, to: number): void {
    const { points, values, travel } = this;
    const whole = Math.min(Math.floor(middle), points.length - 2);
    const before = points[whole] as number[];
    const after = points[whole + 1] as number[];
    for (let j = 0; j < before.length; j++) {
      values[j] = (before[j] as number) + ((after[j] as number) - (before[j] as number)) * (middle - whole);
      const there = this.goneAt(middle, j);
      travel[j] = Math.max(there - this.goneAt(from, j), this.goneAt(to, j) - there);
    }
    if (before.length === values.length) this.space.pose(values, values[values.length - 1]);
    else this.space.pose(values);
  }

  private goneAt(place: number, value: number): number {
    const { gone, points } = this;
    const size = (points[0] as number[]).length;
    const whole = Math.min(Math.floor(place), points.length - 2);
    const before = gone[whole * size + value] as number;
    return before + ((gone[(whole + 1) * size + value] as number) - before) * (place - whole);
  }

  /** Measures the watches from `first` to `end`, stacks those that need a closer look, and returns where they end. */
  private measure(place: number, first: number, end: number): number {
    const { space, stack, travel } = this;
    const { resolution, caution, thorough } = this.care;
    let kept = end;
    let reach: Float64Array | undefined;
    let closing = 0;
    this.hit = undefined;
    for (let i = first; i < end; i++) {
      const watch = stack[i] as Watch;
      if (watch.reach !== reach) {
        reach = watch.reach;
        closing = 0;
        for (let j = 0; j < travel.length; j++) closing += (reach[j] as number) * (travel[j] as number);
        closing *= caution;
      }
      const a = space.shapeOf(watch.moving);
      const b = space.shapeOf(watch.other);
      const { margin, rests } = watch;
      const record = thorough && watch.pair.outward ? (this.closest?.distance ?? UNMEASURED) : margin;
      // Below the first, a distance matters. Below the second, it must not go unseen.
      const exactBelow = Math.max(margin, record);
      const floor = Math.max(margin, record - CLEARANCE_SLACK) - SLACK;
      const enough = closing > resolution ? Math.max(floor + closing, exactBelow) : exactBelow;

      let distance = a.sphereTo(b);
      if (distance >= enough) continue;
      distance = Math.max(distance, b.sphereTo(a));
      if (
        distance < exactBelow ||
        distance <= 0 ||
        (distance < enough && distance + ROUGH_SHARE * Math.min(a.radius, b.radius) > enough)
      ) {
        distance = gap(a, b, watch.axis, exactBelow, Math.max(enough, Number.MIN_VALUE));
        if (distance === 0 && (margin <= 0 || rests)) distance = contactOf(a, b).distance;
      }

      // While it is lifted off or set down, an object keeps no margin to its support, and that gap is no clearance.
      const room = rests ? roomAbove(rests, a, distance) : -1;
      if (room < 0 && distance < margin) {
        this.hit ??= { watch, distance, at: place };
        if (!thorough) break;
      } else if (room < 0 && distance < record) this.closest = { watch, distance, at: place };
      const seen = record === UNMEASURED ? distance - CLEARANCE_SLACK - SLACK : floor;
      // Rising and going sideways both use up the room, so it counts half.
      const spare = Math.max(distance - Math.max(seen, margin - SLACK), room < 0 ? 0 : (room + SLACK) / 2);
      if (closing > Math.max(spare, resolution, SLACK / 2)) stack[kept++] = watch;
    }
    return kept;
  }
}
