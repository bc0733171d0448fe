import { useEffect } from 'react';
import type { TimelineRow } from '../../proxy/contract/records.ts';
import { factsOf, motionDetail } from '../../proxy/contract/row-facts.ts';
import type { Replay } from '../../servers/contract/console.ts';
import { askCell } from '../host/connection.ts';
import { useStaged } from '../scene/staging.ts';
import { useAnswer } from '../ui/hooks.ts';

/** Nothing for a row that moved nothing. Rejects, with the reason, for a move whose recording cannot be had. */
export async function replayOf(row: TimelineRow): Promise<Replay | undefined> {
  const { motion, outcome } = factsOf(row);
  if (outcome === 'cut_short') throw new Error('A move that was cut short has no recording.');
  const sha256 = motionDetail(motion).replay;
  if (!sha256) return undefined;
  if (row.broken) throw new Error('The log is broken here, so the recording cannot be checked.');
  return askCell({ command: 'replay', sha256 });
}

/** Puts a row's move on the stage for as long as the row is open. */
export function useReplay(row: TimelineRow): void {
  const { value, problem } = useAnswer(`${row.records.at(-1)?.hash} ${row.broken}`, () => replayOf(row));
  useEffect(() => {
    useStaged.setState({ replay: value, replayProblem: problem });
    return () => useStaged.setState({ replay: undefined, replayProblem: undefined });
  }, [value, problem]);
}
