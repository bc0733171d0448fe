/** Fits a built-in scene to an arm, so that it can reach the objects from above and grip them. */
import { MathUtils, type Matrix4, Vector3 } from 'three';
import { linkFrames, matrixOf, positionOf } from '../contract/frames.ts';
import type { Robot } from '../contract/model.ts';
import { boundsOf } from '../model/bounds.ts';
import type { Surroundings } from '../model/load.ts';
import { levelLinks } from '../model/robot.ts';
import type { Fit } from '../model/scene-file.ts';
import { Postures } from './postures.ts';

/** The built-in UR5e, in metres: from its shoulder to its last joint, and to its tool. */
const BUILT_IN = { length: 1.04, reach: 1.1 };
/** How wide a gripper must open for the objects as they are. */
const SCENE_GRIP = 0.08;
/** How much larger the objects may be, against the distances between them. */
const CROWDING = 1.5;
/** What the arm's length suggests is tried first. */
const STRETCHES = [1, 1.1, 0.9, 1.2, 0.8, 1.35, 1.5, 0.7, 1.75, 2, 0.55];
/** A base that goes no deeper than this stands on the table, in metres. */
const SUNK = 0.01;
/** How far below the base the table is, in lengths of the arm. One that hangs from a shoulder needs it lower. */
const DROPS = [0, 0.5, 0.8];
/** In heights of an object: where it is gripped, and where it is carried. */
const HEIGHTS = [0.6, 1.6];
/** The objects may be moved this much nearer or further. */
const LEEWAY = [1, 0.85, 1.15];
const TRIES = 6;

export async function fitScene(robot: Robot, read: (fit: Fit) => Promise<Surroundings>): Promise<Fit> {
  const frames = linkFrames(robot, []);
  const places = robot.joints.map((joint) =>
    positionOf(frames[robot.links.findIndex((link) => link.joint === joint)] as Matrix4),
  );
  const length = places.slice(2).reduce((sum, place, i) => sum + place.distanceTo(places[i + 1] as Vector3), 0);
  const ratio = length / BUILT_IN.length;
  const suggested = ratio > 0.95 && ratio < 1.3 ? 1 : MathUtils.clamp(ratio, 0.2, 5);
  const hand = positionOf(frames[robot.tcp] as Matrix4).distanceTo(places.at(-1) as Vector3);
  const lowest = Math.min(
    ...levelLinks(robot).map((i) => boundsOf(robot.links[i]?.visuals ?? []).applyMatrix4(frames[i] as Matrix4).min.z),
  );
  const grip = (robot.gripper?.maxGrip ?? SCENE_GRIP) / SCENE_GRIP;
  const level = lowest < -SUNK ? lowest : 0;
  const fitAt = (distances: number, height: number): Fit => ({
    distances,
    sizes: Math.min(1, grip, CROWDING * distances),
    table: Math.max(distances, Math.min(1, (1.2 * (length + hand)) / BUILT_IN.reach)),
    height,
  });

  for (const drop of DROPS) {
    const fits = STRETCHES.map((stretch) => fitAt(suggested * stretch, level - drop * (length + hand)));
    const fit = await bestOf(fits, robot, read);
    if (fit) return fit;
  }
  return fitAt(suggested, level);
}

/** The first in which the arm reaches most places at the cup and the tray. None if it reaches none in any. */
async function bestOf(fits: Fit[], robot: Robot, read: (fit: Fit) => Promise<Surroundings>): Promise<Fit | undefined> {
  const bare = await read(fits[0] as Fit);
  const postures = new Postures({ ...bare, robot, fixtures: bare.fixtures.slice(0, 1), objects: [], zones: [] });
  const reaches = (point: Vector3) => {
    for (const joints of postures.reaching(point, 0, TRIES))
      if (postures.isEasy(joints) && postures.isClear(joints)) return true;
    return false;
  };
  let best: { fit?: Fit; reached: number } = { reached: 0 };
  for (const fit of fits) {
    const { objects, fixtures } = await read(fit);
    const [first] = objects;
    if (!first) return fit;
    const { z: tall } = boundsOf(first.collisions).max;
    const points = [first, ...fixtures.slice(1, 2)].flatMap(({ pose }) =>
      LEEWAY.flatMap((by) =>
        HEIGHTS.map((up) =>
          positionOf(matrixOf(pose))
            .multiply(new Vector3(by, by, 1))
            .setZ(fit.height + up * tall),
        ),
      ),
    );
    const reached = points.filter(reaches).length;
    if (reached === points.length) return fit;
    if (reached > best.reached) best = { fit, reached };
  }
  return best.fit;
}
