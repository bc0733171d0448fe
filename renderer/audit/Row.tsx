import { Flag, Lock, Unlink } from 'lucide-react';
import { memo } from 'react';
import type { TimelineRow } from '../../proxy/contract/records.ts';
import { clientOf, factsOf, personOf } from '../../proxy/contract/row-facts.ts';
import { visible } from '../../proxy/contract/visible.ts';
import { duration, sentence, shortTime } from '../ui/words.ts';
import { gistOf, toneOf, toolOf } from './describe.ts';
import { selectRow } from './store.ts';

export const ROW_HEIGHT = 26;

export const Row = memo(function Row(props: { row: TimelineRow; index: number; selected: boolean; broken?: string }) {
  const { row, index, selected, broken } = props;
  const facts = factsOf(row);
  const { first, response, event, decision, approver = '', outcome, reason, flags, problem } = facts;
  const seal = first.phase === 'seal';
  const [client, tool] = [visible(clientOf(first) ?? ''), visible(toolOf(first))];
  // An event has no decision, and its approver may be the whole cause of a protective stop.
  const cause = event && approver.includes(': ') ? approver : undefined;
  const gist = visible(
    [reason?.replace(/\.$/, '') ?? cause, gistOf(first.detail ?? first.arguments)].filter(Boolean).join(' · '),
  );
  return (
    <tr
      id={`row-${row.id}`}
      className={broken ? 'broken' : seal ? 'seal' : undefined}
      aria-rowindex={index + 2}
      aria-selected={selected}
      style={{ top: index * ROW_HEIGHT }}
      onClick={() => selectRow(selected ? undefined : row)}
    >
      <td className="seq muted">{first.seq || ''}</td>
      <td className="time muted">{shortTime(first.ts)}</td>
      <td className="client" title={client}>
        {client}
      </td>
      <td className="call" title={gist}>
        {broken && (
          <strong className="fault" title={visible(broken)}>
            <Unlink />
            Broken{' '}
          </strong>
        )}
        {seal && <Lock />}
        <span className={problem && !outcome ? 'fault' : undefined}>
          {seal ? `Seal ${first.epoch}` : visible(event ?? '')}
        </span>{' '}
        {tool && <code>{tool}</code>} <span className="gist">{gist}</span>
      </td>
      <td className={decision === 'allowed' ? 'decision muted' : 'decision'}>{sentence(decision ?? '')}</td>
      <td className="approver" title={visible(approver)}>
        {cause ? '' : visible(personOf(approver))}
      </td>
      <td className={`outcome ${toneOf(facts)}`}>
        {sentence(outcome ?? '')} {flags.length > 0 && <Flag className="fault" aria-label="Flagged" />}
      </td>
      <td className="took muted">{response?.duration_ms === undefined ? '' : duration(response.duration_ms)}</td>
    </tr>
  );
});
