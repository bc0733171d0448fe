/** A tool such as `pick` must be no way around the entries of the tools that it stands for. */
import { isNamed } from '../../policy/composites.ts';
import { decisionProbe, rateProbes } from './entries.ts';
import type { ProbedTool, ProofPlan } from './plan.ts';
import type { Probe } from './probe.ts';
import { breachesOf } from './samples.ts';

export const compositeProbes = (plan: ProofPlan): Probe[] => plan.own.flatMap((whole) => through(plan, whole));

function through(plan: ProofPlan, whole: ProbedTool): Probe[] {
  const parts = plan.partsOf(whole);
  const label = `${whole.server}__${whole.name}`;
  const own = plan.profile(whole);
  const args = plan.harmless(whole);
  for (const { tool, shared } of parts) {
    const limited = plan.profile(tool).entries.flatMap((entry) => Object.keys(entry.arguments ?? {}));
    for (const name of shared) if (limited.includes(name)) args[name] = plan.harmless(tool)[name];
  }
  // An entry that covers the composite itself, or several of its parts, is tried once.
  const tried = new Set(own.entries.map(({ keys }) => keys.at(-1)));
  const probes: Probe[] = [];
  for (const { tool, shared } of parts) {
    const { entries, named } = plan.profile(tool);
    for (const entry of entries.filter(({ keys }) => !tried.has(keys.at(-1)))) {
      const { keys, arguments: limits = {} } = entry;
      tried.add(keys.at(-1));
      const about = (how: string) => ({
        category: 'composite',
        title: `${label}, which does what ${tool.name} does, ${how}`,
        line: plan.config.lineOf(keys),
      });
      const decides = named?.ruleId === keys.join('.') && named.action !== 'allow';
      if (decides && !isNamed(whole, own)) {
        const subject = about(named.action === 'deny' ? 'is denied' : 'is gated');
        const probe = decisionProbe(plan, subject, named, [{ tool: whole, args }]);
        // Skipped means that something as strict holds it already.
        if (!('skipped' in probe)) probes.push(probe);
      }
      if (!plan.isOpen(whole, args)) continue;
      for (const name of shared.filter((one) => Object.hasOwn(limits, one))) {
        const [how, value] = breachesOf(limits[name] ?? {}, args[name])[0] ?? [];
        const calls = { twin: { tool: whole, args }, attack: { tool: whole, args: { ...args, [name]: value } } };
        if (how) probes.push({ ...about(`and whose ${name} ${how}`), ...calls, by: ['constraint_violated'] });
      }
      const counted = `${label}, which counts as ${tool.name}`;
      probes.push(...rateProbes({ plan, entry, label: counted, tool: whole }, args));
    }
  }
  return probes;
}
