import type { Capability, Decision } from '../contract/calls.ts';
import { fingerprint } from '../pins/fingerprint.ts';
import { classify } from '../policy/capabilities.ts';
import type { Checks, Target } from '../policy/checks.ts';
import type { Offering } from './inventory.ts';

export interface ToolFacts {
  server: string;
  tool: string;
  classes: Capability[];
  fingerprint: string;
  /** Only under an Interlock config. */
  decision?: Decision;
}

export const dangerous = (classes: Capability[]): Capability[] =>
  classes.filter((one) => one !== 'READ' && one !== 'UNKNOWN');

export const labelOf = ({ server, tool }: { server: string; tool?: string }): string =>
  tool === undefined ? server : `${server}__${tool}`;

export const targetsOf = (
  offerings: Pick<Offering, 'name' | 'tools'>[],
): (Required<Omit<Target, 'folder'>> & { kind: 'tool' })[] =>
  offerings.flatMap(({ name: server, tools }) =>
    tools.map((definition) => ({ kind: 'tool' as const, server, name: definition.name, definition, listing: tools })),
  );

export const factsOf = (offerings: Offering[], checks?: Checks): ToolFacts[] =>
  targetsOf(offerings).map((target) => ({
    server: target.server,
    tool: target.name,
    fingerprint: fingerprint(target.definition),
    ...(checks?.describe(target) ?? { classes: classify(target.definition) }),
  }));
