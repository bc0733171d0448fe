import type { CommandInput, PendingApproval } from '../../proxy/contract/operator.ts';
import { visible } from '../../proxy/contract/visible.ts';
import { send } from '../host/connection.ts';
import { useHost } from '../host/stores.ts';
import { planOf } from './selection.ts';

let answeredHere: string[] = [];

/** A request that the operator answered needs no line to say where it went. One that expired first still does. */
export const wasAnsweredHere = (id: string): boolean =>
  answeredHere.includes(id) &&
  useHost.getState().state?.ended.some((one) => one.id === id && /^(approved|denied)$/.test(one.how)) === true;

export function decide<Verdict extends 'approve' | 'deny'>(verdict: Verdict, params: CommandInput<Verdict>): void {
  answeredHere = [params.id, ...answeredHere].slice(0, 100);
  void send(verdict, params);
}

export const labelOf = ({ tool, client }: PendingApproval) => visible(`${tool} from ${client.name}`);

export function titleOf(approval: PendingApproval): string {
  const { parts = [], steps = [], title } = planOf(approval) ?? {};
  // The step that touches may lie below the fold.
  const touching = steps.some((step) => step.kind === 'move' && step.touch) ? ' that is meant to touch something' : '';
  if (parts.length > 1) return title ? visible(title) : `A sequence of ${parts.length} steps${touching}`;
  // Only our own servers' words may stand as Interlock's.
  return visible(
    approval.builtin && approval.preview ? approval.preview.summary : `Call ${approval.tool} on ${approval.server}`,
  );
}
