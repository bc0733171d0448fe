import { Flag, Lock, Unlink } from 'lucide-react';
import { memo } from 'react';
import type { TimelineRow } from '../../proxy/contract/records.ts';
import { visible } from '../../proxy/contract/visible.ts';
import { duration, shortTime } from '../ui/words.ts';
import { decisionOf, gistOf, partsOf } from './describe.ts';
import { selectRow } from './store.ts';

export const ROW_HEIGHT = 26;

export const Row = memo(function Row(props: { row: TimelineRow; index: number; selected: boolean; brokenAt?: number }) {
  const { row, index, selected, brokenAt } = props;
  const { first, approval, response, isCall, tool, event, outcome, tone } = partsOf(row);
  const broken =
    row.broken ??
    (row.records.some(({ seq }) => seq === brokenAt) ? `The chain fails at record ${brokenAt}.` : undefined);
  const seal = first.phase === 'seal';
  const gist = isCall ? (first.detail ?? first.arguments) : (first.reason ?? first.detail);
  const approver = approval?.approver ?? first.approver;
  return (
    <tr
      id={`row-${row.id}`}
      className={broken ? 'broken' : seal ? 'seal' : isCall ? undefined : 'event'}
      aria-rowindex={index + 2}
      aria-selected={selected}
      style={{ top: index * ROW_HEIGHT }}
      onClick={() => selectRow(selected ? undefined : row)}
    >
      <td className="seq muted">{first.seq || ''}</td>
      <td className="time muted">{shortTime(first.ts)}</td>
      <td className="client">{visible(first.client ?? '')}</td>
      <td className="call">
        {broken && (
          <strong className="fault" title={broken}>
            <Unlink />
            Broken{' '}
          </strong>
        )}
        {seal && <Lock />}
        {seal ? `Seal ${first.epoch}` : visible(event)} {tool && <code>{visible(tool)}</code>}{' '}
        <span className="gist">{visible(gistOf(gist))}</span>
      </td>
      <td className={first.decision === 'allow' ? 'decision muted' : 'decision'}>
        {visible(decisionOf(approval ?? first))} <span className="muted">{visible(approver ?? '')}</span>
      </td>
      <td className={`outcome ${tone ?? ''}`}>
        {visible(outcome)} {row.records.some(({ flags }) => flags) && <Flag className="fault" aria-label="Flagged" />}
      </td>
      <td className="took muted">{response?.duration_ms === undefined ? '' : duration(response.duration_ms)}</td>
    </tr>
  );
});
