import { ArrowDown, ArrowLeft, ArrowRight, ArrowUp, RotateCcw } from 'lucide-react';
import { useState } from 'react';
import { MathUtils } from 'three';
import type { CellModel } from '../../servers/contract/model.ts';
import { sendToCell } from '../host/connection.ts';
import { useTelemetry } from '../host/stores.ts';

const SHIFT_METRES = 0.03;
const NUDGE = MathUtils.degToRad(3);
const SHIFTS = [
  { label: 'Move towards −Y', Icon: ArrowLeft, by: [0, -1] },
  { label: 'Move towards −X', Icon: ArrowUp, by: [-1, 0] },
  { label: 'Move towards +X', Icon: ArrowDown, by: [1, 0] },
  { label: 'Move towards +Y', Icon: ArrowRight, by: [0, 1] },
] as const;

/** Lets the operator interfere with the simulation, as a person in the cell would. */
export function Disturb({ model: { objects } }: { model: CellModel }) {
  const simulated = useTelemetry(({ latest }) => latest?.simulated);
  const [chosen, choose] = useState(0);
  if (!simulated) return null;

  const shift = ([dx, dy]: readonly [number, number]) => {
    const [name, pose] = [objects[chosen]?.name, useTelemetry.getState().latest?.objects[chosen]];
    if (!name || !pose) return;
    const [x, y, z] = pose.position;
    void sendToCell({ command: 'placeObject', name, position: [x + dx * SHIFT_METRES, y + dy * SHIFT_METRES, z] });
  };
  const nudge = () => {
    const turn = useTelemetry.getState().latest?.joints[0] ?? 0;
    void sendToCell({ command: 'nudgeArm', joint: 0, by: turn > NUDGE / 2 ? -NUDGE : NUDGE });
  };
  return (
    <fieldset className="disturb" aria-label="Disturb the simulation">
      <span className="muted">Disturb</span>
      {objects.length > 0 && (
        <>
          <select aria-label="Object to move" value={chosen} onChange={({ target }) => choose(Number(target.value))}>
            {objects.map(({ name }, index) => (
              <option key={name} value={index}>
                {name}
              </option>
            ))}
          </select>
          {SHIFTS.map(({ label, Icon, by }) => (
            <button key={label} type="button" aria-label={label} title={label} onClick={() => shift(by)}>
              <Icon />
            </button>
          ))}
        </>
      )}
      <button type="button" onClick={nudge}>
        Nudge arm
      </button>
      <button
        type="button"
        aria-label="Restart the scene"
        title="Put the arm and everything else back as it began"
        onClick={() => sendToCell({ command: 'resetScene' })}
      >
        <RotateCcw />
      </button>
    </fieldset>
  );
}
