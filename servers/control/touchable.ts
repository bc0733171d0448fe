/** What a move may touch, as the cameras see it now. Their boxes are made anew from each frame, and a pushed thing moves. */
import { Box3, Line3, Vector3 } from 'three';
import type { Plan, Snapshot } from '../contract/console.ts';
import { matrixOf } from '../contract/frames.ts';
import type { CellModel, Pose, SceneBody, Shape } from '../contract/model.ts';
import { unfolded } from '../model/seen.ts';
import { Convex } from '../planning/convex.ts';
import type { MoveStep } from './tasks.ts';

/** For noise, and for the thickness that a sensed surface is given. In metres. */
const SLACK = 0.04;

function cornersOf(shape: Shape, pose?: Pose): Vector3[] {
  const convex = new Convex(shape);
  return convex.cornersAt(pose ? convex.place(matrixOf(pose)).frame : convex.local);
}

/** Gives whether a point may be of a thing that goes from one place to another, however it turns on the way. */
function sweptBy(before: Vector3[], after: Vector3[]) {
  const boxes = [before, after].map((corners) => new Box3().setFromPoints(corners));
  const way = new Line3(...boxes.map((box) => box.getCenter(new Vector3()).setZ(0)));
  const radius = Math.max(...before.map(({ x, y }) => Math.hypot(x - way.start.x, y - way.start.y)));
  const top = Math.max(...boxes.map(({ max }) => max.z));
  return ({ x, y, z }: Vector3) => {
    const point = new Vector3(x, y, 0);
    const nearest = way.distanceSq() ? way.closestPointToPoint(point, true, new Vector3()) : way.start;
    return z < top + SLACK && point.distanceTo(nearest) < radius + SLACK;
  };
}

/** A step's `touch` counts bodies as its plan did. These are the loose ones. */
const looseIn = (model: CellModel, plan: Plan, { touch }: MoveStep) =>
  touch?.objects.flatMap((index) => unfolded(model, plan.start).model.objects[index] ?? []) ?? [];

function placeOf(model: CellModel, snapshot: Snapshot, { id, collisions }: SceneBody) {
  const { model: wider, state } = unfolded(model, snapshot);
  const index = wider.objects.findIndex((body) => body.id === id);
  return { index, corners: collisions.flatMap((shape) => cornersOf(shape, state.objects[index])) };
}

/** Gives whether a point may be of something that a step pushes. */
export function pushedBy(model: CellModel, plan: Plan, step: MoveStep, from: Snapshot) {
  const regions = looseIn(model, plan, step).map((body) =>
    sweptBy(placeOf(model, from, body).corners, placeOf(model, step.end, body).corners),
  );
  return (point: Vector3) => regions.some((has) => has(point));
}

/** The step, with its `touch` counted in the state that it starts `from`, and among `sensed`. */
export function touchable(model: CellModel, plan: Plan, step: MoveStep, from: Snapshot, sensed: Shape[]): MoveStep {
  const { touch } = step;
  if (!touch) return step;
  const [own, { fixtures = [] }] = [model.fixtures.length, touch];
  const pressed = fixtures.flatMap((index) => plan.sensed?.boxes[index - own] ?? []).map((box) => cornersOf(box));
  const regions = [pushedBy(model, plan, step, from), ...pressed.map((corners) => sweptBy(corners, corners))];
  const boxes = sensed.flatMap((box, i) => (regions.some((has) => cornersOf(box).every(has)) ? own + i : []));
  const objects = looseIn(model, plan, step).map((body) => placeOf(model, from, body).index);
  return { ...step, touch: { ...touch, objects, fixtures: [...fixtures.filter((index) => index < own), ...boxes] } };
}
