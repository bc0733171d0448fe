import { MAX_GRANT_MINUTES, type ShownApproval } from '../../proxy/contract/operator.ts';
import { nameOf } from '../approvals/Arguments.tsx';

/** How long an approval lasts, and what it is limited to. */
export interface Longer {
  minutes: number | 'always';
  same: string[];
  folder?: string;
}

const MINUTES = [5, 15, MAX_GRANT_MINUTES];

const namesIn = ({ arguments: args, bulky = [] }: ShownApproval) => [
  ...Object.keys(args),
  ...bulky.flatMap(({ name }) => name ?? []),
];

/** It starts narrow: the call's folder, or else its very arguments. */
export const firstTerms = (approval: ShownApproval): Longer => ({
  minutes: 15,
  same: approval.folder ? [] : namesIn(approval),
  folder: approval.folder,
});

interface Props {
  approval: ShownApproval;
  terms: Longer;
  onChange(terms: Longer): void;
}

export function ForLonger({ approval, terms, onChange }: Props) {
  const { minutes, same, folder } = terms;
  const change = (part: Partial<Longer>) => onChange({ ...terms, ...part });
  const names = namesIn(approval);
  return (
    <fieldset className="for-longer" aria-label="Approve for longer">
      <select
        aria-label="How long"
        value={minutes}
        onChange={({ target }) => change({ minutes: target.value === 'always' ? 'always' : Number(target.value) })}
      >
        {MINUTES.map((one) => (
          <option key={one} value={one}>
            Allow this client this tool for {one} min
          </option>
        ))}
        <option value="always">Always allow this tool, for every client</option>
      </select>
      {minutes === 'always' ? (
        <p className="muted">This call runs, and an edit of the config is shown for you to accept.</p>
      ) : (
        <>
          {approval.folder && (
            <div className="row">
              <label>
                <input
                  type="checkbox"
                  checked={folder !== undefined}
                  onChange={({ target }) => change({ folder: target.checked ? approval.folder : undefined })}
                />
                Within
              </label>
              <input
                className="grow"
                aria-label="Folder"
                disabled={folder === undefined}
                value={folder ?? approval.folder}
                onChange={({ target }) => change({ folder: target.value })}
              />
            </div>
          )}
          {names.length > 0 && (
            <div className="row same">
              With the same
              {names.map((name) => (
                <label key={name}>
                  <input
                    type="checkbox"
                    checked={same.includes(name)}
                    onChange={({ target }) =>
                      change({ same: target.checked ? [...same, name] : same.filter((one) => one !== name) })
                    }
                  />
                  <code>{nameOf(name)}</code>
                </label>
              ))}
            </div>
          )}
          {names.length > 0 && same.length === 0 && folder === undefined && (
            <p className="waiting">With any arguments. The guards still apply.</p>
          )}
        </>
      )}
    </fieldset>
  );
}
