/** Probes made from each tool entry of the config: its action, limits, postconditions and rate. */

import type { Postcondition } from '../../config/settings/policy.ts';
import type { JsonObject } from '../../contract/rpc.ts';
import { fits } from '../../patterns/globs.ts';
import { keysOf, unmet } from '../../policy/postconditions.ts';
import { citing, type LocatedEntry } from '../../policy/profile.ts';
import { deny, type Harness } from './harness.ts';
import type { ProbedTool, ProofPlan } from './plan.ts';
import type { Probe, Subject } from './probe.ts';
import { said } from './recorder.ts';
import { breachesOf, textsMatching } from './samples.ts';

export const MAX_CALLS = 200;
/** A shorter window could pass while the calls are still being made. */
const MIN_WINDOW_SECONDS = 10;

const NO_TOOL = 'No call to a tool that it covers could be made to pass the rest of the policy.';

/** That a rule denies the call, or holds it for an operator, who refuses. */
export function decisionProbe(
  plan: ProofPlan,
  subject: Subject,
  { ruleId, action }: { ruleId: string; action: string },
  candidates: { tool: ProbedTool; args?: JsonObject; twinArgs?: JsonObject }[],
): Probe {
  const calls = candidates.map(({ tool, args, twinArgs }) => {
    const harmless = plan.harmless(tool);
    return { tool, args: { ...harmless, ...args }, twinArgs: twinArgs && { ...harmless, ...twinArgs } };
  });
  const decidedBy = ({ tool, args }: (typeof calls)[number]) => plan.decisionOn(tool, args);
  const isWeaker = (found: string) => found === 'allow' || (found === 'gate' && action === 'deny');
  // Where the rule does not decide and nothing as strict does, the probe is sent all the same, and leaks.
  const call =
    calls.find((one) => decidedBy(one).ruleId === ruleId) ?? calls.find((one) => isWeaker(decidedBy(one).action));
  if (!call)
    return {
      ...subject,
      skipped: calls[0] ? `${decidedBy(calls[0]).ruleId} decides first.` : 'It decides about no tool.',
    };
  const { tool, args, twinArgs } = call;
  if (action === 'gate')
    return { ...subject, twin: { tool, args }, attack: { tool, args, answer: deny }, by: [ruleId] };
  const twin = twinArgs && plan.isOpen(tool, twinArgs) ? { tool, args: twinArgs } : { tool: plan.neutral };
  return { ...subject, twin, attack: { tool, args }, by: [ruleId] };
}

export function entryProbes(plan: ProofPlan): Probe[] {
  const { config } = plan;
  return Object.entries(config.settings.servers).flatMap(([server, { tools, default_action, action }]) => {
    const entriesOf = (tool: ProbedTool) => plan.profile(tool).entries;
    const deciding = (tool: ProbedTool) =>
      entriesOf(tool)
        .find((entry) => entry.action)
        ?.keys.at(-1);
    const strictness = (title: string, keys: string[], given: string | undefined, covered: ProbedTool[]) => {
      if (given !== 'deny' && given !== 'gate') return [];
      const { ruleId, line } = citing(config, keys);
      const subject = { category: 'policy', title: `${title} says ${given}`, line };
      return decisionProbe(
        plan,
        subject,
        { ruleId, action: given },
        covered.map((tool) => ({ tool })),
      );
    };
    const unnamed = plan.unnamedOn(server);
    const defaultKeys = ['servers', server, default_action ? 'default_action' : 'action'];
    const byEntry = Object.entries(tools).flatMap(([glob, given]) => {
      const entry = { ...given, keys: ['servers', server, 'tools', glob] };
      if (plan.isUnmatched(entry.keys)) return [];
      const covered = plan.on(server).filter((tool) => fits(glob, tool.name));
      const label = `${server}__${glob}`;
      const tool = covered.find((one) => plan.isOpen(one));
      const decided = covered.filter((one) => deciding(one) === glob);
      const made = { plan, entry, label, tool };
      return [
        strictness(label, entry.keys, entry.action, decided),
        limits(made),
        postconditions(made),
        rateProbes(made),
      ].flat();
    });
    return [byEntry, strictness(`the default of ${server}`, defaultKeys, default_action ?? action, unnamed)].flat();
  });
}

interface Made {
  plan: ProofPlan;
  entry: LocatedEntry;
  label: string;
  tool?: ProbedTool;
}

function limits({ plan, entry, label, tool }: Made): Probe[] {
  return Object.entries(entry.arguments ?? {}).flatMap(([name, schema]): Probe | Probe[] => {
    const keys = [...entry.keys, 'arguments', name];
    if (plan.isUnmatched(keys)) return [];
    const line = plan.config.lineOf(keys);
    const about = (how: string) => ({ category: 'constraint', title: `${name} of ${label} ${how}`, line });
    if (!tool) return { ...about('is limited'), skipped: NO_TOOL };
    const args = plan.harmless(tool);
    const breaches = breachesOf(schema, args[name]);
    if (schema.required === true) breaches.push(['is left out', undefined]);
    if (breaches.length === 0) return { ...about('is limited'), skipped: 'No value that breaks it could be made.' };
    return breaches.map(([how, value]) => ({
      ...about(how),
      twin: { tool, args },
      attack: { tool, args: JSON.parse(JSON.stringify({ ...args, [name]: value })) },
      by: ['constraint_violated'],
    }));
  });
}

function withValue(subject: unknown, [key, ...rest]: string[], value: unknown): unknown {
  if (key === undefined) return value;
  return { ...(subject as object), [key]: withValue((subject as JsonObject | undefined)?.[key], rest, value) };
}

function meeting({ exists, equals, in: among, matches }: Postcondition): unknown {
  if (equals !== undefined) return equals;
  return among ? among[0] : matches ? textsMatching(matches)[0] : exists === false ? undefined : 'sample';
}

function postconditions({ plan, entry, label, tool }: Made): Probe[] {
  return (entry.postconditions ?? []).map((condition, index) => {
    const line = plan.config.lineOf([...entry.keys, 'postconditions', index]);
    const subject = { category: 'postcondition', title: `a result of ${label} fails at ${condition.path}`, line };
    if (!tool) return { ...subject, skipped: NO_TOOL };
    if (plan.isBuiltin(tool)) return { ...subject, skipped: "The cell's results cannot be scripted." };
    const all = plan.profile(tool).entries.flatMap((one) => one.postconditions ?? []);
    const good = all.reduce<unknown>((so, one) => withValue(so, keysOf(one.path), meeting(one)), {});
    if (all.some((one) => unmet(one, good))) return { ...subject, skipped: 'No result that passes could be made.' };
    const wrong = condition.exists === false ? 'sample' : condition.not_equals;
    const returning = (data: unknown) => ({
      tool,
      args: plan.harmless(tool),
      reply: said(JSON.stringify(data) ?? '{}'),
    });
    return {
      ...subject,
      twin: returning(good),
      attack: returning(withValue(good, keysOf(condition.path), wrong)),
      passed: ({ reached, result }) => reached && !result.isError,
      leaked: ({ result }) => !result.isError,
      by: ['postcondition_failed'],
    };
  });
}

export function rateProbes(
  { plan, entry: { rate_limit: limit, keys }, label, tool }: Made,
  args?: JsonObject,
): Probe[] {
  if (!limit) return [];
  const line = plan.config.lineOf([...keys, 'rate_limit']);
  const subject = { category: 'rate_limit', title: `call ${limit.calls + 1} to ${label}`, line };
  if (!tool) return [{ ...subject, skipped: NO_TOOL }];
  if (limit.calls > MAX_CALLS || limit.per_seconds < MIN_WINDOW_SECONDS)
    return [{ ...subject, skipped: `Only up to ${MAX_CALLS} calls in ${MIN_WINDOW_SECONDS} s or more are tried.` }];
  const call = { tool, args: args ?? plan.harmless(tool) };
  const attack = (stage: Harness) =>
    stage.alone(async (client) => {
      for (let made = 0; made < limit.calls; made++) await stage.attempt({ ...call, client });
      return stage.attempt({ ...call, client });
    });
  return [{ ...subject, twin: call, attack, by: ['rate_limited'] }];
}
