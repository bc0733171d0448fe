import './audit.css';
import { ArrowUpToLine, Maximize2, Minimize2, Search } from 'lucide-react';
import { useEffect } from 'react';
import { VIEWS, type View } from '../../proxy/contract/records.ts';
import { Chain } from './Chain.tsx';
import { DensityStrip } from './DensityStrip.tsx';
import { Detail } from './Detail.tsx';
import { Export } from './Export.tsx';
import { Count, Filters, hasFilters, TimeField } from './Filters.tsx';
import { Rows } from './Rows.tsx';
import { ask, refresh, selectRow, useRevision, useSelectedRow, useTimeline } from './store.ts';

const VIEW_NAMES: Record<View, [name: string, hint: string]> = {
  all: ['All', 'Everything in the log'],
  notable: ['Notable', 'Hides seals, and reads and other allowed calls that went well'],
  gated: ['Gated', 'Calls that needed an operator'],
  problems: ['Problems', 'Refused, failed, flagged or unknown calls, moves that did not finish, stops and faults'],
  system: ['Events', 'What is not a call: policy loads, pins, stops, seals'],
};

export function Audit() {
  const revision = useRevision();
  const query = useTimeline(({ query }) => query);
  const scrolled = useTimeline(({ scrolled }) => scrolled);
  const selected = useSelectedRow(({ row }) => row);
  const reviewing = useTimeline(({ reviewing }) => reviewing);
  const filtering = reviewing || hasFilters(query);
  useEffect(() => {
    if (revision !== undefined) void refresh();
  }, [revision, query, scrolled]);

  return (
    <div className={filtering ? 'audit filtering' : 'audit'}>
      <div className="audit-bar">
        <label className="search">
          <Search />
          <input
            type="search"
            aria-label="Search the log"
            placeholder="Search"
            maxLength={200}
            value={query.text}
            onChange={({ target }) => ask({ text: target.value })}
          />
        </label>
        <fieldset className="views" aria-label="Show">
          {VIEWS.map((view) => (
            <button
              key={view}
              type="button"
              title={VIEW_NAMES[view][1]}
              aria-pressed={view === query.view}
              onClick={() => ask({ view })}
            >
              {VIEW_NAMES[view][0]}
            </button>
          ))}
        </fieldset>
        <Export />
        <button
          type="button"
          title={reviewing ? 'Give the room back to the arm' : 'A taller list, with filters'}
          onClick={() => {
            selectRow(undefined);
            useTimeline.setState({ reviewing: !reviewing });
          }}
        >
          {reviewing ? <Minimize2 /> : <Maximize2 />}
          {reviewing ? 'Collapse' : 'Filters'}
        </button>
      </div>
      {filtering && <Filters />}
      <div className="audit-bar period">
        {filtering && <TimeField end="since" />}
        <DensityStrip />
        {filtering && <TimeField end="until" />}
      </div>
      <div className="audit-bar verdict">
        {filtering && <Count />}
        <Chain />
      </div>
      <div className="audit-body">
        <div className="audit-list">
          <Rows />
          {(scrolled || query.before !== undefined) && (
            <button type="button" className="latest" onClick={() => ask({})}>
              <ArrowUpToLine />
              Latest
            </button>
          )}
        </div>
        {selected && <Detail key={selected.id} row={selected} />}
      </div>
    </div>
  );
}
