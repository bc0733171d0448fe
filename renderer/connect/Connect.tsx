import './connect.css';
import { Check, CircleCheck, Copy, Plug, TriangleAlert } from 'lucide-react';
import { useEffect, useState } from 'react';
import { create } from 'zustand';
import type { ClientView, Connected, Undone } from '../../proxy/contract/connect.ts';
import { messageOf } from '../../proxy/contract/rpc.ts';
import { visible } from '../../proxy/contract/visible.ts';
import { ask } from '../host/connection.ts';
import { useConnected, useHost } from '../host/stores.ts';
import { AnswerButton } from '../ui/AnswerButton.tsx';
import { Empty } from '../ui/Empty.tsx';
import { Note } from '../ui/Note.tsx';
import { Import } from './Import.tsx';

/** Outlives the tab, since an import sends the operator to Config, and this names the backup. */
const useDone = create<Record<string, Connected | Undone | undefined>>(() => ({}));

export function Connect() {
  const [{ clients, problem }, setListing] = useState<{ clients?: ClientView[]; problem?: string }>({});
  const connected = useConnected();
  const list = () =>
    ask('listClients', {}).then(
      (clients) => setListing({ clients }),
      (error) => setListing({ problem: messageOf(error) }),
    );
  useEffect(() => {
    if (connected) void list();
  }, [connected]);
  if (!clients) {
    return (
      <Empty
        icon={problem ? TriangleAlert : Plug}
        title={problem ? 'The clients could not be listed' : 'Looking for clients'}
      >
        {visible(problem ?? 'Their config files are being read.')}
      </Empty>
    );
  }
  return (
    <div className="pane connect">
      <Note>
        Connect adds Interlock to a client's own config file. It keeps the other entries, and a backup. Undo takes it
        out again.
      </Note>
      <ul>
        {clients.map((client) => (
          <Client key={client.id} client={client} onchange={list} />
        ))}
      </ul>
    </div>
  );
}

function Client({ client, onchange }: { client: ClientView; onchange(): void }) {
  const { id, label, file, connected, undoable, snippet, otherServers } = client;
  const [importing, setImporting] = useState(false);
  const done = useDone((all) => all[id]);
  const [problem = client.problem, setProblem] = useState<string>();
  const [copied, setCopied] = useState(false);
  const follow = (work: Promise<Connected | Undone>) =>
    work
      .then(
        (done) => {
          useDone.setState({ [id]: done });
          setProblem(undefined);
        },
        (error) => setProblem(messageOf(error)),
      )
      .then(() => setImporting(false))
      .then(onchange);
  return (
    <li aria-label={label}>
      <div className="row">
        <h2>{label}</h2>
        <code className="grow muted">{visible(file)}</code>
        {connected && (
          <span className="status">
            <CircleCheck />
            Set up
          </span>
        )}
        {undoable && (
          <AnswerButton
            title="Take Interlock out, and give the client its servers back"
            onPress={() => follow(ask('undoConnect', { client: id }))}
          >
            Undo
          </AnswerButton>
        )}
        {!connected && !importing && (
          <AnswerButton
            disabled={client.problem !== undefined}
            onPress={() => follow(ask('connectClient', { client: id, importServers: false }))}
          >
            Connect
          </AnswerButton>
        )}
      </div>
      {otherServers.length > 0 && (
        <label className="row">
          <input type="checkbox" checked={importing} onChange={({ target }) => setImporting(target.checked)} />
          Also put its other servers behind Interlock: {visible(otherServers.join(', '))}
        </label>
      )}
      {importing && (
        <Import
          client={id}
          onimport={(chosen) => follow(ask('connectClient', { client: id, importServers: true, ...chosen }))}
        />
      )}
      {problem && <Note tone="fault">{visible(problem)}</Note>}
      {done && <Outcome label={label} done={done} />}
      <details>
        <summary className="muted">Set up by hand</summary>
        <div className="row snippet">
          <pre className="output grow">{snippet}</pre>
          <button type="button" onClick={() => navigator.clipboard.writeText(snippet).then(() => setCopied(true))}>
            {copied ? <Check /> : <Copy />}
            Copy
          </button>
        </div>
      </details>
    </li>
  );
}

function Outcome({ label, done }: { label: string; done: Connected | Undone }) {
  const edited = useHost(({ state }) => state?.config.edit !== undefined);
  const [sentences, notes] =
    'imported' in done
      ? [
          [edited && done.imported.length > 0 && `Accept the edit under Config to serve ${done.imported.join(', ')}.`],
          [
            ...(done.dropped ? [`It no longer reaches the servers of ${done.dropped}.`] : []),
            ...done.skipped.map(({ name, reason }) => `${name} stays as it was: ${reason}.`),
          ],
        ]
      : [
          [
            done.restored.length > 0 && `It has ${done.restored.join(', ')} back.`,
            edited && done.configChanged && 'Accept the edit under Config.',
          ],
          done.notes,
        ];
  return (
    <div role="status">
      <p>{visible([`Restart ${label} to finish.`, ...sentences].filter(Boolean).join(' '))}</p>
      {done.backup && (
        <p className="muted">
          Backup: <code>{visible(done.backup)}</code>
        </p>
      )}
      {notes.map((note) => (
        <Note key={note} tone="waiting">
          {visible(note)}
        </Note>
      ))}
    </div>
  );
}
