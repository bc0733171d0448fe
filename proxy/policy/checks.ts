import type { Config } from '../config/load.ts';
import { serverEnvironment, variablesFile } from '../config/variables.ts';
import type { CallRefusal, Capability, Decision, GuardFinding, ToolDefinition } from '../contract/calls.ts';
import type { BuiltinRole, CellProvider } from '../contract/cell.ts';
import { isObject, type JsonObject } from '../contract/rpc.ts';
import { ArgumentGuard, argumentsOf, excessIn, type Objection } from '../guard/arguments.ts';
import { concealArguments } from '../guard/conceal.ts';
import { poisonIn, withoutProse } from '../guard/definitions.ts';
import { INJECTION } from '../guard/injection.ts';
import { isConfidential } from '../guard/redact.ts';
import { searchingOnce } from '../guard/scan.ts';
import { TooDeep } from '../guard/strings.ts';
import { stringify } from '../transports/json.ts';
import { Boundaries } from './boundaries.ts';
import { type ImpliedCall, partsOf } from './composites.ts';
import { brokenConstraint, brokenFlow, decide, decisionBy } from './decide.ts';
import { ClientHistory } from './history.ts';
import { type Screening, screen } from './inbound.ts';
import { flagsOf, matchingRules, readsText, withoutMatches } from './matching.ts';
import { decisionOn, findingsFor, guardDenial, weigh } from './objections.ts';
import { subjectOf, unmet } from './postconditions.ts';
import { type Profile, profileOf, type Ruling, stricter, type Target } from './profile.ts';
import { screenWhereItFits, stillFits } from './screen-thread.ts';
import { KnownSecrets, type Scrub } from './scrubber.ts';
import { Trust } from './trust.ts';

export { ClientHistory, KnownSecrets, type Target };

export interface RequestVerdict {
  decision: Ruling;
  /** What the server is sent. */
  arguments: JsonObject;
  /** The arguments without secrets, for the log and the card. */
  shown: JsonObject;
  actuates: boolean;
  /** What the guards ask the operator about. */
  findings?: GuardFinding[];
  flags: string[];
}

export interface ResultVerdict {
  /** What the client is sent, unless there is a refusal. */
  result: JsonObject;
  /** For the log, where `result` holds something that the log must not. */
  shown?: JsonObject;
  refusal?: CallRefusal;
  flags: string[];
}

/** The call that a result answers. */
interface Answered {
  id?: string;
  arguments: JsonObject;
}

export interface CheckOptions {
  roles: CellProvider['roles'];
  /** Interlock's own config and state, which no argument may name. */
  ownPaths: string[];
  /** Kept from one config to the next, since a server and what it has printed outlast an edit. */
  secrets?: KnownSecrets;
  /** Set for an edit that awaits review, whose rate limits are counted apart. */
  scope?: 'edit';
}

const STOP: Decision = { action: 'allow', ruleId: 'builtin', reason: 'a stop is always allowed' };

/** Every control that reads a call's content, compiled from one config. The relay asks nothing else. */
export class Checks {
  /** Makes safe what a server says outside any call: instructions, listings, notifications, stderr. */
  readonly scrub: Scrub;
  /** Takes out secrets alone, for text that a person must be able to review whole, such as a config. */
  readonly conceal: Scrub;
  private readonly secrets: KnownSecrets;
  private readonly profiles = new WeakMap<Target, Profile>();
  private readonly exposed = new WeakMap<ToolDefinition, ToolDefinition>();
  private readonly guard: ArgumentGuard;
  private readonly boundaries: Boundaries;
  private readonly trust: Trust;

  constructor(
    readonly config: Config,
    private readonly surroundings: CheckOptions,
  ) {
    const { settings } = config;
    this.guard = new ArgumentGuard([...surroundings.ownPaths, variablesFile()]);
    this.boundaries = new Boundaries(config);
    this.trust = new Trust(config);
    this.secrets = (surroundings.secrets ?? new KnownSecrets()).learn(settings, process.env);
    this.scrub = this.secrets.scrubber(({ family }) => family !== 'email' || settings.guards.redact_emails);
    this.conceal = this.secrets.scrubber(isConfidential);
  }

  /** The environment to start a server with for a client. The secrets that it gets are known from now on. */
  environmentFor(server: string, client: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
    const { settings } = this.config;
    const env = serverEnvironment(settings, server, client);
    const entry = settings.servers[server];
    if (entry) this.secrets.learn({ servers: { entry } }, env);
    return env;
  }

  roleOf(target: Target): BuiltinRole | undefined {
    const role = this.declaredFor(target);
    return typeof role === 'object' ? 'actuate' : role;
  }

  /** A target's classes, and the decision that a call gets unless its arguments or its client's history tighten it. */
  describe(target: Target): { classes: Capability[]; decision: Decision } {
    const profile = this.profile(target);
    const always = profile.requestRules.filter((rule) => !readsText(rule));
    let decision = this.roleOf(target) === 'stop' ? STOP : decide(this.config, profile, always);
    for (const part of this.partsOf(target, {}))
      decision = stricter(decision, part.heeding(this.describe(part.target).decision, this.profile(part.target)));
    return { classes: profile.classes, decision };
  }

  request(target: Target, args: JsonObject, history: ClientHistory): RequestVerdict {
    return searchingOnce(() => this.verdictOn(target, args, history));
  }

  private verdictOn(target: Target, args: JsonObject, history: ClientHistory): RequestVerdict {
    const profile = this.profile(target);
    const actuates = profile.classes.includes('ACTUATE');
    try {
      if (target.kind === 'client') return this.towardsClient(target, args, history);
      const called: Profile[] = [];
      const asked: Objection[] = [];
      const { decision: judged, sent, flags } = this.judge(target, args, history, called, asked);
      // One that the config gives to a server is real, and what goes to the network may be gone for good.
      const mayDoubt = (value: string) => !profile.classes.includes('NETWORK') && !this.secrets.knows(value);
      const { shown: concealed, objections } = concealArguments(sent, mayDoubt);
      const guarded = weigh(objections, profile, { asked, flags });
      // On a tie a guard's question is cited, which keeps the arguments from the server's preview.
      let decision = guarded?.action === 'gate' ? stricter(guarded, judged) : stricter(judged, guarded);
      if (decision.action !== 'deny')
        decision = history.spend(this.config, called, this.surroundings.scope) ?? decision;
      if (this.roleOf(target) === 'stop') decision = STOP;
      // A reason may name an argument, and a name may be a secret.
      if (decision.code) decision = { ...decision, reason: this.scrub(decision.reason) };
      const shown = this.secrets.withoutDistinctive(concealed);
      const findings = asked.length && decision.action === 'gate' ? this.scrub(findingsFor(asked, shown)) : undefined;
      return { decision, arguments: sent, shown, actuates, flags, findings };
    } catch (error) {
      if (!(error instanceof TooDeep)) throw error;
      const decision = guardDenial('limit', `The call cannot be checked: ${error.message}. Send something flatter.`);
      return { decision, arguments: {}, shown: {}, actuates, flags: [] };
    }
  }

  /** Constraints hold for what will really run: `filled` is a call that has passed, with what it left out filled in. */
  brokenByDefault(target: Target, filled: JsonObject): Decision | undefined {
    const broken = brokenConstraint(this.config, this.profile(target), filled);
    if (broken) return { ...broken, reason: `${broken.reason} It was left out, and its default is past the limit.` };
    for (const step of [...this.stepsOf(target, filled), ...this.partsOf(target, filled)]) {
      const inStep = this.brokenByDefault(step.target, step.arguments);
      if (inStep) return step.citing(inStep);
    }
    return undefined;
  }

  /** Also takes a JSON-RPC error, as `{ error }`. A large result is scanned off this thread. */
  result(
    target: Target,
    result: JsonObject,
    history: ClientHistory,
    call: Answered = { arguments: {} },
  ): ResultVerdict | Promise<ResultVerdict> {
    if (target.kind === 'client') return this.towardsServer(result);
    const profile = this.profile(target);
    const conclude = (screening: Screening): ResultVerdict | Promise<ResultVerdict> => {
      const { cleaned = result, flags, withheldBy } = screening;
      if (withheldBy) {
        const { ruleId, reason } = decisionBy(this.config, withheldBy);
        const told = `The call did run, but rule ${ruleId} withholds its result: ${reason}. Do not repeat it.`;
        return { result: {}, refusal: { code: 'policy_denied', reason: told }, flags };
      }
      this.taint(target, call, result, history, flags);
      const safe = this.secrets.withoutDistinctive(cleaned);
      if (safe !== cleaned && !flags.includes('redacted:credential')) flags.push('redacted:credential');
      const verdict = { result: safe, refusal: failedPostcondition(profile, result), flags };
      const schema = safe.structuredContent !== result.structuredContent && target.definition?.outputSchema;
      if (!isObject(schema)) return verdict;
      return stillFits(schema, safe.structuredContent).then((fits) =>
        fits ? verdict : { ...verdict, result: unstructured(safe) },
      );
    };
    const screening = screenWhereItFits(result, profile.resultRules, this.config.settings.guards.redact_emails);
    return screening instanceof Promise ? screening.then(conclude) : conclude(screening);
  }

  /** Why a definition must wait for an operator even at first sight. */
  findingIn(definition: JsonObject): string | undefined {
    return poisonIn(definition);
  }

  /** The definition as clients see it. */
  expose(server: string, definition: ToolDefinition): ToolDefinition {
    const safe = this.exposed.get(definition) ?? this.scrub(definition);
    this.exposed.set(definition, safe);
    return this.config.settings.servers[server]?.descriptions === 'strip'
      ? (withoutProse(safe) as ToolDefinition)
      : safe;
  }

  /** All that the config says about a target, before any arguments are known. */
  profile(target: Target): Profile {
    let profile = this.profiles.get(target);
    if (!profile) {
      profile = profileOf(this.config, target, this.roleOf(target));
      this.profiles.set(target, profile);
    }
    return profile;
  }

  /** The calls that a composite tool stands for. */
  partsOf(whole: Target, args: JsonObject): ImpliedCall[] {
    const role = this.declaredFor(whole);
    return typeof role === 'object' ? partsOf(role, whole, this.profile(whole), args) : [];
  }

  /** Judges a call and each of its steps, and adds their profiles to `called`. */
  private judge(target: Target, args: JsonObject, history: ClientHistory, called: Profile[], asked: Objection[]) {
    const { config } = this;
    const profile = this.profile(target);
    called.push(profile);
    const matched = matchingRules(profile.requestRules, args, 'request');
    const sent = withoutMatches(args, matched);
    const flags = [...profile.flags, ...flagsOf(matched)];
    let decision = decide(config, profile, matched);
    if (decision.action === 'deny') return { decision, sent, flags };

    const all = argumentsOf(args, profile.traits);
    const tightened =
      decisionOn(excessIn(all)) ??
      brokenConstraint(config, profile, sent) ??
      this.brokenBySchemaDefault(target, sent) ??
      this.boundaries.crossedBy(sent === args ? all : argumentsOf(sent, profile.traits), target, profile) ??
      weigh(this.guard.objectionsTo(all, profile.traits), profile, { asked, flags });
    if (profile.routine && decision === profile.fallback)
      decision = this.trust.beyondRoutine(tightened?.action === 'deny' ? [] : all, profile, history) ?? decision;
    // On a tie the flow's gate is cited: the operator must know of the untrusted content.
    const flow = brokenFlow(config, profile, history.taint);
    if (flow) decision = stricter(flow, decision);
    if (tightened) decision = stricter(tightened, decision);

    for (const part of this.partsOf(target, args)) {
      const own = this.profile(part.target);
      called.push(own);
      const broken = brokenConstraint(config, own, part.arguments) ?? brokenFlow(config, own, history.taint);
      const ruled = part.heeding(decide(config, own, matchingRules(own.requestRules, part.arguments, 'request')), own);
      decision = stricter(stricter(decision, ruled), broken && part.citing(broken));
    }
    for (const step of this.stepsOf(target, args)) {
      if (decision.action === 'deny') break;
      decision = stricter(
        decision,
        step.citing(this.judge(step.target, step.arguments, history, called, asked).decision),
      );
    }
    return { decision, sent, flags };
  }

  private declaredFor({ kind, server, name }: Target) {
    const builtin = this.config.settings.servers[server]?.builtin;
    const roles = kind === 'tool' && builtin ? this.surroundings.roles[builtin] : undefined;
    return roles && Object.hasOwn(roles, name) ? roles[name] : undefined;
  }

  /** The calls that a sequence stands for. */
  private stepsOf(sequence: Target, args: JsonObject) {
    const steps = this.roleOf(sequence) === 'sequence' && Array.isArray(args.steps) ? args.steps : [];
    return steps.flatMap((step, index) => {
      const { tool, arguments: given } = isObject(step) ? step : ({} as JsonObject);
      const target: Target = { kind: 'tool', server: sequence.server, name: String(tool), listing: sequence.listing };
      const citing = (decision: Ruling) => ({ ...decision, reason: `Step ${index + 1}: ${decision.reason}` });
      return this.roleOf(target) === 'stop' ? [] : { target, arguments: isObject(given) ? given : {}, citing };
    });
  }

  private brokenBySchemaDefault(target: Target, args: JsonObject): Decision | undefined {
    if (!this.profile(target).entries.some((entry) => entry.arguments)) return undefined;
    const { properties } = Object(target.definition?.inputSchema);
    const defaults = Object.entries(isObject(properties) ? properties : {})
      .map(([name, schema]) => [name, Object(schema).default])
      .filter(([name, value]) => value !== undefined && value !== null && !Object.hasOwn(args, name));
    return defaults.length ? this.brokenByDefault(target, { ...Object.fromEntries(defaults), ...args }) : undefined;
  }

  /** A server's request is read by the model, as a result is. */
  private towardsClient(target: Target, params: JsonObject, history: ClientHistory): RequestVerdict {
    const { config } = this;
    const profile = this.profile(target);
    const matched = matchingRules(profile.requestRules, params, 'request');
    const screening = screen(params, profile.resultRules, config.settings.guards.redact_emails);
    const { cleaned = params, flags, withheldBy } = screening;
    const decision: Decision = withheldBy
      ? { ...decisionBy(config, withheldBy), action: 'deny' }
      : stricter(decide(config, profile, matched), brokenFlow(config, profile, history.taint));
    if (decision.action !== 'deny') this.taint(target, { arguments: {} }, {}, history, flags);
    const sent = withheldBy ? {} : withoutMatches(this.secrets.withoutDistinctive(cleaned), matched);
    return { decision, arguments: sent, shown: sent, actuates: false, flags: [...flags, ...flagsOf(matched)] };
  }

  /** The client's answer to a server's request is on its way out. */
  private towardsServer(answer: JsonObject): ResultVerdict {
    const { shown, objections } = concealArguments(answer);
    if (objections.length === 0) return { result: answer, shown: this.secrets.withoutDistinctive(shown), flags: [] };
    const reason = 'The answer holds a secret, and is withheld.';
    return { result: shown, refusal: { code: 'guard_denied', reason }, flags: ['secret'] };
  }

  private taint(target: Target, call: Answered, result: JsonObject, history: ClientHistory, flags: string[]): void {
    const profile = this.profile(target);
    const untrusted = this.trust.untrusted(target.server, profile, call.arguments, result, history);
    const injected = flags.includes(INJECTION);
    if (!untrusted && !injected) return;
    const short = (text: string) => this.scrub(text).slice(0, 128);
    const detail = () => (injected ? 'a prompt injection' : untrusted?.host && `content from ${short(untrusted.host)}`);
    history.addTaint(
      () => ({ source: short(profile.label), callId: call.id, at: Date.now(), detail: detail() }),
      call.id,
    );
  }
}

/** Clients reject a result that breaks its tool's schema, and only an error may go without structured content. */
function unstructured({ structuredContent, content, ...rest }: JsonObject): JsonObject {
  const text = `The call did run; do not repeat it. With redactions its result no longer fits the tool's schema, so it comes as text: ${stringify(structuredContent as object)}`;
  return { ...rest, content: [content ?? [], { type: 'text', text }].flat(), isError: true };
}

function failedPostcondition({ entries }: Profile, result: JsonObject): CallRefusal | undefined {
  const conditions = entries.flatMap(({ postconditions }) => postconditions ?? []);
  // The server's own account of a failure is worth more than ours.
  if (conditions.length === 0 || result.isError === true || ('error' in result && !result.content)) return undefined;
  const subject = subjectOf(result);
  const problem = conditions.map((condition) => unmet(condition, subject)).find(Boolean);
  if (!problem) return undefined;
  const reason = `The call did run, but its result is not as required: ${problem}. Check its effect before you repeat it.`;
  return { code: 'postcondition_failed', reason };
}
