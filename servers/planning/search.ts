/** RRT-Connect (Kuffner and LaValle), with balanced trees. */
import { MathUtils } from 'three';
import type { Joint } from '../contract/model.ts';
import { between } from '../contract/trajectory.ts';
import type { FreeSpace } from './free-space.ts';
import { jointDistance } from './ik-solver.ts';

/** A step's length, in radians. */
const STEP = { least: 0.1, most: 0.9 };
/** How many times less often a node is tried, once its steps have failed. */
const DOUBT = { perFailure: 0.3, most: 4 };
/** Samples lie within this of the start and the goals at first, and further out as the search goes on. */
const SPREAD = { first: 1, perTry: 0.01, most: 2 * Math.PI };

/** Numbers from 0 to 1 that are the same every time, and so are routes. */
export function seededRandom(seed: number): () => number {
  let state = seed;
  return () => {
    state = (state + 0x6d2b79f5) | 0;
    const mixed = Math.imul(state ^ (state >>> 15), 1 | state);
    const more = (mixed + Math.imul(mixed ^ (mixed >>> 7), 61 | mixed)) ^ mixed;
    return ((more ^ (more >>> 14)) >>> 0) / 2 ** 32;
  };
}

interface Node {
  joints: number[];
  parent?: Node;
  failures: number;
}

class Tree {
  readonly nodes: Node[] = [];
  /** The nodes' joints again, side by side, for finding the nearest. */
  private readonly flat: number[] = [];

  constructor(roots: number[][]) {
    for (const joints of roots) this.add(joints);
  }

  add(joints: number[], parent?: Node): Node {
    const node = { joints, parent, failures: 0 };
    this.nodes.push(node);
    for (const value of joints) this.flat.push(value);
    return node;
  }

  nearest(joints: number[]): Node {
    const { flat } = this;
    const size = joints.length;
    let least = Number.POSITIVE_INFINITY;
    let best = 0;
    for (let at = 0; at < flat.length; at += size) {
      let squared = 0;
      for (let j = 0; j < size; j++) {
        const difference = (flat[at + j] as number) - (joints[j] as number);
        squared += difference * difference;
      }
      if (squared >= least) continue;
      least = squared;
      best = at;
    }
    return this.nodes[best / size] as Node;
  }

  /** Grows along a path from a node, for as long as it is free. */
  follow(from: Node, path: Iterable<number[]>, free: FreeSpace): void {
    let last = from;
    for (const joints of path) {
      if (!free.reaches(last.joints, joints)) return;
      last = this.add(joints, last);
    }
  }

  /** One step from a node towards a pose. It ends on that very pose if it gets there. */
  extend(from: Node, towards: number[], free: FreeSpace, range: number): Node | undefined {
    const distance = jointDistance(from.joints, towards);
    const joints = distance <= range ? towards : free.settled(between(from.joints, towards, range / distance));
    if (!joints || jointDistance(joints, towards) > distance - Math.min(range, distance) / 4) return undefined;
    return free.reaches(from.joints, joints) ? this.add(joints, from) : undefined;
  }
}

function pathFrom(node: Node | undefined): number[][] {
  const path = [];
  for (let at = node; at; at = at.parent) path.push(at.joints);
  return path;
}

export interface Effort {
  tries: number;
  random(): number;
  /** The likeliest way out from a pose. Random steps seldom find it where the fingers are around something. */
  retreatFrom(joints: number[]): Iterable<number[]>;
  /** Asked now and then. It may throw, to cancel. */
  goesOn(): boolean;
}

/** A path from `start` to any of `goals`, if one is found. */
export function search(
  free: FreeSpace,
  joints: Joint[],
  start: number[],
  goals: number[][],
  { tries, random, retreatFrom, goesOn }: Effort,
) {
  const ends = [start, ...goals];
  const lows = joints.map((_, j) => Math.min(...ends.map((end) => end[j] as number)));
  const highs = joints.map((_, j) => Math.max(...ends.map((end) => end[j] as number)));
  const [outward, inward] = [new Tree([start]), new Tree(goals)];
  for (const tree of [outward, inward])
    for (const root of [...tree.nodes]) tree.follow(root, retreatFrom(root.joints), free);
  for (let tried = 0; tried < tries && (tried % 64 || goesOn()); tried++) {
    const spread = Math.min(SPREAD.first + SPREAD.perTry * tried, SPREAD.most);
    const sample = free.settled(
      joints.map(({ lower, upper }, j) => {
        const low = Math.max(lower, (lows[j] as number) - spread);
        return low + random() * (Math.min(upper, (highs[j] as number) + spread) - low);
      }),
    );
    if (!sample) continue;
    // The tree that is hemmed in gets the effort.
    const [tree, other] = outward.nodes.length < inward.nodes.length ? [outward, inward] : [inward, outward];
    const near = tree.nearest(sample);
    if (random() * Math.min(1 + DOUBT.perFailure * near.failures, DOUBT.most) > 1) continue;
    const grown = tree.extend(near, sample, free, MathUtils.lerp(STEP.least, STEP.most, random()));
    if (!grown) {
      near.failures++;
      continue;
    }
    let reached: Node | undefined = other.nearest(grown.joints);
    while (reached && reached.joints !== grown.joints) reached = other.extend(reached, grown.joints, free, STEP.most);
    if (!reached) continue;
    const path = [...pathFrom(grown).reverse(), ...pathFrom(reached.parent)];
    return tree === outward ? path : path.reverse();
  }
  return undefined;
}
