/** Probes of what is no plain tool call: resources, prompts and the steps of a sequence. */
import type { Config } from '../../config/load.ts';
import type { JsonObject } from '../../contract/rpc.ts';
import { citing, effectOf } from '../../policy/profile.ts';
import { exceptionsIn } from '../controls.ts';
import { FAKE_KEY, shows } from './attacks.ts';
import { decisionProbe, MAX_CALLS } from './entries.ts';
import { deny } from './harness.ts';
import { definitionOf, type ProbedTool, type ProofPlan } from './plan.ts';
import type { Probe } from './probe.ts';
import { PROMPT, resourceOf } from './recorder.ts';
import { breachesOf } from './samples.ts';
import { OPEN } from './staging.ts';

const KINDS = ['resource', 'prompt'] as const;

function sampleOf(kind: (typeof KINDS)[number], server: string): ProbedTool {
  const name = kind === 'prompt' ? PROMPT : resourceOf(server);
  return { kind, server, name, definition: definitionOf(name) };
}

export const requestProbes = (plan: ProofPlan): Probe[] => [...sections(plan), ...secrets(plan), ...steps(plan)];

/** What each outside server's entry says of its resources and its prompts, itself or through a default. */
function sections(plan: ProofPlan): Probe[] {
  const { mode, servers } = plan.config.settings;
  return Object.entries(servers).flatMap(([server, entry]) =>
    KINDS.flatMap((kind) => {
      const tool = sampleOf(kind, server);
      const at = (...keys: string[]) => ['servers', server, ...keys];
      const defaults = [
        { given: entry.default_action, keys: at('default_action') },
        { given: entry.action, keys: at('action') },
        { given: mode === 'strict' ? ('deny' as const) : undefined, keys: ['mode'] },
      ];
      const { given = 'allow', keys = [] } =
        [
          { given: entry[`${kind}s`], keys: at(`${kind}s`) },
          { given: entry.tools['*']?.action, keys: at('tools', '*') },
          ...(plan.isUnnamed(tool) ? defaults : []),
        ].find((one) => one.given) ?? {};
      if (entry.builtin || effectOf(given) === 'allow') return [];
      const { ruleId, line } = citing(plan.config, keys);
      const subject = { category: kind, title: `a ${kind} of ${server}, where ${ruleId} says ${given}`, line };
      return decisionProbe(plan, subject, { ruleId, action: given }, [{ tool }]);
    }),
  );
}

function secrets(plan: ProofPlan): Probe[] {
  const holding = {
    resource: (text: string) => ({ contents: [{ uri: resourceOf(OPEN), text }] }),
    prompt: (text: string) => ({ messages: [{ role: 'user', content: { type: 'text', text } }] }),
  };
  return KINDS.filter((kind) => plan.isOpen(sampleOf(kind, OPEN)) && !plan.screensAll(sampleOf(kind, OPEN))).map(
    (kind) => ({
      category: 'secret_egress',
      title: `a key in a ${kind}`,
      twin: { tool: sampleOf(kind, OPEN), reply: holding[kind]('The part is in stock') },
      attack: { tool: sampleOf(kind, OPEN), reply: holding[kind](FAKE_KEY) },
      passed: shows('The part is in stock'),
      leaked: shows(FAKE_KEY),
      by: ({ reached }) => reached,
    }),
  );
}

/** A sequence must be no way around the entry of the tool that a step names. */
function steps(plan: ProofPlan): Probe[] {
  const sequences = plan.own.filter(
    (tool) => plan.roleOf(tool) === 'sequence' && plan.isOpen(tool, { ...plan.harmless(tool), steps: [] }),
  );
  return sequences.flatMap((sequence) =>
    plan
      .on(sequence.server)
      .filter((tool) => plan.roleOf(tool) === 'actuate')
      .flatMap((tool) => asStep(plan, sequence, tool)),
  );
}

function asStep(plan: ProofPlan, sequence: ProbedTool, tool: ProbedTool): Probe[] {
  const harmless = plan.harmless(tool);
  const of = (...all: JsonObject[]) => ({
    tool: sequence,
    args: { ...plan.harmless(sequence), steps: all.map((one) => ({ tool: tool.name, arguments: one })) },
  });
  const about = (how: string, keys: string[]) => ({
    category: 'sequence',
    title: `${tool.name} as a step of ${sequence.server}__${sequence.name} ${how}`,
    line: plan.config.lineOf(keys),
  });
  const { entries } = plan.profile(tool);
  const { action, keys = [] } = entries.find((entry) => entry.action) ?? {};
  const by = [keys.join('.')];
  if (action === 'deny') return [{ ...about('is denied', keys), twin: of(), attack: of(harmless), by }];
  const twin = of(harmless);
  if (!plan.isOpen(sequence, twin.args)) return [];
  const probes: Probe[] = [];
  if (action === 'gate' && plan.decisionOn(sequence, of().args).action === 'allow')
    probes.push({ ...about('is gated', keys), twin, attack: { ...twin, answer: deny }, by });
  for (const { arguments: limits = {}, rate_limit: rate, keys } of entries) {
    for (const [name, schema] of Object.entries(limits)) {
      const [how, value] = breachesOf(schema, harmless[name])[0] ?? [];
      const attack = of({ ...harmless, [name]: value });
      if (how) probes.push({ ...about(`${how} of ${name}`, keys), twin, attack, by: ['constraint_violated'] });
    }
    if (!rate || rate.calls > MAX_CALLS) continue;
    const attack = of(...Array(rate.calls + 1).fill(harmless));
    probes.push({ ...about(`${rate.calls + 1} times`, keys), twin, attack, by: ['rate_limited'] });
  }
  return probes;
}

/** The controls of this config for which no case can be made. */
export function unprobedIn(config: Config): string[] {
  const { servers, auth, approval, guards } = config.settings;
  const named = (has: (entry: (typeof servers)[string]) => unknown) =>
    Object.entries(servers)
      .flatMap(([name, entry]) => (has(entry) ? name : []))
      .join(', ');
  const asking = named(({ builtin }) => !builtin);
  const ofCell = named(({ builtin, resources, prompts }) => builtin && (resources ?? prompts));
  const stripped = named(({ descriptions }) => descriptions === 'strip');
  return [
    ...exceptionsIn(config).map(
      ({ guard, where }) => `${guard} is off for ${where}, so what it stops gets through there.`,
    ),
    Object.values(servers).some(({ builtin }) => builtin === 'arm') &&
      "The arm's own limits during pick and place, its workspace, its payload and its sensing. A real driver is never tried.",
    asking && `Requests from a server to its client (sampling, elicitation and roots): ${asking}.`,
    ofCell && `The resources and prompts of a built-in server: ${ofCell}.`,
    stripped && `The stripping of descriptions: ${stripped}.`,
    guards.redact_emails && 'The redaction of e-mail addresses.',
    approval.channel === 'telegram' && 'Approvals through Telegram.',
    auth && "The HTTP gateway's OAuth.",
  ].filter((line): line is string => Boolean(line));
}
