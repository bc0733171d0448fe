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
  /** Each in the frame of the last joint that moves it. */
  private readonly points: { part: string; frame: Matrix4; local: Vector3 }[] = [];

  constructor(robot: Robot, { joints, width, objects, holding }: Snapshot, bodies: Body[] = []) {
    this.chain = new Chain(robot);
    this.chain.forward(joints);
    const { carriers } = this.chain;
    const hand = carriers[robot.tcp];
    const add = (part: string, carrier: Axis | undefined, placed: Matrix4, points: Vector3[]) => {
      if (!carrier) return;
      const { frame } = carrier;
      const inward = frame.clone().invert().multiply(placed);
      for (const point of points) this.points.push({ part, frame, local: point.clone().applyMatrix4(inward) });
    };
    const frames = linkFrames(robot, joints, width);
    for (const [index, link] of robot.links.entries()) {
      const part = carriers[index] === hand ? TOOL : partName(link.name);
      add(part, carriers[index], frames[index] as Matrix4, index === robot.tcp ? [new Vector3()] : cornersOf(link));
    }
    const [body, pose] = [bodies[holding ?? -1], objects[holding ?? -1]];
    if (body && pose) add(`held ${body.name}`, hand, matrixOf(pose), cornersOf(body));
  }

  /** Three coordinates a point. */
  at(joints: number[], into = new Float64Array(3 * this.points.length)): Float64Array<ArrayBuffer> {
    this.chain.forward(joints);
    let at = 0;
    for (const { frame, local } of this.points) {
      const e = elementsOf(frame);
      into[at++] = e[0] * local.x + e[4] * local.y + e[8] * local.z + e[12];
      into[at++] = e[1] * local.x + e[5] * local.y + e[9] * local.z + e[13];
      into[at++] = e[2] * local.x + e[6] * local.y + e[10] * local.z + e[14];
    }
    return into;
  }

  /** How far the point that moves most is from where it was. */
  shift(from: Float64Array, to: Float64Array): number {
    return this.points.reduce((most, _, point) => Math.max(most, distanceAt(point, from, to)), 0);
  }

  /** Each part's peak speed, and the length of its path. */
  along({ points: path, step }: Trajectory): { speeds: ByPart; distances: ByPart } {
    const count = this.points.length;
    const [peaks, lengths] = [new Float64Array(count), new Float64Array(count)];
    let [last, now] = [this.at(path[0] as number[]), new Float64Array(3 * count)];
    for (const joints of path) {
      this.at(joints, now);
      for (let point = 0; point < count; point++) {
        const distance = distanceAt(point, last, now);
        peaks[point] = Math.max(peaks[point] as number, distance / step);
        lengths[point] = (lengths[point] as number) + distance;
      }
      [last, now] = [now, last];
    }
    return { speeds: this.byPart(peaks), distances: this.byPart(lengths) };
  }

  private byPart(values: Float64Array): ByPart {
    const figures: ByPart = new Map();
    for (const [point, { part }] of this.points.entries())
      figures.set(part, Math.max(figures.get(part) ?? 0, values[point] as number));
    return figures;
  }
}

function distanceAt(point: number, from: Float64Array, to: Float64Array): number {
  let squared = 0;
  for (let at = 3 * point; at < 3 * point + 3; at++) squared += ((to[at] as number) - (from[at] as number)) ** 2;
  return Math.sqrt(squared);
}
