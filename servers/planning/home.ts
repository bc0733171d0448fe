import { Matrix4 } from 'three';
import { linkFrames, positionOf } from '../contract/frames.ts';
import type { Robot } from '../contract/model.ts';
import { Chain } from './chain.ts';
import { Inverse, jointDistance } from './inverse.ts';

const TRIES = 60;

/** A home for an arm whose config names none: the tool points down in front of the base, and the elbow is up. */
export function findHome(robot: Robot): number[] {
  const chain = new Chain(robot);
  const inverse = new Inverse(chain);
  const middle = robot.joints.map(({ lower, upper }) => (lower + upper) / 2);
  const target = new Matrix4().makeRotationX(Math.PI).setPosition(0.33 * chain.reach, 0, 0.2 * chain.reach);
  const merit = (joints: number[]) => {
    const heights = linkFrames(robot, joints)
      .filter((_, i) => robot.links[i]?.joint)
      .map((frame) => positionOf(frame).z);
    return heights.reduce((a, b) => a + b) / chain.reach - 0.02 * jointDistance(joints, middle);
  };
  const found = Array.from({ length: TRIES }, (_, i) => inverse.follow(target, inverse.restart(i)))
    .map(
      (joints) =>
        joints &&
        inverse.follow(
          target,
          joints.map((value) => Math.atan2(Math.sin(value), Math.cos(value))),
        ),
    )
    .filter((joints) => joints !== undefined);
  return found.sort((a, b) => merit(b) - merit(a))[0] ?? middle;
}
