import { computeScopeUnion, extractWWWAuthenticateParams } from '@modelcontextprotocol/client';
import { loginFor, saveLogin } from '../config/logins.ts';
import { marker } from '../guard/cut.ts';
import type { Fetch } from './outbound-fetch.ts';

/** A server that repeats a token repeats a recent one. */
const TOKENS_REMEMBERED = 4;

/** Sends one server's requests with the token of its login, if it has one, and keeps that token out of its answers. */
export class Bearer {
  private sent: string[] = [];

  constructor(
    private readonly url: string,
    private readonly outbound: Fetch,
  ) {}

  async fetch(to: string | URL, init: RequestInit = {}): Promise<Response> {
    const login = loginFor(this.url);
    let token = login?.tokens?.access_token;
    if (!token || new URL(to).origin !== new URL(this.url).origin) return this.outbound(to, init);
    // If this fails, the token may yet be good.
    if (Date.now() > (login?.renewAt ?? Number.POSITIVE_INFINITY)) token = await this.renewed(token).catch(() => token);
    const response = await this.send(to, init, token);
    if (response.status === 403) this.noteScope(response);
    if (response.status !== 401 || !token) return response;
    const renewed = await this.renewed(token);
    // A challenge shows that the request was turned away at the door. A bare 401 may come from a tool that has run.
    const mayHaveRun = !response.headers.has('www-authenticate') && `${init.body}`.includes('"method":"tools/call"');
    if (!renewed || renewed === token || mayHaveRun) return response;
    await response.body?.cancel();
    return this.send(to, init, renewed);
  }

  isIn(text: string): boolean {
    return this.sent.some((token) => text.includes(token));
  }

  readonly conceal = (text: string): string =>
    this.sent.reduce((so, token) => so.replaceAll(token, marker('credential')), text);

  private send(to: string | URL, init: RequestInit, token: string | undefined): Promise<Response> {
    if (!token) return this.outbound(to, init);
    if (!this.sent.includes(token)) this.sent = [token, ...this.sent].slice(0, TOKENS_REMEMBERED);
    const headers = new Headers(init.headers);
    headers.set('authorization', `Bearer ${token}`);
    return this.outbound(to, { ...init, headers });
  }

  private async renewed(stale: string): Promise<string | undefined> {
    await (await import('./oauth.ts')).renew(this.url, stale, this.outbound);
    return loginFor(this.url)?.tokens?.access_token;
  }

  private noteScope(response: Response): void {
    const { error, scope } = extractWWWAuthenticateParams(response);
    const login = loginFor(this.url);
    if (error !== 'insufficient_scope' || !login) return;
    const wantedScope = computeScopeUnion(login.tokens?.scope, login.wantedScope, scope);
    if (wantedScope !== login.wantedScope) saveLogin(this.url, { ...login, wantedScope });
  }
}
