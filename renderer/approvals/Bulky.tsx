import { memo, useState } from 'react';
import type { BulkyArgument } from '../../proxy/contract/operator.ts';
import { ask } from '../host/connection.ts';
import { useAnswer } from '../ui/hooks.ts';
import { LongText } from '../ui/LongText.tsx';
import { counted } from '../ui/words.ts';
import { nameOf } from './Arguments.tsx';

/** An argument that is too long to be sent with its request: its start, its end, and the rest as it is asked for. */
export function Bulky({ id, place, bulky }: { id: string; place: number; bulky: BulkyArgument }) {
  const { name, json, length, pieces, ending } = bulky;
  const [opened, setOpened] = useState(1);
  const shown = Array.from({ length: Math.min(opened, pieces) }, (_, piece) => piece);
  const folded = pieces - shown.length;
  return (
    <dl className="arguments fenced">
      <div className="long">
        <dt>
          {name === undefined ? 'All other arguments' : nameOf(name)} ({counted(length, 'character')}
          {json && ' of JSON'}
          {folded > 0 && ', with the middle folded'})
        </dt>
        <dd>
          <code className="bulky">
            {shown.map((piece) => (
              <Piece key={piece} id={id} bulky={place} piece={piece} />
            ))}
            {folded > 0 && (
              <button type="button" onClick={() => setOpened(opened + 1)}>
                Show the next of {counted(folded, 'folded part')}
              </button>
            )}
            <LongText text={ending} />
          </code>
        </dd>
      </div>
    </dl>
  );
}

const Piece = memo(function Piece(which: { id: string; bulky: number; piece: number }) {
  const { value, problem } = useAnswer(which.id, () => ask('argumentPiece', which));
  if (value === undefined) return <span className="piece absent fault">{problem}</span>;
  return (
    <span className="piece">
      <LongText text={value} />
    </span>
  );
});
