import { Box3, type Matrix4, Quaternion, type Vector3 } from 'three';
import type { Plan, PlanStep, Snapshot, SpeedMode } from '../contract/console.ts';
import { boxOf, matrixOf, positionOf } from '../contract/frames.ts';
import { jointProblem, jointsFromUser, lookLikeRadians, RADIANS_PER_DEGREE } from '../contract/joints.ts';
import type { CellModel, Vec3 } from '../contract/model.ts';
import { movedTo } from '../contract/playback.ts';
import { Refusal } from '../contract/refusal.ts';
import { poseFromUser } from '../contract/rotation.ts';
import type { Limits } from '../contract/settings/cell.ts';
import { MIN_SPEED } from '../contract/settings/fields.ts';
import { durationOf } from '../contract/trajectory.ts';
import type { ForceControl } from '../drivers/driver.ts';
import { ArmPoints, type ByPart, largest, TOOL } from './arm-points.ts';
import { Breath } from './breath.ts';
import { Chain } from './chain.ts';
import type { CollisionChecker, Findings } from './collision.ts';
import { type Grip, planGrip } from './grip.ts';
import { Inverse, jointDistance, ORIENTATION_TOLERANCE } from './inverse.ts';
import { straightPath } from './line.ts';
import { timePath } from './timing.ts';

/** In the tools' units: degrees, metres, seconds and newtons. */
export type Move = { speed?: number; jointSpeed?: number } & (
  | { kind: 'joints'; joints: number[] }
  | { kind: 'named'; name: string }
  | { kind: 'pose'; position: Vec3; rpy?: Vec3 }
);
export type Goal = Move | Grip;

interface Planned extends Findings {
  step: PlanStep;
  speeds?: ByPart;
  distances?: ByPart;
  bounds?: Box3;
  warnings?: string[];
  /** The name of an object that it lets fall. */
  drops?: string;
}

const MIN_DEXTERITY = 0.025;

const mm = (metres: number) => Math.round(metres * 1000);

/** Turns goals into a plan that keeps every limit, or refuses. */
export class Planner {
  readonly chain: Chain;
  private readonly inverse: Inverse;

  constructor(
    private readonly model: CellModel,
    private readonly limits: Limits,
    private readonly collisions: CollisionChecker,
    private readonly forceControl: ForceControl = 'applied',
  ) {
    this.chain = new Chain(model.robot);
    this.inverse = new Inverse(this.chain);
  }

  async plan(start: Snapshot, goals: Goal[], mode: SpeedMode): Promise<Plan> {
    const breath = new Breath();
    const region = new Box3().setFromPoints([positionOf(this.chain.forward(start.joints))]);
    const plan = { start, steps: [], duration: 0, clearance: null, warnings: [] } as Omit<Plan, 'region' | 'peakSpeed'>;
    const [peaks, totals]: [ByPart, ByPart] = [new Map(), new Map()];
    let dropped: string | undefined;
    for (const [index, goal] of goals.entries()) {
      if (dropped && goal.kind === 'grasp')
        throw new Refusal(
          'stale_state',
          `Nobody knows where the ${dropped} will land.`,
          'Set it down first, or end the sequence and look again.',
        ).inStep(index + 1);
      const from = plan.steps.at(-1)?.end ?? start;
      const planning: Promise<Planned> =
        goal.kind === 'grasp' || goal.kind === 'release'
          ? planGrip(this.model, this.limits, this.collisions, this.forceControl, from, goal, breath)
          : this.move(from, goal, mode, breath);
      const {
        step,
        clearance,
        inside,
        bounds,
        drops,
        speeds = [],
        distances = [],
        warnings = [],
      } = await planning.catch((error) => {
        throw error instanceof Refusal && goals.length > 1 ? error.inStep(index + 1) : error;
      });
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
      peakSpeed: fastest.value,
      ...(fastest.part !== TOOL && { fastest: fastest.part }),
      ...(totals.size > 0 && { furthest: { part: furthest.part, distance: furthest.value } }),
      warnings: [...new Set(plan.warnings)],
      region: { min: region.min.toArray(), max: region.max.toArray() },
    };
  }

  /** Where a move would end, as far as kinematics alone can say. */
  async target(from: number[], move: Move): Promise<{ joints?: number[]; frame?: Matrix4 }> {
    if (move.kind === 'pose') {
      const frame = this.frameOf(from, move);
      const loosely = move.rpy ? undefined : this.inverse.follow(frame, from);
      if (loosely) return { frame: this.chain.forward(loosely).clone(), joints: loosely };
      return { frame, joints: await this.inverse.solve(frame, from, new Breath()) };
    }
    const joints = this.jointsOf(move);
    return joints.length === from.length ? { joints, frame: this.chain.forward(joints).clone() } : {};
  }

  private async move(start: Snapshot, move: Move, mode: SpeedMode, breath: Breath): Promise<Planned> {
    const { limits, chain } = this;
    const pace = {
      speed: this.speedOf(move, mode),
      acceleration: limits.max_acceleration,
      jointSpeed: Math.min(limits.max_joint_speed, move.jointSpeed ?? limits.max_joint_speed) * RADIANS_PER_DEGREE,
      jointAcceleration: limits.max_joint_acceleration * RADIANS_PER_DEGREE,
    };
    const path =
      move.kind === 'pose' ? await this.line(start.joints, move, breath) : [start.joints, this.jointsOf(move)];
    const joints = path.at(-1) as number[];
    const problem = jointProblem(chain.joints, joints);
    if (problem) throw new Refusal('limit_exceeded', problem);
    const arm = new ArmPoints(this.model.robot, start, this.model.objects);
    const { trajectory, speeds, distances, bounds } = await timePath(chain, arm, path, pace, breath);
    const [from, to] = [start.joints, joints].map((pose) => positionOf(chain.forward(pose))) as [Vector3, Vector3];
    this.requireInWorkspace(bounds, from);
    const findings = await this.collisions.move(start, trajectory.points, breath);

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

  private async line(from: number[], move: Extract<Move, { kind: 'pose' }>, breath: Breath): Promise<number[][]> {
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
    const path = await straightPath(chain, inverse, from, target, breath);
    const turnOf = (frame: Matrix4) => new Quaternion().setFromRotationMatrix(frame);
    const end = path?.at(-1);
    if (path && end && (!move.rpy || turnOf(chain.forward(end)).angleTo(turnOf(target)) < ORIENTATION_TOLERANCE))
      return path;
    if (!(await inverse.solve(target, from, breath)))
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
