import { createRemoteJWKSet, errors, jwtVerify } from 'jose';
import type { AuthSettings } from '../config/settings/gateway.ts';
import { HttpError } from './reply.ts';

const ASYMMETRIC = [
  'RS256',
  'RS384',
  'RS512',
  'PS256',
  'PS384',
  'PS512',
  'ES256',
  'ES384',
  'ES512',
  'EdDSA',
  'Ed25519',
];
/** A token under an unknown key fetches the keys again, at most this often. */
const KEY_REFETCH_MS = 1000;
const WELL_KNOWN = '/.well-known/oauth-protected-resource';

/** An OAuth 2.1 resource server. A token ends here: only its subject travels on. */
export class ResourceServer {
  readonly url: URL;
  private readonly metadataUrl: URL;
  private readonly keys: ReturnType<typeof createRemoteJWKSet>;

  constructor(private readonly settings: AuthSettings) {
    this.url = new URL(settings.resource);
    this.metadataUrl = new URL(WELL_KNOWN + this.url.pathname.replace(/\/$/, ''), this.url);
    this.keys = createRemoteJWKSet(new URL(settings.jwks_uri), { cooldownDuration: KEY_REFETCH_MS });
  }

  /** The RFC 9728 document, if `path` is where it lies. */
  metadataAt(path: string): object | undefined {
    if (path !== WELL_KNOWN && path !== this.metadataUrl.pathname) return undefined;
    const {
      resource,
      issuer,
      required_scopes,
      authorization_servers = [issuer],
      scopes_supported = required_scopes,
    } = this.settings;
    return {
      resource,
      authorization_servers,
      scopes_supported,
      bearer_methods_supported: ['header'],
    };
  }

  async subjectOf(authorization: string | undefined): Promise<string> {
    const { issuer, resource, required_scopes } = this.settings;
    const token = /^Bearer +(\S+)$/i.exec(authorization ?? '')?.[1];
    if (!token) throw this.challenge(401, 'Send a bearer token.');
    const checks = {
      issuer,
      audience: resource,
      algorithms: ASYMMETRIC,
      requiredClaims: ['exp', 'sub'],
      clockTolerance: 5,
    };
    const { payload } = await jwtVerify(token, this.keys, checks).catch((error) => {
      const keysUnreachable =
        !(error instanceof errors.JOSEError) ||
        error instanceof errors.JWKSTimeout ||
        error.code === errors.JOSEError.code;
      throw keysUnreachable
        ? new HttpError(503, "The issuer's keys could not be fetched.")
        : this.challenge(401, `The token was refused: ${error.message}`, 'invalid_token');
    });
    if (typeof payload.sub !== 'string' || !payload.sub)
      throw this.challenge(401, 'The token names no subject.', 'invalid_token');
    const granted = [payload.scope ?? payload.scp ?? []].flat().flatMap((scopes) => String(scopes).split(' '));
    const missing = required_scopes.filter((scope) => !granted.includes(scope));
    if (missing.length)
      throw this.challenge(403, `The token lacks the scope ${missing.join(' ')}.`, 'insufficient_scope');
    return payload.sub;
  }

  private challenge(status: number, message: string, error?: string): HttpError {
    const fields = { error, scope: this.settings.required_scopes.join(' '), resource_metadata: this.metadataUrl.href };
    const listed = Object.entries(fields).flatMap(([name, value]) => (value ? `${name}="${value}"` : []));
    return new HttpError(status, message, { 'WWW-Authenticate': `Bearer ${listed.join(', ')}` });
  }
}
