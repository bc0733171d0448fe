import { MAX_MESSAGE_BYTES } from './lines.ts';

const EVENT_ENDS = ['\n\n', '\r\n\r\n'];

/**
 * A response whose body breaks off at a message past the limit. The SDK would keep all of it.
 * `see` gets each message's JSON before the SDK does.
 */
export function boundedResponse(response: Response, see?: (json: string) => void): Response {
  if (!response.body) return response;
  const hasEvents = /^text\/event-stream/i.test(response.headers.get('content-type') ?? '');
  const decoder = new TextDecoder();
  let size = 0;
  let unseen = '';
  const bound = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, onward) {
      const bytes = Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length);
      size = hasEvents && EVENT_ENDS.some((end) => bytes.includes(end)) ? 0 : size + chunk.length;
      if (size > MAX_MESSAGE_BYTES) throw new Error(`its answer is larger than ${MAX_MESSAGE_BYTES / 2 ** 20} MiB`);
      const text = decoder.decode(chunk, { stream: true });
      const [rest, ...lines] = hasEvents ? text.split('\n') : [text];
      lines.unshift(unseen + rest);
      unseen = lines.pop() as string;
      for (const line of lines) if (line.startsWith('data:')) see?.(line.slice('data:'.length));
      onward.enqueue(chunk);
    },
    flush: () => (hasEvents ? undefined : see?.(unseen)),
  });
  return new Response(response.body.pipeThrough(bound), response);
}
