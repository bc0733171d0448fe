import { create } from 'zustand';
import type { Stop } from '../../common/stop.ts';
import type { ConsoleState } from '../../proxy/contract/operator.ts';
import type { Telemetry } from '../../servers/contract/console.ts';
import type { CellModel } from '../../servers/contract/model.ts';

export interface Outage {
  kind: 'no token' | 'wrong token' | 'console ended' | 'host gone' | 'no host' | 'frozen';
  /** For `no host`: why none can be started or joined. */
  why?: string;
}

interface HostMirror {
  connection: 'connecting' | 'connected' | 'lost';
  /** Why it is lost. */
  outage?: Outage;
  state?: ConsoleState;
  model?: CellModel;
  /** The most that a grant may allow, in m/s. */
  mostSpeed?: number;
  /** Why the cell cannot be loaded. */
  cellProblem?: string;
  /** Why the last command failed. An alarm is about a stop, and nothing else displaces it. */
  problem?: { text: string; kind: 'alarm' | 'notice' };
}

export const useHost = create<HostMirror>(() => ({ connection: 'connecting' }));

/** Until the host has answered, there may be an arm. */
export const useMayMove = () => useHost(({ state }) => !state || state.hasCell || state.robots.length > 0);

export const useConnected = () => useHost(({ connection }) => connection === 'connected');

interface Measured {
  latest?: Telemetry;
  /** Known even when the cell has not loaded. */
  stop: Stop | null;
  /** The pose's age in whole seconds, once it is too old to decide from. */
  oldFor?: number;
}

/** Apart from the rest, since it changes thirty times a second. */
export const useTelemetry = create<Measured>(() => ({ stop: null }));

/** Why nothing may be set in motion from this page now. */
export function useHindrance(): string | undefined {
  const connected = useConnected();
  const ofArm = useTelemetry(({ latest, stop, oldFor }) => {
    if (stop) return 'The arm is stopped. Reset it first.';
    if (!latest) return "The arm's pose is not known yet.";
    if (latest.limp) return 'The arm is limp. Press Hold here first.';
    return oldFor === undefined ? undefined : "The arm's pose is out of date.";
  });
  return connected ? ofArm : 'There is no connection to the host.';
}
