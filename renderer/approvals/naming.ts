import type { PendingApproval } from '../../proxy/contract/operator.ts';
import { visible } from '../../proxy/contract/visible.ts';
import { planOf } from './selection.ts';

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
