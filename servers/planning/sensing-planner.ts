/** Plans in the scene together with what the cameras add to it. */

import type { Plan, PlanStep, Snapshot } from '../contract/console.ts';
import type { Conditions, Goal } from '../contract/goals.ts';
import type { Shape } from '../contract/model.ts';
import type { Scene } from '../model/scene.ts';
import { bodySensed, folded, unfolded } from '../model/seen.ts';
import { MARGIN } from './pairs.ts';
import { Planner } from './planner.ts';
import { SLACK } from './sweep.ts';

/** How far a plan keeps from sensed points, and how near they may later come. Between the two, noise stops no move. */
const PADDING = { planning: 0.011, checking: 0.002 };

/** A move, and the cell as it starts. */
export interface Leg {
  from: Snapshot;
  /** Whether it is the rest of a move that is under way. */
  underWay?: boolean;
  step: Pick<Extract<PlanStep, { kind: 'move' }>, 'trajectory' | 'touch'>;
}

export class SensingPlanner {
  readonly plain: Planner;

  constructor(private readonly scene: Scene) {
    this.plain = new Planner(scene);
  }

  plan(start: Snapshot, goals: Goal[], conditions: Conditions): Plan {
    const { planner, model, state } = this.widened(start, conditions.sensed ?? [], PADDING.planning);
    const plan = planner.plan(state, goals, conditions);
    return {
      ...plan,
      start,
      steps: plan.steps.map((step) => ({ ...step, end: folded(this.scene.model, model, step.end) })),
    };
  }

  /** Refuses unless moves that were planned earlier are still clear. */
  recheck(legs: Leg[], sensed: Shape[]): void {
    for (const { from, step, underWay } of legs) {
      const { planner, state } = this.widened(from, sensed, PADDING.checking);
      // The rest of a path is sampled at other places, which may lie in the slack that the whole was allowed.
      planner.recheck(state, step.trajectory.points, step.touch, underWay ? MARGIN - SLACK : MARGIN);
    }
  }

  private widened(start: Snapshot, sensed: Shape[], padding: number) {
    const { model, state } = unfolded(this.scene.model, start);
    if (model === this.scene.model && !sensed.length) return { planner: this.plain, model, state };
    const fixtures = [...model.fixtures, ...sensed.map((box) => bodySensed(box, padding))];
    return { planner: new Planner({ ...this.scene, model: { ...model, fixtures } }), model, state };
  }
}
