import { MathUtils, Matrix4, Vector3 } from 'three';
import { linkFrames, positionOf } from '../contract/frames.ts';
import type { Robot } from '../contract/model.ts';
import { boundsOf } from '../model/bounds.ts';
import { Chain } from './chain.ts';
import { Inverse, jointDistance } from './inverse.ts';

const TRIES = 60;
/** Where the tool may point down, best first: degrees around the base, then distance and height in reaches. */
const SPOTS = [0, 45, -45, 90, -90, 180].flatMap((around) =>
  [
    [0.33, 0.2],
    [0.45, 0.2],
    [0.45, 0.3],
    [0.25, 0.12],
    [0.55, 0.12],
  ].map(([out = 0, up = 0]) => ({ around: MathUtils.degToRad(around), out, up })),
);
/** As a fraction of a joint's range, or of half a turn if that is less. */
const LIMIT_ROOM = 0.05;
const MIN_DEXTERITY = 0.04;
const TABLE_ROOM = 0.01;
/** The cosine within which a tool counts as pointing down. */
const DOWN = 0.98;

/**
 * A home for an arm whose config names none: clear of its limits, of singularities and of the table, with the elbow up,
 * and the tool pointing down in front of the base if it can.
 */
export function findHome(robot: Robot, tableHeight: number): number[] {
  const chain = new Chain(robot);
  const inverse = new Inverse(chain);
  const middle = robot.joints.map(({ lower, upper }) => (lower + upper) / 2);
  const boxes = robot.links.map(({ collisions }) => boundsOf(collisions));
  const pastShoulder = robot.links.findIndex(({ joint }) => joint === robot.joints[2]);

  const hasRoom = (value: number, i: number) => {
    const { lower = 0, upper = 0 } = robot.joints[i] ?? {};
    return Math.min(value - lower, upper - value) >= LIMIT_ROOM * Math.min(upper - lower, Math.PI);
  };
  const isClear = (joints: number[]) =>
    joints.every(hasRoom) &&
    inverse.dexterity(joints) >= MIN_DEXTERITY &&
    linkFrames(robot, joints).every(
      (frame, i) => i < pastShoulder || (boxes[i]?.clone().applyMatrix4(frame).min.z ?? 0) > tableHeight + TABLE_ROOM,
    );
  const downward = (joints: number[]) => -new Vector3().setFromMatrixColumn(chain.forward(joints), 2).z;
  const merit = (joints: number[]) => {
    const heights = linkFrames(robot, joints)
      .filter((_, i) => robot.links[i]?.joint)
      .map((frame) => positionOf(frame).z);
    return heights.reduce((a, b) => a + b) / chain.reach - 0.02 * jointDistance(joints, middle);
  };
  const best = (poses: number[][], score: (joints: number[]) => number) => poses.sort((a, b) => score(b) - score(a))[0];
  const unwound = (joints: number[]) =>
    joints.map((value, i) => {
      const nearZero = Math.atan2(Math.sin(value), Math.cos(value));
      return robot.joints[i]?.kind === 'revolute' && hasRoom(nearZero, i) ? nearZero : value;
    });

  for (const { around, out, up } of SPOTS) {
    const position = new Vector3(out * Math.cos(around), out * Math.sin(around), up).multiplyScalar(chain.reach);
    for (const roll of [0, Math.PI, Math.PI / 2, -Math.PI / 2]) {
      const target = new Matrix4()
        .makeRotationZ(around + roll)
        .multiply(new Matrix4().makeRotationX(Math.PI))
        .setPosition(position);
      const poses = Array.from({ length: TRIES }, (_, i) => inverse.follow(target, inverse.restart(i)))
        .flatMap((joints) => (joints ? [unwound(joints)] : []))
        .filter((joints) => downward(joints) > DOWN && isClear(joints));
      const home = best(poses, merit);
      if (home) return home;
    }
  }
  const anywhere = Array.from({ length: 10 * TRIES }, (_, i) => unwound(inverse.restart(i))).filter(isClear);
  return best(anywhere, (joints) => downward(joints) - 0.2 * jointDistance(joints, middle)) ?? middle;
}
