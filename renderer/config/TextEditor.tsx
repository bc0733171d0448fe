import './config.css';
import { applyPatch, structuredPatch } from 'diff';
import { useEffect, useState } from 'react';
import { create } from 'zustand';
import { visible } from '../../proxy/contract/visible.ts';
import { ask } from '../host/connection.ts';
import { useHost } from '../host/stores.ts';
import { useAnswer } from '../ui/hooks.ts';
import { Note } from '../ui/Note.tsx';
import { counted } from '../ui/words.ts';
import { DraftReview } from './DraftReview.tsx';

const CHECK_AFTER_MS = 300;

interface Typed {
  basis: string;
  /** The text that was in force at `basis`. */
  from: string;
  text: string;
}

/** What is being typed. It outlasts a visit to another tab. */
export const useTyped = create<{ draft?: Typed }>(() => ({}));

const discard = () => useTyped.setState({ draft: undefined });

export function TextEditor({ typed, basis, inForce }: { typed: Typed; basis: string; inForce: string }) {
  const draft = { basis: typed.basis, text: typed.text };
  const isHeld = useHost(({ state }) => Boolean(state?.config.edit));
  const [checked, setChecked] = useState(draft.text);
  const [reviewing, setReviewing] = useState(false);
  // Another edit has been accepted. This one goes on top of it, unless both change the same lines.
  useEffect(() => {
    if (reviewing || basis === typed.basis) return;
    const text = applyPatch(inForce, structuredPatch('', '', typed.from, typed.text, '', '', { context: 1 }));
    if (text !== false) useTyped.setState({ draft: { basis, from: inForce, text } });
  }, [basis, reviewing]);
  useEffect(() => {
    const timer = setTimeout(() => setChecked(draft.text), CHECK_AFTER_MS);
    return () => clearTimeout(timer);
  }, [draft.text]);
  const { value: review, problem } = useAnswer(`${draft.basis} ${isHeld} ${checked}`, () =>
    ask('reviewDraft', { ...draft, text: checked }),
  );
  if (reviewing) return <DraftReview draft={draft} onBack={() => setReviewing(false)} onAccepted={discard} />;

  const problems = (checked === draft.text && review?.problems) || [];
  const messagesAt = (line: number) =>
    problems.flatMap((one) => (one.line === line ? `${one.key && `${one.key}: `}${one.message}` : []));
  return (
    <>
      <div className="text-editor">
        {/* The same text lies under the field, unseen, so that each number and message stands by its line. */}
        <div className="underlay" aria-hidden>
          {draft.text.split('\n').map((line, index) => {
            const messages = messagesAt(index + 1);
            return (
              <div key={index} className={messages.length ? 'wrong' : undefined} data-number={index + 1}>
                {line || ' '}
                {messages.length > 0 && <em>{visible(messages.join(' '))}</em>}
              </div>
            );
          })}
        </div>
        <textarea
          aria-label="The config's text"
          aria-invalid={problems.length > 0}
          spellCheck={false}
          value={draft.text}
          onChange={({ target }) => useTyped.setState({ draft: { ...typed, text: target.value } })}
        />
      </div>
      <div className="row form-footer">
        <div className="grow" role="status">
          {problem && <Note tone="fault">{visible(problem)}</Note>}
          {problems[0] && (
            <Note tone="fault">
              {problems.length > 1 && `${counted(problems.length, 'mistake')}. `}Line {problems[0].line}:{' '}
              {visible(messagesAt(problems[0].line).join(' '))}
            </Note>
          )}
        </div>
        <button type="button" onClick={discard}>
          Discard
        </button>
        <button
          type="button"
          disabled={checked !== draft.text || !review?.files.length}
          onClick={() => setReviewing(true)}
        >
          Review edit
        </button>
      </div>
    </>
  );
}
