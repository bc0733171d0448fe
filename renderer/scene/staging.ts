import { useEffect } from 'react';
import { create } from 'zustand';
import type { Offered, Replay } from '../../servers/contract/console.ts';
import type { Region } from '../../servers/contract/model.ts';
import { planOf, useOpenCard } from '../approvals/selection.ts';
import type { HandleSet } from './handles.ts';

/** What the tabs ask the stage to show. */
export const useStaged = create<{
  replay?: Replay;
  replayProblem?: string;
  recovery?: Offered;
  region?: Region;
  handling?: HandleSet;
}>(() => ({}));

/** Offers these handles in the 3D view for as long as the caller is mounted. */
export function useHandling(handling: HandleSet | undefined): void {
  useEffect(() => useStaged.setState({ handling }));
  useEffect(() => () => useStaged.setState({ handling: undefined }), []);
}

export type ShownMove = Offered & ({ kind: 'request' | 'recovery' } | { kind: 'replay'; replay: Replay });

/**
 * The move on the stage. One that waits comes first, so that nothing else is on show while it can be approved.
 * One that has expired comes last: the operator may still be studying it.
 */
export function useShownMove(): ShownMove | undefined {
  const { approval, waits } = useOpenCard();
  const replay = useStaged(({ replay }) => replay);
  const recovery = useStaged(({ recovery }) => recovery);
  const plan = planOf(approval);
  const request: ShownMove | undefined = plan &&
    approval?.preview && { kind: 'request', digest: approval.preview.digest, plan };
  if (request && waits) return request;
  if (recovery) return { kind: 'recovery', ...recovery };
  if (waits && approval?.builtin && approval.actuates) return undefined;
  return replay ? { kind: 'replay', digest: replay.digest, plan: replay.plan, replay } : request;
}

export const lengthOf = (scene: ShownMove): number =>
  Math.max(scene.plan.duration, scene.kind === 'replay' ? (scene.replay.measured.at(-1)?.time ?? 0) : 0);

/** Where in its move the stage is, in seconds. */
export const usePlayhead = create(() => ({ time: 0, playing: false }));

export const seek = (time: number): void => usePlayhead.setState({ time, playing: false });
