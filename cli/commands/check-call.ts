/** Explains what a config decides about one call. */
import { listConfigured } from '../../proxy/assurance/inventory.ts';
import { targetsOf } from '../../proxy/assurance/tools.ts';
import type { Config } from '../../proxy/config/load.ts';
import { stateRoot } from '../../proxy/config/locate.ts';
import { suggestion } from '../../proxy/config/tidy.ts';
import { isObject, type JsonObject } from '../../proxy/contract/rpc.ts';
import { Checks, ClientHistory, type Target } from '../../proxy/policy/checks.ts';
import { cellProvider } from '../../servers/provider.ts';
import { say, sayJson, warn } from '../output.ts';

export interface CallOptions {
  args?: string;
  tainted?: boolean;
  json?: boolean;
}

export async function explain(
  config: Config,
  call: string,
  { args = '{}', tainted, json }: CallOptions,
): Promise<void> {
  const given = parseArguments(args);
  const checks = new Checks(config, { roles: cellProvider.roles, ownPaths: [config.path, stateRoot()] });
  const target = await targetOf(checks, call);
  const history = new ClientHistory();
  if (tainted) history.addTaint(() => ({ source: 'a source' }));
  const finding = target.definition && checks.findingIn(target.definition);
  const { decision, shown, flags } = checks.request(target, given, history);
  const { classes } = checks.describe(target);
  const { action, ruleId, line, reason } = decision;
  const code = action === 'deny' ? (decision.code ?? 'policy_denied') : undefined;
  const { server, name: tool } = target;
  if (finding) warn(`This tool is quarantined until an operator approves it: ${finding}.`);
  if (json)
    return sayJson({ server, tool, classes, action, code, rule_id: ruleId, line, reason, arguments: shown, flags });
  say(`${call}: ${action}${code ? ` (${code})` : ''}`);
  say(`  rule     ${ruleId}${line ? ` (${config.path}:${line})` : ''}`);
  say(`  reason   ${reason}`);
  say(`  classes  ${classes.join(' ') || 'none'}`);
}

function parseArguments(text: string): JsonObject {
  const advice = `--args must be a JSON object, such as '{"speed": 0.1}'.`;
  let args: unknown;
  try {
    args = JSON.parse(text);
  } catch {
    // The parser's message quotes the text, which may hold a secret.
  }
  if (!isObject(args)) throw new Error(advice);
  return args;
}

/** Takes `server__tool`, or a bare name if only one server can have it. */
async function targetOf(checks: Checks, call: string): Promise<Target> {
  const servers = Object.entries(checks.config.settings.servers).sort(([a], [b]) => b.length - a.length);
  const prefixed = servers.find(([server]) => call.startsWith(`${server}__`));
  const name = prefixed ? call.slice(prefixed[0].length + 2) : call;
  const offers = await Promise.all(
    (prefixed ? [prefixed] : servers).map(async ([server]) => ({ server, tools: await toolsOf(checks, server) })),
  );
  const found = offers.flatMap(({ server, tools }): Target[] =>
    tools ? tools.filter((tool) => tool.name === name) : [{ kind: 'tool', server, name }],
  );
  if (found.length > 1)
    throw new Error(`Name the server: ${found.map(({ server }) => `${server}__${name}`).join(' or ')}.`);
  if (found[0]) return found[0];
  const known = offers.flatMap(({ server, tools = [] }) => tools.map((tool) => `${server}__${tool.name}`));
  throw new Error(`There is no tool ${call}. ${known.length ? suggestion(call, known) : ''}`);
}

/** A tool's classes depend on its definition, so its server is started and asked for its list. */
async function toolsOf(checks: Checks, server: string): Promise<Target[] | undefined> {
  const offerings = await listConfigured(checks, cellProvider, [server]);
  const problem = offerings[0]?.problem;
  if (!problem) return targetsOf(offerings);
  warn(checks.scrub(`${server} did not start, so the tool is judged by its name alone. ${problem}`));
  return undefined;
}
