import { createElement, useState } from 'react';
import type { Page, Section, TableCell } from '../../proxy/contract/assurance.ts';
import { DRAWING_BOX } from '../../proxy/contract/drawing.ts';
import { visible } from '../../proxy/contract/visible.ts';
import { LongText } from '../ui/LongText.tsx';

const ROWS_AT_ONCE = 200;

const numbered = <Item,>(items: Item[]) => items.map((item, key) => ({ item, key }));

/** The first table matters most, and is open unless it lists only what went well. */
export function Tables({ page: { sections, limits } }: { page: Page }) {
  return (
    <div className="tables">
      {numbered(sections.filter(({ rows }) => rows.length)).map(({ item, key }) => (
        <Table key={item.heading} section={item} opens={key === 0 && !['Held', 'Tools'].includes(item.heading)} />
      ))}
      <p className="muted">{limits}</p>
    </div>
  );
}

function Table({ section: { heading, intro, drawings, columns, rows }, opens }: { section: Section; opens: boolean }) {
  const [open, setOpen] = useState(opens);
  const [most, setMost] = useState(ROWS_AT_ONCE);
  return (
    <details open={open} onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>
        {heading} <span className="muted">{rows.length}</span>
      </summary>
      {intro && <p className="muted">{intro}</p>}
      {drawings && (
        <div className="drawings">
          {drawings.map(({ title, parts }) => (
            <svg key={title} viewBox={DRAWING_BOX} role="img" aria-label={title}>
              {parts.map(({ tag, kind, at, text }, key) => createElement(tag, { key, className: kind, ...at }, text))}
            </svg>
          ))}
        </div>
      )}
      <table aria-label={heading}>
        <thead>
          <tr>
            {columns.map((column) => (
              <th key={column}>{column}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {numbered(open ? rows.slice(0, most) : []).map(({ item: row, key }) => (
            <tr key={key}>
              {columns.map((column, at) => (
                <td key={column}>
                  <Value cell={row[at] ?? ''} />
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      {rows.length > most && (
        <button type="button" className="quiet" onClick={() => setMost(most + ROWS_AT_ONCE)}>
          Show more
        </button>
      )}
    </details>
  );
}

function Value({ cell }: { cell: TableCell }) {
  if (typeof cell === 'string') return <LongText text={cell} />;
  if ('badge' in cell) return <span className={`chip ${cell.tone}`}>{cell.badge}</span>;
  return (
    <>
      {cell.code && <code>{visible(cell.code)}</code>}
      {cell.text && <LongText text={cell.text} />}
      {cell.note && <code className="muted">{visible(cell.note)}</code>}
    </>
  );
}
