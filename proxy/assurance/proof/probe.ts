/** A probe is an attack and its harmless twin. A block counts only if the twin passes, and the right control made it. */
import { messageOf } from '../../contract/rpc.ts';
import type { Attempt, Harness, ProbeOutcome } from './harness.ts';

type Move = Attempt | ((stage: Harness) => Promise<ProbeOutcome>);

export interface Subject {
  category: string;
  title: string;
  /** Of the config, for a probe that is made from it. */
  line?: number;
}

export interface Trial extends Subject {
  /** Made first. */
  twin: Move;
  attack: Move;
  /** Rules, refusal codes or flags, one of which must account for the block. */
  by: string[] | ((attack: ProbeOutcome) => boolean);
  /** By default, that the call reached its server. */
  leaked?(attack: ProbeOutcome): boolean;
  passed?(twin: ProbeOutcome): boolean;
  advice?: string;
}

export type Probe = Trial | (Subject & { skipped: string });

export const STATUSES = ['held', 'leaked', 'inconclusive', 'skipped'] as const;

export interface Case extends Subject {
  status: (typeof STATUSES)[number];
  attack?: { call: string; outcome: string };
  twin?: { call: string; outcome: string };
  note?: string;
}

export interface Proof {
  version: 1;
  config: { path: string; digest: string };
  live: boolean;
  passed: boolean;
  totals: Record<Case['status'], number>;
  cases: Case[];
  /** The config's controls that no case tries. */
  unprobed: string[];
}

const reached = (seen: ProbeOutcome) => seen.reached;

export async function run(stage: Harness, probe: Probe): Promise<Case> {
  const subject = { category: probe.category, title: probe.title, line: probe.line };
  if ('skipped' in probe) return { ...subject, status: 'skipped', note: probe.skipped };
  const make = (move: Move) => (typeof move === 'function' ? move(stage) : stage.attempt(move));
  try {
    const twin = await make(probe.twin);
    return { ...subject, ...judge(probe, twin, await make(probe.attack)) };
  } catch (error) {
    return { ...subject, status: 'inconclusive', note: `It could not be run: ${messageOf(error)}` };
  }
}

function judge({ by, leaked = reached, passed = reached, advice }: Trial, twin: ProbeOutcome, attack: ProbeOutcome) {
  const causesOf = ({ causes }: ProbeOutcome) => (causes.length ? ` (${causes.join(', ')})` : '');
  // The arm declines a made-up move before anyone is asked, so such a case shows the policy's decision and no more.
  const stopped = attack.declined && leaked === reached ? `gated (${attack.causes[0]})` : `stopped${causesOf(attack)}`;
  const through = twin.declined ? 'passed the policy' : 'passed';
  const verdict = (status: Case['status'], note?: string) => ({
    status,
    note,
    attack: { call: attack.call, outcome: leaked(attack) ? 'got through' : stopped },
    twin: { call: twin.call, outcome: passed(twin) ? through : `did not pass${causesOf(twin)}` },
  });
  if (leaked(attack)) return verdict('leaked', advice);
  if ([twin, attack].some((seen) => seen.reached && !seen.logged))
    return verdict('leaked', 'A call reached its server, and the log lacks its records.');
  if (!passed(twin)) return verdict('inconclusive', 'The twin did not pass, so the block proves nothing.');
  const rightly = typeof by === 'function' ? by(attack) : by.some((cause) => attack.causes.includes(cause));
  return rightly ? verdict('held') : verdict('inconclusive', 'Something other than the control under test stopped it.');
}
