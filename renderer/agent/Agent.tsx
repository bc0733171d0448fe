import './agent.css';
import { Bot, Play, Plus, Settings2, Square } from 'lucide-react';
import { useState } from 'react';
import { create } from 'zustand';
import { MAX_TASK_LENGTH, type ModelView } from '../../proxy/contract/agent.ts';
import { messageOf, NoAnswer } from '../../proxy/contract/rpc.ts';
import { visible } from '../../proxy/contract/visible.ts';
import { ask, send } from '../host/connection.ts';
import { useConnected, useHost } from '../host/stores.ts';
import { Empty } from '../ui/Empty.tsx';
import { useAnswer } from '../ui/hooks.ts';
import { Note } from '../ui/Note.tsx';
import { Conversation } from './Conversation.tsx';
import { ModelForm, PROVIDER_NAMES } from './ModelForm.tsx';

/** Outlives the tab, so that looking at another loses nothing. */
const useDraft = create<{ task: string; problem?: string }>(() => ({ task: '' }));

export function Agent() {
  const run = useHost(({ state }) => state?.agent);
  const connected = useConnected();
  const [saved, setSaved] = useState<ModelView>();
  const [editing, setEditing] = useState(false);
  const asked = useAnswer(connected ? 'model' : undefined, () => ask('agentModel', {}));
  const model = saved ?? asked.value;
  if (!run) return null;
  const running = run.status === 'running';
  const hasTurns = run.turns.length > 0;
  const usable = model && !model.problem;
  const showsForm = model && (editing || (!usable && !hasTurns && !running));
  const done = (view?: ModelView) => {
    if (view) setSaved(view);
    setEditing(false);
  };
  return (
    <div className="agent">
      <header className="row">
        <p className="grow muted">
          {usable && (
            <>
              <strong>{visible(model.model)}</strong> · {visible(model.baseUrl) || PROVIDER_NAMES[model.provider]}
            </>
          )}
          {model?.problem && 'No model is set up'}
        </p>
        {hasTurns && (
          <button
            type="button"
            className="quiet"
            disabled={!connected || running}
            onClick={() => send('clearConversation', {})}
          >
            <Plus />
            New conversation
          </button>
        )}
        <button
          type="button"
          className="quiet"
          disabled={!model}
          aria-expanded={Boolean(showsForm)}
          onClick={() => setEditing(!editing)}
        >
          <Settings2 />
          Model
        </button>
      </header>
      {asked.problem && <Note tone="fault">{visible(asked.problem)}</Note>}
      {showsForm ? (
        <ModelForm key={model.source} model={model} ondone={done} closable={editing} />
      ) : hasTurns || running ? (
        <Conversation run={run} />
      ) : (
        <Empty icon={Bot} title="Give the agent a task">
          Its calls pass the policy like any client's. The task and what the tools return, pictures included, are sent
          to the model.
        </Empty>
      )}
      {(!showsForm || running) && <Composer running={running} followUp={run.job === 'task'} usable={Boolean(usable)} />}
    </div>
  );
}

function Composer({ running, followUp, usable }: { running: boolean; followUp: boolean; usable: boolean }) {
  const { task, problem } = useDraft();
  const connected = useConnected();
  const ready = connected && usable && !running && task.trim() !== '';
  const start = () => {
    if (!ready) return;
    useDraft.setState({ task: '', problem: undefined });
    // It answers when the run has ended, and rejects only if it could not start or the host has gone.
    ask('runTask', { task, followUp }).catch(
      (error) => error instanceof NoAnswer || useDraft.setState({ task, problem: messageOf(error) }),
    );
  };
  return (
    <footer>
      {problem && <Note tone="fault">{visible(problem)}</Note>}
      <div className="row">
        <textarea
          className="grow"
          aria-label={followUp ? 'Follow-up' : 'Task'}
          placeholder={followUp ? 'Follow up' : 'Describe a task, such as: put the red cup in the tray'}
          maxLength={MAX_TASK_LENGTH}
          value={task}
          onChange={({ target }) => useDraft.setState({ task: target.value })}
          onKeyDown={({ key, ctrlKey, metaKey }) => key === 'Enter' && (ctrlKey || metaKey) && start()}
        />
        {/* Two buttons, so that the second click of a double click on one never lands on the other. */}
        {running && (
          <button
            type="button"
            disabled={!connected}
            title="If it is moving the arm, this stops the arm."
            onClick={() => send('cancelAgent', {})}
          >
            <Square />
            Cancel
          </button>
        )}
        <button type="button" disabled={!ready} title={usable ? 'Ctrl+Enter' : 'Choose a model first.'} onClick={start}>
          <Play />
          {followUp ? 'Send' : 'Run task'}
        </button>
      </div>
    </footer>
  );
}
