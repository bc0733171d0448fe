import { nameAmong, type PendingApproval } from '../contract/operator.ts';
import { visible } from '../contract/visible.ts';
import { describeTaint } from '../contract/words.ts';

/** Outside text stays on its own line, so that it cannot pose as one of ours. */
const line = (text: string) => visible(text).replace(/[\n\t]/g, ' ');

/** A request in plain text, for the channels that have no card. */
export function describe(approval: PendingApproval): string {
  const {
    client,
    server,
    tool,
    decision,
    preview,
    arguments: args,
    twin,
    outsideGrant,
    findings = [],
    taint,
  } = approval;
  const unit = (name: string) => (typeof preview?.units?.[name] === 'string' ? ` ${preview.units[name]}` : '');
  return [
    `${nameAmong(client, [])} asks for ${server} / ${tool}`,
    ...(preview ? [preview.summary, ...(preview.warnings ?? []).map((warning) => `Warning: ${warning}`)] : []),
    ...Object.entries(args).map(([name, value]) => `  ${name}: ${JSON.stringify(value)}${unit(name)}`),
    `Gated by ${decision.ruleId}${decision.line ? ` (line ${decision.line})` : ''}: ${decision.reason}`,
    ...findings.map(({ key, problem, mark }) => `Check this: ${key} ${problem}${mark ? `: ${mark}` : ''}`),
    ...(taint ? [`Tainted: ${describeTaint(taint)}`] : []),
    ...(outsideGrant ? [`Not under the grant: ${outsideGrant}`] : []),
    ...(twin ? [`Warning: ${twin}`] : []),
  ]
    .map(line)
    .join('\n');
}

export const CONSOLE_ONLY = 'This is high-risk, so it can be approved only at the console.';
