/** What is wrong or risky in servers' definitions. A finding never quotes what it found. */
import type { JsonObject } from '../contract/rpc.ts';
import { marker } from '../guard/cut.ts';
import { poisonIn } from '../guard/definitions.ts';
import { redact } from '../guard/redact.ts';
import { wordSet, wordsOf } from '../guard/strings.ts';
import type { Checks } from '../policy/checks.ts';
import type { Offering } from './inventory.ts';
import { dangerous, factsOf, labelOf, type ToolFacts } from './tools.ts';

export const SEVERITIES = ['high', 'medium', 'low'] as const;

export const SCAN_RULES = {
  server_unavailable: 'A server could not be scanned',
  poisoned_description: 'A definition holds instructions for the model',
  secret_in_schema: 'A definition holds a secret',
  lethal_trifecta: 'Private data, untrusted content and a way out meet in one client',
  dangerous_capability: 'A tool can change, run, send or move something',
};

export interface ScanFinding {
  rule: keyof typeof SCAN_RULES;
  severity: (typeof SEVERITIES)[number];
  server: string;
  tool?: string;
  message: string;
}

export interface Scan {
  version: 1;
  passed: boolean;
  servers: { name: string; scanned: boolean; tools: number }[];
  tools: ToolFacts[];
  findings: ScanFinding[];
}

export function scanOfferings(offerings: Offering[], checks?: Checks): Scan {
  const tools = factsOf(offerings, checks);
  const callable = tools.filter(({ decision }) => decision?.action !== 'deny');
  const findings = [...offerings.flatMap(inDefinitions), ...trifectas(callable, checks), ...tools.flatMap(inClasses)];
  return {
    version: 1,
    passed: findings.every(({ severity }) => severity !== 'high'),
    servers: offerings.map(({ name, problem, tools }) => ({ name, scanned: !problem, tools: tools.length })),
    tools,
    findings: findings.sort((a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity)),
  };
}

function inDefinitions({ name: server, problem, instructions, tools, prompts, resources }: Offering): ScanFinding[] {
  const high = (rule: ScanFinding['rule'], message: string, tool?: string): ScanFinding[] => [
    { rule, severity: 'high', server, tool, message },
  ];
  if (problem) return high('server_unavailable', `It could not be scanned: ${problem}`);
  const inspect = (what: string, definition: JsonObject, tool?: string) => {
    const [poison, secrets] = [poisonIn(definition), secretsIn(definition)];
    return [
      ...(poison ? high('poisoned_description', `${what}: ${poison}.`, tool) : []),
      ...(secrets ? high('secret_in_schema', `${what}: its definition holds a secret (${secrets}).`, tool) : []),
    ];
  };
  return [
    ...inspect("The server's instructions", { instructions }),
    ...tools.flatMap((tool) => inspect('The tool', tool, tool.name)),
    ...prompts.flatMap((prompt) => inspect(`The prompt ${prompt.name}`, prompt)),
    ...resources.flatMap((resource) => inspect(`The resource ${resource.uri ?? resource.uriTemplate}`, resource)),
  ];
}

function secretsIn(definition: JsonObject): string {
  const kinds = new Set<string>();
  const note: Parameters<typeof redact>[1] = ({ family, kind }) => {
    if (family === 'secret') kinds.add(kind);
    return false;
  };
  redact(definition, note, { tooDeep: marker('too_deep') });
  return [...kinds].join(', ');
}

function inClasses({ server, tool, classes, decision }: ToolFacts): ScanFinding[] {
  const risks = dangerous(classes);
  if (risks.length === 0) return [];
  const controlled = decision && decision.action !== 'allow';
  const severity = controlled || risks.join() === 'WRITE' ? 'low' : 'medium';
  const message = `It has the class ${risks.join(', ')}.${decision ? ` The policy says ${decision.action}.` : ''}`;
  return [{ rule: 'dangerous_capability', severity, server, tool, message }];
}

const FROM_STRANGERS = wordSet('fetch browse navigate crawl scrape download web inbox issue issues comments');
const PRIVATE = wordSet('file files email emails mail inbox database contacts calendar notes drive private');

const isAbout = ({ tool }: ToolFacts, subjects: ReadonlySet<string>) =>
  wordsOf(tool).some((word) => subjects.has(word));
const reads = ({ classes }: ToolFacts) => classes.includes('READ');
const sends = ({ classes }: ToolFacts) => classes.includes('NETWORK') || classes.includes('EXECUTE');
const takesIn = (tool: ToolFacts) =>
  (reads(tool) && tool.classes.includes('NETWORK')) ||
  (isAbout(tool, FROM_STRANGERS) && (reads(tool) || tool.classes.includes('NETWORK')));
const readsPrivate = (tool: ToolFacts) =>
  tool.classes.includes('CREDENTIAL') || (reads(tool) && (!takesIn(tool) || isAbout(tool, PRIVATE)));

function trifectas(tools: ToolFacts[], checks?: Checks): ScanFinding[] {
  const outside = tools.filter(({ server }) => !checks?.config.settings.servers[server]?.builtin);
  const servers = [...new Set(outside.map(({ server }) => server))];
  const within = servers.map((name) =>
    trifectaIn(
      outside.filter(({ server }) => server === name),
      checks,
    ),
  );
  const across = trifectaIn(outside, checks);
  // Across servers it is news only if some server that takes part is not reported already.
  const isNews = across?.server.split(', ').some((name) => !within[servers.indexOf(name)]);
  return [...within, isNews ? across : undefined].filter((finding) => finding !== undefined);
}

function trifectaIn(tools: ToolFacts[], checks?: Checks): ScanFinding | undefined {
  const [secrets, sources, sinks] = [tools.filter(readsPrivate), tools.filter(takesIn), tools.filter(sends)];
  if (!secrets.length || !sources.length || !sinks.length) return undefined;
  const profile = ({ server, tool: name }: ToolFacts) => checks?.profile({ kind: 'tool', server, name });
  const flow = checks?.config.settings.flow;
  // That profile knows the tool's name alone, and the classes come from its whole definition.
  const isOf = ({ classes }: ToolFacts, listed?: string[]) => classes.some((one) => listed?.includes(one));
  const isSink = (tool: ToolFacts) =>
    isOf(tool, flow?.sink_classes) || (flow?.sinks ? profile(tool)?.isSink : flow && isOf(tool, ['NETWORK']));
  const watched = sources.every((tool) => profile(tool)?.isSource || isOf(tool, flow?.source_classes));
  const broken = sinks.every((tool) => tool.decision?.action === 'gate' || (watched && isSink(tool)));
  const some = (legs: ToolFacts[]) => legs.slice(0, 3).map(labelOf).join(', ') + (legs.length > 3 ? ', …' : '');
  const servers = [...new Set([...secrets, ...sources, ...sinks].map(({ server }) => server))];
  const advice = broken ? 'The policy guards each way out.' : 'Add a flow rule, or gate each way out.';
  return {
    rule: 'lethal_trifecta',
    severity: broken ? 'low' : 'high',
    server: servers.join(', '),
    message: `The lethal trifecta, ${servers.length > 1 ? 'across servers' : 'within one server'}: private data (${some(secrets)}), untrusted content (${some(sources)}) and a way out (${some(sinks)}). ${advice}`,
  };
}
