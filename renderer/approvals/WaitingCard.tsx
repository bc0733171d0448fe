import { memo } from 'react';
import type { PendingApproval } from '../../proxy/contract/operator.ts';
import { AnswerButton } from '../ui/AnswerButton.tsx';
import { Countdown } from '../ui/Countdown.tsx';
import { onFirstClick, shortcut } from '../ui/input.ts';
import { ClientName } from './ClientName.tsx';
import { openCard, useReason } from './selection.ts';
import { decide, labelOf, titleOf } from './words.ts';

/** A request that waits its turn. It must be opened before it can be approved. */
export const WaitingCard = memo(function WaitingCard({ approval, next }: { approval: PendingApproval; next: boolean }) {
  const { id, client, expiresAt, twin } = approval;
  const [reason] = useReason(id);
  return (
    <article className="waiting-card" aria-label={labelOf(approval)}>
      <p className="grow" title={titleOf(approval)}>
        {titleOf(approval)}
        <span className="muted">
          {twin && (
            <b className="waiting" title={twin}>
              Twin ·{' '}
            </b>
          )}
          <ClientName client={client} />
        </span>
      </p>
      <Countdown until={expiresAt} />
      <AnswerButton onPress={() => decide('deny', { id, reason })}>Deny</AnswerButton>
      <button
        type="button"
        aria-keyshortcuts={next ? shortcut('next') : undefined}
        onClick={onFirstClick(() => openCard(approval, true))}
      >
        Review
      </button>
    </article>
  );
});
