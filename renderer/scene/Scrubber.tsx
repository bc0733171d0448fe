import { Pause, Play } from 'lucide-react';
import { useEffect } from 'react';
import { shortcut } from '../ui/input.ts';
import { lengthOf, type ShownMove, seek, usePlayhead } from './staging.ts';

const STEPS = 200;

/** Plays a move once, at its real speed, and then leaves it to the operator. */
export function Scrubber({ scene }: { scene: ShownMove }) {
  const { time, playing } = usePlayhead();
  const length = lengthOf(scene);

  useEffect(() => {
    const still = matchMedia('(prefers-reduced-motion: reduce)').matches;
    usePlayhead.setState({ time: still ? length : 0, playing: !still });
  }, [length]);

  useEffect(() => {
    if (!playing) return;
    let last = performance.now();
    let frame = requestAnimationFrame(function advance() {
      const now = performance.now();
      const head = usePlayhead.getState();
      const next = Math.min(head.time + (now - last) / 1000, length);
      last = now;
      if (head.playing) usePlayhead.setState({ time: next, playing: next < length });
      frame = requestAnimationFrame(advance);
    });
    return () => cancelAnimationFrame(frame);
  }, [playing, length]);

  return (
    <div className="scrubber">
      <button
        type="button"
        className="quiet"
        aria-label={playing ? 'Pause' : 'Play'}
        aria-keyshortcuts={shortcut('play')}
        onClick={() => usePlayhead.setState({ playing: !playing, time: time < length ? time : 0 })}
      >
        {playing ? <Pause /> : <Play />}
      </button>
      <input
        type="range"
        aria-label="Time in the move"
        aria-valuetext={`${time.toFixed(1)} s`}
        max={STEPS}
        value={length ? Math.round((time / length) * STEPS) : STEPS}
        onChange={({ target }) => seek((target.valueAsNumber / STEPS) * length)}
      />
      <span>
        {time.toFixed(1)} <span className="muted">/ {length.toFixed(1)} s</span>
      </span>
    </div>
  );
}
