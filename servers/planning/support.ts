/** A held object and what is under it: lifting it off, setting it down, and letting it fall. */
import { Quaternion, Vector3 } from 'three';
import type { Snapshot } from '../contract/console.ts';
import { matrixOf } from '../contract/frames.ts';
import type { Body, Pose } from '../contract/model.ts';
import { boundsOf } from '../model/bounds.ts';
import type { World } from '../model/engine.ts';
import type { Pair } from './pairs.ts';

/** An object that is higher than this above something is not set down on it. */
export const SET_DOWN_GAP = 0.015;
/** How far a set-down may press into its support. */
const MAX_PRESS = 0.0005;
/** An object rises at least this much for each metre that it goes sideways. Any flatter, it is dragged. */
const MIN_SLOPE = 0.2;
const TOLERANCE = 0.0003;
const PROBE = 0.002;
/** Nothing is looked for further below an object than this. */
const MAX_FALL = 5;

/** Where a move lifts the object off a support or sets it down, and the gap between them there. */
export interface Rest {
  pose: Pose;
  gap: number;
  /** How far the object reaches from its origin. */
  radius: number;
}

export interface Fall {
  height: number;
  /** What it would strike on the way, off its centre, and may topple from. */
  edge?: string;
}

const canBear = ({ moving, other }: Pair) =>
  moving.kind === 'held' && ['table', 'fixture', 'object'].includes(other.kind);

const heldPose = ({ objects, holding }: Snapshot) => objects[holding as number] as Pose;

function gapIfRaised(world: World, state: Snapshot, { moving, other }: Pair, by: number): number {
  const { position, quaternion } = heldPose(state);
  const raised: Pose = { position: [position[0], position[1], position[2] + by], quaternion };
  world.arrange({ ...state, objects: state.objects.with(state.holding as number, raised) });
  return world.distance(moving.geom, other.geom);
}

/** For each pair whose other shape is just under the held `body` at `start` or at `end`, how it rests there. */
export function restsOf(world: World, body: Body, pairs: Pair[], start: Snapshot, end: Snapshot): Map<Pair, Rest[]> {
  const { min, max } = boundsOf(body.collisions);
  const radius = Math.max(min.length(), max.length());
  const rests = new Map<Pair, Rest[]>();
  for (const state of [start, end]) {
    world.arrange(state);
    const near = pairs.filter(
      (pair) => canBear(pair) && world.roughDistance(pair.moving.geom, pair.other.geom) <= SET_DOWN_GAP,
    );
    for (const pair of near) {
      const gap = gapIfRaised(world, state, pair, 0);
      // Rising opens the gap to what is underneath, and not to what is alongside.
      if (gap > SET_DOWN_GAP || gapIfRaised(world, state, pair, PROBE) - gap < PROBE * Math.SQRT1_2) continue;
      const earlier = rests.get(pair) ?? [];
      const began = earlier[0]?.gap ?? SET_DOWN_GAP;
      if (state === start || gap >= (began < TOLERANCE ? Math.min(began, 0) - TOLERANCE / 3 : -MAX_PRESS))
        rests.set(pair, [...earlier, { pose: heldPose(state), gap, radius }]);
    }
  }
  return rests;
}

/** How far the held object is inside the cone above `rest`, in which it is being lifted off or set down. */
export function roomAbove(rest: Rest, state: Snapshot, gap: number): number {
  const { position, quaternion } = heldPose(state);
  const { x, y, z } = new Vector3(...position).sub(new Vector3(...rest.pose.position));
  const turn = new Quaternion(...quaternion).angleTo(new Quaternion(...rest.pose.quaternion));
  return Math.min(z, gap - rest.gap) - MIN_SLOPE * (Math.hypot(x, y) + turn * rest.radius) + TOLERANCE;
}

/** How far the held `body` would fall straight down. The height is infinite if nothing is under it. */
export function fallOf(world: World, body: Body, pairs: Pair[], state: Snapshot): Fall {
  const centre = boundsOf(body.collisions)
    .getCenter(new Vector3())
    .applyMatrix4(matrixOf(heldPose(state)));
  const landings = pairs
    .filter(canBear)
    .map((pair) => ({
      name: pair.other.name,
      height: heightAbove(world, state, pair),
      centred: world.isUnder(pair.other.geom, centre),
    }))
    .filter(({ height }) => Number.isFinite(height))
    .sort((a, b) => a.height - b.height);
  const height = landings.find(({ centred }) => centred)?.height ?? Number.POSITIVE_INFINITY;
  const [first] = landings;
  return { height, edge: first && first.height < height - PROBE ? first.name : undefined };
}

/** Lowers the object by its gap, again and again, until it presses into the other shape or has passed it. */
function heightAbove(world: World, state: Snapshot, pair: Pair): number {
  let gap = gapIfRaised(world, state, pair, 0);
  const contact = Math.min(gap, 0);
  for (let fall = 0; fall < MAX_FALL; ) {
    fall += Math.max(gap, PROBE);
    const next = gapIfRaised(world, state, pair, -fall);
    if (next < contact - TOLERANCE) return Math.max(fall - (contact - next), 0);
    // The gap between convex shapes, once it grows, never shrinks again.
    if (next > gap + TOLERANCE / 10) break;
    gap = next;
  }
  return Number.POSITIVE_INFINITY;
}
