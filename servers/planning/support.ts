/** A held object and what is under it: lifting it off, setting it down, and letting it fall. */
import { Box3, type Matrix4, Quaternion, Ray, Vector3 } from 'three';
import { positionOf } from '../contract/frames.ts';
import type { Convex } from './convex.ts';
import { contactOf, shifted } from './distance.ts';
import type { Pair } from './pairs.ts';
import type { Space } from './space.ts';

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

/** Where a move lifts a held shape off a support or sets it down, and the gap between them there. */
export interface Rest {
  position: Vector3;
  turn: Quaternion;
  gap: number;
}

export interface Fall {
  height: number;
  /** What it would land on. */
  onto?: string;
  /** What it would strike on the way, off its centre, and may topple from. */
  edge?: string;
}

const canBear = ({ moving, other }: Pair) =>
  moving.kind === 'held' && ['table', 'fixture', 'object'].includes(other.kind);

const turnOf = (frame: Matrix4) => new Quaternion().setFromRotationMatrix(frame);

/** Notes how the held shape of each pair rests on the other, if that is just under it at `start` or at `end`. */
export function noteRests(
  space: Space,
  watches: { pair: Pair; rests?: Rest[] }[],
  start: number[],
  end: number[],
): void {
  for (const joints of [start, end]) {
    space.pose(joints);
    for (const watch of watches.filter(({ pair }) => canBear(pair))) {
      const [held, support] = [space.shapeOf(watch.pair.moving), watch.pair.other.shape];
      if (held.sphereTo(support) > SET_DOWN_GAP) continue;
      const { distance: gap, normal } = contactOf(held, support);
      // Rising opens the gap to what is underneath, and not to what is alongside.
      if (gap > SET_DOWN_GAP || normal.z < Math.SQRT1_2) continue;
      const began = watch.rests?.[0]?.gap ?? SET_DOWN_GAP;
      if (joints === start || gap >= (began < TOLERANCE ? Math.min(began, 0) - TOLERANCE / 3 : -MAX_PRESS))
        watch.rests = [...(watch.rests ?? []), { position: positionOf(held.frame), turn: turnOf(held.frame), gap }];
    }
  }
}

/** How far a held shape is inside the cone above one of its rests, in which it is being lifted off or set down. */
export function roomAbove(rests: Rest[], { frame, radius }: Convex, gap: number): number {
  const rooms = rests.map((rest) => {
    const { x, y, z } = positionOf(frame).sub(rest.position);
    const aside = Math.hypot(x, y) + turnOf(frame).angleTo(rest.turn) * radius;
    return Math.min(z, gap - rest.gap) - MIN_SLOPE * aside + TOLERANCE;
  });
  return Math.max(...rooms);
}

/** Whether a shape's bounding box lies straight below `point`. */
export function isUnder({ frame, half }: Convex, point: Vector3): boolean {
  const down = new Ray(point.clone(), new Vector3(0, 0, -1)).applyMatrix4(frame.clone().invert());
  return down.intersectsBox(new Box3(half.clone().negate(), half));
}

/** How far what is held would fall straight down. The height is infinite if nothing is under it. */
export function fallOf(space: Space, pairs: Pair[]): Fall {
  const bearing = pairs.filter(canBear);
  const held = [...new Set(bearing.map(({ moving }) => space.shapeOf(moving)))];
  const centre = new Box3()
    .setFromPoints(held.flatMap((shape) => shape.cornersAt(shape.frame)))
    .getCenter(new Vector3());
  const landings = bearing
    .map(({ moving, other }) => ({
      name: other.name,
      height: heightAbove(moving.shape, other.shape),
      centred: isUnder(other.shape, centre),
    }))
    .filter(({ height }) => Number.isFinite(height))
    .sort((a, b) => a.height - b.height);
  const { height = Number.POSITIVE_INFINITY, name: onto } = landings.find(({ centred }) => centred) ?? {};
  const [first] = landings;
  return { height, onto, edge: first && first.height < height - PROBE ? first.name : undefined };
}

/** Lowers a shape by its gap, again and again, until it presses into the other or has passed it. */
function heightAbove(held: Convex, other: Convex): number {
  const gapAfter = (fall: number) => shifted(held, new Vector3(0, 0, -fall), () => contactOf(held, other).distance);
  let gap = gapAfter(0);
  const contact = Math.min(gap, 0);
  for (let fall = 0; fall < MAX_FALL; ) {
    fall += Math.max(gap, PROBE);
    const next = gapAfter(fall);
    if (next < contact - TOLERANCE) return Math.max(fall - (contact - next), 0);
    // The gap between convex shapes, once it grows, never shrinks again.
    if (next > gap + TOLERANCE / 10) break;
    gap = next;
  }
  return Number.POSITIVE_INFINITY;
}
