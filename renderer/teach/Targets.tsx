import { Crosshair, Save, Trash2 } from 'lucide-react';
import { useState } from 'react';
import { create } from 'zustand';
import type { Change } from '../../proxy/contract/edits.ts';
import { visible } from '../../proxy/contract/visible.ts';
import type { ManualMove } from '../../servers/contract/console.ts';
import { jointsForUser } from '../../servers/contract/joints.ts';
import type { CellModel, Vec3 } from '../../servers/contract/model.ts';
import { useTelemetry } from '../host/stores.ts';
import { useHandling } from '../scene/staging.ts';
import { lengthOfArm } from '../scene/viewer.ts';
import { NumberField } from '../ui/NumberField.tsx';

/** The ball that is dragged, in lengths of the arm. */
const BALL = 0.02;

interface Props {
  model: CellModel;
  disabled: boolean;
  want(recovery: ManualMove): void;
}

/** A ball at the tool's point. Where it is dropped, or typed, a route is planned to. */
export function Target({ model, disabled, want }: Props) {
  const [target, setTarget] = useState<{ from: string; position: Vec3 }>();
  // To the millimetre, so that a sensor's noise redraws nothing.
  const from = useTelemetry(({ latest }) =>
    latest && !latest.busy ? latest.tcp.map((metres) => metres.toFixed(3)).join() : '',
  );
  const tool = from.split(',').map(Number) as Vec3;
  const isNear = (other: string) =>
    other.split(',').every((metres, axis) => Math.abs(Number(metres) - (tool[axis] as number)) < 0.005);
  const position = target && isNear(target.from) ? target.position : tool;
  const side = BALL * lengthOfArm(model);
  useHandling(
    from && !disabled
      ? {
          handles: [
            {
              key: 'target',
              position,
              size: [side, side, side],
              yaw: 0,
              shape: 'sphere',
              color: '#f0b13c',
              opacity: 0.8,
            },
          ],
          selected: 'target',
          gesture: 'translate',
          onDrag: (_, { position }) => setTarget({ from, position }),
          onDrop: (_, { position }) => want({ kind: 'target', position }),
        }
      : undefined,
  );
  return (
    <div className="row target">
      <span className="caption">Take the tool to, in mm</span>
      {['X', 'Y', 'Z'].map((axis, index) => (
        <NumberField
          key={axis}
          label={`Target ${axis}`}
          short={axis}
          disabled={!from}
          value={from ? 1000 * (position[index] as number) : undefined}
          onChange={(millimetres) => setTarget({ from, position: position.with(index, millimetres / 1000) as Vec3 })}
        />
      ))}
      <button type="button" disabled={!from} onClick={() => want({ kind: 'target', position })}>
        <Crosshair />
        Plan route
      </button>
    </div>
  );
}

/** It outlasts the review of a new pose, which is then the one shown. */
const useChosen = create(() => 'home');

/** The poses that agents can name. Saving or removing one is an edit of the config. */
export function Poses({ model, want, onEdit }: Omit<Props, 'disabled'> & { onEdit(change: Change): void }) {
  const [name, setName] = useState('');
  const chosen = useChosen();
  const names = Object.keys(model.poses);
  const shown = names.includes(chosen) ? chosen : 'home';
  const save = () => {
    const joints = jointsForUser(model.robot.joints, useTelemetry.getState().latest?.joints ?? []);
    const digits = (joint: number) => (model.robot.joints[joint]?.kind === 'prismatic' ? 4 : 2);
    useChosen.setState(name.trim());
    onEdit({
      path: ['cell', 'poses', name.trim()],
      value: joints.map((value, joint) => Number(value.toFixed(digits(joint))) + 0),
    });
  };
  return (
    <div className="row poses">
      <span className="caption">Poses that agents can name</span>
      <select aria-label="Named pose" value={shown} onChange={({ target }) => useChosen.setState(target.value)}>
        {names.map((one) => (
          <option key={one} value={one}>
            {visible(one)}
          </option>
        ))}
      </select>
      <button type="button" onClick={() => want({ kind: 'named', name: shown })}>
        Go there
      </button>
      <button
        type="button"
        className="quiet"
        aria-label="Remove the pose"
        title="Remove the pose"
        disabled={shown === 'home'}
        onClick={() => onEdit({ path: ['cell', 'poses', shown] })}
      >
        <Trash2 />
      </button>
      <input
        className="grow"
        aria-label="Name for this pose"
        placeholder="Name for this pose"
        maxLength={60}
        value={name}
        onChange={({ target }) => setName(target.value)}
      />
      <button type="button" disabled={!name.trim()} onClick={save}>
        <Save />
        Save
      </button>
    </div>
  );
}
