import { Plus, ScanEye } from 'lucide-react';
import { useState } from 'react';
import { messageOf } from '../../proxy/contract/rpc.ts';
import { visible } from '../../proxy/contract/visible.ts';
import type { CellCommandResult } from '../../servers/contract/console.ts';
import type { CellModel, Vec3 } from '../../servers/contract/model.ts';
import { askCell } from '../host/connection.ts';
import { useTelemetry } from '../host/stores.ts';
import type { Placement } from '../scene/handles.ts';
import { lengthOfArm } from '../scene/viewer.ts';
import { Note } from '../ui/Note.tsx';
import { millimetres } from '../ui/words.ts';
import { edit, useDraft } from './draft.ts';
import { type Item, type Kind, newItem } from './items.ts';

interface Template {
  kind: Kind;
  /** Beside the base, and its size, both in lengths of the arm. */
  at: [number, number];
  size: Vec3;
  more?: Partial<Item>;
}

const loose = (kind: string, color: string, mass?: number): Partial<Item> => ({
  color,
  shape: kind === 'cup' ? 'cylinder' : 'box',
  extra: { kind, color, mass },
});

const TEMPLATES: Record<string, Template> = {
  zone: { kind: 'zone', at: [0.05, -0.3], size: [0.25, 0.15, 0.4] },
  workspace: { kind: 'workspace', at: [0.25, 0], size: [0.6, 0.7, 0.55] },
  box: { kind: 'obstacle', at: [0.2, 0.3], size: [0.1, 0.07, 0.14] },
  post: { kind: 'obstacle', at: [0.08, 0.3], size: [0.035, 0.035, 0.35], more: { shape: 'cylinder' } },
  block: { kind: 'object', at: [0.28, 0.02], size: [0.024, 0.024, 0.024], more: loose('block', '#d8a22b', 0.05) },
  cup: { kind: 'object', at: [0.28, 0.2], size: [0.04, 0.04, 0.06], more: loose('cup', '#8a4fd1', 0.08) },
  tray: { kind: 'object', at: [0.48, 0.2], size: [0.13, 0.1, 0.017], more: loose('tray', '#2aa6b0') },
};

/** Under a name that nothing else has. */
function add(kind: Kind, wanted: string, placement: Placement, more?: Partial<Item>): void {
  const { items } = useDraft.getState();
  let name = wanted;
  for (let count = 2; items.some((item) => item.name === name); count++) name = `${wanted} ${count}`;
  const item = newItem(kind, name, placement, more);
  edit((all) => [...all, item]);
  useDraft.setState({ selected: item.key });
}

export function Adder({ model }: { model: CellModel }) {
  const items = useDraft(({ items }) => items);
  const simulated = useTelemetry(({ latest }) => latest?.simulated);
  const [seen, setSeen] = useState<{ things?: CellCommandResult<{ command: 'see' }>; problem?: string }>();
  const offered = Object.entries(TEMPLATES).filter(([, { kind }]) =>
    kind === 'workspace' ? !items.some((item) => item.kind === kind) : kind !== 'object' || simulated,
  );
  const addTemplate = (name: string) => {
    const { kind, at, size: shares, more } = TEMPLATES[name] as Template;
    const scaled = <Values extends number[]>(values: Values) =>
      values.map((share) => Math.round(500 * share * lengthOfArm(model)) / 500) as Values;
    const size = scaled(shares);
    const table = items.find((item) => item.kind === 'table')?.position[2] ?? 0;
    add(kind, name, { position: [...scaled(at), table + (kind === 'object' ? 0 : size[2] / 2)], size, yaw: 0 }, more);
  };
  const look = () => {
    setSeen({});
    askCell({ command: 'see' }).then(
      (things) => setSeen({ things }),
      (error) => setSeen({ problem: messageOf(error) }),
    );
  };
  return (
    <>
      <div className="row">
        <select className="grow" aria-label="Add" value="" onChange={({ target }) => addTemplate(target.value)}>
          <option value="" disabled>
            Add…
          </option>
          {offered.map(([name, { kind }]) => (
            <option key={name} value={name}>
              {kind === 'zone'
                ? 'Keep-out zone'
                : kind === 'workspace'
                  ? 'Workspace'
                  : `${kind === 'object' ? 'Object' : 'Obstacle'}: ${name}`}
            </option>
          ))}
        </select>
        <button type="button" onClick={look}>
          <ScanEye />
          From the camera
        </button>
      </div>
      {seen?.problem && <Note tone="fault">{visible(seen.problem)}</Note>}
      {seen?.things?.length === 0 && <Note>The camera sees nothing more that the scene lacks.</Note>}
      {seen?.things?.map((thing) => (
        <div key={`${thing.position}`} className="row">
          <span className="grow">
            {visible(thing.label)}
            <br />
            <span className="muted">at {thing.position.slice(0, 2).map(millimetres).join(', ')}</span>
          </span>
          <button
            type="button"
            onClick={() => {
              const { label, ...placement } = thing;
              add('obstacle', label, placement);
              setSeen({ things: seen.things?.filter((other) => other !== thing) });
            }}
          >
            <Plus />
            Make an obstacle
          </button>
        </div>
      ))}
    </>
  );
}
