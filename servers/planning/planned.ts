import type { Box3 } from 'three';
import type { PlanStep } from '../contract/console.ts';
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
