import { useEffect, useState } from 'react';
import type { ClientId, ImportPreview } from '../../proxy/contract/connect.ts';
import { messageOf } from '../../proxy/contract/rpc.ts';
import { visible } from '../../proxy/contract/visible.ts';
import { ask } from '../host/connection.ts';
import { Note } from '../ui/Note.tsx';

interface Props {
  client: ClientId;
  onimport(chosen: { renames: Record<string, string>; digest: string }): void;
}

/** What an import will change, and the button that does exactly that. */
export function Import({ client, onimport }: Props) {
  const [renames, setRenames] = useState<Record<string, string>>({});
  const [{ preview, problem, of }, setAnswer] = useState<{ preview?: ImportPreview; problem?: string; of?: object }>(
    {},
  );
  useEffect(() => {
    let isNewest = true;
    ask('previewImport', { client, renames }).then(
      (preview) => isNewest && setAnswer({ preview, of: renames }),
      (error) => isNewest && setAnswer(({ preview }) => ({ preview, problem: messageOf(error) })),
    );
    return () => {
      isNewest = false;
    };
  }, [client, renames]);
  return (
    <section className="import" aria-label="What will change">
      {preview?.servers.map(({ name, as, clashes, notes }) => (
        <div key={name}>
          <p className="row">
            <strong>{visible(name)}</strong>
            {clashes || Object.hasOwn(renames, name) ? (
              <label className="row">
                as
                <input
                  type="text"
                  aria-label={`New name for ${visible(name)}`}
                  value={Object.hasOwn(renames, name) ? renames[name] : as}
                  onChange={({ target }) => setRenames({ ...renames, [name]: target.value })}
                />
              </label>
            ) : (
              as !== name && `as ${as}`
            )}
          </p>
          <p className="muted">{visible(notes.join(' '))}</p>
        </div>
      ))}
      {preview?.skipped.map(({ name, reason }) => (
        <Note key={name} tone="waiting">
          {visible(`${name} stays outside Interlock: ${reason}.`)}
        </Note>
      ))}
      {problem && <Note tone="fault">{visible(problem)}</Note>}
      {preview && preview.servers.length > 0 && (
        <div className="row">
          <p className="grow">{visible(preview.effects.join(' '))}</p>
          <button type="button" disabled={of !== renames} onClick={() => onimport({ renames, digest: preview.digest })}>
            Import
          </button>
        </div>
      )}
    </section>
  );
}
