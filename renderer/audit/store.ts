import { create } from 'zustand';
import type { RowFilter } from '../../proxy/contract/audit.ts';
import type { TimelineRow } from '../../proxy/contract/records.ts';
import { factsOf, UNFINISHED } from '../../proxy/contract/row-facts.ts';
import { send } from '../host/connection.ts';
import { useHost } from '../host/stores.ts';
import { openTab } from '../shell/open-tab.ts';

const PAGE = 100;
/** However far back an operator scrolls, the page holds no more rows than this. */
export const MAX_ROWS = 3000;

export interface Query extends RowFilter {
  /** Set when the list begins at an older row than the newest that matches. */
  before?: number;
}

interface Timeline {
  query: Query;
  /** The query that the rows answer. */
  answered?: Query;
  /** Absent until the first answer. */
  rows?: TimelineRow[];
  next?: number;
  /** Whether the list is scrolled down, and so must hold still. */
  scrolled: boolean;
  /** Whether the timeline has asked for the room of the stage. */
  reviewing: boolean;
}

const EVERYTHING: Query = { view: 'all', text: '' };

export const useTimeline = create<Timeline>(() => ({ query: EVERYTHING, scrolled: false, reviewing: false }));

/** Changes as the log grows. Absent while there is no host to ask. */
export const useRevision = () =>
  useHost(({ state, connection }) => (connection === 'connected' ? state?.timeline.revision : undefined));

/** The row whose details are open. */
export const useSelectedRow = create<{ row?: TimelineRow }>(() => ({}));

export function selectRow(row: TimelineRow | undefined): void {
  useSelectedRow.setState({ row });
  if (row) useTimeline.setState({ reviewing: true });
}

const show = (query: Query) => useTimeline.setState({ query, scrolled: false, next: undefined });

/** Changes the query, and goes to its newest row unless `before` is given. */
export const ask = (change: Partial<Query>): void =>
  show({ ...useTimeline.getState().query, before: undefined, ...change });

export const clearFilters = (): void => show({ ...EVERYTHING });

/** Opens the timeline at the row that holds a record, or at the nearest one if it is missing. */
export async function showRecord(seq: number): Promise<void> {
  const found = await send('locate', { seq });
  if (!found) return;
  openTab('Audit');
  show({ ...EVERYTHING, before: found.before });
  selectRow(found.row);
}

let fetching = false;
let stale = false;

/** Brings what is shown up to date. Calls that come meanwhile become one. */
export async function refresh(): Promise<void> {
  stale = true;
  if (fetching) return;
  fetching = true;
  while (stale) {
    stale = false;
    if (!useTimeline.getState().scrolled) await fetchTop();
    await fetchOpenRows();
  }
  fetching = false;
}

async function fetchTop(): Promise<void> {
  const { query } = useTimeline.getState();
  const page = await send('timeline', { ...query, limit: PAGE });
  const now = useTimeline.getState();
  if (!page || now.query !== query || now.scrolled) return;
  useTimeline.setState({ rows: page.rows, next: page.next, answered: query });
}

const isUnfinished = (row: TimelineRow) => UNFINISHED.some((outcome) => outcome === factsOf(row).outcome);

/** A list that holds still gets no new rows, but its unfinished ones and the selected one go on changing. */
async function fetchOpenRows(): Promise<void> {
  const { rows = [], scrolled } = useTimeline.getState();
  const open = [useSelectedRow.getState().row ?? [], scrolled ? rows.filter(isUnfinished) : []].flat();
  if (open.length === 0) return;
  const fetched = await send('rows', { ids: open.slice(0, PAGE).map(({ id }) => id) });
  const current = (row: TimelineRow) => fetched?.find(({ id }) => id === row.id) ?? row;
  useTimeline.setState(({ rows }) => ({ rows: rows?.map(current) }));
  useSelectedRow.setState(({ row }) => ({ row: row && current(row) }));
}

export async function loadOlder(): Promise<void> {
  const { query, next: before, rows = [] } = useTimeline.getState();
  if (before === undefined || rows.length >= MAX_ROWS) return;
  const page = await send('timeline', { ...query, before, limit: PAGE });
  const now = useTimeline.getState();
  if (page && now.query === query && now.next === before) {
    useTimeline.setState({ rows: [...(now.rows ?? []), ...page.rows], next: page.next });
  }
}
