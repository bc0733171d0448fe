import { Box3 } from 'three';
import type { Plan, Snapshot, Touched } from '../contract/console.ts';
import { positionOf } from '../contract/frames.ts';
import { type Conditions, type Goal, isGrip, type MoveTarget } from '../contract/goals.ts';
import { CANCELLED, Refusal } from '../contract/refusal.ts';
import type { Scene } from '../model/scene.ts';
import { type ByPart, largest, TOOL } from './arm-points.ts';
import { CollisionChecker } from './collision.ts';
import { requireClear } from './collision-words.ts';
import { GripPlanner } from './grip.ts';
import { Handling } from './handling.ts';
import { MovePlanner } from './moves.ts';
import { picks } from './pick.ts';
import { place } from './place.ts';
import { firstOf, type Option, type Planned, Setbacks, type Situation } from './planned.ts';
import { touch } from './touch.ts';

/** How long the searches may go on: for a move, so that a refusal comes within two seconds, and for a pick with its place. */
const SEARCH_MS = { move: 1500, handling: 5000 };
/** How many grasps are tried for one place. */
const MAX_GRASPS = 20;
const MAX_IN_TITLE = 4;

/** A pick is planned together with the goals up to its place, so that its grasp suits them. */
function lastBoundTo(goals: Goal[], index: number): number {
  if (goals[index]?.kind !== 'pick') return index;
  const end = goals.findIndex(
    ({ kind }, later) => later > index && ['place', 'release', 'width', 'pick'].includes(kind),
  );
  return end < 0 ? goals.length - 1 : end - Number(goals[end]?.kind === 'pick');
}

function wordsFor(goals: Goal[], options: Option[]): Pick<Plan, 'parts' | 'summary' | 'title'> {
  const parts = options.map(({ label, steps }) => ({ label, steps: steps.length }));
  // To put a thing somewhere is to pick it up first.
  const told = goals
    .map((goal, i) => ({ goal, label: parts[i]?.label }))
    .filter(({ goal }, i) => !(goal.kind === 'pick' && goals[i + 1]?.kind === 'place'));
  const lineOf = (some: typeof told) => some.map(({ label }) => label).join('; ');
  const tasks = told.filter(({ goal }) => goal.kind === 'pick' || goal.kind === 'place');
  const isTask =
    tasks.length > 0 && tasks.length <= MAX_IN_TITLE && !goals.some((goal) => isGrip(goal) || goal.kind === 'touch');
  return { parts, summary: lineOf(told), ...(isTask && { title: lineOf(tasks) }) };
}

/** Turns goals into a plan that keeps every limit, or refuses. */
export class Planner {
  private readonly collisions: CollisionChecker;
  private readonly moves: MovePlanner;
  private readonly grips: GripPlanner;

  constructor(private readonly scene: Scene) {
    this.collisions = new CollisionChecker(scene.model);
    this.moves = new MovePlanner(scene, this.collisions);
    this.grips = new GripPlanner(scene, this.collisions);
  }

  plan(start: Snapshot, goals: Goal[], conditions: Conditions = {}): Plan {
    this.requireGeometry();
    const { sightings = [], heldId, cancelled } = conditions;
    const done: Option[] = [];
    while (done.length < goals.length) {
      const handles = ['pick', 'place'].includes((goals[done.length] as Goal).kind);
      const deadline = performance.now() + (handles ? SEARCH_MS.handling : SEARCH_MS.move);
      const goesOn = () => {
        if (cancelled && Atomics.load(cancelled, 0)) throw CANCELLED;
        return performance.now() < deadline;
      };
      const from = done.at(-1)?.after ?? { state: start, sightings, heldId };
      // What a real gripper held at the start, it holds until it is opened.
      const gripping =
        conditions.gripping &&
        !done.some(({ steps }) => steps.some(({ step }) => step.kind === 'grip' && !step.closes));
      const attempt = (keepsPosture: boolean) => {
        const handling = new Handling(
          this.scene,
          this.collisions,
          this.moves,
          this.grips,
          { ...conditions, gripping, goesOn },
          keepsPosture,
        );
        return this.chosen(handling, from, goals, done.length, lastBoundTo(goals, done.length), done);
      };
      // Another grasp is better than an arm that turns itself inside out for the first.
      const setbacks = new Setbacks();
      const options = firstOf(handles ? [true, false] : [false], (keepsPosture) =>
        !setbacks.refusal || goesOn() ? setbacks.attempt(keepsPosture ? 0 : 1, () => attempt(keepsPosture)) : undefined,
      );
      if (!options) throw setbacks.refusal;
      done.push(...options);
    }
    return {
      ...this.joined(
        start,
        done.flatMap(({ steps }) => steps),
      ),
      ...wordsFor(goals, done),
    };
  }

  /** A way to meet each goal from `index` to `last`. Where one has none, the one before it tries its next. */
  private chosen(
    handling: Handling,
    from: Situation,
    goals: Goal[],
    index: number,
    last: number,
    before: Option[],
  ): Option[] {
    const setbacks = new Setbacks();
    const options = this.optionsFor(handling, from, goals, index, before);
    for (let tried = 0; tried < MAX_GRASPS; tried++) {
      handling.occasion.goesOn();
      const option: Option | undefined = setbacks.attempt(0, () => {
        try {
          return options.next().value;
        } catch (error) {
          throw error instanceof Refusal && error !== CANCELLED && goals.length > 1 ? error.inStep(index + 1) : error;
        }
      });
      if (!option) break;
      const rest =
        index === last
          ? []
          : setbacks.attempt(1, () => this.chosen(handling, option.after, goals, index + 1, last, [...before, option]));
      if (rest) return [option, ...rest];
    }
    throw setbacks.refusal;
  }

  private *optionsFor(
    handling: Handling,
    from: Situation,
    goals: Goal[],
    index: number,
    before: Option[],
  ): Generator<Option> {
    const goal = goals[index] as Goal;
    const dropped = before.flatMap(({ steps }) => steps).find(({ drops }) => drops)?.drops;
    if (dropped && ['grasp', 'width', 'pick'].includes(goal.kind))
      throw new Refusal(
        'stale_state',
        `Nobody knows where the ${dropped} will land.`,
        'Set it down first, or end the sequence and look again.',
      );
    if (goal.kind === 'pick') return yield* picks(handling, from, goal);
    if (goal.kind === 'touch') return yield touch(handling, from, goal);
    if (goal.kind === 'place') {
      const more = goals.slice(index + 1).filter((later) => later.kind === 'place' && later.on === goal.on).length;
      return yield place(handling, from, goal, {
        more,
        regrasps: goals.slice(0, index).some(({ kind }) => kind === 'pick'),
      });
    }
    const planned = isGrip(goal)
      ? handling.grip(from.state, goal)
      : this.moves.plan(from.state, goal, handling.occasion);
    const state = planned.step.end;
    // What is let go of by hand is wherever it lands.
    const isLetGo = from.heldId !== undefined && state.holding === null;
    const sightings = from.sightings.filter(({ id }) => !isLetGo || id !== from.heldId);
    yield {
      label: planned.step.label,
      steps: [planned],
      after: { state, sightings, heldId: isLetGo ? undefined : from.heldId },
    };
  }

  /** Refuses unless a path that was planned earlier is clear from `start`. */
  recheck(start: Snapshot, points: number[][], touched?: Touched, margin?: number): void {
    requireClear(this.collisions.move(start, points, touched, margin));
  }

  /** Where a move would end, as far as kinematics alone can say. */
  target(from: number[], move: MoveTarget) {
    return this.moves.target(from, move);
  }

  private joined(start: Snapshot, all: Planned[]): Plan {
    const region = new Box3().setFromPoints([positionOf(this.moves.chain.forward(start.joints))]);
    const [peaks, totals]: [ByPart, ByPart] = [new Map(), new Map()];
    const warnings = new Set<string>();
    let nearest: Plan['clearance'] = null;
    let duration = 0;
    for (const { step, clearance, inside, bounds, speeds = [], distances = [], warnings: own } of all) {
      if (clearance && clearance.distance < (nearest?.distance ?? Number.POSITIVE_INFINITY))
        nearest = { ...clearance, time: duration + clearance.time * step.duration };
      if (bounds) region.union(bounds);
      duration += step.duration;
      for (const [part, speed] of speeds) peaks.set(part, Math.max(peaks.get(part) ?? 0, speed));
      for (const [part, distance] of distances) totals.set(part, (totals.get(part) ?? 0) + distance);
      for (const warning of [...own, ...inside.map((name) => `The arm starts in contact with the ${name}.`)])
        warnings.add(warning);
    }
    const [fastest, furthest] = [largest(peaks), largest(totals)];
    const stray = this.scene.model.stray?.distance;
    return {
      scene: this.scene.version,
      start,
      steps: all.map(({ step }) => step),
      duration,
      clearance: nearest && stray ? { ...nearest, distance: Math.max(nearest.distance - stray, 0) } : nearest,
      ...(stray && { stray }),
      peakSpeed: fastest.value,
      ...(fastest.part !== TOOL && { fastest: fastest.part }),
      ...(totals.size > 0 && { furthest: { part: furthest.part, distance: furthest.value } }),
      warnings: [...warnings],
      region: { min: region.min.toArray(), max: region.max.toArray() },
    };
  }

  private requireGeometry(): void {
    const { missing } = this.scene.model.robot;
    if (missing.length)
      throw new Refusal(
        'collision',
        `Nothing can move, because collisions cannot be checked without ${missing.join(', ')}.`,
        'Ask the user to supply that.',
      );
  }
}
