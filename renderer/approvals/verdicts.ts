import type { CommandInput } from '../../proxy/contract/operator.ts';
import { send } from '../host/connection.ts';
import { useHost } from '../host/stores.ts';

let answeredHere: string[] = [];

/** A request that the operator answered needs no line to say where it went. One that expired first still does. */
export const wasAnsweredHere = (id: string): boolean =>
  answeredHere.includes(id) &&
  useHost.getState().state?.ended.some((one) => one.id === id && /^(approved|denied)$/.test(one.how)) === true;

export function decide<Verdict extends 'approve' | 'deny'>(verdict: Verdict, params: CommandInput<Verdict>): void {
  answeredHere = [params.id, ...answeredHere].slice(0, 100);
  void send(verdict, params);
}
