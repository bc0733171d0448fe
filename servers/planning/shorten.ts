/** Makes a path that a search stumbled on into one that a person would have chosen. */
import { between } from '../contract/trajectory.ts';
import { lengthOf } from './curve.ts';
import type { FreeSpace } from './free-space.ts';
import { jointDistance } from './ik-solver.ts';

const TRIES = 30;
/** A shortcut that would save less than this share of the path is not worth its check. */
const MIN_GAIN = 0.01;

/** Leaves out each waypoint that can be gone past. */
function pruned(path: number[][], free: FreeSpace): number[][] {
  const kept = [path[0] as number[]];
  for (let from = 0; from < path.length - 1; ) {
    let to = path.length - 1;
    while (to > from + 1 && !free.joins([path[from] as number[], path[to] as number[]])) to--;
    kept.push(path[to] as number[]);
    from = to;
  }
  return kept;
}

/** The point at a distance along a path, and the index of the waypoint before it. */
function placeOn(path: number[][], distance: number): [point: number[], leg: number] {
  let left = distance;
  for (let leg = 0; ; leg++) {
    const [from, to] = [path[leg] as number[], path[leg + 1] as number[]];
    const length = jointDistance(from, to);
    if (left <= length || leg === path.length - 2) return [between(from, to, Math.min(left / length, 1) || 0), leg];
    left -= length;
  }
}

/** The same stretch, with one joint going steadily from its first value to its last. */
function straightened(stretch: number[][], joint: number): number[][] {
  const [first, last] = [stretch[0]?.[joint] as number, stretch.at(-1)?.[joint] as number];
  const total = lengthOf(stretch);
  return stretch.map((point, i) =>
    point.with(joint, first + ((last - first) * lengthOf(stretch.slice(0, i + 1))) / total),
  );
}

export function shortened(found: number[][], free: FreeSpace, random: () => number): number[][] {
  let path = pruned(found, free);
  for (let tried = 0; tried < TRIES && path.length > 2; tried++) {
    const total = lengthOf(path);
    // A joint that wanders for no reason is straightened over the whole path first.
    const joint = tried < (path[0] as number[]).length ? (path[0] as number[]).length - 1 - tried : -1;
    const [a, b] = joint < 0 ? [random(), random()] : [0, 1];
    const [[from, first], [to, last]] = [placeOn(path, total * Math.min(a, b)), placeOn(path, total * Math.max(a, b))];
    const stretch = [from, ...path.slice(first + 1, last + 1), to];
    const gainOf = (way: number[][]) => (lengthOf(stretch) - lengthOf(way)) / total;
    let way: number[][] | undefined = joint < 0 ? [from, to] : straightened(stretch, joint);
    if (gainOf(way) < MIN_GAIN) continue;
    way = joint < 0 ? free.bridge(from, to) : free.joins(way) ? way : undefined;
    if (!way || gainOf(way) <= 0) continue;
    path =
      joint < 0
        ? [...path.slice(0, first + 1), ...way, ...path.slice(last + 1)]
        : [path[0] as number[], ...way.slice(1, -1), path.at(-1) as number[]];
  }
  return pruned(path, free);
}
