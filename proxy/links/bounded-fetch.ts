import { MAX_MESSAGE_BYTES } from './lines.ts';

const EVENT_ENDS = ['\n\n', '\r\n\r\n'];

/** A `fetch` whose body breaks off at a message past the limit. The SDK would keep all of it. */
export async function boundedFetch(url: string | URL, init?: RequestInit): Promise<Response> {
  const response = await fetch(url, init);
  if (!response.body) return response;
  const hasEvents = /^text\/event-stream/i.test(response.headers.get('content-type') ?? '');
  let size = 0;
  const bound = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, onward) {
      const bytes = Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length);
      size = hasEvents && EVENT_ENDS.some((end) => bytes.includes(end)) ? 0 : size + chunk.length;
      if (size > MAX_MESSAGE_BYTES) throw new Error(`its answer is larger than ${MAX_MESSAGE_BYTES / 2 ** 20} MiB`);
      onward.enqueue(chunk);
    },
  });
  return new Response(response.body.pipeThrough(bound), response);
}
