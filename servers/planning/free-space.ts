/** Where a route may go. It only proposes: the exact check has the last word. */
import { between } from '../contract/trajectory.ts';
import { type CollisionChecker, letSlide } from './collision.ts';
import { type Piece, pointOn } from './curve.ts';
import { jointDistance } from './ik-solver.ts';
import { type Level, MAX_TILT } from './level.ts';
import { MARGIN, type Pair } from './pairs.ts';
import type { Part } from './space.ts';
import { type Care, SLACK, Sweep, Watch } from './sweep.ts';

/** The least margin that leaves the exact check nothing to object to. */
export const TIGHT = MARGIN + 1.5 * SLACK;
/** A pair that is close at the start or the goal keeps this share of that distance, so that there is a way out. */
const SHARE_OF_ENDS = 0.6;
/** In radians: how finely a pose's own conditions are sampled. */
const SAMPLING = 0.1;
const MAX_BRIDGE_DEPTH = 4;
/** In radians: a blend this short changes nothing, and its chords stray this far for each metre of margin. */
const MIN_BLEND = 0.001;
const SAG = 0.07;

export interface Demands extends Omit<Care, 'thorough'> {
  /** The distance to keep from the surroundings, where the start and the goals allow it. */
  margin: number;
  level?: Level;
  /** Whatever else each pose must be. */
  allows?(joints: number[]): boolean;
}

export class FreeSpace {
  /** How often each part was in the way. */
  readonly obstructions = new Map<Part, number>();
  private readonly sweep: Sweep;

  constructor(
    collisions: CollisionChecker,
    pairs: Pair[],
    ends: number[][],
    readonly demands: Demands,
  ) {
    const { space } = collisions;
    const watches = pairs.map(
      (pair) => new Watch(pair, (pair.outward ? demands.margin : TIGHT) + collisions.strayOf(pair)),
    );
    for (const joints of ends) {
      space.pose(joints);
      for (const watch of watches) {
        const distance = collisions.distanceOf(watch, watch.margin / SHARE_OF_ENDS);
        watch.margin = Math.min(
          watch.margin,
          Math.max(SHARE_OF_ENDS * distance, Math.min(distance - SLACK / 10, TIGHT + collisions.strayOf(watch.pair))),
        );
      }
    }
    letSlide(watches);
    this.sweep = new Sweep(space, watches, {
      resolution: demands.resolution,
      caution: demands.caution,
      thorough: false,
    });
  }

  /** A pose near this one that is level, if it must be. */
  settled(joints: number[]): number[] | undefined {
    return this.demands.level ? this.demands.level.corrected(joints) : joints;
  }

  /** Whether the arm can go straight from a free pose to another pose. */
  reaches(from: number[], to: number[]): boolean {
    return this.isClear(this.sweep.at(to)) && this.joins([from, to]);
  }

  /** Whether the arm can go along a path whose points are free. */
  joins(path: number[][]): boolean {
    return this.keepsPosture(path) && this.isClear(this.sweep.along(path));
  }

  /** The most direct way between two free poses, with both ends: straight, or bent just enough to stay level. */
  bridge(from: number[], to: number[]): number[][] | undefined {
    const path = this.levelled(from, to, MAX_BRIDGE_DEPTH);
    return path && this.joins(path) ? path : undefined;
  }

  fits(blend: Piece): boolean {
    if (blend.length < MIN_BLEND) return true;
    // Chords stand in for the parabola, and may stray from it by a small share of the margin.
    const count = Math.ceil(blend.length * Math.sqrt(Math.hypot(...blend.bend) / (8 * SAG * this.demands.margin))) || 1;
    return this.joins(Array.from({ length: count + 1 }, (_, i) => pointOn(blend, (blend.length * i) / count)));
  }

  private levelled(from: number[], to: number[], depth: number): number[][] | undefined {
    if (!this.demands.level || this.keepsPosture([from, to])) return [from, to];
    const middle = depth ? this.settled(between(from, to, 0.5)) : undefined;
    const first = middle && this.levelled(from, middle, depth - 1);
    const second = first && middle && this.levelled(middle, to, depth - 1);
    return first && second && [...first, ...second.slice(1)];
  }

  private keepsPosture(path: number[][]): boolean {
    const { level, allows } = this.demands;
    if (!level && !allows) return true;
    return path.slice(1).every((to, i) => {
      const from = path[i] as number[];
      const count = Math.ceil(jointDistance(from, to) / (allows ? SAMPLING / 5 : SAMPLING));
      for (let step = 1; step <= count; step++) {
        const joints = between(from, to, step / count);
        if ((level && level.tiltAt(joints) > 0.9 * MAX_TILT) || allows?.(joints) === false) return false;
      }
      return true;
    });
  }

  private isClear(hit: { watch: Watch } | undefined): boolean {
    if (hit) this.obstructions.set(hit.watch.other, (this.obstructions.get(hit.watch.other) ?? 0) + 1);
    return !hit;
  }
}
