import { useEffect, useState } from 'react';
import type { TimelineRow } from '../../proxy/contract/records.ts';
import type { PinView } from '../../proxy/contract/tools.ts';
import { visible } from '../../proxy/contract/visible.ts';
import { useRevision } from '../audit/store.ts';
import { send } from '../host/connection.ts';
import { sentence, shortTime } from '../ui/words.ts';

async function historyOf(server: string, tool: string, before?: number): Promise<TimelineRow[]> {
  const page = await send('timeline', { view: 'system', server, tool, limit: 1000, before });
  const own = (page?.rows ?? []).filter(({ records: [first] }) => first?.phase === 'pin');
  return page?.next === undefined ? own : [...own, ...(await historyOf(server, tool, page.next))];
}

/** A tool's pin records, read from the log itself. */
export function History({ pin: { server, tool } }: { pin: PinView }) {
  const [rows, setRows] = useState<TimelineRow[]>();
  const revision = useRevision();
  useEffect(() => {
    if (revision === undefined) return;
    let current = true;
    void historyOf(server, tool).then((found) => current && setRows(found));
    return () => {
      current = false;
    };
  }, [server, tool, revision]);
  if (!rows?.length)
    return (
      <span className="muted">
        {rows ? 'No record of it in this log. An archived one may have some' : 'Reading the log'}
      </span>
    );
  return (
    <ol className="history" aria-label="Pin history">
      {rows.map(({ id, broken, records: [record] }) => (
        <li key={id}>
          <span className="muted">{shortTime(record?.ts ?? '')}</span> {visible(sentence(record?.event ?? ''))}
          {record?.approver && ` by ${visible(record.approver)}`}{' '}
          <code className="muted">{visible(record?.pin?.slice(0, 19) ?? '')}</code>
          {broken && <span className="fault"> {broken}</span>}
        </li>
      ))}
    </ol>
  );
}
