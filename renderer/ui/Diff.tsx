import './diff.css';
import { memo, useMemo, useState } from 'react';
import { type DiffLine, diffOf } from './diff-lines.ts';
import { useGradually } from './hooks.ts';
import { LongText } from './LongText.tsx';
import { counted } from './words.ts';

const SIGNS = { same: '', removed: '−', added: '+' };
/** More lines than this are laid out only as they come into view. */
const STRETCH = 50;

/** A unified diff. Changed words are marked, invisible characters spelled out, and long unchanged runs folded. */
export function Diff({ before, after }: { before: string; after: string }) {
  const blocks = useMemo(() => diffOf(before, after), [before, after]);
  return (
    <div className="diff">
      {blocks.map(({ lines, folded, key }) =>
        folded ? <Folded key={key} lines={lines} /> : <Lines key={key} lines={lines} />,
      )}
    </div>
  );
}

/** A text with its lines numbered. */
export function Listing({ text }: { text: string }) {
  const lines = useMemo(() => diffOf(text, text).flatMap(({ lines }) => lines), [text]);
  return (
    <div className="diff">
      <Lines lines={useGradually(lines, STRETCH)} />
    </div>
  );
}

function Folded({ lines }: { lines: DiffLine[] }) {
  const [open, setOpen] = useState(false);
  return (
    <details onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>{counted(lines.length, 'unchanged line')}</summary>
      {open && <Lines lines={lines} />}
    </details>
  );
}

const Lines = memo(function Lines({ lines }: { lines: DiffLine[] }) {
  if (lines.length <= STRETCH) return lines.map(lineOf);
  const starts = Array.from({ length: Math.ceil(lines.length / STRETCH) }, (_, place) => place * STRETCH);
  return starts.map((start) => (
    <div key={start} className="stretch">
      {lines.slice(start, start + STRETCH).map(lineOf)}
    </div>
  ));
});

function lineOf({ kind, number, words }: DiffLine) {
  const Mark = kind === 'added' ? 'ins' : 'del';
  return (
    <div key={`${kind} ${number}`} className={`line ${kind}`}>
      <span>{number}</span>
      <span>{SIGNS[kind]}</span>
      <code>
        {words.map(({ text, changed, key }) =>
          changed ? (
            <Mark key={key}>
              <LongText text={text} />
            </Mark>
          ) : (
            <LongText key={key} text={text} />
          ),
        )}
      </code>
    </div>
  );
}
