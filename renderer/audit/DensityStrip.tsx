import { type KeyboardEvent, type PointerEvent, useState } from 'react';
import { send } from '../host/connection.ts';
import { shortTime } from '../ui/words.ts';
import { ask, useTimeline } from './store.ts';
import { useSummary } from './useSummary.ts';

const SPANS = 72;
const SECOND = 1000;

const askDensity = () => send('density', { spans: SPANS });

/** Activity from the log's first record to its last. A click ends the time range there, and a drag sets both ends. */
export function DensityStrip() {
  const spans = useSummary(askDensity) ?? [];
  const { since, until } = useTimeline(({ query }) => query);
  const [drag, setDrag] = useState<{ from: number; to: number }>();
  const most = Math.max(1, ...spans.map(({ rows }) => rows));
  const last = spans.length - 1;
  const beyond = until === undefined ? -1 : spans.findIndex(({ end }) => end > until + 1);
  const at = beyond < 0 ? last : Math.max(0, beyond - 1);
  const isChosen = (index: number) => {
    if (drag) return index >= Math.min(drag.from, drag.to) && index <= Math.max(drag.from, drag.to);
    const { start = 0, end = 0 } = spans[index] ?? {};
    const middle = (start + end) / 2;
    return (since ?? until) !== undefined && middle >= (since ?? middle) && middle <= (until ?? middle);
  };

  /** The ends are whole seconds, as the fields beside the strip show them. */
  function choose(from: number | undefined, to: number) {
    const [start, end] = [from === undefined ? undefined : spans[from]?.start, to < last ? spans[to]?.end : undefined];
    useTimeline.setState({ reviewing: true });
    ask({
      since: start && Math.floor(start / SECOND) * SECOND,
      until: end && Math.ceil(end / SECOND) * SECOND - 1,
    });
  }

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
    choose(undefined, target);
  }

  function spanUnder({ clientX, currentTarget }: PointerEvent): number {
    const { left, width } = currentTarget.getBoundingClientRect();
    return Math.min(last, Math.max(0, Math.floor(((clientX - left) / width) * spans.length)));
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
        aria-valuetext={until === undefined ? 'Latest' : shortTime(until)}
        onKeyDown={onKeyDown}
        onPointerDown={(event) => {
          if (event.button !== 0) return;
          event.currentTarget.setPointerCapture(event.pointerId);
          setDrag({ from: spanUnder(event), to: spanUnder(event) });
        }}
        onPointerMove={(event) => drag && setDrag({ ...drag, to: spanUnder(event) })}
        onPointerCancel={() => setDrag(undefined)}
        onPointerUp={(event) => {
          if (!drag) return;
          const [from, to] = [drag.from, spanUnder(event)];
          setDrag(undefined);
          choose(from === to ? undefined : Math.min(from, to), Math.max(from, to));
        }}
      >
        {spans.map(({ start, rows, problems }, index) => (
          <span
            key={start}
            className={isChosen(index) ? 'chosen' : undefined}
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
