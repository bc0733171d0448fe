/** The layout that is being edited, with its history. It outlasts a visit to another tab. */
import { create } from 'zustand';
import { askCell } from '../host/connection.ts';
import { useHost } from '../host/stores.ts';
import { useAnswer } from '../ui/hooks.ts';
import { type Item, rebased, withKeysOf } from './items.ts';

interface Draft {
  /** The digest of the config that `saved` is of. */
  basis: string;
  saved: Item[];
  items: Item[];
  past: Item[][];
  undone: Item[][];
  selected?: string;
  /** Changes that follow each other under one name, as a drag's do, are undone as one. */
  doing?: string;
}

export const useDraft = create<Draft>(() => ({ basis: '', saved: [], items: [], past: [], undone: [] }));

/** Puts what is now in force under the draft, so that another edit costs nobody their work. */
export const follow = (basis: string, inForce: Item[]): void =>
  useDraft.setState((now) => {
    const saved = withKeysOf(now.saved, inForce);
    const carry = (items: Item[]) => rebased(now.saved, items, saved);
    return { basis, saved, items: carry(now.items), past: now.past.map(carry), undone: now.undone.map(carry) };
  });

export const edit = (change: (items: Item[]) => Item[], doing?: string): void =>
  useDraft.setState((now) => ({
    items: change(now.items),
    past: doing && doing === now.doing ? now.past : [...now.past, now.items],
    undone: [],
    doing,
  }));

export const undo = (): void =>
  useDraft.setState(({ items, past, undone }) =>
    past.length ? { items: past.at(-1), past: past.slice(0, -1), undone: [...undone, items], doing: undefined } : {},
  );

export const redo = (): void =>
  useDraft.setState(({ items, past, undone }) =>
    undone.length
      ? { items: undone.at(-1), past: [...past, items], undone: undone.slice(0, -1), doing: undefined }
      : {},
  );

/** What the cell in force was made from, and the digest of its config. */
export function useLayout() {
  const basis = useHost(({ state }) => state?.config.digest ?? '');
  const revision = useHost(({ state }) => state?.cellRevision);
  const model = useHost(({ model }) => model);
  const { value: layout, problem } = useAnswer(model && `${basis} ${revision}`, () => askCell({ command: 'layout' }));
  return { basis, model, layout, problem };
}
