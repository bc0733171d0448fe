import type { PendingApproval } from '../../proxy/contract/operator.ts';
import { visible } from '../../proxy/contract/visible.ts';
import { planOf } from './selection.ts';

export const labelOf = ({ tool, client }: PendingApproval) => visible(`${tool} from ${client.name}`);

export function titleOf(approval: PendingApproval): string {
  const { parts = [], title } = planOf(approval) ?? {};
  if (parts.length > 1) return title ? visible(title) : `A sequence of ${parts.length} steps`;
  // Only our own servers' words may stand as Interlock's.
  return visible(
    approval.builtin && approval.preview ? approval.preview.summary : `Call ${approval.tool} on ${approval.server}`,
  );
}
