/** Turns one move into a step that keeps every limit: direct, or by a route. */
import { type Matrix4, Vector3 } from 'three';
import type { Snapshot, Touched } from '../contract/console.ts';
import { matrixOf, poseOf, positionOf } from '../contract/frames.ts';
import type { Conditions, Move, MoveTarget, Speeds } from '../contract/goals.ts';
import { jointProblem, jointsFromUser, lookLikeRadians, RADIANS_PER_DEGREE } from '../contract/joints.ts';
import type { Pose } from '../contract/model.ts';
import { mm } from '../contract/numbers.ts';
import { movedTo } from '../contract/playback.ts';
import { Refusal } from '../contract/refusal.ts';
import { poseFromUser } from '../contract/rotation.ts';
import { MIN_SPEED } from '../contract/settings/fields.ts';
import { between, durationOf } from '../contract/trajectory.ts';
import type { Scene } from '../model/scene.ts';
import { ArmPoints, largest, TOOL } from './arm-points.ts';
import { Chain } from './chain.ts';
import type { CollisionChecker } from './collision.ts';
import { refusalFor, requireClear } from './collision-words.ts';
import { type Curve, curveThrough } from './curve.ts';
import { IkSolver, jointDistance, ORIENTATION_TOLERANCE } from './ik-solver.ts';
import { Level, MAX_TILT } from './level.ts';
import { retreat, straightPath } from './line.ts';
import type { Planned } from './planned.ts';
import { requireInWorkspace, requireMetres, turnBetween, unreachable } from './reach.ts';
import { type RouteRequest, routes } from './routes.ts';
import { type Pace, timeCurve } from './timing.ts';

const MIN_DEXTERITY = 0.025;
const SINGULAR = 'The arm passes near a singularity, where a small move of the tool can swing the joints far.';
/** In degrees. */
const NEARLY_A_TURN = 300;
const IK_ATTEMPTS = 16;
const BRIEF_ATTEMPTS = 3;
/** A posture near a singularity counts as this many radians further away. */
const SINGULAR_DETOUR = 2;
/** How far a held object rises before a route, and comes down after one, if it stands on something there. */
const LIFT = 0.02;

export interface Occasion extends Conditions {
  /** Whether there is time left to search. It throws if the request has been cancelled. */
  goesOn(): boolean;
}

/** How a route is to be taken. */
interface Manner {
  pace: Pace;
  upright?: boolean;
  /** For its label. */
  whither?: string;
  /** Whether the caller has other ways to try, so that a long search is not worth it. */
  briefly?: boolean;
}

type PoseTarget = Extract<MoveTarget, { kind: 'pose' }>;

export class MovePlanner {
  readonly chain: Chain;
  readonly ik: IkSolver;

  constructor(
    private readonly scene: Scene,
    private readonly collisions: CollisionChecker,
  ) {
    this.chain = new Chain(scene.model.robot);
    this.ik = new IkSolver(this.chain);
  }

  plan(start: Snapshot, move: Move, occasion: Occasion): Planned {
    const pace = this.paceOf(move, occasion);
    const whither = move.kind === 'named' ? `to the pose "${move.name}"` : '';
    let planned: Planned;
    if (move.route) {
      const upright =
        move.upright ??
        Boolean(this.scene.model.objects[start.holding ?? -1]?.spills ?? (start.holding === null && occasion.gripping));
      const goals = move.kind === 'pose' ? this.postures(start, move) : [this.jointsOf(move)];
      planned = this.route(start, goals, { upright, pace, whither }, occasion);
    } else if (move.kind === 'pose')
      planned = this.follow(start, curveThrough(this.line(start, move)), pace, 'in a straight line');
    else
      planned = this.follow(
        start,
        curveThrough([start.joints, this.jointsOf(move)]),
        pace,
        whither || 'by turning the joints',
      );
    if (lookLikeRadians((move.kind === 'joints' && move.joints) || (move.kind === 'pose' && move.rpy) || []))
      planned.warnings.push('The angles look like radians, and are taken as degrees.');
    return planned;
  }

  /** Where a move would end, as far as kinematics alone can say. */
  target(from: number[], move: MoveTarget): { joints?: number[]; pose?: Pose } {
    const at = (joints: number[]) => ({ joints, pose: poseOf(this.chain.forward(joints)) });
    if (move.kind === 'pose') {
      const frame = this.frameOf(from, move);
      const loosely = move.rpy ? undefined : this.ik.follow(frame, from);
      return loosely ? at(loosely) : { pose: poseOf(frame), joints: this.ik.solve(frame, from) };
    }
    const joints = this.givenJoints(move);
    return joints.length === from.length ? at(joints) : {};
  }

  paceOf({ speed: asked, jointSpeed }: Speeds, { mode }: Conditions): Pace {
    const { max_speed, max_high_speed, max_acceleration, max_joint_speed, max_joint_acceleration } = this.scene.limits;
    const [speed, most] = [asked ?? max_speed, mode === 'high' ? max_high_speed : max_speed];
    if (!(speed >= MIN_SPEED && speed <= most)) {
      const hint = speed > most && speed <= max_high_speed ? ' More needs set_speed_mode.' : '';
      throw new Refusal('limit_exceeded', `Give a speed from ${MIN_SPEED} to ${most} m/s.${hint}`);
    }
    return {
      speed,
      acceleration: max_acceleration,
      jointSpeed: Math.min(max_joint_speed, jointSpeed ?? max_joint_speed) * RADIANS_PER_DEGREE,
      jointAcceleration: max_joint_acceleration * RADIANS_PER_DEGREE,
    };
  }

  /** The postures that put the tool at `frame`: the nearest first, and those near a singularity last. */
  posturesAt(frame: Matrix4, from: number[], attempts = IK_ATTEMPTS, patience?: number): number[][] {
    const costOf = (joints: number[]) =>
      jointDistance(joints, from) + (this.ik.dexterity(joints) < MIN_DEXTERITY ? SINGULAR_DETOUR : 0);
    return this.ik.solutions(frame, from, attempts, patience).sort((a, b) => costOf(a) - costOf(b));
  }

  /** Goes to any of `goals`: direct if it can, and otherwise around what is in the way. */
  route(start: Snapshot, postures: number[][], manner: Manner, occasion: Occasion): Planned {
    const { upright, briefly } = manner;
    const { collisions, chain, ik } = this;
    requireInWorkspace(this.scene.model, chain, [start.joints, postures[0] as number[]]);
    const level = upright ? new Level(chain, start.joints) : undefined;
    const tilt = level?.tiltAt(postures[0] as number[]) ?? 0;
    if (tilt > 0.8 * MAX_TILT)
      throw new Refusal(
        'limit_exceeded',
        `The target tips the tool by ${Math.round(tilt / RADIANS_PER_DEGREE)}°, and it is to stay level.`,
        'Keep its roll and pitch, or give upright: false.',
      );
    const hits = postures.map((joints) => collisions.arrive(start, joints));
    const goals = postures.filter((_, i) => !hits[i]);
    if (!goals.length) throw refusalFor(hits[0] as NonNullable<(typeof hits)[number]>, 'At the target, the');
    const { robot, stray } = this.scene.model;
    const above = (joints: number[]) =>
      ik.follow(
        chain
          .forward(joints)
          .clone()
          .setPosition(positionOf(chain.tool).add(new Vector3(0, 0, LIFT + (stray?.distance ?? 0)))),
        joints,
      );
    const raised = (joints: number[]) => (collisions.rests(movedTo(robot, start, joints)) ? above(joints) : undefined);
    // An arm that starts inside its room for straying may come no closer to anything, and up is the likeliest way out.
    const wayOut = stray && collisions.isCrowded(start) ? above(start.joints) : undefined;
    const isWayOut = wayOut && !('collision' in collisions.move(start, [start.joints, wayOut]));
    const request: RouteRequest = {
      start,
      goals,
      level,
      departure: isWayOut ? wayOut : raised(start.joints),
      arrivals: new Map(goals.map((goal) => [goal, raised(goal) ?? goal])),
      retreatFrom: (joints) => retreat(chain, ik, joints),
      goesOn: occasion.goesOn,
      attempts: briefly ? BRIEF_ATTEMPTS : undefined,
    };
    const planned = this.firstSound(request, manner);
    if (planned instanceof Refusal) throw planned;
    const isDexterous = (joints: number[]) => ik.dexterity(joints) >= 1.2 * MIN_DEXTERITY;
    if (!planned.warnings.includes(SINGULAR) || !isDexterous(start.joints) || !goals.some(isDexterous)) return planned;
    // The nearest posture may lie across the singularity, where no route avoids it.
    const thisSide = goals.filter((goal) => !this.nearSingularity([start.joints, goal]));
    const better = this.firstSound(
      {
        ...request,
        goals: (thisSide.some(isDexterous) ? thisSide : goals).filter(isDexterous),
        allows: isDexterous,
        attempts: 1,
      },
      manner,
    );
    return better instanceof Refusal || better.warnings.includes(SINGULAR) ? planned : better;
  }

  /** Times a curve, and has the exact check judge it. */
  follow(start: Snapshot, curve: Curve, pace: Pace, how: string, touched?: Touched): Planned {
    const { chain } = this;
    const { model, limits } = this.scene;
    const { trajectory, speeds, distances, bounds } = timeCurve(
      chain,
      new ArmPoints(model.robot, start, model.objects),
      curve,
      pace,
    );
    const [from, to] = [start.joints, curve.end].map((pose) => positionOf(chain.forward(pose))) as [Vector3, Vector3];
    requireInWorkspace(model, chain, trajectory.points);
    const findings = requireClear(this.collisions.move(start, trajectory.points, touched));

    const [fastest, furthest] = [largest(speeds), largest(distances)];
    const warnings = [];
    if (fastest.value > limits.max_speed)
      warnings.push(
        `The ${fastest.part} reaches ${mm(fastest.value)} mm/s, above the usual ${mm(limits.max_speed)} mm/s.`,
      );
    if (this.nearSingularity(trajectory.points)) warnings.push(SINGULAR);
    for (const [i, { name, kind }] of chain.joints.entries()) {
      const degrees = Math.abs((curve.end[i] as number) - (start.joints[i] as number)) / RADIANS_PER_DEGREE;
      if (kind === 'revolute' && degrees >= NEARLY_A_TURN)
        warnings.push(
          `The joint ${name} turns ${Math.round(degrees)}°, which may wind up its cables. A whole turn less ends in the same pose.`,
        );
    }
    const direct = from.distanceTo(to);
    const swinging = furthest.part === TOOL ? "tool's edge" : furthest.part;
    const swing = furthest.value > 1.1 * direct + 0.001 ? ` (the ${swinging} travels ${mm(furthest.value)} mm)` : '';
    const label = `Move the tool ${mm(direct)} mm ${how}${swing}`;
    const end = movedTo(model.robot, start, curve.end);
    const step = {
      kind: 'move',
      label,
      duration: durationOf(trajectory),
      trajectory,
      travel: furthest.value,
      end,
    } as const;
    return { ...findings, speeds, distances, bounds, warnings, step };
  }

  private firstSound(request: RouteRequest, { pace, whither = '' }: Manner): Planned | Refusal {
    const proposals = routes(this.collisions, request);
    for (;;) {
      const { done, value } = proposals.next();
      if (done) return value;
      try {
        const planned = this.follow(
          request.start,
          value,
          pace,
          value.pieces.length > 1 ? `${whither} by a route`.trim() : whither || 'by turning the joints',
        );
        const { level } = request;
        if (
          planned.step.kind === 'move' &&
          !(level && planned.step.trajectory.points.some((joints) => level.tiltAt(joints) > MAX_TILT))
        )
          return planned;
      } catch (error) {
        if (!(error instanceof Refusal) || (error.code !== 'collision' && !error.fact.includes('workspace')))
          throw error;
      }
    }
  }

  private givenJoints(move: Exclude<MoveTarget, PoseTarget>): number[] {
    const { poses, robot } = this.scene.model;
    if (move.kind === 'joints') return jointsFromUser(robot.joints, move.joints);
    if (Object.hasOwn(poses, move.name)) return poses[move.name] as number[];
    throw new Refusal('not_found', `The named poses are: ${Object.keys(poses).join(', ')}.`);
  }

  private jointsOf(move: Exclude<MoveTarget, PoseTarget>): number[] {
    const joints = this.givenJoints(move);
    const problem = jointProblem(this.chain.joints, joints);
    if (problem) throw new Refusal('limit_exceeded', problem);
    return joints;
  }

  private frameOf(from: number[], { position, rpy }: PoseTarget): Matrix4 {
    return rpy
      ? matrixOf(poseFromUser(position, rpy))
      : this.chain
          .forward(from)
          .clone()
          .setPosition(...position);
  }

  private postures(start: Snapshot, move: PoseTarget): number[][] {
    const { chain, ik } = this;
    requireMetres(chain, move.position);
    const target = this.frameOf(start.joints, move);
    // Five joints keep their orientation only as well as they can.
    const loosely =
      move.rpy || chain.joints.length > 5
        ? undefined
        : (straightPath(chain, ik, start.joints, target)?.at(-1) ?? ik.follow(target, start.joints));
    const postures = loosely ? [loosely] : this.posturesAt(target, start.joints);
    if (!postures.length) throw this.unreachable(start, target);
    return postures;
  }

  unreachable(start: Snapshot, target: Matrix4): Refusal {
    return unreachable(this.chain, this.ik, target, start.joints, (joints) => !this.collisions.arrive(start, joints));
  }

  line(start: Snapshot, move: PoseTarget): number[][] {
    const { chain, ik } = this;
    requireMetres(chain, move.position);
    const target = this.frameOf(start.joints, move);
    const path =
      Math.hypot(...move.position) <= chain.reach ? straightPath(chain, ik, start.joints, target) : undefined;
    const end = path?.at(-1);
    if (path && end && (!move.rpy || turnBetween(chain.forward(end), target) < ORIENTATION_TOLERANCE)) return path;
    if (!ik.solve(target, start.joints)) throw this.unreachable(start, target);
    throw new Refusal('unreachable', 'The arm can reach that pose, but not along a straight line.', 'Use move_to.');
  }

  nearSingularity(path: number[][]): boolean {
    let spare = 0;
    for (const [i, to] of path.entries()) {
      const from = path[i - 1] ?? to;
      const length = jointDistance(from, to);
      while (spare <= length) {
        const dexterity = this.ik.dexterity(between(from, to, spare / length || 0));
        if (dexterity < MIN_DEXTERITY) return true;
        // Dexterity changes no faster than the joints do.
        spare += Math.max(dexterity - MIN_DEXTERITY, MIN_DEXTERITY) / 2;
      }
      spare -= length;
    }
    return false;
  }
}
