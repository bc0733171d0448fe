/** The cell in the tools' units. */
import { Box3 } from 'three';
import type { Plan, PlanStep } from '../../contract/console.ts';
import { matrixOf, meshOf } from '../../contract/frames.ts';
import { type Goal, isGrip, type Move, touchSpeedIn } from '../../contract/goals.ts';
import { jointsForUser } from '../../contract/joints.ts';
import type { SceneBody } from '../../contract/model.ts';
import { rounded } from '../../contract/numbers.ts';
import { Refusal } from '../../contract/refusal.ts';
import { poseForUser } from '../../contract/rotation.ts';
import type { Cell } from '../../control/cell.ts';
import { lengthOf } from '../../planning/curve.ts';

const NOTIFY_MS = 100;

const jointsOf = ({ model }: Cell, joints: number[]) => jointsForUser(model.robot.joints, joints).map(rounded);

/** The arm's state, under a number that a later move can name. */
export function giveState(cell: Cell) {
  const measured = cell.driver.measure();
  return {
    seq: cell.freshness.record(measured),
    timestamp: new Date(measured.measuredAt ?? Date.now()).toISOString(),
    joints: jointsOf(cell, measured.joints),
    pose: poseForUser(cell.stage.chain.forward(measured.joints)),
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

/** For each goal of a plan, the values that apply for the arguments that its caller may leave out. */
export function defaultsOf(cell: Cell, goals: Goal[], { steps, parts = [] }: Plan): object[] {
  const left = [...steps];
  return goals.map((goal, index) => {
    const own = left.splice(0, parts[index]?.steps);
    const grip = own.findLast((step) => step.kind === 'grip');
    const { position, rpy } = poseForUser(cell.stage.chain.forward((grip ?? (own[0] as PlanStep)).end.joints));
    const force = grip?.closes && cell.driver.gripControl.force !== 'ignored' ? { force: grip.force } : {};
    if (isGrip(goal)) return force;
    if (goal.kind === 'touch')
      return { speed: touchSpeedIn(cell.limits), rpy, force: own[0]?.kind === 'move' && own[0].touch?.force };
    const speed = cell.limits.max_speed;
    return goal.kind === 'pose' ? { speed, rpy } : grip ? { speed, position, rpy, ...force } : { speed };
  });
}

/** What a dry run finds, or the refusal that the real one would get. */
export async function checkSequence(cell: Cell, goals: Goal[]) {
  const { chain } = cell.stage;
  try {
    const { steps, summary, duration, clearance, warnings } = await cell.dryRun(goals);
    const { joints } = (steps.at(-1) as PlanStep).end;
    const paths = steps.map((step) =>
      step.kind === 'move' ? step.trajectory.points.map((point) => jointsForUser(chain.joints, point)) : [],
    );
    return {
      feasible: true,
      summary,
      joints: jointsOf(cell, joints),
      pose: poseForUser(chain.forward(joints)),
      duration: rounded(duration),
      path_length: rounded(paths.reduce((sum, path) => sum + lengthOf(path), 0)),
      clearance: clearance && { distance: rounded(clearance.distance), to: clearance.to },
      warnings,
    };
  } catch (error) {
    // A planner that broke off has said nothing about the move.
    if (!(error instanceof Refusal) || error.code === 'busy') throw error;
    return { feasible: false, reason: error.message };
  }
}

/** A move that is refused still has its target in both forms, wherever kinematics can give it. */
export async function checkMove(cell: Cell, move: Move) {
  const { stage } = cell;
  const start = cell.measure();
  const found = await checkSequence(cell, [move]);
  if (found.feasible) return found;
  const { joints, pose } = await stage.target(start.joints, move);
  return { ...found, joints: joints && jointsOf(cell, joints), pose: pose && poseForUser(matrixOf(pose)) };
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
    gripper: robot.gripper && {
      max_width: rounded(robot.gripper.stroke),
      max_object_width: rounded(robot.gripper.maxGrip),
      fingertips_past_tool: rounded(robot.gripper.pad[2] + robot.gripper.tips),
      force: [Math.max(robot.gripper.minForce, cell.driver.gripControl.minForce ?? 0), robot.gripper.maxForce],
      ...(robot.gripper.fixedJaw && { fixed_jaw: "The tool's point is on its face. The other jaw opens towards +x." }),
    },
    cameras: cell.stage.cameras.map(({ name, link }) => ({ name, link: robot.links[link ?? -1]?.name })),
    limits,
    poses: Object.fromEntries(Object.entries(poses).map(([name, joints]) => [name, jointsOf(cell, joints)])),
    workspace,
    keep_out: zones.map(boundsOf),
    fixtures: fixtures.map(boundsOf),
  };
}
