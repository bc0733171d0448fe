import { Fragment, useState } from 'react';
import type { Draft } from '../../proxy/contract/edits.ts';
import { messageOf } from '../../proxy/contract/rpc.ts';
import { visible } from '../../proxy/contract/visible.ts';
import { ask } from '../host/connection.ts';
import { ArmedButton } from '../ui/ArmedButton.tsx';
import { Diff } from '../ui/Diff.tsx';
import { useAnswer } from '../ui/hooks.ts';
import { Note } from '../ui/Note.tsx';
import { Review } from '../ui/Review.tsx';

interface Props {
  draft: Draft;
  onBack(): void;
  onAccepted(): void;
}

/** The last step of each edit that is made in the console: its diff, and Accept. Until then no file is touched. */
export function DraftReview({ draft, onBack, onAccepted }: Props) {
  const key = JSON.stringify(draft);
  const { value: review, problem } = useAnswer(key, () => ask('reviewDraft', draft));
  const [attempt, setAttempt] = useState<{ key: string; problem?: string }>();
  const tried = attempt?.key === key ? attempt : undefined;
  const accept = () => {
    setAttempt({ key });
    ask('acceptDraft', draft).then(onAccepted, (error) => setAttempt({ key, problem: messageOf(error) }));
  };
  const accepting = tried && !tried.problem;
  const mistakes = review?.problems.map(({ key, message }) => (key ? `${key}: ${message}` : message)) ?? [];
  const answers = (
    <>
      <button type="button" disabled={accepting} onClick={onBack}>
        Back
      </button>
      <ArmedButton subject={key} blocked={!review?.files.length || accepting} onPress={accept}>
        Accept
      </ArmedButton>
    </>
  );
  return (
    <Review
      label="Your edit"
      heading={<h2>Your edit</h2>}
      status="Accepting writes it, ends all grants, refuses the calls that wait, and stops a move that it concerns."
      answers={answers}
    >
      {review?.files.map(({ path, before, after }) => (
        <Fragment key={path}>
          <code className="muted">{visible(path)}</code>
          {before === after ? (
            <Note tone="waiting">Only a secret changes, and secrets are not shown.</Note>
          ) : (
            <Diff before={before} after={after} />
          )}
        </Fragment>
      ))}
      {review && !review.files.length && !mistakes.length && <Note>Nothing would change.</Note>}
      <div role="status">
        {accepting && <Note>Loading the edit</Note>}
        {[problem, ...mistakes, tried?.problem].flatMap((words) =>
          words ? (
            <Note key={words} tone="fault">
              {visible(words)}
            </Note>
          ) : (
            []
          ),
        )}
      </div>
    </Review>
  );
}
