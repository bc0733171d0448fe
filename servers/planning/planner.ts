import { Box3, type Matrix4, Quaternion, type Vector3 } from 'three';
import type { Plan, Snapshot, SpeedMode } from '../contract/console.ts';
import { boxOf, matrixOf, poseOf, positionOf } from '../contract/frames.ts';
import { type Conditions, type Goal, type Grip, type GripControl, isGrip, type Move } from '../contract/goals.ts';
import { jointProblem, jointsFromUser, lookLikeRadians, RADIANS_PER_DEGREE } from '../contract/joints.ts';
import type { CellModel, Pose } from '../contract/model.ts';
import { mm } from '../contract/numbers.ts';
import { movedTo } from '../contract/playback.ts';
import { CANCELLED, Refusal } from '../contract/refusal.ts';
import { poseFromUser } from '../contract/rotation.ts';
import type { Limits } from '../contract/settings/cell.ts';
import { MIN_SPEED } from '../contract/settings/fields.ts';
import { durationOf } from '../contract/trajectory.ts';
import type { Scene } from '../model/scene.ts';
import { ArmPoints, type ByPart, largest, TOOL } from './arm-points.ts';
import { Chain } from './chain.ts';
import { CollisionChecker } from './collision.ts';
import { requireClear } from './collision-words.ts';
import { GripPlanner } from './grip.ts';
import { Inverse, jointDistance, ORIENTATION_TOLERANCE } from './inverse.ts';
import { straightPath } from './line.ts';
import type { Planned } from './planned.ts';
import { timePath } from './timing.ts';

const MIN_DEXTERITY = 0.025;
/** In degrees. */
const NEARLY_A_TURN = 300;

/** Turns goals into a plan that keeps every limit, or refuses. */
export class Planner {
  private readonly model: CellModel;
  private readonly limits: Limits;
  private readonly collisions: CollisionChecker;
  private readonly grips: GripPlanner;
  private readonly chain: Chain;
  private readonly inverse: Inverse;

  constructor(private readonly scene: Scene) {
    this.model = scene.model;
    this.limits = scene.limits;
    this.collisions = new CollisionChecker(scene.model);
    this.grips = new GripPlanner(scene, this.collisions);
    this.chain = new Chain(scene.model.robot);
    this.inverse = new Inverse(this.chain);
  }

  plan(
    start: Snapshot,
    goals: Goal[],
    { mode = 'normal', gripControl = { force: 'applied', widths: true }, cancelled }: Conditions = {},
  ): Plan {
    const check = () => {
      if (cancelled && Atomics.load(cancelled, 0)) throw CANCELLED;
    };
    const region = new Box3().setFromPoints([positionOf(this.chain.forward(start.joints))]);
    const plan = { start, steps: [], duration: 0, clearance: null, warnings: [] } as Omit<Plan, 'region' | 'peakSpeed'>;
    const [peaks, totals]: [ByPart, ByPart] = [new Map(), new Map()];
    let dropped: string | undefined;
    for (const [index, goal] of goals.entries()) {
      if (dropped && (goal.kind === 'grasp' || goal.kind === 'width'))
        throw new Refusal(
          'stale_state',
          `Nobody knows where the ${dropped} will land.`,
          'Set it down first, or end the sequence and look again.',
        ).inStep(index + 1);
      const from = plan.steps.at(-1)?.end ?? start;
      check();
      let planned: Planned;
      try {
        planned = isGrip(goal) ? this.grip(from, goal, gripControl) : this.move(from, goal, mode);
      } catch (error) {
        throw error instanceof Refusal && goals.length > 1 ? error.inStep(index + 1) : error;
      }
      const { step, clearance, inside, bounds, drops, speeds = [], distances = [], warnings = [] } = planned;
      if (clearance && clearance.distance < (plan.clearance?.distance ?? Number.POSITIVE_INFINITY))
        plan.clearance = { ...clearance, time: plan.duration + clearance.time * step.duration };
      if (bounds) region.union(bounds);
      dropped ??= drops;
      plan.steps.push(step);
      plan.duration += step.duration;
      for (const [part, speed] of speeds) peaks.set(part, Math.max(peaks.get(part) ?? 0, speed));
      for (const [part, distance] of distances) totals.set(part, (totals.get(part) ?? 0) + distance);
      plan.warnings.push(...warnings, ...inside.map((name) => `The arm starts in contact with the ${name}.`));
    }
    const [fastest, furthest] = [largest(peaks), largest(totals)];
    return {
      ...plan,
      scene: this.scene.version,
      peakSpeed: fastest.value,
      ...(fastest.part !== TOOL && { fastest: fastest.part }),
      ...(totals.size > 0 && { furthest: { part: furthest.part, distance: furthest.value } }),
      warnings: [...new Set(plan.warnings)],
      region: { min: region.min.toArray(), max: region.max.toArray() },
    };
  }

  /** Refuses unless a path that was planned earlier is clear from `start`. */
  recheck(start: Snapshot, points: number[][]): void {
    requireClear(this.collisions.move(start, points));
  }

  /** Where a move would end, as far as kinematics alone can say. */
  target(from: number[], move: Move): { joints?: number[]; pose?: Pose } {
    const at = (joints: number[]) => ({ joints, pose: poseOf(this.chain.forward(joints)) });
    if (move.kind === 'pose') {
      const frame = this.frameOf(from, move);
      const loosely = move.rpy ? undefined : this.inverse.follow(frame, from);
      return loosely ? at(loosely) : { pose: poseOf(frame), joints: this.inverse.solve(frame, from) };
    }
    const joints = this.jointsOf(move);
    return joints.length === from.length ? at(joints) : {};
  }

  private requireGeometry(): void {
    const { missing } = this.model.robot;
    if (missing.length)
      throw new Refusal(
        'collision',
        `Nothing can move, because collisions cannot be checked without ${missing.join(', ')}.`,
        'Ask the user to supply that.',
      );
  }

  private grip(start: Snapshot, goal: Grip, control: GripControl): Planned {
    this.requireGeometry();
    return this.grips.plan(start, goal, control);
  }

  private move(start: Snapshot, move: Move, mode: SpeedMode): Planned {
    const { limits, chain } = this;
    const pace = {
      speed: this.speedOf(move, mode),
      acceleration: limits.max_acceleration,
      jointSpeed: Math.min(limits.max_joint_speed, move.jointSpeed ?? limits.max_joint_speed) * RADIANS_PER_DEGREE,
      jointAcceleration: limits.max_joint_acceleration * RADIANS_PER_DEGREE,
    };
    const path = move.kind === 'pose' ? this.line(start.joints, move) : [start.joints, this.jointsOf(move)];
    const joints = path.at(-1) as number[];
    const problem = jointProblem(chain.joints, joints);
    if (problem) throw new Refusal('limit_exceeded', problem);
    const arm = new ArmPoints(this.model.robot, start, this.model.objects);
    const { trajectory, speeds, distances, bounds } = timePath(chain, arm, path, pace);
    const [from, to] = [start.joints, joints].map((pose) => positionOf(chain.forward(pose))) as [Vector3, Vector3];
    this.requireInWorkspace(bounds, from);
    this.requireGeometry();
    const findings = requireClear(this.collisions.move(start, trajectory.points));

    const [fastest, furthest] = [largest(speeds), largest(distances)];
    const warnings = [];
    if (fastest.value > limits.max_speed)
      warnings.push(
        `The ${fastest.part} reaches ${mm(fastest.value)} mm/s, above the usual ${mm(limits.max_speed)} mm/s.`,
      );
    if (this.nearSingularity(trajectory.points))
      warnings.push('The arm passes near a singularity, where a small move of the tool can swing the joints far.');
    if (lookLikeRadians((move.kind === 'joints' && move.joints) || (move.kind === 'pose' && move.rpy) || []))
      warnings.push('The angles look like radians, and are taken as degrees.');
    for (const [i, { name, kind }] of chain.joints.entries()) {
      const degrees = Math.abs((joints[i] as number) - (start.joints[i] as number)) / RADIANS_PER_DEGREE;
      if (kind === 'revolute' && degrees >= NEARLY_A_TURN)
        warnings.push(
          `The joint ${name} turns ${Math.round(degrees)}°, which may wind up its cables. A whole turn less ends in the same pose.`,
        );
    }
    const how = {
      pose: 'in a straight line',
      joints: 'by turning the joints',
      named: `to the pose "${'name' in move && move.name}"`,
    };
    const direct = from.distanceTo(to);
    const swinging = furthest.part === TOOL ? "tool's edge" : furthest.part;
    const swing = furthest.value > 1.1 * direct + 0.001 ? ` (the ${swinging} travels ${mm(furthest.value)} mm)` : '';
    const label = `Move the tool ${mm(direct)} mm ${how[move.kind]}${swing}`;
    const end = movedTo(this.model.robot, start, joints);
    return {
      ...findings,
      speeds,
      distances,
      bounds,
      warnings,
      step: { kind: 'move', label, duration: durationOf(trajectory), trajectory, travel: furthest.value, end },
    };
  }

  private speedOf({ speed = this.limits.max_speed }: Move, mode: SpeedMode): number {
    const { max_speed, max_high_speed } = this.limits;
    const most = mode === 'high' ? max_high_speed : max_speed;
    if (speed >= MIN_SPEED && speed <= most) return speed;
    const hint = speed > most && speed <= max_high_speed ? ' More needs set_speed_mode.' : '';
    throw new Refusal('limit_exceeded', `Give a speed from ${MIN_SPEED} to ${most} m/s.${hint}`);
  }

  private jointsOf(move: Exclude<Move, { kind: 'pose' }>): number[] {
    const { poses, robot } = this.model;
    if (move.kind === 'joints') return jointsFromUser(robot.joints, move.joints);
    if (Object.hasOwn(poses, move.name)) return poses[move.name] as number[];
    throw new Refusal('not_found', `The named poses are: ${Object.keys(poses).join(', ')}.`);
  }

  private frameOf(from: number[], { position, rpy }: Extract<Move, { kind: 'pose' }>): Matrix4 {
    return rpy
      ? matrixOf(poseFromUser(position, rpy))
      : this.chain
          .forward(from)
          .clone()
          .setPosition(...position);
  }

  private line(from: number[], move: Extract<Move, { kind: 'pose' }>): number[][] {
    const { chain, inverse } = this;
    const distance = Math.hypot(...move.position);
    if (!(distance <= chain.reach)) {
      const units = distance > 10 * chain.reach ? 'Positions are in metres, not millimetres.' : 'Pick a nearer target.';
      throw new Refusal(
        'unreachable',
        `That is ${distance.toFixed(2)} m from the base, out of the arm's reach.`,
        units,
      );
    }
    const target = this.frameOf(from, move);
    const path = straightPath(chain, inverse, from, target);
    const turnOf = (frame: Matrix4) => new Quaternion().setFromRotationMatrix(frame);
    const end = path?.at(-1);
    if (path && end && (!move.rpy || turnOf(chain.forward(end)).angleTo(turnOf(target)) < ORIENTATION_TOLERANCE))
      return path;
    if (!inverse.solve(target, from))
      throw new Refusal('unreachable', 'The arm cannot take that pose.', 'Try a nearer position or another rpy.');
    throw new Refusal(
      'unreachable',
      'The arm can reach that pose, but not along a straight line.',
      'Get its joints from check_move, and use move_to_joint_pose.',
    );
  }

  /** A tool that is already outside may come back, and may go no further out. */
  private requireInWorkspace(bounds: Box3, from: Vector3): void {
    const { workspace } = this.model;
    if (!workspace) return;
    const allowed = boxOf(workspace).expandByPoint(from);
    if (!allowed.expandByScalar(1e-5).containsBox(bounds))
      throw new Refusal(
        'limit_exceeded',
        `The tool would leave the workspace.`,
        `Keep it between [${workspace.min}] and [${workspace.max}] m.`,
      );
  }

  private nearSingularity(points: number[][]): boolean {
    let last: number[] | undefined;
    return points.some((joints) => {
      if (last && jointDistance(joints, last) < MIN_DEXTERITY / 2) return false;
      last = joints;
      return this.inverse.dexterity(joints) < MIN_DEXTERITY;
    });
  }
}
