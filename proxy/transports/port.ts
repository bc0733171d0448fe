import type { MessagePort } from 'node:worker_threads';
import { isObject, type Message, type Transport } from '../contract/rpc.ts';
import { rounded } from '../guard/strings.ts';

/** Our own servers and agent compute with doubles. */
function withDoubles(message: Message): Message {
  const { params, result } = message;
  if (params?.arguments) return { ...message, params: { ...params, arguments: rounded(params.arguments) } };
  return isObject(result) && result.structuredContent ? { ...message, result: rounded(result) } : message;
}

export function portTransport(port: MessagePort): Transport {
  const transport: Transport = { send: (message) => port.postMessage(withDoubles(message)), close: () => port.close() };
  port.on('message', (message) => transport.onmessage?.(message));
  port.on('close', () => transport.onclose?.());
  return transport;
}
