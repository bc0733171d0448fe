/** A plan as a person reads it: on a card, in a terminal and on an incident's page. */
import type { Plan } from './console.ts';

export interface TimedStep {
  label: string;
  /** Seconds into the plan. */
  endsAt: number;
}

/** One thing that was asked for, with the steps that it takes. */
export interface Part extends TimedStep {
  number: number;
  duration: number;
  steps: TimedStep[];
}

export function partsOf({ steps, parts = steps.map(({ label }) => ({ label, steps: 1 })) }: Plan): Part[] {
  const left = [...steps];
  let elapsed = 0;
  return parts.map(({ label, steps: count }, index) => {
    const startsAt = elapsed;
    const own = left.splice(0, count).map((step) => {
      elapsed += step.duration;
      return { label: step.label, endsAt: elapsed };
    });
    return { label, number: index + 1, duration: elapsed - startsAt, endsAt: elapsed, steps: own };
  });
}
