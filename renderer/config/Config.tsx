import { Pencil } from 'lucide-react';
import { Fragment, useState } from 'react';
import type { ConsoleState } from '../../proxy/contract/operator.ts';
import { visible } from '../../proxy/contract/visible.ts';
import { send } from '../host/connection.ts';
import { useConnected, useHost } from '../host/stores.ts';
import { ArmedButton } from '../ui/ArmedButton.tsx';
import { Diff, Listing } from '../ui/Diff.tsx';
import { Note } from '../ui/Note.tsx';
import { Review } from '../ui/Review.tsx';
import { TextEditor, useTyped } from './TextEditor.tsx';

function Changes({ edit }: { edit: NonNullable<ConsoleState['config']['edit']> }) {
  return (
    <>
      {edit.before !== edit.after ? (
        <Diff before={edit.before} after={edit.after} />
      ) : (
        edit.changesText && <Note tone="waiting">Only a secret has changed, and secrets are not shown.</Note>
      )}
      {!edit.digest && <Note>Reading the model's files</Note>}
      {edit.files.map(({ path, change, before = '', after }) => (
        <Fragment key={path}>
          <div>
            <code>{visible(path)}</code> <span className="muted">{change}</span>
          </div>
          {after !== undefined && <Diff before={before} after={after} />}
        </Fragment>
      ))}
    </>
  );
}

export function Config() {
  const config = useHost(({ state }) => state?.config);
  const connected = useConnected();
  const draft = useTyped(({ draft }) => draft);
  const [copies, setCopies] = useState<string[]>();
  if (!config) return null;
  const { path, text, edit, digest } = config;
  const inForce = text.replaceAll('\r\n', '\n');
  const begin = () => useTyped.setState({ draft: { basis: digest, from: inForce, text: inForce } });
  const accept = edit && (
    <ArmedButton
      subject={edit.digest}
      blocked={!connected || edit.problem !== undefined || !edit.digest}
      onPress={() => send('acceptConfig', { digest: edit.digest })}
    >
      Accept
    </ArmedButton>
  );
  return (
    <div className="pane">
      {edit && (
        <Review
          label="Edit to the config"
          heading={
            <h2>{edit.changesText || !edit.files.length ? 'The file has' : "The cell's model has"} been edited</h2>
          }
          status="Not in force yet. Accepting ends all grants and refuses the calls that wait."
          answers={
            <>
              <button
                type="button"
                disabled={!connected || Boolean(edit.path)}
                onClick={() => send('undoEdit', {}).then(setCopies)}
              >
                Undo edit
              </button>
              {accept}
            </>
          }
        >
          {edit.path && (
            <Note tone="waiting">The config is now {visible(edit.path)}, and its relative paths start from there.</Note>
          )}
          {edit.problem ? <pre className="fault">{visible(edit.problem)}</pre> : <Changes edit={edit} />}
        </Review>
      )}
      {!edit && copies?.length ? <Note>The edit is undone, and kept in {visible(copies.join(' and '))}.</Note> : null}
      <div className="row">
        <div className="grow">
          <h2>{draft ? 'Editing' : 'In force'}</h2>
          <code className="muted">{visible(path)}</code>
        </div>
        {!draft && (
          <button type="button" disabled={Boolean(edit) || !connected} onClick={begin}>
            <Pencil />
            Edit
          </button>
        )}
      </div>
      {draft ? <TextEditor typed={draft} basis={digest} inForce={inForce} /> : <Listing text={text} />}
      {!edit && !draft && (
        <Note>An edit from another editor appears here too, and takes effect when you accept it.</Note>
      )}
    </div>
  );
}
