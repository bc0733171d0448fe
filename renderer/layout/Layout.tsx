import './layout.css';
import { Boxes, Move3d, Redo2, Rotate3d, Scale3d, Undo2 } from 'lucide-react';
import { useEffect, useState } from 'react';
import { visible } from '../../proxy/contract/visible.ts';
import { DraftReview } from '../config/DraftReview.tsx';
import type { Gesture, Placement } from '../scene/handles.ts';
import { useHandling } from '../scene/staging.ts';
import { Empty } from '../ui/Empty.tsx';
import { Note } from '../ui/Note.tsx';
import { Adder } from './Adder.tsx';
import { edit, follow, redo, undo, useDraft, useLayout } from './draft.ts';
import { Fields } from './Fields.tsx';
import { changesBetween, type Item, itemsOf, placed, resized } from './items.ts';

const GESTURES = [
  { gesture: 'translate', label: 'Drag', Icon: Move3d },
  { gesture: 'rotate', label: 'Turn', Icon: Rotate3d },
  { gesture: 'scale', label: 'Resize', Icon: Scale3d },
] as const;

/** A gesture changes only its own figure, so that the others are not rounded. */
function dragged(item: Item, { position, yaw, size }: Placement, gesture: Gesture, all: Item[]): Item {
  if (gesture !== 'scale') return placed(item, gesture === 'rotate' ? { yaw } : { position });
  return resized(item, size, all.find(({ kind }) => kind === 'table')?.position[2] ?? 0);
}

const select = (selected?: string) => useDraft.setState({ selected });

function useUndoKeys(enabled: boolean): void {
  useEffect(() => {
    if (!enabled) return;
    const onKeyDown = (event: KeyboardEvent) => {
      if (
        !(event.ctrlKey || event.metaKey) ||
        event.key.toLowerCase() !== 'z' ||
        event.target instanceof HTMLInputElement
      )
        return;
      (event.shiftKey ? redo : undo)();
    };
    addEventListener('keydown', onKeyDown);
    return () => removeEventListener('keydown', onKeyDown);
  }, [enabled]);
}

export function Layout() {
  const { basis, model, layout, problem } = useLayout();
  const { saved, items, past, undone, selected, basis: drafted } = useDraft();
  const [gesture, setGesture] = useState<Gesture>('translate');
  const [reviewing, setReviewing] = useState(false);
  const changes = changesBetween(saved, items);
  const isChanged = changes.config.length + changes.scene.length > 0;
  // What is being reviewed must not change under the reader.
  useEffect(
    () => void (layout && model && !reviewing && follow(basis, itemsOf(layout, model))),
    [layout, model, reviewing],
  );
  useUndoKeys(!reviewing);
  useHandling(
    items.length
      ? {
          handles: items.map((item) => ({
            ...item,
            label: item.kind === 'zone' ? `Keep out: ${item.name}` : undefined,
          })),
          selected: reviewing ? undefined : selected,
          gesture,
          isScene: true,
          onSelect: select,
          onDrag: (key, to) =>
            edit((all) => all.map((item) => (item.key === key ? dragged(item, to, gesture, all) : item)), 'drag'),
          onDrop: () => useDraft.setState({ doing: undefined }),
        }
      : undefined,
  );

  if (!model || !items.length)
    return (
      <Empty icon={Boxes} title="No cell to lay out">
        {visible(problem ?? 'Once the cell has loaded, its table, zones and obstacles can be placed here.')}
      </Empty>
    );
  if (reviewing) {
    const accepted = () => {
      useDraft.setState({ saved: items, past: [], undone: [] });
      setReviewing(false);
    };
    return (
      <div className="pane">
        <DraftReview draft={{ basis: drafted, ...changes }} onBack={() => setReviewing(false)} onAccepted={accepted} />
      </div>
    );
  }
  const item = items.find(({ key }) => key === selected);
  return (
    <div className="pane layout">
      <div className="row">
        <fieldset className="gestures" aria-label="What the handles do">
          {GESTURES.map(({ gesture: own, label, Icon }) => (
            <button key={own} type="button" aria-pressed={own === gesture} onClick={() => setGesture(own)}>
              <Icon />
              {label}
            </button>
          ))}
        </fieldset>
        <span className="grow" />
        <button type="button" className="quiet" aria-label="Undo" title="Undo" disabled={!past.length} onClick={undo}>
          <Undo2 />
        </button>
        <button type="button" className="quiet" aria-label="Redo" title="Redo" disabled={!undone.length} onClick={redo}>
          <Redo2 />
        </button>
      </div>
      <fieldset className="things" aria-label="Things in the cell">
        {items.map(({ key, name, kind, color }) => (
          <button key={key} type="button" title={kind} aria-pressed={key === selected} onClick={() => select(key)}>
            <i data-kind={kind} style={{ color }} />
            {visible(name)}
          </button>
        ))}
      </fieldset>
      <Adder model={model} />
      {item ? (
        <Fields key={item.key} item={item} />
      ) : (
        <Note>Choose a thing here or in the view, and drag its handles.</Note>
      )}
      <div className="row form-footer">
        <span className={`grow ${isChanged ? 'waiting' : 'muted'}`}>{isChanged ? 'Not in force yet' : 'In force'}</span>
        <button type="button" disabled={!isChanged} onClick={() => edit(() => saved)}>
          Discard
        </button>
        <button type="button" disabled={!isChanged} onClick={() => setReviewing(true)}>
          Review edit
        </button>
      </div>
    </div>
  );
}
