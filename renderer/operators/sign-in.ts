import { create } from 'zustand';
import type { SignedIn } from '../../proxy/contract/operators.ts';
import { useHost } from '../host/stores.ts';

const KEY = 'sign-in';

/** `asking` opens the panel. */
export const useSignIn = create<{ name?: string; asking: boolean }>(() => ({ asking: false }));

/** Lets a reloaded page resume its sign-in. It is gone with the tab. */
export const signInToken = (): string | undefined => sessionStorage.getItem(KEY) ?? undefined;

export function setSignedIn(signedIn: SignedIn | undefined): void {
  if (signedIn) sessionStorage.setItem(KEY, signedIn.token);
  else sessionStorage.removeItem(KEY);
  useSignIn.setState({ name: signedIn?.name });
}

export const askToSignIn = (): void => useSignIn.setState({ asking: true });

// The host ends the sign-in of an operator who is removed.
useHost.subscribe(({ state }, before) => {
  const { name } = useSignIn.getState();
  const isIn = (operators = state?.operators) => operators?.named.some((one) => one.name === name && one.signedIn);
  if (before.state && isIn(before.state.operators) && !isIn()) setSignedIn(undefined);
});

/** Whether something that grants would be refused for want of a sign-in. */
export function useNeedsSignIn(movesArm: boolean): boolean {
  const required = useHost(({ state }) => Boolean(state?.operators.required || (movesArm && state?.hasRealArm)));
  return useSignIn(({ name }) => name === undefined) && required;
}
