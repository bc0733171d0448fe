/** OAuth logins. They lie with the saved variables, under names that no `${VAR}` can refer to. */
import type { OAuthClientInformationMixed, OAuthDiscoveryState, OAuthTokens } from '@modelcontextprotocol/client';
import { stampOf } from '../../common/sources.ts';
import { savedVariables, saveVariables, variablesFile } from './variables.ts';

const VERSION = 1;

export interface Login {
  client?: OAuthClientInformationMixed;
  tokens?: OAuthTokens;
  /** Where the tokens came from, which is the only place that they are sent back to. */
  discovery?: OAuthDiscoveryState;
  /** When the access token is about to expire. */
  renewAt?: number;
  /** Scopes that the server has asked for since, which the next login requests. */
  wantedScope?: string;
}

const keyOf = (url: string) => `login ${new URL(url).href}`;

let cache: { stamp?: string; saved: Record<string, string> } = { saved: {} };

/** The login for exactly this address. The file is read again whenever any process has changed it. */
export function loginFor(url: string): Login | undefined {
  const stamp = stampOf(variablesFile());
  try {
    if (stamp !== cache.stamp) cache = { stamp, saved: savedVariables() };
    const stored = JSON.parse(cache.saved[keyOf(url)] ?? '{}');
    return stored.version === VERSION ? stored : undefined;
  } catch {
    // A damaged file must not cost the servers that need no login. Logging in names the mistake.
    return undefined;
  }
}

export function saveLogin(url: string, login: Login | undefined): void {
  saveVariables({ [keyOf(url)]: login && JSON.stringify({ ...login, version: VERSION }) });
  cache = { saved: {} };
}
