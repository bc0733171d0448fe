/** The cell in the tools' units. */
import { Box3, type Matrix4 } from 'three';
import type { PlanStep } from '../../contract/console.ts';
import { matrixOf, meshOf, positionOf } from '../../contract/frames.ts';
import type { Goal, Move } from '../../contract/goals.ts';
import { jointsForUser, RADIANS_PER_DEGREE } from '../../contract/joints.ts';
import type { SceneBody } from '../../contract/model.ts';
import { rounded } from '../../contract/numbers.ts';
import { Refusal } from '../../contract/refusal.ts';
import { rpyOf } from '../../contract/rotation.ts';
import type { Cell } from '../../control/cell.ts';

const NOTIFY_MS = 100;

const jointsOf = ({ model }: Cell, joints: number[]) => jointsForUser(model.robot.joints, joints).map(rounded);

const poseOf = (tool: Matrix4) => ({
  position: positionOf(tool).toArray().map(rounded),
  rpy: rpyOf(tool).map((angle) => rounded(angle / RADIANS_PER_DEGREE)),
});

/** The arm's state, under a number that a later move can name. */
export function giveState(cell: Cell) {
  const measured = cell.driver.measure();
  return {
    seq: cell.freshness.record(measured),
    timestamp: new Date(measured.measuredAt ?? Date.now()).toISOString(),
    joints: jointsOf(cell, measured.joints),
    pose: poseOf(cell.stage.chain.forward(measured.joints)),
    gripper: {
      width: rounded(measured.width),
      holding: measured.gripping && measured.gripAssumed ? null : (measured.gripping ?? measured.holding !== null),
      force: measured.gripForce === null ? null : rounded(measured.gripForce),
    },
    force: rounded(measured.force),
    moving: measured.moving,
    stopped: cell.station.latch.stop !== null,
    fault: measured.fault,
    speed_mode: cell.speedMode,
    simulated: cell.simulation !== undefined,
  };
}

/** Calls `changed` when the state has, a few times a second at most. The cell's heartbeat brings the last change. */
export function watchState(cell: Cell, changed: () => void): () => void {
  const summary = () => {
    const { joints, width, holding, moving } = cell.driver.measure();
    const numbers = [...joints, width].map((value) => Math.round(value * 1000));
    return `${[numbers, holding, moving, cell.speedMode, cell.station.latch.stop?.at]}`;
  };
  let last = { summary: summary(), at: Number.NEGATIVE_INFINITY };
  const watcher = () => {
    if (performance.now() - last.at < NOTIFY_MS || summary() === last.summary) return;
    last = { summary: summary(), at: performance.now() };
    changed();
  };
  cell.watchers.add(watcher);
  return () => cell.watchers.delete(watcher);
}

/** The values that apply to a goal, which was planned as `step`, for the arguments that its caller may leave out. */
export function defaultsOf(cell: Cell, goal: Goal, step: PlanStep): object {
  if (step.kind === 'grip')
    return step.closes && cell.driver.gripControl.force !== 'ignored' ? { force: step.force } : {};
  const speed = cell.limits.max_speed;
  return goal.kind === 'pose' ? { speed, rpy: poseOf(cell.stage.chain.forward(step.end.joints)).rpy } : { speed };
}

export async function checkMove(cell: Cell, move: Move) {
  const { stage } = cell;
  const start = cell.measure();
  try {
    const { steps, duration, clearance, warnings } = await cell.dryRun([move]);
    const { joints } = steps[0]?.end ?? start;
    return {
      feasible: true,
      joints: jointsOf(cell, joints),
      pose: poseOf(stage.chain.forward(joints)),
      duration: rounded(duration),
      clearance: clearance && { distance: rounded(clearance.distance), to: clearance.to },
      warnings,
    };
  } catch (error) {
    // A planner that broke off has said nothing about the move.
    if (!(error instanceof Refusal) || error.code === 'busy') throw error;
    const { joints, pose } = await stage.target(start.joints, move);
    return {
      feasible: false,
      reason: error.message,
      joints: joints && jointsOf(cell, joints),
      pose: pose && poseOf(matrixOf(pose)),
    };
  }
}

function boundsOf({ name, pose, collisions }: SceneBody) {
  const bounds = new Box3();
  for (const shape of collisions) {
    const mesh = meshOf(shape.geometry, 16).applyMatrix4(matrixOf(pose).multiply(matrixOf(shape)));
    mesh.computeBoundingBox();
    bounds.union(mesh.boundingBox as Box3);
  }
  return { name, min: bounds.min.toArray().map(rounded), max: bounds.max.toArray().map(rounded) };
}

/** What changes only with an accepted edit. */
export function describeCell(cell: Cell) {
  const { robot, poses, fixtures, zones, workspace } = cell.model;
  const { joints: _narrowed, keep_out: _zones, workspace: _workspace, ...limits } = cell.limits;
  const [lower, upper] = (['lower', 'upper'] as const).map((end) =>
    jointsOf(
      cell,
      robot.joints.map((joint) => joint[end]),
    ),
  );
  return {
    joints: robot.joints.map(({ name }, i) => ({ name, lower: lower?.[i], upper: upper?.[i] })),
    gripper_stroke: robot.gripper?.stroke,
    limits,
    poses: Object.fromEntries(Object.entries(poses).map(([name, joints]) => [name, jointsOf(cell, joints)])),
    workspace,
    keep_out: zones.map(boundsOf),
    fixtures: fixtures.map(boundsOf),
  };
}
