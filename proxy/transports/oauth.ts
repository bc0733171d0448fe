/** Logging in to a remote server and renewing its token, by the SDK's OAuth client. */
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import {
  auth,
  computeScopeUnion,
  extractWWWAuthenticateParams,
  type OAuthClientProvider,
  OAuthError,
  type OAuthTokens,
  refreshAuthorization,
} from '@modelcontextprotocol/client';
import { userFolders } from '../config/locate.ts';
import { type Login, loginFor, saveLogin } from '../config/logins.ts';
import { isLoopback } from '../config/settings/gateway.ts';
import { Locked, lock } from '../store/lock.ts';
import type { Fetch } from './outbound-fetch.ts';
import { boundedResponse, describeFailure } from './outbound-fetch.ts';

const REQUEST_TIMEOUT_MS = 15_000;
const LOGIN_MINUTES = 5;
const RENEW_AHEAD_SECONDS = 30;
const LOCK_RETRY_MS = 200;
/** The authorization server's ways of saying that a login is over. */
const ENDED = ['invalid_grant', 'invalid_client', 'unauthorized_client'];

/** For a server whose clients must be registered beforehand. */
export interface Registration {
  client_id?: string;
  client_secret?: string;
  scope?: string;
  port?: number;
}

/** RFC 6749 (2.3.1) has servers form-decode Basic credentials, and the SDK sends them as they are. */
function withBasicEncoded(given: RequestInit['headers'], client: Login['client']): Record<string, string> {
  const headers = new Headers(given);
  if (client?.client_secret && headers.get('authorization')?.startsWith('Basic ')) {
    // Only what decoding would change, for the sake of servers that do not decode.
    const id = client.client_id.replace(/[%+:]/g, encodeURIComponent);
    headers.set('authorization', `Basic ${btoa(`${id}:${client.client_secret.replace(/[%+]/g, encodeURIComponent)}`)}`);
  }
  return Object.fromEntries(headers);
}

const briefly =
  (fetch: Fetch, client: () => Login['client']): Fetch =>
  async (url, init) => {
    const headers = withBasicEncoded(init?.headers, client());
    return boundedResponse(await fetch(url, { ...init, headers, signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS) }));
  };

function withTokens(login: Login, tokens: OAuthTokens): Login {
  const { expires_in: seconds, id_token: _unused, ...rest } = tokens;
  const renewAt = seconds ? Date.now() + (seconds - Math.min(RENEW_AHEAD_SECONDS, seconds / 4)) * 1000 : undefined;
  return { ...login, tokens: rest, renewAt };
}

/** A token endpoint's own words may repeat what it was sent, so only its code is told. */
const tokenFailure = (error: unknown) =>
  error instanceof OAuthError
    ? `the authorization server answered ${/^[a-z_]{1,40}$/.exec(error.code)?.[0] ?? 'with an error'}`
    : error instanceof SyntaxError
      ? 'the authorization server did not answer with JSON'
      : describeFailure(error);

const renewals = new Map<string, Promise<void>>();

/** Replaces the access token `stale`. A refresh token may work only once, so calls and processes share one renewal. */
export function renew(url: string, stale: string, fetch: Fetch): Promise<void> {
  // They take turns, since waiting for the lock holds up the thread.
  const renewal =
    renewals.get(url) ??
    Promise.allSettled(renewals.values())
      .then(() => renewAlone(url, stale, fetch))
      .finally(() => renewals.delete(url));
  renewals.set(url, renewal);
  return renewal;
}

async function renewAlone(url: string, stale: string, fetch: Fetch): Promise<void> {
  const release = await renewalLock();
  const isCurrent = () => loginFor(url)?.tokens?.access_token === stale;
  const login = loginFor(url) ?? {};
  const { client, tokens, discovery } = login;
  try {
    if (!isCurrent() || !tokens?.refresh_token || !client || !discovery) return;
    const renewed = await refreshAuthorization(discovery.authorizationServerUrl, {
      metadata: discovery.authorizationServerMetadata,
      clientInformation: client,
      refreshToken: tokens.refresh_token,
      resource: discovery.resourceMetadata?.resource,
      fetchFn: briefly(fetch, () => client),
    });
    // The user may have logged out meanwhile.
    if (isCurrent()) saveLogin(url, withTokens(login, renewed));
  } catch (error) {
    if (!(error instanceof OAuthError && ENDED.includes(error.code)))
      throw new Error(`its login could not be renewed: ${tokenFailure(error)}. If this lasts, log in again`);
    if (isCurrent()) saveLogin(url, undefined);
  } finally {
    release();
  }
}

async function renewalLock(): Promise<() => void> {
  for (const giveUpAt = Date.now() + 2 * REQUEST_TIMEOUT_MS; ; await delay(LOCK_RETRY_MS)) {
    try {
      return lock(join(userFolders().config, 'logins.lock'));
    } catch (error) {
      if (!(error instanceof Locked) || Date.now() > giveUpAt) throw error;
    }
  }
}

/** What the server's 401 says about where to log in. Servers of either transport answer one of these two requests so. */
async function challengeOf(url: string, headers: Record<string, string>, fetch: Fetch) {
  const accepting = { ...headers, accept: 'application/json, text/event-stream', 'content-type': 'application/json' };
  for (const request of [{ method: 'POST', body: '{"jsonrpc":"2.0","id":0,"method":"ping"}' }, { method: 'GET' }]) {
    const response = await fetch(url, { ...request, headers: accepting, redirect: 'manual' });
    await response.body?.cancel();
    if (response.status === 401) return extractWWWAuthenticateParams(response);
  }
  return {};
}

/** Starts a login. The user visits `address`, and `done` settles once their browser has come back to loopback. */
export async function beginLogin(
  { url, headers, registration }: { url: string; headers: Record<string, string>; registration: Registration },
  outbound: Fetch,
  cancel: AbortSignal,
): Promise<{ address: string; done: Promise<Login> }> {
  const isPrivate = ({ protocol, hostname }: URL) =>
    protocol === 'https:' || (protocol === 'http:' && isLoopback(hostname));
  if (!isPrivate(new URL(url))) throw new Error('A login needs an https address, or its token would travel in clear.');
  const fetchFn = briefly(outbound, () => login.client);
  const listener = createServer();
  await once(listener.listen(registration.port ?? 0, '127.0.0.1'), 'listening');
  const redirectUrl = `http://127.0.0.1:${(listener.address() as AddressInfo).port}/callback`;
  const state = randomBytes(32).toString('base64url');
  const { client_id, client_secret } = registration;
  let login: Login = { client: client_id ? { client_id, client_secret } : undefined };
  let [verifier, address] = ['', ''];
  const provider: OAuthClientProvider = {
    redirectUrl,
    clientMetadata: {
      client_name: 'Interlock',
      redirect_uris: [redirectUrl],
      grant_types: ['authorization_code', 'refresh_token'],
      response_types: ['code'],
      token_endpoint_auth_method: 'none',
    },
    sdkLogger: {},
    state: () => state,
    clientInformation: () => login.client,
    saveClientInformation: (client) => void Object.assign(login, { client }),
    discoveryState: () => login.discovery,
    saveDiscoveryState: (discovery) => void Object.assign(login, { discovery }),
    tokens: () => undefined,
    saveTokens(tokens) {
      login = withTokens(login, tokens);
    },
    codeVerifier: () => verifier,
    saveCodeVerifier(made) {
      verifier = made;
    },
    redirectToAuthorization(to) {
      // It is handed to the system's opener, which would also run other schemes.
      if (!isPrivate(to)) throw new Error('its login page is not an https address');
      address = to.href;
    },
  };

  try {
    const { resourceMetadataUrl, scope: asked } = await challengeOf(url, headers, fetchFn);
    const scope = computeScopeUnion(registration.scope ?? asked, loginFor(url)?.wantedScope);
    await auth(provider, { serverUrl: url, resourceMetadataUrl, scope, fetchFn });
  } catch (error) {
    listener.close();
    const advice = /regist/i.test(`${error}`) ? ' If it registers no clients itself, give `oauth.client_id`.' : '';
    throw new Error(`The login could not start: ${describeFailure(error)}.${advice}`);
  }

  const finish = async (answer: URLSearchParams) => {
    const authorizationCode = answer.get('code');
    try {
      if (!authorizationCode) throw new OAuthError(answer.get('error') ?? '', '');
      await auth(provider, { serverUrl: url, authorizationCode, iss: answer.get('iss') ?? undefined, fetchFn });
      return login;
    } catch (error) {
      throw new Error(`The login failed: ${tokenFailure(error)}.`);
    }
  };
  let timer: NodeJS.Timeout;
  const done = new Promise<Login>((resolve, reject) => {
    timer = setTimeout(reject, LOGIN_MINUTES * 60_000, new Error(`Nobody logged in within ${LOGIN_MINUTES} minutes.`));
    const cancelled = () => reject(new Error('The login was cancelled.'));
    if (cancel.aborted) cancelled();
    cancel.addEventListener('abort', cancelled);
    let answered = false;
    listener.on('request', (request, response) => {
      const answer = new URLSearchParams(request.url?.replace(/^[^?]*/, ''));
      if (answered || answer.get('state') !== state) return tell(response, 400, 'This is not the login that waits.');
      answered = true;
      const finishing = finish(answer);
      resolve(finishing);
      finishing.then(
        () => tell(response, 200, 'You are logged in. Close this page, and go back to Interlock.'),
        (error) => tell(response, 400, error.message),
      );
    });
  }).finally(() => {
    clearTimeout(timer);
    listener.close();
  });
  return { address, done };
}

function tell(response: ServerResponse, status: number, text: string): void {
  const headers = { 'content-type': 'text/plain; charset=utf-8', 'x-content-type-options': 'nosniff' };
  response.writeHead(status, { ...headers, 'cache-control': 'no-store', connection: 'close' }).end(text);
}
