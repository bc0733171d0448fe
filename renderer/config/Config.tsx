import { visible } from '../../proxy/contract/visible.ts';
import { send } from '../host/connection.ts';
import { useConnected, useHost } from '../host/stores.ts';
import { ArmedButton } from '../ui/ArmedButton.tsx';
import { Diff, Listing } from '../ui/Diff.tsx';
import { Note } from '../ui/Note.tsx';
import { Review } from '../ui/Review.tsx';

export function Config() {
  const config = useHost(({ state }) => state?.config);
  const connected = useConnected();
  if (!config) return null;
  const { path, digest, text, edit, changedSinceLastRun } = config;
  const accept = (label: string, shown: string, faulty = false) => (
    <ArmedButton subject={shown} blocked={!connected || faulty} onPress={() => send('acceptConfig', { digest: shown })}>
      {label}
    </ArmedButton>
  );
  return (
    <div className="pane">
      {changedSinceLastRun && (
        <Review
          label="Edit between runs"
          heading={<h2>The config was edited since you last saw it</h2>}
          status="This edit is already in force. To undo it, edit the file again."
          answers={accept('Acknowledge', digest)}
        >
          <Diff {...changedSinceLastRun} />
        </Review>
      )}
      {edit && (
        <Review
          label="Edit to the config"
          heading={<h2>The file has been edited</h2>}
          status="Not in force yet. Accepting ends all grants and refuses the calls that wait."
          answers={accept('Accept', edit.digest, edit.problem !== undefined)}
        >
          {edit.problem ? (
            <pre className="fault">{visible(edit.problem)}</pre>
          ) : edit.before === edit.after ? (
            <Note tone="waiting">Only a secret has changed, and secrets are not shown.</Note>
          ) : (
            <Diff before={edit.before} after={edit.after} />
          )}
        </Review>
      )}
      <div>
        <h2>In force</h2>
        <code className="muted">{visible(path)}</code>
      </div>
      <Listing text={text} />
      {!edit && <Note>Edit the file in any editor. The edit appears here, and takes effect when you accept it.</Note>}
    </div>
  );
}
