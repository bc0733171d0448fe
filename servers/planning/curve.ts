import { jointDistance } from './ik-solver.ts';

const SAME = 1e-9;

/** A parabola in joint space: `start + tangent * u + bend * u² / 2`, for `u` from 0 to `length`. */
export interface Piece {
  start: number[];
  tangent: number[];
  bend: number[];
  length: number;
}

export const pointOn = ({ start, tangent, bend }: Piece, u: number): number[] =>
  start.map((value, j) => value + u * ((tangent[j] as number) + (u * (bend[j] as number)) / 2));

export const lengthOf = (path: number[][]): number =>
  path.reduce((sum, point, i) => sum + jointDistance(point, path[i - 1] ?? point), 0);

function directionOf(from: number[], to: number[]): number[] {
  const length = jointDistance(from, to);
  return from.map((value, j) => ((to[j] as number) - value) / length);
}

/** The parabola that leaves the way to `corner` at `cut` before it, and joins the way from it at `cut` after. */
export function blendOf(before: number[], corner: number[], after: number[], cut: number): Piece {
  const [tangent, onward] = [directionOf(before, corner), directionOf(corner, after)];
  return {
    start: corner.map((value, j) => value - cut * (tangent[j] as number)),
    tangent,
    bend: tangent.map((value, j) => ((onward[j] as number) - value) / (2 * cut)),
    length: 2 * cut,
  };
}

/** A path with no corner, which an arm can follow without stopping. */
export interface Curve {
  pieces: Piece[];
  end: number[];
}

/** Each corner is cut by half of its shorter leg, or by as much of that as `fits`. */
export function curveThrough(path: number[][], fits: (blend: Piece) => boolean = () => true): Curve {
  const end = path.at(-1) as number[];
  const points = path.filter((point, i) => jointDistance(point, path[i + 1] ?? []) > SAME || i === path.length - 1);
  const pieces: Piece[] = [];
  let here = points[0] as number[];
  const goStraight = (to: number[]) => {
    const length = jointDistance(here, to);
    if (length > SAME) pieces.push({ start: here, tangent: directionOf(here, to), bend: to.map(() => 0), length });
  };
  for (let i = 1; i < points.length - 1; i++) {
    const [before, corner, after] = points.slice(i - 1, i + 2) as [number[], number[], number[]];
    let blend = blendOf(
      before,
      corner,
      after,
      Math.min(jointDistance(before, corner), jointDistance(corner, after)) / 2,
    );
    while (!fits(blend)) blend = blendOf(before, corner, after, blend.length / 4);
    goStraight(blend.start);
    pieces.push(blend);
    here = pointOn(blend, blend.length);
  }
  goStraight(end);
  return { pieces, end };
}
