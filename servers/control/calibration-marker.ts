/** What stands in for the marker: a ball for the planner, and in a simulation the marker itself. */
import { Matrix4, Vector3 } from 'three';
import { type Marker, type PlacedMarker, type Room, sideOf } from '../contract/calibration.ts';
import { type Camera, poseAt } from '../contract/cameras.ts';
import type { Snapshot } from '../contract/console.ts';
import { at, matrixOf, poseOf, positionOf, tcpFrame } from '../contract/frames.ts';
import type { CameraModel, CellModel, SceneBody } from '../contract/model.ts';

/** Paper lies this far above the table. */
const PAPER = 0.0005;

/** The planner takes it for something that the gripper holds. */
function roomBody({ robot }: CellModel, { joints }: Snapshot, { ahead, radius }: Room): SceneBody {
  const ball = { ...at([0, 0, ahead]), geometry: { kind: 'sphere', radius } as const, color: '' };
  const [name, pose] = ['room for the marker', poseOf(tcpFrame(robot, joints))];
  return { id: name, name, source: 'operator', pose, visuals: [], collisions: [ball], mass: 0.1 };
}

export const withRoom = (model: CellModel, state: Snapshot, room?: Room): Snapshot =>
  room ? { ...state, carried: roomBody(model, state, room) } : state;

/** Puts the marker where a person would. The calibration is not told where that is. */
export function placeMarker(
  model: CellModel,
  now: Snapshot,
  camera: Camera & { simulated: CameraModel },
  marker: Marker,
): PlacedMarker {
  const { robot, fixtures } = model;
  const view = matrixOf(poseAt(camera, camera.simulated.pose, robot, now));
  const [eye, side] = [positionOf(view), sideOf(marker.square)];
  if (camera.link === undefined) {
    const tool = tcpFrame(robot, now.joints);
    const middle = new Vector3(0, 0, 0.45 * side).applyMatrix4(tool);
    const facing = new Matrix4().lookAt(middle, eye, new Vector3().setFromMatrixColumn(view, 1));
    middle.add(eye.sub(middle).setLength(0.1 * side));
    return { ...marker, link: robot.tcp, pose: poseOf(tool.invert().multiply(facing.setPosition(middle))) };
  }
  const axis = new Vector3().setFromMatrixColumn(view, 2);
  const table = (fixtures[0]?.pose.position[2] ?? 0) + PAPER;
  const seen = eye.addScaledVector(axis, (eye.z - table) / Math.max(-axis.z, 0.3)).setZ(table);
  const things = [...now.objects, ...fixtures.slice(1).map(({ pose }) => pose)];
  const merit = (spot: Vector3) =>
    Math.min(side, ...things.map(({ position }) => spot.distanceTo(new Vector3(...position)))) -
    0.5 * spot.distanceTo(seen);
  const steps = [-0.4, -0.2, 0, 0.2, 0.4].map((share) => share * side);
  const spots = steps.flatMap((x) => steps.map((y) => new Vector3(x, y, 0).add(seen)));
  const spot = spots.reduce((best, each) => (merit(each) > merit(best) ? each : best));
  return { ...marker, pose: at(spot.toArray(), [1, 0, 0, 0]) };
}
