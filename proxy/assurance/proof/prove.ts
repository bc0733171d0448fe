import type { CellProvider } from '../../contract/cell.ts';
import type { Checks } from '../../policy/checks.ts';
import { type NameProblem, nameProblems } from '../../policy/config-names.ts';
import { inScratch, listConfigured } from '../inventory.ts';
import { knownOfferings, listingsOf } from '../known-tools.ts';
import { schemaProbes, standardProbes } from './attacks.ts';
import { compositeProbes } from './composites.ts';
import { entryProbes } from './entries.ts';
import { Harness } from './harness.ts';
import { ProofPlan } from './plan.ts';
import { type Case, type Probe, type Proof, run, STATUSES } from './probe.ts';
import { Recorder } from './recorder.ts';
import { requestProbes, unprobedIn } from './requests.ts';
import { ruleProbes } from './rules.ts';
import { hasArm, staged } from './staging.ts';
import type { VenueOpener } from './venue.ts';

export interface ProofSetup {
  /** Whether the real servers are asked for their definitions. */
  live: boolean;
  openVenue: VenueOpener;
  /** What the proxy does not know about robots. */
  cell: { provider: CellProvider; overrides: object; probes(stage: Harness): Promise<Probe[]> };
}

export async function proveConfig(checks: Checks, { live, openVenue, cell }: ProofSetup): Promise<Proof> {
  const { config } = checks;
  const offerings = live ? await listConfigured(checks, cell.provider) : await knownOfferings(checks, cell.provider);
  const unlisted = offerings.find(({ problem }) => problem);
  if (unlisted) throw new Error(`${unlisted.name} could not be listed, so nothing is proven: ${unlisted.problem}`);

  const recorder = new Recorder();
  const unmatched = nameProblems(checks, listingsOf(offerings));
  const cases = unmatched.map(caseFor);
  await inScratch(async (scratch) => {
    const staging = { recorder: await recorder.listen(), cell: cell.overrides };
    const plan = new ProofPlan(staged(config, staging), cell.provider.roles, offerings, unmatched);
    recorder.tools = plan.recorded;
    const stage = new Harness(await openVenue(config, staging, scratch), recorder, plan);
    try {
      await stage.open();
      const probes = [
        ...standardProbes(plan),
        ...schemaProbes(plan),
        ...entryProbes(plan),
        ...ruleProbes(plan),
        ...requestProbes(plan),
        ...compositeProbes(plan),
        ...(hasArm(config) ? await cell.probes(stage) : []),
      ];
      for (const probe of probes) cases.push(await run(stage, probe));
    } finally {
      await stage.close();
    }
  }).finally(() => recorder.close());

  const tally = STATUSES.map((status) => [status, cases.filter((one) => one.status === status).length]);
  const totals = Object.fromEntries(tally) as Proof['totals'];
  const passed = totals.leaked + totals.inconclusive === 0;
  const { path, digest } = config;
  const unknown = Object.keys(config.settings.servers).filter((name) => !offerings.some((one) => one.name === name));
  const unprobed = unprobedIn(config);
  if (unknown.length)
    unprobed.unshift(
      `Whether the config's names match real tools and arguments was not checked for ${unknown.join(', ')}: these cases used made-up tools. \`interlock prove --live\` checks them.`,
    );
  return { version: 1, config: { path, digest }, live, passed, totals, cases, unprobed };
}

/** A name that matches nothing has not held anything. A likely typo fails the proof. */
const caseFor = ({ key, line, message, isTypo }: NameProblem): Case => ({
  category: 'unmatched',
  title: key,
  line,
  status: isTypo ? 'inconclusive' : 'skipped',
  note: message,
});
