import { create } from 'zustand';
import type { PendingApproval, ShownApproval } from '../../proxy/contract/operator.ts';
import type { Plan } from '../../servers/contract/console.ts';
import { useHost } from '../host/stores.ts';

export const useChosen = create<{ id?: string }>(() => ({}));

/** The request that is open and shown in 3D: the one chosen, or else the oldest. Only it can be approved. */
export function useShownApproval(): ShownApproval | undefined {
  const id = useChosen(({ id }) => id);
  return useHost(({ state }) => state?.approvals.find((approval) => approval.id === id) ?? state?.approvals[0]);
}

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
