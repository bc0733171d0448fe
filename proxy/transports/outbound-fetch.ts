import { STATUS_CODES } from 'node:http';
import type { Dispatcher } from 'undici';
import { isLoopback } from '../config/settings/gateway.ts';
import { messageOf } from '../contract/rpc.ts';
import { MAX_MESSAGE_BYTES } from './lines.ts';

export type Fetch = (url: string | URL, init?: RequestInit) => Promise<Response>;

/** By their settings, so that connections are reused. */
const agents = new Map<string, Dispatcher>();

const withScheme = (proxy: string) => (!proxy || proxy.includes('://') ? proxy : `http://${proxy}`);

/** A `fetch` that obeys this environment's `HTTP_PROXY`, `HTTPS_PROXY` and `NO_PROXY`. Loopback is always direct. */
export function outboundFetch(env: NodeJS.ProcessEnv): Fetch {
  const read = (name: string) => (env[name] || env[name.toUpperCase()] || '').trim();
  const [httpProxy, httpsProxy] = [withScheme(read('http_proxy')), withScheme(read('https_proxy'))];
  if (!httpProxy && !httpsProxy) return fetch;
  // As with curl, a domain stands for its subdomains too.
  const noProxy = read('no_proxy').replace(/(?<=^|[,\s])\w[^,\s]*/g, '$&,.$&');
  const settings = { httpProxy, httpsProxy, noProxy, proxyTunnel: false };
  const key = JSON.stringify(settings);
  return async (url, init) => {
    if (isLoopback(new URL(url).hostname)) return fetch(url, init);
    // The address is not quoted, since it may hold a password.
    if (![httpProxy, httpsProxy].every((proxy) => !proxy || (/^https?:/i.test(proxy) && URL.canParse(proxy))))
      throw new Error('HTTP_PROXY and HTTPS_PROXY must be http:// or https:// addresses');
    const undici = await import('undici');
    const dispatcher = agents.get(key) ?? new undici.EnvHttpProxyAgent(settings);
    agents.set(key, dispatcher);
    return undici.fetch(url, { ...(init as object), dispatcher }) as Promise<never>;
  };
}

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

const MAX_QUOTED = 300;
/** How the SDK's transports begin the message of a failed POST. The older one gives the status only there. */
const POST_FAILED = /^Error POSTing to endpoint(?: \(HTTP (\d+)\))?: /;

export function statusOf(error: unknown): number | undefined {
  const { status, code } = Object(error);
  const given = status ?? POST_FAILED.exec(messageOf(error))?.[1] ?? code;
  return Number(given) in STATUS_CODES ? Number(given) : undefined;
}

/** One line with the status, or the cause that `fetch` hides. `conceal` goes first, since half a secret is not recognised. */
export function describeFailure(error: unknown, conceal = (text: string) => text): string {
  const status = statusOf(error);
  let cause = error;
  while (cause instanceof Error && cause.cause instanceof Error) cause = cause.cause;
  const said = conceal(messageOf(cause) || `${Object(cause).code}`)
    .replace(POST_FAILED, '')
    .replace(/^\s*<.*|^SSE error: Non-200.*/s, '');
  const words = said.length > MAX_QUOTED ? said.slice(0, MAX_QUOTED).replace(/\S*$/, '…') : said;
  return [status && `HTTP ${status} ${STATUS_CODES[status]}`, words.replace(/\s+/g, ' ').trim()]
    .filter(Boolean)
    .join(': ');
}
