import { clientOf } from '../../proxy/contract/row-facts.ts';
import './rows.css';
import { useVirtualizer } from '@tanstack/react-virtual';
import { SearchX } from 'lucide-react';
import { type CSSProperties, type KeyboardEvent, useEffect, useLayoutEffect, useMemo, useRef } from 'react';
import type { TimelineRow } from '../../proxy/contract/records.ts';
import { personOf } from '../../proxy/contract/row-facts.ts';
import { visible } from '../../proxy/contract/visible.ts';
import { useHost } from '../host/stores.ts';
import { Empty } from '../ui/Empty.tsx';
import { shortTime } from '../ui/words.ts';
import { faultOf } from './describe.ts';
import { ROW_HEIGHT, Row } from './Row.tsx';
import { ask, loadOlder, MAX_ROWS, selectRow, useSelectedRow, useTimeline } from './store.ts';

const OVERSCAN = 15;
const COLUMNS = {
  seq: '#',
  time: 'Time',
  client: 'Client',
  call: 'Call',
  decision: 'Decision',
  approver: 'By',
  outcome: 'Outcome',
  took: 'Took',
};

export function Rows() {
  const { rows, query, next } = useTimeline();
  const selected = useSelectedRow(({ row }) => row?.id);
  const verification = useHost(({ state }) => state?.verification);
  const scroller = useRef<HTMLDivElement>(null);
  const list = useVirtualizer({
    count: rows?.length ?? 0,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_HEIGHT,
    overscan: OVERSCAN,
    scrollMargin: ROW_HEIGHT,
  });
  const widths = useMemo(() => widthsFor(rows), [rows]);
  const items = list.getVirtualItems();
  const atEnd = rows !== undefined && items.at(-1)?.index === rows.length - 1;
  useEffect(() => {
    if (atEnd && next !== undefined) void loadOlder();
  }, [atEnd, next]);
  useEffect(() => {
    if (!query) return;
    scroller.current?.scrollTo(0, 0);
    useTimeline.setState({ scrolled: false });
  }, [query]);

  // The selected row is kept in sight, also when its details take half of the list's room.
  useLayoutEffect(() => {
    const index = useTimeline.getState().rows?.findIndex(({ id }) => id === selected) ?? -1;
    const view = scroller.current;
    if (index < 0 || !view) return;
    const top = index * ROW_HEIGHT;
    view.scrollTop = Math.min(top, Math.max(view.scrollTop, top + 2 * ROW_HEIGHT - view.clientHeight));
  }, [selected]);

  function onKeyDown(event: KeyboardEvent) {
    if (event.key === 'Escape') selectRow(undefined);
    const step = { ArrowDown: 1, ArrowUp: -1, PageDown: 10, PageUp: -10 }[event.key];
    if (!step || !rows) return;
    event.preventDefault();
    const index = Math.min(rows.length - 1, Math.max(0, rows.findIndex(({ id }) => id === selected) + step));
    selectRow(rows[index]);
  }

  return (
    <div
      ref={scroller}
      className="rows"
      onScroll={({ currentTarget }) => useTimeline.setState({ scrolled: currentTarget.scrollTop > 0 })}
    >
      <table
        // biome-ignore lint/a11y/noNoninteractiveElementToInteractiveRole: rows are chosen with the arrow keys
        role="grid"
        aria-label="Timeline"
        aria-rowcount={-1}
        aria-activedescendant={
          items.some(({ index }) => rows?.[index]?.id === selected) ? `row-${selected}` : undefined
        }
        tabIndex={0}
        style={widths}
        onKeyDown={onKeyDown}
      >
        <thead>
          <tr className="caption" aria-rowindex={1}>
            {Object.entries(COLUMNS).map(([name, title]) => (
              <th key={name} className={name}>
                {title}
              </th>
            ))}
          </tr>
        </thead>
        <tbody style={{ height: list.getTotalSize() }}>
          {items.map(({ index }) => {
            const row = rows?.[index];
            if (!row) return null;
            const broken = faultOf(row, verification);
            return <Row key={row.id} row={row} index={index} selected={row.id === selected} broken={broken} />;
          })}
        </tbody>
      </table>
      <ListEnd />
    </div>
  );
}

/** The newest row has the longest number, and the oldest may need a date. Names get the room that they need. */
function widthsFor(rows: TimelineRow[] = []) {
  const names = rows.map(({ records }) => ({
    client: (records[0] && clientOf(records[0])) ?? '',
    approver: personOf(records.find(({ approver }) => approver)?.approver ?? ''),
  }));
  const widthOf = (column: 'client' | 'approver') =>
    `clamp(44px, ${Math.max(0, ...names.map((name) => name[column].length)) * 7.5 + 4}px, 17cqw)`;
  return {
    '--seq-width': `${Math.max(2, String(rows[0]?.records[0]?.seq ?? 0).length) * 8.5}px`,
    '--time-width': shortTime(rows.at(-1)?.records[0]?.ts ?? '').includes(' ') ? '108px' : '60px',
    '--client-width': widthOf('client'),
    '--approver-width': widthOf('approver'),
  } as CSSProperties;
}

function ListEnd() {
  const { rows, next } = useTimeline();
  const status = useHost(({ state }) => state?.timeline);
  if (status?.problem) return <p className="list-end fault">The timeline is out of date: {visible(status.problem)}</p>;
  if (status?.indexing !== undefined) {
    return (
      <p className="list-end indexing muted">
        Indexing. Some rows are missing until it is done.
        <progress aria-label="Indexed so far" value={status.indexing} />
      </p>
    );
  }
  if (rows?.length === 0) {
    return (
      <Empty icon={SearchX} title="Nothing matches">
        A row must pass every filter. Search finds whole words, and the start of the last one.
      </Empty>
    );
  }
  if (!rows || rows.length < MAX_ROWS || next === undefined) return null;
  return (
    <p className="list-end">
      <button type="button" onClick={() => ask({ before: next })}>
        Go on to older rows
      </button>
    </p>
  );
}
