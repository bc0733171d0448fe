/** The controls that a config puts in force, in plain words. */
import type { Config } from '../config/load.ts';

export interface Control {
  name: string;
  inForce: boolean;
  detail: string;
}

export const STOP_CONTROL: Control = {
  name: 'Stop',
  inForce: true,
  detail: 'It is software, and has no safety rating. It does not replace a hardware emergency stop.',
};

export function operatorsControl({ required, named }: { required: boolean; named: { name: string }[] }): Control {
  const detail = named.length
    ? `Only these can approve, once signed in: ${named.map(({ name }) => name).join(', ')}.`
    : required
      ? 'Their keys are lost. Nobody can approve until the operators are reset.'
      : "Whoever can open this account's console can approve, except for a real arm's moves.";
  return { name: 'Named operators', inForce: required, detail };
}

const listed = (items: string[] | undefined) => items && (items.join(', ') || 'none is allowed');

/** Each guard that the config excepts, with its place. */
export function exceptionsIn({ settings, lineOf }: Config) {
  return Object.entries(settings.servers).flatMap(([server, entry]) =>
    [[undefined, entry] as const, ...Object.entries(entry.tools)].flatMap(([tool, { except_guards = [] }]) => {
      const line = lineOf(['servers', server, ...(tool ? ['tools', tool] : []), 'except_guards']);
      const where = tool ? `${server}__${tool}` : `every tool of ${server}`;
      return except_guards.map((guard) => ({ guard: `guard.${guard}`, where: `${where} (line ${line})` }));
    }),
  );
}

/** A host may have been started with an `approvalTimeout` of its own. */
export function controlsOf(config: Config, approvalTimeout?: number): Control[] {
  const { settings } = config;
  const { mode, rules, sensitive_actions, constraints, flow, approval, auth, servers, guards } = settings;
  const entriesWith = (key: 'arguments' | 'postconditions' | 'rate_limit') =>
    Object.entries(servers)
      .flatMap(([server, { tools }]) =>
        Object.keys(tools).flatMap((glob) => (tools[glob]?.[key] ? `${server}__${glob}` : [])),
      )
      .join(', ');
  const control = (name: string, detail: string | false | undefined, otherwise = 'None.'): Control => ({
    name,
    inForce: Boolean(detail),
    detail: detail || otherwise,
  });
  const ofClass = (classes: string[] = []) => classes.map((one) => `${one} tools`);
  const sources = [...(flow?.sources ?? []), ...ofClass(flow?.source_classes)];
  const sinks = new Set([...(flow?.sinks ?? ofClass(['NETWORK'])), ...ofClass(flow?.sink_classes)]);
  const trusted = settings.trusted_hosts.length ? ` Trusted hosts: ${settings.trusted_hosts.join(', ')}.` : '';
  const flowText =
    flow && `After ${sources.join(', ') || 'an injection'}: ${flow.on_violation} ${[...sinks].join(', ')}.${trusted}`;
  return [
    control(
      'Deny by default',
      mode === 'strict' && 'A tool that nothing names is denied.',
      `A tool that nothing names is allowed${mode === 'ask' ? ' if it is routine, and asks otherwise' : ''}.`,
    ),
    control('Rules', rules.map(({ id, action }) => `${id} (${action})`).join(', ')),
    control('Sensitive actions', sensitive_actions.join(', ')),
    control('Argument limits', entriesWith('arguments')),
    control('Postconditions', entriesWith('postconditions')),
    control('Rate limits', entriesWith('rate_limit')),
    control('Network boundary', listed(constraints.network?.domains), 'A call may name any host.'),
    control('File boundary', listed(constraints.filesystem?.roots), 'A call may name any folder.'),
    control('Flow', flowText, 'Untrusted content does not restrict later calls.'),
    control(
      'Guards',
      `Injections, destructive commands, secrets${guards.redact_emails ? ', e-mail addresses' : ''} and personal data.`,
    ),
    ...exceptionsIn(config).map(({ guard, where }) => control(`Exception to ${guard}`, false, `Off for ${where}.`)),
    control('Pins', 'A new or changed tool waits for an operator.'),
    control(
      'Approvals',
      `Single-use or under a grant, through the ${approval.channel} channel. They expire after ${approvalTimeout ?? approval.timeout} s.`,
    ),
    control('OAuth for HTTP clients', auth && `Tokens from ${auth.issuer}.`, 'Not configured.'),
  ];
}
