import { type KeyboardEvent, useEffect, useRef, useState } from 'react';
import type { Density } from '../../proxy/contract/records.ts';
import { send } from '../host/connection.ts';
import { shortTime } from '../ui/words.ts';
import { ask, useTimeline } from './store.ts';

const SPANS = 72;
const REDRAW_MS = 1000;

/** Activity from the log's first record to its last. Choosing a span opens the timeline there. */
export function DensityStrip({ revision }: { revision?: number }) {
  const spans = useDensity(revision);
  const before = useTimeline(({ query }) => query.before);
  const most = Math.max(1, ...spans.map(({ rows }) => rows));
  const chosen = before === undefined ? -1 : spans.findIndex((span) => span.before >= before);
  const at = chosen < 0 ? spans.length - 1 : chosen;
  const jump = (index: number) => ask({ before: index >= spans.length - 1 ? undefined : spans[index]?.before });

  function onKeyDown(event: KeyboardEvent) {
    const busy = spans.flatMap(({ rows }, index) => (rows ? index : []));
    const target = {
      ArrowLeft: busy.filter((index) => index < at).at(-1),
      ArrowRight: busy.find((index) => index > at),
      Home: busy[0],
      End: busy.at(-1),
    }[event.key];
    if (target === undefined) return;
    event.preventDefault();
    jump(target);
  }

  return (
    <>
      <span className="muted since">{spans[0] && shortTime(spans[0].start)}</span>
      <div
        className="density"
        role="slider"
        tabIndex={0}
        aria-label="Jump through time"
        aria-valuemin={0}
        aria-valuemax={SPANS - 1}
        aria-valuenow={Math.max(0, at)}
        aria-valuetext={chosen < 0 ? 'Latest' : shortTime(spans[at]?.end ?? 0)}
        onKeyDown={onKeyDown}
        onClick={({ clientX, currentTarget }) => {
          const { left, width } = currentTarget.getBoundingClientRect();
          jump(Math.max(0, Math.floor(((clientX - left) / width) * spans.length)));
        }}
      >
        {spans.map(({ start, rows, problems }, index) => (
          <span
            key={start}
            className={index === chosen ? 'chosen' : undefined}
            title={`${shortTime(start)}: ${rows} rows${problems ? `, ${problems} with problems` : ''}`}
          >
            {/* The root keeps a quiet span visible beside a flood. */}
            {rows > 0 && <i style={{ height: `${12 + 88 * Math.sqrt(rows / most)}%` }} />}
            {problems > 0 && <b />}
          </span>
        ))}
      </div>
    </>
  );
}

function useDensity(revision?: number): Density {
  const [spans, setSpans] = useState<Density>([]);
  const drawnAt = useRef(Number.NEGATIVE_INFINITY);
  useEffect(() => {
    if (revision === undefined) return;
    const timer = setTimeout(
      async () => {
        // The first answer comes before anything is indexed.
        if (revision > 0) drawnAt.current = performance.now();
        setSpans((await send('density', { spans: SPANS })) ?? []);
      },
      Math.max(0, drawnAt.current + REDRAW_MS - performance.now()),
    );
    return () => clearTimeout(timer);
  }, [revision]);
  return spans;
}
