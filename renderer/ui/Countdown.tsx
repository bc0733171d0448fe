import { Timer } from 'lucide-react';
import { useNow } from './hooks.ts';

export function Countdown({ until }: { until: number }) {
  const left = Math.max(Math.ceil((until - useNow(250)) / 1000), 0);
  return (
    <span className="status countdown" role="timer">
      <Timer />
      {left < 100 ? `${left} s` : `${Math.ceil(left / 60)} min`}
    </span>
  );
}
