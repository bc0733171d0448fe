/** How fast and how far each part of the arm goes. */

import { type Matrix4, Vector3 } from 'three';
import type { Snapshot, Trajectory } from '../contract/console.ts';
import { linkFrames, matrixOf } from '../contract/frames.ts';
import type { Body, Robot } from '../contract/model.ts';
import { boundsOf } from '../model/bounds.ts';
import { type Axis, Chain, elementsOf } from './chain.ts';

export const TOOL = 'tool';

/** A figure for each part, by the part's name. */
export type ByPart = Map<string, number>;

export const partName = (link: string): string => link.replace(/_link$/, '').replaceAll('_', ' ');

/** The largest figure and its part. The tool is named unless another part is clearly ahead of it. */
export function largest(figures: ByPart): { part: string; value: number } {
  const [part, value] = [...figures].reduce((most, next) => (next[1] > most[1] ? next : most), [TOOL, 0]);
  return { part: value > 1.02 * (figures.get(TOOL) ?? 0) + 1e-4 ? part : TOOL, value };
}

const corners = new WeakMap<Body, Vector3[]>();

/** Remembered, since a mesh may have many vertices. */
function cornersOf(body: Body): Vector3[] {
  let found = corners.get(body);
  if (!found) {
    const { min, max } = boundsOf(body.collisions);
    const all = [min.x, max.x].flatMap((x) =>
      [min.y, max.y].flatMap((y) => [min.z, max.z].map((z) => new Vector3(x, y, z))),
    );
    found = body.collisions.length ? all : [];
    corners.set(body, found);
  }
  return found;
}

/**
 * The tool's point, and the corners of a box around each moving link and the held object. No point inside a box goes
 * faster or further than its corners do.
 */
export class ArmPoints {
  private readonly chain: Chain;
  /** Each part's points, as coordinates in the frame of the last joint that moves them. */
  private readonly groups: { part: string; frame: Matrix4; local: Float64Array }[] = [];
  private readonly count: number;

  constructor(robot: Robot, { joints, width, objects, holding }: Snapshot, bodies: Body[] = []) {
    this.chain = new Chain(robot);
    this.chain.forward(joints);
    const { carriers } = this.chain;
    const hand = carriers[robot.tcp];
    const add = (part: string, carrier: Axis | undefined, placed: Matrix4, points: Vector3[]) => {
      if (!carrier) return;
      const { frame } = carrier;
      const inward = frame.clone().invert().multiply(placed);
      const local = Float64Array.from(points.flatMap((point) => point.clone().applyMatrix4(inward).toArray()));
      if (points.length) this.groups.push({ part, frame, local });
    };
    const frames = linkFrames(robot, joints, width);
    for (const [index, link] of robot.links.entries()) {
      const part = carriers[index] === hand ? TOOL : partName(link.name);
      add(part, carriers[index], frames[index] as Matrix4, index === robot.tcp ? [new Vector3()] : cornersOf(link));
    }
    const [body, pose] = [bodies[holding ?? -1], objects[holding ?? -1]];
    if (body && pose) add(`held ${body.name}`, hand, matrixOf(pose), cornersOf(body));
    this.count = this.groups.reduce((sum, { local }) => sum + local.length / 3, 0);
  }

  /** Three coordinates a point. */
  at(joints: number[], into = new Float64Array(3 * this.count)): Float64Array<ArrayBuffer> {
    this.chain.forward(joints);
    let at = 0;
    for (const { frame, local } of this.groups) {
      const {
        0: xx,
        1: xy,
        2: xz,
        4: yx,
        5: yy,
        6: yz,
        8: zx,
        9: zy,
        10: zz,
        12: px,
        13: py,
        14: pz,
      } = elementsOf(frame);
      for (let i = 0; i < local.length; i += 3) {
        const x = local[i] as number;
        const y = local[i + 1] as number;
        const z = local[i + 2] as number;
        into[at++] = xx * x + yx * y + zx * z + px;
        into[at++] = xy * x + yy * y + zy * z + py;
        into[at++] = xz * x + yz * y + zz * z + pz;
      }
    }
    return into;
  }

  /** How far the point that moves most is from where it was. */
  shift(from: Float64Array, to: Float64Array): number {
    let most = 0;
    for (let at = 0; at < from.length; at += 3) most = Math.max(most, squaredAt(at, from, to));
    return Math.sqrt(most);
  }

  /** Each part's peak speed, and the length of its path. */
  along({ points: path, step }: Trajectory): { speeds: ByPart; distances: ByPart } {
    const { count } = this;
    const [peaks, lengths] = [new Float64Array(count), new Float64Array(count)];
    let last = this.at(path[0] as number[]);
    let now = new Float64Array(3 * count);
    for (const joints of path) {
      this.at(joints, now);
      for (let point = 0; point < count; point++) {
        const distance = Math.sqrt(squaredAt(3 * point, last, now));
        if (distance > (peaks[point] as number)) peaks[point] = distance;
        (lengths[point] as number) += distance;
      }
      [last, now] = [now, last];
    }
    return { speeds: this.byPart(peaks.map((distance) => distance / step)), distances: this.byPart(lengths) };
  }

  private byPart(values: Float64Array): ByPart {
    const figures: ByPart = new Map();
    let first = 0;
    for (const { part, local } of this.groups) {
      figures.set(part, Math.max(figures.get(part) ?? 0, ...values.subarray(first, first + local.length / 3)));
      first += local.length / 3;
    }
    return figures;
  }
}

function squaredAt(at: number, from: Float64Array, to: Float64Array): number {
  const x = (to[at] as number) - (from[at] as number);
  const y = (to[at + 1] as number) - (from[at + 1] as number);
  const z = (to[at + 2] as number) - (from[at + 2] as number);
  return x * x + y * y + z * z;
}
