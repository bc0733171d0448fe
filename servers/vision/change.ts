/** Whether the table has changed between two frames of a fixed camera, by colour alone. */
import type { Matrix4, Vector3 } from 'three';
import type { Frame } from '../contract/camera-frame.ts';
import type { Snapshot } from '../contract/console.ts';
import { linkFrames, matrixOf, positionOf } from '../contract/frames.ts';
import type { Body, Region, Robot } from '../contract/model.ts';
import { coarsened, hiddenBy, layOnTable, maskRendered } from './coarse.ts';
import { areAlike } from './colors.ts';
import { flood, middleOf } from './flood.ts';
import { unprojector } from './points.ts';
import type { Rasteriser } from './rasteriser.ts';
import { quantile, thinned } from './statistics.ts';

/** How much brighter or darker a place may get: anywhere, and where the arm's shadow may fall. */
const SHADE = { open: 1.3, shadow: 2.3 };
/** A link's shadow falls within this many times its height of the point below it, plus a margin in metres. */
const SHADOW = { slant: 1.2, margin: 0.15 };
/** How far from the tool something reaches that the gripper holds and the scene lacks, in metres. */
const LOAD = 0.08;
/** A smaller move of a link or the camera is none, in metres. */
const STILL = 0.002;
/** How many squares of four coarse pixels a change must fill. Noise and a trembling edge fill none. */
const MIN_SQUARES = 3;

export interface Moment {
  frame: Frame;
  snapshot: Snapshot;
}

const hasMoved = (a: Matrix4, b: Matrix4) =>
  a.elements.some((value, i) => Math.abs(value - (b.elements[i] as number)) > STILL);

/** Both places of each link that has moved. */
function movedLinks(robot: Robot, before: Snapshot, after: Snapshot): Vector3[] {
  const now = linkFrames(robot, after.joints, after.width);
  return linkFrames(robot, before.joints, before.width).flatMap((then, link) =>
    hasMoved(then, now[link] as Matrix4) ? [then, now[link] as Matrix4].map(positionOf) : [],
  );
}

/** A real gripper that is neither open nor shut may hold something that cannot be rendered. */
function unknownLoad(robot: Robot, { joints, width, holding }: Snapshot): Region[] {
  if (holding !== null || width < STILL || width > (robot.gripper?.stroke ?? 0) - STILL) return [];
  const tool = positionOf(linkFrames(robot, joints, width)[robot.tcp] as Matrix4);
  return [{ min: tool.clone().subScalar(LOAD).toArray(), max: tool.addScalar(LOAD).toArray() }];
}

/** One picture after the other, with the brighter dimmed to match, channel by channel. */
function matched(before: Uint8Array, after: Uint8Array, pixels: number[]): Uint8Array {
  const [both, some] = [new Uint8Array(2 * before.length), thinned(pixels, 1000)];
  for (let channel = 0; channel < 3; channel++) {
    const ratioAt = (at: number) => ((after[at] as number) + 1) / ((before[at] as number) + 1);
    const gain = quantile(
      some.map((pixel) => ratioAt(3 * pixel + channel)),
      0.5,
    );
    // More than any flicker: the light is off, or the lens is covered.
    const allowed = Math.min(Math.max(gain, 0.5), 2);
    const [first, second] = [Math.min(allowed, 1), Math.min(1 / allowed, 1)];
    const clipped = 255 * first * second;
    for (let at = channel; at < before.length; at += 3) {
      both[at] = Math.min((before[at] as number) * first, clipped);
      both[before.length + at] = Math.min((after[at] as number) * second, clipped);
    }
  }
  return both;
}

/**
 * The middle of the largest change, if there is one. `ignore` are boxes in which the arm itself has moved things.
 * Nothing can be told, and nothing is returned, if the camera has moved, or if it has no pose and the arm has moved.
 */
export function changed(
  rasteriser: Rasteriser,
  before: Moment,
  after: Moment,
  ignore: Region[],
): [number, number] | undefined {
  const { model } = rasteriser;
  const [then, now] = [coarsened(before.frame), coarsened(after.frame)];
  const [{ width, pose }, { length }] = [now.camera, now.depth];
  const links = movedLinks(model.robot, before.snapshot, after.snapshot);
  const isPosed = !before.frame.uncalibrated && !after.frame.uncalibrated;
  if (then.depth.length !== length || hasMoved(matrixOf(then.camera.pose), matrixOf(pose))) return undefined;
  if (!isPosed && (links.length || ignore.length)) return undefined;

  const mask = new Uint8Array(length);
  for (const { snapshot } of isPosed ? [before, after] : []) {
    const carried = new Set<Body | undefined>([...model.robot.links, model.objects[snapshot.holding ?? -1]]);
    maskRendered(mask, now, rasteriser.render(snapshot, now.camera, (body) => carried.has(body)).depth);
  }
  const shown = (isPosed ? layOnTable(now, model) : [...mask.keys()]).filter((pixel) => !mask[pixel]);
  const both = matched(then.rgb, now.rgb, shown);
  const loads = links.length ? [before, after].flatMap(({ snapshot }) => unknownLoad(model.robot, snapshot)) : [];
  const [pointAt, isIgnored] = [unprojector(now), hiddenBy(now, [...ignore, ...loads])];
  const mayBeShaded = ({ x, y, z }: Vector3) =>
    links.some((link) => Math.hypot(link.x - x, link.y - y) < SHADOW.slant * (link.z - z) + SHADOW.margin);

  const differing = new Set(
    shown.filter((pixel) => {
      if (areAlike(both, pixel, length + pixel, SHADE.open)) return false;
      const point = pointAt(pixel);
      return !isIgnored(point) && !(areAlike(both, pixel, length + pixel, SHADE.shadow) && mayBeShaded(point));
    }),
  );
  const squares = [...differing].filter((pixel) => [1, width, width + 1].every((step) => differing.has(pixel + step)));
  const [largest = []] = flood({ width, length }, squares, () => true).sort((a, b) => b.length - a.length);
  if (largest.length < MIN_SQUARES) return undefined;
  const [x, y] = middleOf(largest, width);
  return [(x + 1) * now.scale, (y + 1) * now.scale];
}
