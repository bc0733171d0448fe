import { Trash2 } from 'lucide-react';
import type { Vec3 } from '../../servers/contract/model.ts';
import { NumberField } from '../ui/NumberField.tsx';
import { edit } from './draft.ts';
import { type Item, placed } from './items.ts';

const AXES = ['X', 'Y', 'Z'];
const ABOUT = {
  table: ['Its top', 'Nothing may touch it but what is set down.'],
  workspace: ['Middle', "The tool's point stays inside it. The elbow may swing outside."],
  zone: ['Middle', 'No part of the arm may enter it.'],
  obstacle: ['Middle', 'Moves go around it.'],
  object: ['Underside', 'It starts here, and the arm may pick it up if it is loose.'],
};

/** The selected thing, in millimetres from the arm's base. */
export function Fields({ item }: { item: Item }) {
  const { key, kind, name, shape, yaw } = item;
  const isMesh = typeof shape !== 'string';
  const anchor = isMesh ? 'Origin' : ABOUT[kind][0];
  const meaning = item.unlisted ? 'It is unlisted: moves go around it only where a camera sees it.' : ABOUT[kind][1];
  const change = (field: string, to: (one: Item) => Item) =>
    edit((items) => items.map((one) => (one.key === key ? to(one) : one)), `${key} ${field}`);
  const triple = (field: 'position' | 'size', label: string) =>
    AXES.map((axis, index) => (
      <NumberField
        key={axis}
        label={`${label} ${axis}`}
        short={axis}
        min={field === 'size' ? 1 : undefined}
        disabled={field === 'size' && kind === 'table' && axis === 'Z'}
        value={1000 * (item[field][index] as number)}
        onChange={(millimetres) =>
          change(`${field} ${axis}`, (one) =>
            placed(one, { [field]: one[field].with(index, millimetres / 1000) as Vec3 }),
          )
        }
      />
    ));
  return (
    <fieldset className="fields" aria-label={`The ${kind}`}>
      <div className="row">
        <input
          className="grow"
          aria-label="Name"
          readOnly={kind === 'table' || kind === 'workspace'}
          value={name}
          onChange={({ target }) => change('name', (one) => ({ ...one, name: target.value }))}
        />
        <button
          type="button"
          disabled={kind === 'table'}
          onClick={() => edit((items) => items.filter((one) => one.key !== key))}
        >
          <Trash2 />
          Remove
        </button>
      </div>
      <span>{anchor}, mm</span>
      {triple('position', 'Position')}
      {!isMesh && (
        <>
          <span>Size, mm</span>
          {triple('size', 'Size')}
        </>
      )}
      <span>Turn, °</span>
      <NumberField
        label="Turn"
        short="Z"
        value={yaw}
        onChange={(to) => change('yaw', (one) => placed(one, { yaw: to }))}
      />
      <p className="muted">
        {meaning}
        {isMesh && " Its size is its mesh's."}
      </p>
    </fieldset>
  );
}
