import type { Plan } from './console.ts';

/** What a plan was checked against besides the scene, and how long before `now`. */
export function sensingOf({ sensed, unsensed, start }: Plan, now: number): string | undefined {
  if (!sensed) return unsensed && `Nothing is sensed. ${unsensed}`;
  const seconds = Math.max(Math.round((now - sensed.at) / 1000), 0);
  const found = [...(start.seen ?? []).map(({ name }) => `the ${name}`), ...(sensed.boxes.length ? ['obstacles'] : [])];
  const what = found.length ? `Beyond the scene it saw ${found.join(', ')}` : 'Nothing beyond the scene was in view';
  const cameras = `camera${sensed.cameras.length > 1 ? 's' : ''} ${new Intl.ListFormat('en-GB').format(sensed.cameras)}`;
  return `Sensed ${seconds} s ago by the ${cameras}. ${what}.${unsensed ? ` ${unsensed}` : ''}`;
}
