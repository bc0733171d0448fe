import { Download } from 'lucide-react';
import { useState } from 'react';
import { send } from '../host/connection.ts';
import { download } from '../ui/download.ts';
import { useTimeline } from './store.ts';

const FORMATS = ['csv', 'jsonl'] as const;
type Format = (typeof FORMATS)[number];

/** Saves every row that the filter and the search match. */
async function save(format: Format): Promise<void> {
  const { view, text } = useTimeline.getState().query;
  const pieces: string[] = [];
  let before: number | undefined;
  do {
    const page = await send('exportRows', { view, text, before, format, limit: 200 });
    if (!page) return;
    pieces.push(page.text);
    before = page.next;
    if (before === undefined) pieces.push(page.header);
  } while (before !== undefined);
  download(`interlock-audit.${format}`, pieces.reverse());
}

export function Export() {
  const [busy, setBusy] = useState(false);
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
      disabled={busy}
      aria-label={`Export ${format.toUpperCase()}`}
      title="Export all rows that match"
      onClick={() => start(format)}
    >
      <Download />
      {format.toUpperCase()}
    </button>
  ));
}
