/** What the guide knows of the host. */
import { useEffect, useState } from 'react';
import { create } from 'zustand';
import type { ChecklistView } from '../../proxy/contract/guide.ts';
import { messageOf } from '../../proxy/contract/rpc.ts';
import type { Setup } from '../../servers/contract/setup.ts';
import { ask } from '../host/connection.ts';
import { useConnected, useHost } from '../host/stores.ts';
import { useAnswer } from '../ui/hooks.ts';

/** A camera's calibration moves the arm, and so comes after the checks that it moves and stops as it should. */
export const STEPS = ['Arm', 'Operator', 'Hardware', 'Commissioning', 'Cameras', 'Client'] as const;
export type GuideStep = (typeof STEPS)[number];

/** It outlasts a visit to another tab. */
export const useStep = create<{ step?: GuideStep }>(() => ({}));
export const showStep = (step: GuideStep): void => useStep.setState({ step });

/** The settings in force, and the digest of their config. */
export interface InForce {
  setup: Setup;
  basis: string;
}

export function useSetup(): { inForce?: InForce; problem?: string } {
  const basis = useHost(({ state }) => state?.config.digest);
  const { value, problem } = useAnswer(useConnected() ? basis : undefined, () => ask('describeSetup', {}));
  return { inForce: value && basis ? { setup: value as Setup, basis } : undefined, problem };
}

/** Asks again and again, for what the host announces no change of. `refresh` asks at once. */
export function usePolled<Value>(question: () => Promise<Value>, everyMs: number) {
  const [value, setValue] = useState<Value>();
  const [round, setRound] = useState(0);
  useEffect(() => {
    let [wanted, timer] = [true, 0];
    const poll = async () => {
      const answer = await question().catch(() => undefined);
      if (!wanted) return;
      if (answer !== undefined) setValue(answer);
      timer = window.setTimeout(poll, everyMs);
    };
    void poll();
    return () => {
      wanted = false;
      clearTimeout(timer);
    };
  }, [round, everyMs]);
  return { value, refresh: () => setRound((last) => last + 1) };
}

/** Work that a button starts: whether it is going on, and what came of the last. */
export function useAttempt<Value>() {
  const [state, setState] = useState<{ busy?: boolean; value?: Value; problem?: string }>({});
  const attempt = (work: () => Promise<Value>) => {
    setState({ busy: true });
    return work().then(
      (value) => setState({ value }),
      (error) => setState({ problem: messageOf(error) }),
    );
  };
  return { ...state, attempt };
}

/** Whether the check has passed with the arm and the driver that are in force. */
export const hasPassed = (list: ChecklistView | undefined, name: string): boolean =>
  list?.checks.some(({ check, result }) => check === name && result?.passed && result.arm === list.arm) ?? false;
