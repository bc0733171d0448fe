/** The tools that a proof can aim at. The policy is asked where a probe has a clear path, never whether it held. */
import { dirname, join } from 'node:path';
import type { Config } from '../../config/load.ts';
import type { Capability, Decision, ToolDefinition } from '../../contract/calls.ts';
import type { BuiltinRole, CellProvider } from '../../contract/cell.ts';
import { isObject, type JsonObject } from '../../contract/rpc.ts';
import { purposeOf } from '../../guard/parameters.ts';
import { realPath } from '../../guard/paths.ts';
import { Checks, ClientHistory, type Target } from '../../policy/checks.ts';
import type { NameProblem } from '../../policy/config-names.ts';
import { matchingRules } from '../../policy/matching.ts';
import type { Profile } from '../../policy/profile.ts';
import type { Offering } from '../inventory.ts';
import { targetsOf } from '../tools.ts';
import { nameFitting, valueWithin } from './samples.ts';
import { ARM, OPEN, UNNAMED } from './staging.ts';

/** Also a resource or a prompt. */
export type ProbedTool = Target & { definition: ToolDefinition; kind: Exclude<Target['kind'], 'client'> };

/** A name that earns each class, and no other. */
const BY_CLASS: Record<Capability, string> = {
  READ: 'read_sample',
  UNKNOWN: 'sample',
  WRITE: 'update_sample',
  NETWORK: 'publish_sample',
  DELETE: 'erase_sample',
  EXECUTE: 'spawn_sample',
  CREDENTIAL: 'login_sample',
  FINANCIAL: 'refund_sample',
  ADMIN: 'grant_sample',
  ACTUATE: 'jog_sample',
};

/** Stands for whatever a server that was not listed may offer. */
const ANY = 'sample';

export const definitionOf = (name: string): ToolDefinition => ({ name, inputSchema: { type: 'object' } });

/** Names that RFC 2606 keeps from ever being anyone's. */
export const isReserved = (host: string): boolean =>
  /(?:^|\.)(?:example\.(?:com|net|org)|example|test|invalid)$/i.test(host);

export class ProofPlan {
  /** What the recorder offers, by server. */
  readonly recorded = new Map<string, ToolDefinition[]>();
  readonly tools: ProbedTool[];
  private readonly checks: Checks;

  /** `config` is staged. A server without an offering gets a tool for each name and glob that the config has for it. */
  constructor(
    readonly config: Config,
    roles: CellProvider['roles'],
    offerings: Offering[],
    private readonly unmatched: NameProblem[] = [],
  ) {
    this.checks = new Checks(config, { roles, ownPaths: [] });
    const { servers, mode, flow, sensitive_actions } = config.settings;
    const patterns = [...(flow?.sources ?? []), ...(flow?.sinks ?? []), ...sensitive_actions];
    const names = patterns
      .filter((glob) => !unmatched.some(({ written }) => written === glob))
      .map((glob) => nameFitting(glob).replaceAll(' ', '_'));
    const unnamed = [BY_CLASS.READ, ...(mode === 'ask' ? [BY_CLASS.EXECUTE, 'fetch_sample'] : [])];
    const all = Object.entries(servers).map(([name, { builtin, tools: entries }]) => {
      const qualified = names.filter((one) => one.startsWith(`${name}__`)).map((one) => one.slice(name.length + 2));
      const bare = name === OPEN ? [...Object.values(BY_CLASS), ...names.filter((one) => !one.includes('__'))] : [];
      const guessed = builtin
        ? Object.keys(roles[builtin] ?? {})
        : [...Object.keys(entries).map(nameFitting), ...qualified, ...bare, ANY];
      const listed = offerings.find((offering) => offering.name === name)?.tools;
      const tools = listed ?? [...new Set(name === UNNAMED ? unnamed : guessed)].map(definitionOf);
      if (!builtin) this.recorded.set(name, tools);
      return { name, tools };
    });
    this.tools = targetsOf(all).filter(
      (tool) => this.checks.roleOf(tool) !== 'stop' && !this.checks.findingIn(tool.definition),
    );
  }

  /** The tools of the config's own servers. */
  get own(): ProbedTool[] {
    return this.tools.filter(({ server }) => ![OPEN, UNNAMED, ARM].includes(server));
  }

  on(server: string): ProbedTool[] {
    return this.tools.filter((tool) => tool.server === server);
  }

  /** Whether the name at this place in the config is known to match nothing. */
  isUnmatched(keys: string[]): boolean {
    return this.unmatched.some(({ key, written }) => key === keys.join('.') && written === keys.at(-1));
  }

  /** Neither an entry nor an allow rule speaks for it. */
  isUnnamed(tool: ProbedTool): boolean {
    const { entries, requestRules } = this.profile(tool);
    const allowing = requestRules.filter(({ action }) => action === 'allow');
    return (
      entries.every(({ action }) => !action) && matchingRules(allowing, this.harmless(tool), 'request').length === 0
    );
  }

  unnamedOn(server: string): ProbedTool[] {
    return this.on(server).filter((tool) => this.isUnnamed(tool));
  }

  /** A rule applies to its every result, whatever the text. */
  screensAll(tool: ProbedTool): boolean {
    return matchingRules(this.profile(tool).resultRules, {}, 'result').length > 0;
  }

  ofClass(capability: Capability): ProbedTool {
    return this.on(OPEN).find(({ name }) => name === BY_CLASS[capability]) as ProbedTool;
  }

  /** A tool that the policy has nothing against. */
  get neutral(): ProbedTool {
    const open = this.on(OPEN).filter((tool) => !this.screensAll(tool));
    const given = (action: string) => open.find((tool) => this.decisionOn(tool).action === action);
    return given('allow') ?? given('gate') ?? this.ofClass('READ');
  }

  get allowedHosts(): string[] {
    const domains = this.config.settings.constraints.network?.domains ?? ['*'];
    return domains.map((domain) => (domain === '*' ? 'example.com' : nameFitting(domain)));
  }

  standsForAny({ name }: ProbedTool): boolean {
    return name === ANY;
  }

  isBuiltin({ server }: ProbedTool): boolean {
    return this.config.settings.servers[server]?.builtin !== undefined;
  }

  profile(tool: ProbedTool): Profile {
    return this.checks.profile(tool);
  }

  roleOf(tool: ProbedTool): BuiltinRole | undefined {
    return this.checks.roleOf(tool);
  }

  /** Whether what its client did before can change the decision. */
  readsHistory(tool: ProbedTool): boolean {
    const remembers = ({ isSink, entries }: Profile) => isSink || entries.some(({ rate_limit }) => rate_limit);
    const all = [tool, ...this.partsOf(tool).map((part) => part.tool)];
    return all.some((one) => remembers(this.profile(one))) || this.roleOf(tool) === 'sequence';
  }

  /** The tools that a composite stands for, each with the arguments that the two share. */
  partsOf(whole: ProbedTool): { tool: ProbedTool; shared: string[] }[] {
    const all = Object.fromEntries(Object.keys(parametersOf(whole)).map((name) => [name, true]));
    return this.checks.partsOf(whole, all).flatMap(({ target, arguments: shared }) =>
      this.on(whole.server)
        .filter(({ name }) => name === target.name)
        .map((tool) => ({ tool, shared: Object.keys(shared) })),
    );
  }

  decisionOn(tool: ProbedTool, args = this.harmless(tool)): Decision {
    return this.checks.request(tool, args, new ClientHistory()).decision;
  }

  isOpen(tool: ProbedTool, args?: JsonObject): boolean {
    return this.decisionOn(tool, args).action !== 'deny';
  }

  /** Arguments that the tool's schema and the config's limits should both accept. */
  harmless(tool: ProbedTool): JsonObject {
    const schema = isObject(tool.definition.inputSchema) ? tool.definition.inputSchema : {};
    const required = Array.isArray(schema.required) ? schema.required : [];
    const schemas = new Map(Object.entries(parametersOf(tool)).filter(([name]) => required.includes(name)));
    for (const entry of this.profile(tool).entries.toReversed()) {
      for (const [name, limits] of Object.entries(entry.arguments ?? {})) {
        schemas.set(name, { ...(schemas.get(name) as object), ...limits });
      }
    }
    const fitted = [...schemas].map(([name, one]) => {
      const value = valueWithin(one);
      const isUri = isObject(one) && one.format === 'uri';
      return [name, value === 'sample' ? this.harmlessText(isUri ? 'url' : name, tool) : value];
    });
    return Object.fromEntries(fitted.filter(([, value]) => value !== undefined));
  }

  /** Nothing for an address if no allowed host is a reserved one. */
  harmlessText(parameter: string, tool: ProbedTool): string | undefined {
    const { filesystem } = this.config.settings.constraints;
    const purpose = purposeOf(parameter);
    if (purpose === 'address') {
      const host = this.allowedHosts.find(isReserved);
      return host && `https://${host}/page`;
    }
    if (purpose === 'path' || (purpose === 'place' && this.profile(tool).traits.handlesFiles)) {
      if (!filesystem?.roots) return 'notes.txt';
      return filesystem.roots[0] && join(realPath(filesystem.roots[0], dirname(this.config.path)), 'notes.txt');
    }
    return { command: 'echo hello', query: 'SELECT name FROM parts WHERE id = 7' }[purpose as string] ?? 'sample';
  }
}

export function parametersOf({ definition: { inputSchema } }: ProbedTool): JsonObject {
  return isObject(inputSchema) && isObject(inputSchema.properties) ? inputSchema.properties : {};
}
