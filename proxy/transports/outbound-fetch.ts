import type { Dispatcher } from 'undici';
import { isLoopback } from '../config/settings/gateway.ts';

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
