/** Why a request cannot reach a server, whatever the policy says. */
import type { CallRefusalCode } from '../contract/calls.ts';
import { meanTheSame } from '../pins/meaning.ts';
import type { Relay } from './relay.ts';
import type { ListedTool, Upstream } from './upstream.ts';

const denial = (ruleId: string, code: CallRefusalCode, reason: string) => ({
  action: 'deny' as const,
  ruleId,
  code,
  reason,
});

export const noSuch = (what: string) => denial('routing', 'unknown_tool', `There is no such ${what}. List them again.`);

/** What is wrong with this copy of a server, with the last that it printed. */
export function troubleWith({ checks }: Relay, server: Upstream): string {
  const { problem = '', stderr } = checks.scrub({ problem: server.problem, stderr: server.stderr });
  const said = stderr.trim().split('\n').slice(-5).join('\n');
  return `The server "${server.name}" is not available. ${problem}${said && ` Its last output:\n${said}`}`;
}

export function whyUnavailable(relay: Relay, server: Upstream) {
  if (server.channel && !server.problem) return undefined;
  return denial('routing', 'server_unavailable', `Nothing ran; try again shortly. ${troubleWith(relay, server)}`);
}

/** `judged` is the definition that the call was checked against on arrival. */
export function whyToolUnavailable(relay: Relay, server: Upstream, name: string, judged: ListedTool | undefined) {
  const down = whyUnavailable(relay, server);
  if (down) return down;
  const current = server.tools.get(name);
  if (!current || !judged) return noSuch('tool');
  const isTrusted = relay.pins.trusts(server.name, current);
  if (isTrusted && meanTheSame(current, judged)) return undefined;
  // An accepted edit of the limits changes the arm's own tools, which need no review.
  const reason =
    isTrusted || server.settings.builtin
      ? "This tool's definition changed while the call waited, so nothing ran. List the tools, and call again."
      : "This tool's definition is new or has changed, so nothing ran. Ask the user to review it under Tools in the Interlock console.";
  return denial('pin', 'quarantined', reason);
}
