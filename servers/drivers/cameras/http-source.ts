import { MIMEType } from 'node:util';
import { expand } from '../../../common/variables.ts';
import { decode } from './codec.ts';
import type { Shot } from './shot.ts';

const MAX_MEGABYTES = 32;

/** A snapshot, or the first picture of an MJPEG stream. A stream is opened anew each time, so that none is old. */
export async function httpShot(url: string, headers: Record<string, string>, signal: AbortSignal): Promise<Shot> {
  const response = await fetch(url, { headers: headersOf(headers), signal, redirect: 'error' });
  if (!response.ok || !response.body) throw new Error(`HTTP status ${response.status}`);
  const type = new MIMEType(response.headers.get('content-type') ?? 'image/jpeg');
  // Cameras disagree on whether the header's boundary has the two dashes.
  const boundary = type.type === 'multipart' ? `--${type.params.get('boundary')?.replace(/^--/, '')}` : undefined;
  const store = Buffer.allocUnsafe(MAX_MEGABYTES * 2 ** 20);
  let size = 0;
  for await (const chunk of response.body) {
    if (size + chunk.length > store.length) throw new Error(`a picture may have at most ${MAX_MEGABYTES} MB`);
    store.set(chunk, size);
    const searched = size;
    size += chunk.length;
    const part = boundary && firstPart(store.subarray(0, size), boundary, searched);
    if (part) return decode(part);
  }
  return decode(store.subarray(0, size));
}

function headersOf(given: Record<string, string>): Headers {
  const headers = new Headers();
  for (const [name, value] of Object.entries(expand(given, process.env))) {
    try {
      headers.set(name, value);
    } catch {
      // The library's own message quotes the value.
      throw new Error('one of its headers holds a character that HTTP does not allow');
    }
  }
  return headers;
}

function firstPart(stream: Buffer, boundary: string, searched: number): Buffer | undefined {
  const blankLine = stream.indexOf('\r\n\r\n', Math.max(stream.subarray(0, 1024).indexOf(boundary), 0));
  if (blankLine < 0) return undefined;
  const start = blankLine + 4;
  const end = stream.indexOf(boundary, Math.max(start, searched - boundary.length));
  return end < 0 ? undefined : stream.subarray(start, end);
}
