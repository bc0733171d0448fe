import { setTimeout as delay } from 'node:timers/promises';
import { MathUtils } from 'three';
import type { UrSettings } from '../../contract/settings/drivers.ts';
import type { ArmSession, GripCommand, GripperState } from '../controller.ts';
import { repeat, until } from '../waiting.ts';
import type { Rtde } from './rtde.ts';
import { Dialogue, dial } from './sockets.ts';

export interface UrGripper {
  read(pins: { inputs: number; outputs: number }): { grip: GripperState; problem?: string };
  move(command: GripCommand, signal: AbortSignal): Promise<void>;
}

/** Where the tool's pins start among the controller's bits. */
const TOOL_BITS = 16;

export async function digitalGripper(
  { output, tool, closed_when, sensor, seconds }: Extract<UrSettings['gripper'], { kind: 'digital' }>,
  rtde: Rtde,
  { readOnly }: ArmSession,
): Promise<UrGripper> {
  const variable = `${tool ? 'tool' : 'standard'}_digital_output`;
  const set = readOnly
    ? undefined
    : await rtde.claim({ mask: [`${variable}_mask`, 'UINT8'], bits: [variable, 'UINT8'] });
  const isHigh = (bits: number, pin: number) => Boolean(bits & (1 << (pin + (tool ? TOOL_BITS : 0))));
  let closed = false;
  return {
    read({ inputs, outputs }) {
      closed = isHigh(outputs, output) === (closed_when === 'high');
      const assumed = sensor === undefined;
      return { grip: { opening: closed ? 0 : 1, holds: closed && (assumed || isHigh(inputs, sensor)), assumed } };
    },
    async move({ closes: close }, signal) {
      set?.(1 << output, close === (closed_when === 'high') ? 1 << output : 0);
      if (!(await until(() => closed === close, 1, signal)))
        throw new Error(
          `The gripper's output did not change. Check that nothing else on the robot sets output ${output}.`,
        );
      await delay(seconds * 1000, undefined, { signal });
    },
  };
}

/** The 2F-85's range of force in newtons, and its speed setting for about 100 mm/s. */
export const ROBOTIQ = { minForce: 20, maxForce: 235, speed: 156, active: 3, moving: 0, closedOnObject: 2, seconds: 6 };

/** Where its fingers stand at each end, of the 0 to 255 that it can be told. */
const POSITION = { open: 3, closed: 230 };

/** A Robotiq, through the port that its URCap opens. */
export async function robotiqGripper({ host, ports }: UrSettings, session: ArmSession): Promise<UrGripper> {
  const dialogue = new Dialogue(await dial(host, ports.robotiq, session), /^\s*(ack|[A-Z]{3} .*\n)/);
  const state = { STA: 0, FLT: 0, PRE: 0, OBJ: 0, POS: 0 };
  let polls = 0;
  const poll = async () => {
    const now = { ...state };
    for (const name of Object.keys(state) as (keyof typeof state)[])
      now[name] = Number((await dialogue.ask(`GET ${name}`)).slice(4));
    // During an emergency stop it answers with question marks.
    Object.assign(state, Object.values(now).some(Number.isNaN) ? { STA: 0 } : now);
    polls++;
  };
  await poll();
  repeat(poll, 50, session.signal).catch(session.lost);
  return {
    read: () => ({
      grip: {
        opening: MathUtils.clamp(MathUtils.inverseLerp(POSITION.closed, POSITION.open, state.POS), 0, 1),
        holds: state.OBJ === ROBOTIQ.closedOnObject,
      },
      // Faults below 8 only say that a command is waiting.
      problem:
        state.STA !== ROBOTIQ.active || state.FLT >= 8
          ? `The Robotiq gripper is not active (fault ${state.FLT}). Clear its fingers and activate it on the pendant.`
          : undefined,
    }),
    async move({ opening, closes: close, force }, signal) {
      const target = opening === 0 ? 255 : Math.round(MathUtils.lerp(POSITION.closed, POSITION.open, opening));
      const effort = Math.floor(MathUtils.mapLinear(force, ROBOTIQ.minForce, ROBOTIQ.maxForce, 0, 255));
      // Fingers that already press on something keep pressing.
      const pause = () =>
        state.OBJ !== ROBOTIQ.closedOnObject || !close ? dialogue.ask('SET GTO 0').catch(() => {}) : undefined;
      signal.addEventListener('abort', pause);
      await dialogue.ask(`SET POS ${target} SPE ${ROBOTIQ.speed} FOR ${MathUtils.clamp(effort, 0, 255)} GTO 1`);
      const stale = polls + 1;
      const done = () => polls > stale && state.PRE === target && state.OBJ !== ROBOTIQ.moving;
      if (!(await until(done, ROBOTIQ.seconds, signal)))
        throw new Error('The Robotiq gripper did not finish. Check it on the pendant.');
    },
  };
}
