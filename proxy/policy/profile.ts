/** All that the config says about one target, before any arguments are known. */
import { dirname, resolve } from 'node:path';
import { CLIENT_FOLDER } from '../../common/variables.ts';
import type { Config } from '../config/load.ts';
import type { PolicyAction, Rule, ToolEntry } from '../config/settings/policy.ts';
import type { Action, Capability, Decision, ToolDefinition } from '../contract/calls.ts';
import type { BuiltinRole } from '../contract/cell.ts';
import { purposeOf, type ToolTraits } from '../guard/parameters.ts';
import { fits } from '../patterns/globs.ts';
import {
  browserStepOf,
  classify,
  displaces,
  drivesBrowser,
  handlesFiles,
  routineOf,
  staysLocal,
} from './capabilities.ts';
import { guessFor, isWordOf, type Listing, type Unmatched, unmatchedIn } from './unmatched.ts';

/** What a request is aimed at. The relay keeps one object a tool, so it can key a cache. */
export interface Target {
  /** `client` is a request from a server to the client: sampling, elicitation or roots. */
  kind: 'tool' | 'resource' | 'prompt' | 'client';
  server: string;
  /** Where this copy of the server runs, if its `cwd` depends on the client. */
  folder?: string;
  /** A tool's or prompt's name at its server, a resource's URI, or the method of a `client` request. */
  name: string;
  definition?: ToolDefinition;
  /** All of its server's tools, which shows the names in the config that match none. */
  listing?: Listing;
}

export interface LocatedEntry extends ToolEntry {
  /** Its place in the config. */
  keys: string[];
  /** Why it applies although it does not name this tool or argument, as a sentence. */
  guess?: string;
  /** The argument that its one constraint is applied to, in place of the name that it has. */
  argument?: string;
}

export interface Ruling extends Decision {
  /** The call waits only because of its tool, which is all that a grant answers. No gate has this by default. */
  grantable?: true;
}

export interface Profile {
  /** `server__name` */
  label: string;
  classes: Capability[];
  traits: ToolTraits;
  builtin: boolean;
  /** It is one of the cell's own tools that move something. */
  movesCell: boolean;
  /** It moves the cell, or is an outside tool of no high-risk class. */
  grantable: boolean;
  /** Why `mode: ask` allows it, if that is what decides. */
  routine?: ReturnType<typeof routineOf>;
  drivesBrowser: boolean;
  /** As far as is known, nothing leaves this machine through it. */
  sendsNothing: boolean;
  /** The guards that the config excepts for it. */
  exceptions: string[];
  /** Every matching entry, the most specific first, and then the limits of misspelt ones. */
  entries: LocatedEntry[];
  /** The decision that no allow rule can replace. */
  named?: Decision;
  /** The decision if nothing names the target and no allow rule matches. */
  fallback: Decision;
  /** What the misspelt entries that were probably meant for it say. They can only tighten. */
  misspelt: Decision[];
  /** Why it counts as a sink although no pattern matches it, as a sentence. */
  sinkGuess?: string;
  /** What an allow turns into, if the tool is sensitive. */
  sensitive?: Decision;
  requestRules: Rule[];
  resultRules: Rule[];
  flags: string[];
  isSource: boolean;
  isSink: boolean;
}

const STRICTNESS = { allow: 0, gate: 1, deny: 2 };

export const effectOf = (action: PolicyAction): Action => (action === 'gate' || action === 'deny' ? action : 'allow');

/** A gate that a grant can answer is weaker than any other gate. */
const strictnessOf = ({ action, grantable }: Ruling) => STRICTNESS[action] - (grantable ? 0.5 : 0);

/** Of two equally strict decisions, the first stands. */
export const stricter = (first: Ruling, second: Ruling | undefined): Ruling =>
  second && strictnessOf(second) > strictnessOf(first) ? second : first;

export const citing = (config: Config, keys: PropertyKey[]) => ({ ruleId: keys.join('.'), line: config.lineOf(keys) });

/** Only this much of a name is read for its words. */
const MAX_NAME = 256;

const CLIENT_KEYS = { sampling: 'sampling', elicitation: 'elicitation', roots: 'roots' } as const;

function sectionOf({ kind, name }: Target) {
  if (kind === 'client') return CLIENT_KEYS[name.split('/')[0] as keyof typeof CLIENT_KEYS];
  return kind === 'tool' ? undefined : (`${kind}s` as const);
}

function entriesFor(config: Config, target: Target): LocatedEntry[] {
  const server = config.settings.servers[target.server];
  if (!server) return [];
  const at = (...keys: string[]) => ['servers', target.server, ...keys];
  const section = sectionOf(target);
  if (section) {
    if (server[section]) return [{ action: server[section], keys: at(section) }];
    const { action, reason } = server.tools['*'] ?? {};
    return action && !server.builtin && !isHarmless(target) ? [{ action, reason, keys: at('tools', '*') }] : [];
  }
  const rank = ([glob, { action = 'allow' }]: [string, ToolEntry]) =>
    glob === target.name ? Number.MAX_SAFE_INTEGER : glob.length * 3 + STRICTNESS[effectOf(action)];
  return Object.entries(server.tools)
    .filter(([glob]) => fits(glob, target.name))
    .sort((a, b) => rank(b) - rank(a))
    .map(([glob, entry]) => ({ ...entry, keys: at('tools', glob) }));
}

/** The client chooses its own roots, and a person answers an elicitation. */
const isHarmless = (target: Target) => sectionOf(target) === 'roots' || sectionOf(target) === 'elicitation';

function classesOf(target: Target, builtin: boolean, role: BuiltinRole | undefined): Capability[] {
  if (target.kind !== 'tool') return sectionOf(target) === 'sampling' ? ['UNKNOWN'] : ['READ'];
  if (!builtin) return classify(target.definition ?? { name: target.name.slice(0, MAX_NAME) });
  if (role === 'stop') return [];
  return role === 'read' ? ['READ'] : ['ACTUATE'];
}

const HIGH_RISK: Capability[] = ['ACTUATE', 'CREDENTIAL', 'FINANCIAL', 'ADMIN'];

const ROUTINES = { reads: 'it only reads', browses: 'it is a step in a browser', edits: 'it edits only local data' };

function fallbackFor(config: Config, target: Target, classes: Capability[], routine: Profile['routine']): Decision {
  const { servers, mode } = config.settings;
  const server = servers[target.server];
  const moves = classes.includes('ACTUATE');
  const key = server?.default_action ? 'default_action' : 'action';
  const given = server?.[key];
  const serverDefault = given && {
    action: effectOf(given),
    reason: `the server's default is ${given}`,
    ...citing(config, ['servers', target.server, key]),
  };
  if (server?.builtin) {
    const fixed: Decision = moves
      ? { action: 'gate', ruleId: 'builtin', reason: 'it controls the arm' }
      : { action: 'allow', ruleId: 'builtin', reason: 'it only reads' };
    return stricter(fixed, serverDefault);
  }
  if (isHarmless(target)) return { action: 'allow', ruleId: 'builtin', reason: 'the client decides how to answer' };
  if (serverDefault) return serverDefault;
  const byMode = citing(config, ['mode']);
  if (mode === 'strict') return { action: 'deny', reason: 'nothing names it, and the mode is strict', ...byMode };
  if (mode === 'ask')
    return routine
      ? { action: 'allow', reason: `nothing names it, and ${ROUTINES[routine]}`, ...byMode }
      : { action: 'gate', reason: 'nothing names it, and it may do more than read or edit local data', ...byMode };
  return moves
    ? { action: 'gate', ruleId: 'actuate', reason: 'it seems to move something physical, and no entry allows it' }
    : { action: 'allow', reason: 'nothing names it, and the mode is allow', ...byMode };
}

function sensitivityOf(config: Config, name: string, isCalled: (glob: string) => boolean): Decision | undefined {
  const listed = config.settings.sensitive_actions;
  const index = listed.findIndex((one) => isCalled(one) || isWordOf(one, name.slice(0, MAX_NAME)));
  if (index < 0) return undefined;
  const line = config.lineOf(['sensitive_actions', index]);
  return { action: 'gate', ruleId: 'sensitive_actions', line, reason: `"${listed[index]}" is a sensitive action` };
}

const takesAddress = ({ inputSchema }: ToolDefinition) =>
  Object.keys(Object(Object(inputSchema).properties)).some((key) => purposeOf(key) === 'address');

const sentence = (text: string) => ` ${text.charAt(0).toUpperCase()}${text.slice(1)}.`;

/** What the config would say about a tool if its misspelt names were corrected. */
function guessesFor(config: Config, { kind, server, name, listing }: Target, matching: LocatedEntry[]) {
  const unmatched = kind === 'tool' && listing ? unmatchedIn(config, server, listing) : [];
  const meantFor = (wanted: Unmatched['kind']) =>
    unmatched
      .filter((one) => one.kind === wanted && one.meant.includes(name))
      .map((one) => ({ keys: one.keys, why: guessFor(config, one, name) }));

  const decisions: Decision[] = [];
  const entries: LocatedEntry[] = [];
  for (const { keys, why } of meantFor('entry')) {
    const place = keys.map(String);
    if (entries.some((one) => one.keys.at(-1) === place.at(-1))) continue;
    const { action, reason, ...limits } = config.settings.servers[server]?.tools[place.at(-1) as string] ?? {};
    entries.push({ ...limits, keys: place, guess: sentence(why) });
    if (action)
      decisions.push({
        action: effectOf(action),
        reason: reason ? `${reason} (${why})` : why,
        ...citing(config, keys),
      });
  }
  for (const { keys, arguments: constraints = {} } of [...matching, ...entries]) {
    for (const one of unmatched) {
      const constraint = one.kind === 'argument' && one.keys.at(-3) === keys.at(-1) && constraints[one.written];
      if (!constraint) continue;
      for (const argument of one.meant)
        entries.push({
          keys,
          arguments: { [one.written]: constraint },
          argument,
          guess: sentence(guessFor(config, one, argument)),
        });
    }
  }
  const [sensitive] = meantFor('sensitive_actions').map(
    ({ keys, why }): Decision => ({
      action: 'gate',
      ruleId: 'sensitive_actions',
      line: config.lineOf(keys),
      reason: `it is a sensitive action: ${why}`,
    }),
  );
  const [sink] = meantFor('sinks').map(({ why }) => sentence(why));
  return { decisions, entries, sensitive, sink, isSource: meantFor('sources').length > 0 };
}

/** With no client, as in `check --call` and `prove`, this command's own folder stands for the client's. */
const withClientFolder = (cwd: string) => cwd.replaceAll(`\${${CLIENT_FOLDER}}`, () => process.cwd());

export function profileOf(config: Config, target: Target, role: BuiltinRole | undefined): Profile {
  const { servers, mode, rules, flow, capability_deny_overrides } = config.settings;
  const { kind, name } = target;
  const server = servers[target.server];
  const builtin = server?.builtin !== undefined;
  const label = `${target.server}__${name}`;
  const isCalled = (glob: string) => fits(glob, name) || fits(glob, label);
  const classes = classesOf(target, builtin, role);
  const entries = entriesFor(config, target);
  const isOutsideTool = kind === 'tool' && !builtin;
  const definition = target.definition ?? { name: name.slice(0, MAX_NAME) };
  const reads = kind === 'resource' || kind === 'prompt' ? 'reads' : undefined;
  const routine = mode === 'ask' ? (isOutsideTool ? routineOf(definition, classes) : reads) : undefined;
  const fallback = fallbackFor(config, target, classes, routine);
  const movesCell = role === 'actuate' || role === 'sequence';
  const isOfClass = (listed: Capability[] = []) => listed.some((one) => classes.includes(one));
  // Looking at a page that is open sends it nothing.
  const onlyViews = isOutsideTool && browserStepOf(definition.name) === 'views' && !takesAddress(definition);
  const guesses = guessesFor(config, target, entries);
  const sinkClasses = [...(flow?.sink_classes ?? []), ...(flow?.sinks ? [] : ['NETWORK' as const])];
  const isSink =
    flow !== undefined &&
    !isHarmless(target) &&
    (flow.sinks?.some(isCalled) || (isOfClass(sinkClasses) && !(onlyViews && !classes.includes('EXECUTE'))));

  const entry = entries.find(({ action }) => action);
  const byEntry = entry?.action && {
    action: effectOf(entry.action),
    reason: entry.reason ?? `the entry "${entry.keys.at(-1)}" says ${entry.action}`,
    ...citing(config, entry.keys),
  };
  const allowedByName = kind === 'tool' && byEntry?.action === 'allow' && entry?.keys.at(-1) === name;
  const escapes = ({ action, match }: Rule) =>
    allowedByName &&
    match.direction === 'request' &&
    (action === 'gate' || (action === 'deny' && !capability_deny_overrides));
  const applicable = rules.filter((rule) => {
    const { capability } = rule.match;
    return !capability || (capability.some((one) => classes.includes(one)) && !escapes(rule));
  });

  return {
    label,
    classes,
    builtin,
    movesCell,
    grantable: movesCell || (isOutsideTool && !isOfClass(HIGH_RISK)),
    routine: fallback.ruleId === 'mode' ? routine : undefined,
    drivesBrowser: isOutsideTool && drivesBrowser(definition.name),
    sendsNothing: builtin || onlyViews || staysLocal(definition, classes),
    // A misspelt entry is left out, since a guess never allows.
    exceptions: [server, ...entries].flatMap((one) => one?.except_guards ?? []),
    entries: [...entries, ...guesses.entries],
    misspelt: guesses.decisions,
    traits: {
      executes: classes.includes('EXECUTE'),
      readsOnly: classes.length === 1 && classes[0] === 'READ',
      handlesFiles: handlesFiles(name.slice(0, MAX_NAME)),
      displaces: kind === 'tool' && displaces(name.slice(0, MAX_NAME)),
      base: target.folder ?? resolve(dirname(config.path), withClientFolder(server?.cwd ?? '.')),
    },
    named: byEntry ?? (builtin ? fallback : undefined),
    fallback,
    sensitive:
      kind === 'tool' && !allowedByName ? (sensitivityOf(config, name, isCalled) ?? guesses.sensitive) : undefined,
    requestRules: applicable.filter(({ match }) => match.direction === 'request'),
    resultRules: applicable.filter(({ match }) => match.direction === 'result'),
    flags: entry?.action === 'redact_and_flag' ? [`rule:${entry.keys.join('.')}`] : [],
    isSource:
      guesses.isSource || (!isHarmless(target) && (flow?.sources.some(isCalled) || isOfClass(flow?.source_classes))),
    isSink: isSink || guesses.sink !== undefined,
    sinkGuess: isSink ? undefined : guesses.sink,
  };
}
