import type { Box3 } from 'three';
import type { PlanStep, Snapshot } from '../contract/console.ts';
import { CANCELLED, Refusal } from '../contract/refusal.ts';
import type { Sighting } from '../contract/sighting.ts';
import type { ByPart } from './arm-points.ts';
import type { Findings } from './collision.ts';

/** One step of a plan, with what was found out about it. */
export interface Planned extends Findings {
  step: PlanStep;
  warnings: string[];
  /** A move's: each part's peak speed and the length of its path, and the box that the tool stays in. */
  speeds?: ByPart;
  distances?: ByPart;
  bounds?: Box3;
  /** The name of an object that it lets fall. */
  drops?: string;
}

/** The cell as one goal leaves it for the next. */
export interface Situation {
  state: Snapshot;
  sightings: Sighting[];
  /** The id of the sighting that the gripper holds. */
  heldId?: string;
}

/** One way to meet one goal. */
export interface Option {
  label: string;
  steps: Planned[];
  after: Situation;
}

/** Remembers why ways of meeting a goal failed. The reason of the one that got furthest is the one to give. */
export class Setbacks {
  private furthest?: { rank: number; refusal: Refusal };

  /** Nothing, if the work is refused. */
  attempt<Result>(stage: number, work: () => Result): Result | undefined {
    try {
      return work();
    } catch (error) {
      if (!(error instanceof Refusal) || error === CANCELLED) throw error;
      // That one way is out of reach says less than that another is blocked.
      const rank = stage - (error.code === 'unreachable' ? 0.5 : 0);
      if (rank > (this.furthest?.rank ?? -1)) this.furthest = { rank, refusal: error };
      return undefined;
    }
  }

  /** The furthest stage at which a way failed. */
  get stage(): number {
    return Math.ceil(this.furthest?.rank ?? 0);
  }

  get refusal(): Refusal | undefined {
    return this.furthest?.refusal;
  }
}

export function firstOf<Item, Result>(items: Item[], work: (item: Item) => Result | undefined): Result | undefined {
  for (const item of items) {
    const result = work(item);
    if (result) return result;
  }
  return undefined;
}
