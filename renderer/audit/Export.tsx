import { Download } from 'lucide-react';
import { useState } from 'react';
import type { CommandResult } from '../../proxy/contract/operator.ts';
import { send } from '../host/connection.ts';
import { download } from '../ui/download.ts';
import { useTimeline } from './store.ts';

const FORMATS = ['csv', 'jsonl'] as const;
type Format = (typeof FORMATS)[number];

/** Saves the list's rows, down to its end. Those that came after its top row was fetched are not in it. */
async function save(format: Format): Promise<void> {
  const { query, rows } = useTimeline.getState();
  const pieces: string[] = [];
  let before: number | undefined = (rows?.[0]?.id ?? 0) + 1;
  do {
    const continued = pieces.length > 0;
    const page: CommandResult<'exportRows'> | undefined = await send('exportRows', {
      ...query,
      before,
      format,
      continued,
      limit: 200,
    });
    if (!page) return;
    pieces.push(page.text);
    before = page.next;
    if (before === undefined) pieces.push(page.header);
  } while (before !== undefined);
  download(`interlock-audit.${format}`, pieces.reverse());
}

export function Export() {
  const [busy, setBusy] = useState(false);
  const ready = useTimeline(({ query, answered, rows }) => query === answered && Boolean(rows?.length));
  const start = async (format: Format) => {
    setBusy(true);
    await save(format);
    setBusy(false);
  };
  return FORMATS.map((format) => (
    <button
      key={format}
      type="button"
      className="export"
      disabled={busy || !ready}
      aria-label={`Export ${format.toUpperCase()}`}
      title="Export the rows of this list"
      onClick={() => start(format)}
    >
      <Download />
      {format.toUpperCase()}
    </button>
  ));
}
