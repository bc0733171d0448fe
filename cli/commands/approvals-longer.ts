/** The terminal's answers that outlast one request: grants, an entry in the config, and clearing a taint. */
import { createPatch } from 'diff';
import {
  type ConsoleState,
  MAX_GRANT_MINUTES,
  nameAmong,
  type ShownApproval,
  type ToolTerms,
} from '../../proxy/contract/operator.ts';
import type { OperatorClient } from '../../proxy/contract/operator-client.ts';
import { visible } from '../../proxy/contract/visible.ts';
import { describeTaint } from '../../proxy/contract/words.ts';

const USAGE = `Type y MINUTES [same [ARGUMENT...]] [in [FOLDER]], with up to ${MAX_GRANT_MINUTES} minutes.`;
const SHORT_ID = 6;

const oneLine = (text: string) => visible(text).replace(/[\n\t]/g, ' ');

export function hintsFor({ grantable, builtin, folder, taint }: ShownApproval): string[] {
  const within = folder ? `, y 15 in [FOLDER] within ${oneLine(folder)} or another` : '';
  return [
    grantable &&
      !builtin &&
      `For 15 minutes: y 15 with any arguments, y 15 same [ARGUMENT...] with these values${within}. Or type always.`,
    taint && 'Type clear to clear the taint.',
  ].filter((hint) => typeof hint === 'string');
}

/** Reads what follows a `y`. */
export function termsIn(text: string, approval: ShownApproval): ToolTerms {
  const [, given, same, names = '', within, path] =
    /^(\d+)(?: *m(?:in)?)?( +same((?: +(?!in\b)\S+)*))?( +in(?: +(.+))?)?$/i.exec(text.trim()) ?? [];
  const minutes = Number(given);
  if (!(minutes > 0 && minutes <= MAX_GRANT_MINUTES)) throw new Error(USAGE);
  const folder = within && (path?.replace(/^(["'])(.*)\1$/, '$2') ?? approval.folder);
  if (within && !folder) throw new Error('This call cannot be limited to a folder.');
  const all = [...Object.keys(approval.arguments), ...(approval.bulky ?? []).flatMap(({ name }) => name ?? [])];
  return { minutes, folder, same: same ? (names.match(/[^\s,]+/g) ?? all) : [] };
}

/** Each method resolves with what to print. What it acts on is what was last printed. */
export class Standing {
  private edit?: string;
  private listed: ConsoleState['clients'] = [];

  constructor(
    private readonly operator: OperatorClient,
    private readonly state: () => ConsoleState,
  ) {}

  list(): string {
    const { grants, clients } = this.state();
    this.listed = clients;
    const lines = [
      ...grants.map(({ id, client, summary, expiresAt }) => {
        const left = Math.ceil((expiresAt - Date.now()) / 60_000);
        return `${nameAmong(client, clients)}: ${summary}. ${left} min left. To end it: revoke ${id.slice(0, SHORT_ID)}`;
      }),
      ...clients.flatMap(({ taint, ...client }) =>
        taint
          ? `${nameAmong(client, clients)} is tainted: ${describeTaint(taint)} To clear it: clear ${client.id}`
          : [],
      ),
    ];
    return lines.map(oneLine).join('\n') || 'No grant is in force, and no client is tainted.';
  }

  async revoke(which: string): Promise<string> {
    const grants = this.state().grants.filter(({ id }) => which === 'all' || (which && id.startsWith(which)));
    for (const { id } of grants) await this.operator.send('revoke', { id });
    return grants.length ? `Revoked ${grants.length}.` : 'No such grant. Type grants to list them, or revoke all.';
  }

  async clear(which: string, approval?: ShownApproval): Promise<string> {
    const client = which || approval?.client.id;
    const taint = which ? this.listed.find(({ id }) => id === which)?.taint : approval?.taint;
    if (!client || !taint) return 'No such taint was shown. Type grants to list them.';
    await this.operator.send('clearTaint', { client, callId: taint.callId, later: taint.later });
    return 'Cleared. A request that already waits still needs your answer.';
  }

  async always({ id, digest, server, tool, grantable, builtin }: ShownApproval): Promise<string> {
    if (!grantable || builtin) return 'This request can be approved only once.';
    const { path, edit } = await this.operator.send('setToolAction', { server, tool, action: 'allow' });
    await this.operator.send('approve', { id, digest });
    if (!edit) return 'Approved.';
    this.edit = edit.digest;
    const patch = createPatch(path, edit.before, edit.after, undefined, undefined, { stripTrailingCr: true });
    return `Approved.\n${visible(patch)}Type accept to put this in force. That ends all grants and refuses the calls that wait.`;
  }

  async accept(): Promise<string> {
    if (!this.edit) return 'No edit was shown here. Use `interlock config accept`.';
    await this.operator.send('acceptConfig', { digest: this.edit });
    this.edit = undefined;
    return 'Accepted.';
  }
}
