/** A home for an arm whose config names none. */
import { MathUtils, Matrix4, Quaternion, Vector3 } from 'three';
import { at, boxOf, linkFrames, matrixOf, positionOf, turnOf } from '../contract/frames.ts';
import type { CellModel } from '../contract/model.ts';
import { boundsOf } from '../model/bounds.ts';
import { Convex } from './convex.ts';
import { jointDistance } from './ik-solver.ts';
import { Postures } from './postures.ts';

const TRIES = 10;
/** Distances from the base and heights over the table, in reaches, best first. */
const PLACES = [
  [0.33, 0.22],
  [0.25, 0.22],
  [0.42, 0.22],
  [0.52, 0.22],
  [0.33, 0.17],
  [0.42, 0.17],
  [0.42, 0.32],
  [0.62, 0.32],
  [0.42, 0.45],
] as const;
/** In degrees: around the base, and from straight down. */
const BEARINGS = [0, 45, -45, 90, -90, 180];
const TILTS = [0, 10, 15, 20, 25, 30, 40, 50, 70, 90];
/** What a fault counts as, in degrees of tilt: a step down `PLACES`, a degree around, a hidden object, a singularity. */
const COST = { place: 0.5, bearing: 0.4, hidden: 20, singular: 30 };
/** A dexterity that leaves nothing to wish for. */
const NIMBLE = 0.1;
/** How far the arm keeps from its surroundings, and how far its tool can go in any direction, in reaches. */
const ROOM = 0.03;

const SPOTS = TILTS.flatMap((tilt) =>
  BEARINGS.flatMap((bearing) =>
    PLACES.map(([out, up], rank) => ({
      tilt: MathUtils.degToRad(tilt),
      offset: new Vector3(out, 0, up).applyAxisAngle(new Vector3(0, 0, 1), MathUtils.degToRad(bearing)),
      cost: tilt + COST.place * rank + COST.bearing * Math.abs(bearing),
    })),
  ),
).sort((a, b) => a.cost - b.cost);

/** A rod from the camera to just short of each object, as wide as the object. */
function sightLines({ camera, objects, fixtures }: Omit<CellModel, 'poses'>): Convex[] {
  const eye = new Vector3(...camera.pose.position);
  return [...objects, ...fixtures.slice(1)].map(({ collisions, pose }) => {
    const bounds = boundsOf(collisions).applyMatrix4(matrixOf(pose));
    const [line, size] = [bounds.getCenter(new Vector3()).sub(eye), bounds.getSize(new Vector3())];
    const turn = new Quaternion().setFromUnitVectors(new Vector3(0, 0, 1), line.clone().normalize());
    return new Convex({
      ...at(eye.clone().addScaledVector(line, 0.5).toArray(), turn.toArray()),
      geometry: { kind: 'cylinder', radius: Math.max(size.x, size.y) / 2, length: line.length() },
      color: '',
    }).place(new Matrix4());
  });
}

/** In front of the base and out of the camera's way, with the elbow up and the tool pointing down, or as nearly as it can. */
export function findHome(model: Omit<CellModel, 'poses'>): number[] {
  const { robot, fixtures, workspace } = model;
  const postures = new Postures(model);
  const { middle, chain } = postures;
  const table = postures.pivot.clone().setZ(fixtures[0]?.pose.position[2] ?? 0);
  const room = ROOM * chain.reach;
  const sights = sightLines(model);
  const merit = (joints: number[]) => {
    const places = linkFrames(robot, joints).flatMap((frame, i) => (robot.links[i]?.joint ? positionOf(frame) : []));
    const upright = places.reduce((sum, { x, y, z }) => sum + z - Math.hypot(x, y) / 2, 0);
    return upright / chain.reach - 0.2 * jointDistance(joints, middle);
  };
  const bestOf = (poses: number[][], score: (joints: number[]) => number) =>
    poses
      .map((joints) => ({ joints, score: score(joints) }))
      .sort((a, b) => b.score - a.score)
      .find(({ joints }) => postures.isClear(joints, room) && postures.hasLeeway(joints, room))?.joints;

  let best: { joints?: number[]; cost: number } = { cost: Number.POSITIVE_INFINITY };
  for (const { offset, tilt, cost: least } of SPOTS) {
    if (least >= best.cost) break;
    const position = table.clone().addScaledVector(offset, chain.reach);
    if (workspace) {
      position.applyMatrix4(turnOf(workspace).invert());
      boxOf(workspace).expandByScalar(-room).clampPoint(position, position).applyMatrix4(turnOf(workspace));
    }
    const poses = [...postures.reaching(position, tilt, TRIES)].filter((joints) => postures.isEasy(joints));
    const joints = bestOf(poses, merit);
    if (!joints) continue;
    const stiffness = Math.max(1 - postures.dexterity(joints) / NIMBLE, 0);
    const cost = least + COST.hidden * postures.crosses(joints, sights) + COST.singular * stiffness;
    if (cost < best.cost) best = { joints, cost };
  }
  if (best.joints) return best.joints;
  const anyhow = (joints: number[]) =>
    (postures.isEasy(joints) ? 10 : 0) - postures.aimOf(joints).z - 0.2 * jointDistance(joints, middle);
  return bestOf(postures.scattered(600), anyhow) ?? middle;
}
