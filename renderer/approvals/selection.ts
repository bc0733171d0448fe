import { create } from 'zustand';
import type { PendingApproval, ShownApproval } from '../../proxy/contract/operator.ts';
import type { Plan } from '../../servers/contract/console.ts';
import { useHost } from '../host/stores.ts';

interface OpenCard {
  approval?: ShownApproval;
  /** Whether a call waits for it. If not, it has expired, and stays open in case its client asks again. */
  waits: boolean;
  /** Whether the operator has chosen it, scrolled it or typed in it. */
  touched: boolean;
}

/** The one card that is open. It changes only when it is answered or gone, or the operator picks another. */
export const useOpenCard = create<OpenCard>(() => ({ waits: false, touched: false }));

export const openCard = (approval: ShownApproval | undefined, touched = false): void =>
  useOpenCard.setState({ approval, waits: approval !== undefined, touched });

export const touchCard = (): void => useOpenCard.setState({ touched: true });

export const openOldestCard = (): void => openCard(useHost.getState().state?.approvals[0]);

useHost.subscribe(({ state }) => {
  const { approval, touched } = useOpenCard.getState();
  const live = state?.approvals.find(({ id }) => id === approval?.id);
  const ending = state?.ended.find(({ id }) => id === approval?.id);
  const holdsUpNothing = ending?.how === 'expired' && state?.approvals.length === 0;
  if (live) openCard(live, touched);
  else if (ending?.resumable && (touched || holdsUpNothing)) useOpenCard.setState({ waits: false });
  else openOldestCard();
});

const useReasons = create<Record<string, string | undefined>>(() => ({}));

/** The reason typed for denying a request. It is kept while another is reviewed, and as long as this one waits. */
export function useReason(id: string) {
  const type = (text: string) => {
    const [waiting, typed] = [useHost.getState().state?.approvals ?? [], useReasons.getState()];
    useReasons.setState({ ...Object.fromEntries(waiting.map(({ id }) => [id, typed[id]])), [id]: text }, true);
  };
  return [useReasons((reasons) => reasons[id] ?? ''), type] as const;
}

/** An outside server's payload is never drawn as if it were the arm's plan. */
export const planOf = (approval?: PendingApproval) =>
  approval?.builtin ? (approval.preview?.payload as Plan | undefined) : undefined;
