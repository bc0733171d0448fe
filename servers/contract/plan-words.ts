/** A plan as a person reads it: on a card, in a terminal and on an incident's page. */
import type { Plan } from './console.ts';

export interface TimedStep {
  label: string;
  /** Seconds into the plan. */
  endsAt: number;
}

/** One thing that was asked for, with the steps that it takes. */
export interface PlanPart extends TimedStep {
  number: number;
  duration: number;
  steps: TimedStep[];
}

export function partsOf({ steps, parts = steps.map(({ label }) => ({ label, steps: 1 })) }: Plan): PlanPart[] {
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

/** What a plan was checked against besides the scene, and how long before `now`. */
export function sensingOf({ sensed, unsensed, start }: Plan, now: number): string | undefined {
  if (!sensed) return unsensed && `Nothing is sensed. ${unsensed}`;
  const seconds = Math.max(Math.round((now - sensed.at) / 1000), 0);
  const found = [...(start.seen ?? []).map(({ name }) => `the ${name}`), ...(sensed.boxes.length ? ['obstacles'] : [])];
  const what = found.length ? `Beyond the scene it saw ${found.join(', ')}` : 'Nothing beyond the scene was in view';
  const cameras = `camera${sensed.cameras.length > 1 ? 's' : ''} ${new Intl.ListFormat('en-GB').format(sensed.cameras)}`;
  return `Sensed ${seconds} s ago by the ${cameras}. ${what}.${unsensed ? ` ${unsensed}` : ''}`;
}
