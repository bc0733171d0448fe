/** Proposes where the arm goes for a calibration's pictures. It knows nothing of where the camera is. */
import { MathUtils, Matrix4, Vector3 } from 'three';
import type { Room } from '../contract/calibration.ts';
import { positionOf } from '../contract/frames.ts';
import type { CellModel } from '../contract/model.ts';
import { Chain } from '../planning/chain.ts';
import { IkSolver, jointDistance } from '../planning/ik-solver.ts';
import { turnBy } from './calibration-model.ts';

const PLACES = 15;
/** How far the hand turns, in degrees, and shifts, as a share of the width of the view at the marker. */
const TURN = 28;
const SHIFT = 0.26;
/** No shift is more than this share of the arm's reach. */
const MAX_SHIFT = 0.22;
/** Between the marker's room and the table, in metres. */
const HEADROOM = 0.015;
/** A posture further than this from the first, in radians, would swing the arm. */
const MAX_SWING = 1.6;
/** If a place will not do, these shares of its shift and its turn are tried. */
const FALLBACKS = [
  [1, 1],
  [1, -1],
  [0.6, 1],
  [0.6, -0.7],
  [-0.5, 1],
  [0.2, 0.6],
] as const;
const GOLDEN_ANGLE = Math.PI * (3 - Math.sqrt(5));

/** The `index`th of the directions that cover a sphere evenly. */
const directionOf = (index: number) =>
  new Vector3().setFromSphericalCoords(1, Math.acos(1 - (2 * ((index % PLACES) + 0.5)) / PLACES), index * GOLDEN_ANGLE);

export interface MarkerView {
  /** How wide the camera's view is at the marker, in metres. A wrong focal length does not change it. */
  span: number;
  /** For a marker on the hand: the ball that it lies in. */
  room?: Room;
}

/** For each picture the postures that would do, the best first. Each picture is near the one before it. */
export function proposeViews(model: CellModel, start: number[], { span, room }: MarkerView): number[][][] {
  const { robot, fixtures, stray } = model;
  const table = fixtures[0]?.pose.position[2] ?? 0;
  const chain = new Chain(robot);
  const inverse = new IkSolver(chain);
  const tool = chain.forward(start).clone();
  const axis = new Vector3().setFromMatrixColumn(tool, 2);
  // The hand turns about the marker, so that it stays in view. One on the table is taken to lie where the tool points.
  const toTable = (positionOf(tool).z - table) / Math.max(-axis.z, 0);
  const pivot = positionOf(tool).addScaledVector(axis, room?.ahead ?? (toTable < 2 * span ? toTable : span));
  const distance = Math.min(SHIFT * span, MAX_SHIFT * chain.reach);
  // A small arm's home is so low that the marker's room would lie in the table, so the places are raised.
  const lowest = room ? table + room.radius + (stray?.distance ?? 0) + HEADROOM : Number.NEGATIVE_INFINITY;
  const middle = pivot.clone().setZ(Math.max(pivot.z, lowest));

  const places = Array.from({ length: PLACES }, (_, place) =>
    FALLBACKS.flatMap(([shift, turn]) => {
      const spot = middle.clone().addScaledVector(directionOf(place), shift * distance);
      const target = new Matrix4()
        .makeRotationFromQuaternion(turnBy(directionOf(7 * place + 3).multiplyScalar(turn * MathUtils.degToRad(TURN))))
        .setPosition(spot.setZ(Math.max(spot.z, lowest)))
        .multiply(new Matrix4().makeTranslation(pivot.clone().negate()))
        .multiply(tool);
      const joints = inverse.follow(target, start);
      return joints && jointDistance(joints, start) < MAX_SWING ? [joints] : [];
    }),
  ).filter((postures) => postures.length);

  const tour: number[][][] = [];
  while (places.length) {
    const distances = places.map(([joints]) => jointDistance(joints as number[], tour.at(-1)?.[0] ?? start));
    tour.push(...places.splice(distances.indexOf(Math.min(...distances)), 1));
  }
  return tour;
}
