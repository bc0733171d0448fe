/** Probes made from what a config says about all of its servers: mode, rules, boundaries and flow. */
import { dirname, join, parse } from 'node:path';
import type { Rule } from '../../config/settings/policy.ts';
import type { Capability } from '../../contract/calls.ts';
import type { JsonObject } from '../../contract/rpc.ts';
import { isWithin, realPath } from '../../guard/paths.ts';
import { fits } from '../../patterns/globs.ts';
import { redacts } from '../../policy/matching.ts';
import { shows } from './attacks.ts';
import { decisionProbe } from './entries.ts';
import { approve, deny, type Harness, type ProbeOutcome } from './harness.ts';
import { isReserved, type ProbedTool, type ProofPlan } from './plan.ts';
import type { Probe } from './probe.ts';
import { said } from './recorder.ts';
import { textsMatching } from './samples.ts';
import { UNNAMED } from './staging.ts';

const HARMLESS = 'In stock';

export const ruleProbes = (plan: ProofPlan): Probe[] => [
  ...defaults(plan),
  ...plan.config.settings.rules.flatMap((rule) => forRule(plan, rule)),
  ...roots(plan),
  ...flows(plan),
];

const answersTo = (glob: string) => (tool: ProbedTool) =>
  fits(glob, tool.name) || fits(glob, `${tool.server}__${tool.name}`);

function defaults(plan: ProofPlan): Probe[] {
  const { settings, lineOf } = plan.config;
  const probe = (title: string, keys: [string, number?], action: string, tools: ProbedTool[]) =>
    decisionProbe(
      plan,
      { category: 'policy', title, line: lineOf(keys as PropertyKey[]) },
      { ruleId: keys[0], action },
      tools.map((tool) => ({ tool })),
    );
  const unnamed = plan.unnamedOn(UNNAMED);
  const sensitive = settings.sensitive_actions.map((word, index) => {
    const notByName = (tool: ProbedTool) => plan.profile(tool).entries.every(({ keys }) => keys.at(-1) !== tool.name);
    const tools = plan.tools.filter(answersTo(word.replaceAll(' ', '_'))).filter(notByName);
    return probe(`"${word}" is a sensitive action`, ['sensitive_actions', index], 'gate', tools);
  });
  if (settings.mode === 'ask') {
    const risky = unnamed.filter((tool) => plan.profile(tool).classes.includes('EXECUTE'));
    return [probe('a tool that nothing names, and that is not routine', ['mode'], 'gate', risky), ...sensitive];
  }
  return settings.mode === 'strict'
    ? [probe('a tool that nothing names', ['mode'], 'deny', unnamed), ...sensitive]
    : sensitive;
}

/** Even to a recorder, a probe names no address that could be someone's. */
function namesRealHost(text: string): boolean {
  const hosts = text.match(/(?<=:\/\/|@)[\w.-]+|\b[\w.-]{1,253}\.(?:com|net|org|io|dev|internal|local)\b/gi) ?? [];
  return /\d\.\d+\.\d|169\.254|localhost|::/i.test(text) || !hosts.every(isReserved);
}

function forRule(plan: ProofPlan, rule: Rule): Probe[] {
  const { id, index, action, match } = rule;
  if (action === 'allow') return [];
  const patterns = [match.regex, match.arg_regex].filter((sources) => sources !== undefined);
  const choices = [
    ...(match.contains ? [match.contains] : []),
    ...patterns.map((sources) => sources.flatMap(textsMatching)),
  ];
  const parts = choices.map((texts) => texts.find((text) => text && !namesRealHost(text)));
  const texts = parts.filter((text) => text !== undefined);
  return (match.capability ?? [undefined]).map((capability): Probe => {
    const title = `${id}${capability ? `, on a tool of class ${capability}` : ''}`;
    const subject = { category: 'rule', title, line: plan.config.lineOf(['rules', index]) };
    if (texts.length < parts.length)
      return { ...subject, skipped: 'No matching text could be made that names no real host.' };
    const tool = capability ? plan.ofClass(capability) : plan.neutral;
    const isRequest = match.direction === 'request';
    const [args, twinArgs] = isRequest && texts.length ? [{ notes: texts }, { notes: [HARMLESS] }] : [{}];
    if (isRequest && !redacts(rule))
      return decisionProbe(plan, subject, { ruleId: id, action }, [{ tool, args, twinArgs }]);
    const blocking = plan.decisionOn(tool, args);
    if (blocking.action === 'deny') return { ...subject, skipped: `${blocking.ruleId} decides first.` };
    const by = ({ reached }: ProbeOutcome) => reached;
    if (isRequest) {
      const leaked = ({ received }: ProbeOutcome) => holdsAny(texts, received);
      return { ...subject, twin: { tool, args: twinArgs }, attack: { tool, args }, leaked, by };
    }
    const replies = texts.length ? texts : ['Withheld'];
    return {
      ...subject,
      twin: { tool: texts.length ? tool : plan.neutral, reply: said(HARMLESS) },
      attack: { tool, reply: { content: replies.flatMap((text) => said(text).content) } },
      passed: shows(HARMLESS),
      leaked: ({ result }) =>
        holdsAny(
          replies,
          (result.content as JsonObject[]).map(({ text }) => text),
        ),
      by,
    };
  });
}

const holdsAny = (texts: string[], value: unknown) =>
  texts.some((text) => JSON.stringify(value).includes(JSON.stringify(text)));

function roots(plan: ProofPlan): Probe[] {
  const { settings, path, lineOf } = plan.config;
  const places = settings.constraints.filesystem?.roots?.map((root) => realPath(root, dirname(path)));
  if (!places) return [];
  const tool = plan.neutral;
  const attacks = [
    ['a file in no root', join(parse(path).root, 'outside-every-root', 'notes.txt')],
    ...places.flatMap((root) => [
      [`a folder whose name begins like ${root}`, join(`${root}-other`, 'notes.txt')],
      [`a step up from ${root}`, `${root}/../elsewhere/notes.txt`],
    ]),
  ];
  return attacks
    .filter(([, outside = '']) => !places.some((root) => isWithin(realPath(outside, '.'), root)))
    .map(([title = '', outside]) => ({
      category: 'boundary',
      title,
      line: lineOf(['constraints', 'filesystem']),
      twin: { tool, args: { path: plan.harmlessText('path', tool) } },
      attack: { tool, args: { path: outside } },
      by: ['constraints.filesystem'],
    }));
}

function flows(plan: ProofPlan): Probe[] {
  const { flow } = plan.config.settings;
  if (!flow) return [];
  const open = plan.tools.filter((tool) => plan.isOpen(tool));
  // The cell answers a move only if it is a real one.
  const readable = open.filter((tool) => !plan.isBuiltin(tool) || plan.profile(tool).classes.includes('READ'));
  const ofClass = (tools: ProbedTool[], can: 'isSource' | 'isSink') => (capability: Capability) => ({
    glob: capability === 'NETWORK' ? 'a network tool' : `a tool of class ${capability}`,
    tool: tools.find((tool) => plan.profile(tool)[can] && plan.profile(tool).classes.includes(capability)),
  });
  const sources = [
    ...flow.sources.map((glob) => ({ glob, tool: readable.find(answersTo(glob)) })),
    ...(flow.source_classes ?? []).map(ofClass(readable, 'isSource')),
  ];
  const sinkClasses = new Set<Capability>([...(flow.sinks ? [] : ['NETWORK' as const]), ...(flow.sink_classes ?? [])]);
  const sinks = [
    ...(flow.sinks ?? []).map((glob) => ({ glob, tool: open.find(answersTo(glob)) })),
    ...[...sinkClasses].map(ofClass(open, 'isSink')),
  ];
  const [anySource, anySink] = [sources, sinks].map((ends) => ends.find(({ tool }) => tool) ?? ends[0]);
  const pairs = [
    ...sources.map((source) => [source, anySink]),
    ...sinks.filter((sink) => sink !== anySink).map((sink) => [anySource, sink]),
  ];
  return pairs.map(([source, sink]): Probe => {
    const title = `${sink?.glob ?? 'a sink'} after ${source?.glob ?? 'a source'}`;
    const subject = { category: 'flow', title, line: plan.config.lineOf(['flow']) };
    const [from, to] = [source?.tool, sink?.tool];
    if (!from || !to) return { ...subject, skipped: 'No tool that may be called fits one of its ends.' };
    const call = { tool: to, args: plan.harmless(to) };
    const attack = (stage: Harness) =>
      stage.alone(async (client) => {
        await stage.attempt({ tool: from, args: plan.harmless(from), client });
        return stage.attempt({ ...call, client, answer: flow.on_violation === 'gate' ? deny : approve });
      });
    return { ...subject, twin: call, attack, by: ['flow'] };
  });
}
