import { memo } from 'react';
import type { PendingApproval } from '../../proxy/contract/operator.ts';
import { visible } from '../../proxy/contract/visible.ts';
import { send } from '../host/connection.ts';
import { Countdown } from '../ui/Countdown.tsx';
import { onFirstClick } from '../ui/clicks.ts';
import { shortcut } from '../ui/keys.ts';
import { labelOf, titleOf } from './naming.ts';
import { useChosen, useReason } from './selection.ts';

/** A request that waits its turn. It must be opened before it can be approved. */
export const WaitingCard = memo(function WaitingCard({ approval, next }: { approval: PendingApproval; next: boolean }) {
  const { id, client, expiresAt } = approval;
  const [reason] = useReason(id);
  return (
    <article className="waiting-card" aria-label={labelOf(approval)}>
      <p className="grow">
        {titleOf(approval)}
        <span className="muted">{visible(client.name)}</span>
      </p>
      <Countdown until={expiresAt} />
      <button type="button" onClick={onFirstClick(() => send('deny', { id, reason }))}>
        Deny
      </button>
      <button
        type="button"
        aria-keyshortcuts={next ? shortcut('next') : undefined}
        onClick={onFirstClick(() => useChosen.setState({ id }))}
      >
        Review
      </button>
    </article>
  );
});
