import { visible } from '../../proxy/contract/visible.ts';
import type { Plan } from '../../servers/contract/console.ts';
import { useNow } from '../ui/useNow.ts';

/** What the path was checked against besides the scene, and how long ago. */
export function Sensing({ plan: { sensed, unsensed, start } }: { plan: Plan }) {
  const now = useNow(1000);
  if (!sensed) return unsensed && <p className="muted">{visible(`Nothing is sensed. ${unsensed}`)}</p>;
  const seconds = Math.max(Math.round((now - sensed.at) / 1000), 0);
  const known = start.seen?.map(({ name }) => `the ${name}`) ?? [];
  const found = [...known, ...(sensed.boxes.length ? ['what the blue points show'] : [])];
  const what = found.length ? `Beyond the scene it saw ${found.join(', ')}` : 'Nothing beyond the scene was in view';
  return (
    <p className="muted">
      {visible(`Sensed ${seconds} s ago by the camera ${sensed.cameras.join(' and ')}. ${what}.`)}
    </p>
  );
}
