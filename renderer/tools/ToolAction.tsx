import { useState } from 'react';
import type { ToolView } from '../../proxy/contract/tools.ts';
import { visible } from '../../proxy/contract/visible.ts';
import { DraftReview } from '../config/DraftReview.tsx';
import { ask } from '../host/connection.ts';
import { useAnswer } from '../ui/hooks.ts';
import { Note } from '../ui/Note.tsx';

const CHOICES = { allow: 'Allow', gate: 'Ask', deny: 'Deny' };
type Action = keyof typeof CHOICES;

/** Gives the tool an entry of its own in the config, by way of its diff. */
export function ToolAction({ pin: { server, tool, decision } }: { pin: ToolView }) {
  const [action, setAction] = useState<Action>();
  const { value: draft, problem } = useAnswer(action, () =>
    ask('draftToolAction', { server, tool, action: action as Action }),
  );
  const end = () => setAction(undefined);
  return (
    <div className="tool-action">
      <fieldset className="row" aria-label={`Set ${visible(tool)} to`}>
        {(Object.entries(CHOICES) as [Action, string][]).map(([choice, label]) => (
          <button
            key={choice}
            type="button"
            aria-pressed={choice === (draft ? action : decision.action)}
            onClick={() => setAction(choice === decision.action ? undefined : choice)}
          >
            {label}
          </button>
        ))}
      </fieldset>
      {problem && <Note tone="fault">{visible(problem)}</Note>}
      {draft && <DraftReview draft={draft} onBack={end} onAccepted={end} />}
    </div>
  );
}
