import type { Message } from '../contract/rpc.ts';
import { stringify } from './json.ts';

const WORTH_KEEPING = 64 * 1024;
const texts = new WeakMap<object, string>();

/** A result's JSON. A large one is kept, so that sending it does not serialise it again: do not change it after this. */
export function serialiseResult(result: object): string {
  const text = stringify(result);
  if (text.length > WORTH_KEEPING) texts.set(result, text);
  return text;
}

export function serialise(message: Message): string {
  const result = texts.get(message.result as object);
  return result ? `{"jsonrpc":"2.0","id":${JSON.stringify(message.id)},"result":${result}}` : stringify(message);
}
